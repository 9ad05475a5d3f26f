//go:build kube

package kube_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"

	"github.com/slipway/slipway/test/internal/cli"
)

func TestMain(m *testing.M) { cli.Main(m) }

const adminToken, slipwayToken = "admin-token", "slipway-token"

// rights are those that docs/kubernetes.md lists. Slipway gets no others.
var rights = []rbacv1.PolicyRule{
	{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get", "list", "patch"}},
	{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list", "delete"}},
	{APIGroups: []string{""}, Resources: []string{"pods/eviction"}, Verbs: []string{"create"}},
	{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get", "patch"}},
	{APIGroups: []string{"policy"}, Resources: []string{"poddisruptionbudgets"}, Verbs: []string{"list"}},
	{APIGroups: []string{"apps"}, Resources: []string{"daemonsets"}, Verbs: []string{"get", "list"}},
	{APIGroups: []string{"apps"}, Resources: []string{"deployments", "statefulsets"}, Verbs: []string{"list"}},
}

// controlPlane is etcd with Kubernetes' API server, controller manager and scheduler, on loopback.
type controlPlane struct {
	t     *testing.T
	dir   string
	url   string
	ca    []byte
	admin kubernetes.Interface
	// workloads counts those that were deployed.
	workloads int
}

func startControlPlane(t *testing.T) *controlPlane {
	ports := freePorts(t, 3)
	etcd, peers := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	ca, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	p := &controlPlane{t: t, dir: t.TempDir(), url: "https://127.0.0.1:" + ports[2], ca: ca}
	p.admin, err = kubernetes.NewForConfig(p.config(adminToken))
	require.NoError(t, err)
	for name, content := range map[string]string{
		"server.crt": string(ca), "server.key": string(key),
		"tokens.csv": adminToken + ",admin,1,system:masters\n" + slipwayToken + ",slipway,2\n",
		"kubeconfig": fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: a,
			contexts: [{name: a, context: {cluster: a, user: a}}], users: [{name: a, user: {token: %s}}],
			clusters: [{name: a, cluster: {server: %q, certificate-authority: server.crt}}]}`, adminToken, p.url),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o600))
	}

	p.start("etcd", "--data-dir=etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	exited := p.start("kube-apiserver", "--etcd-servers="+etcd, "--secure-port="+ports[2],
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--watch-cache=false", // it needs a newer etcd
		"--tls-cert-file=server.crt", "--tls-private-key-file=server.key",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-cluster-ip-range=10.96.0.0/24",
		"--service-account-issuer="+p.url, "--service-account-key-file=server.key",
		"--service-account-signing-key-file=server.key", "--disable-admission-plugins=ServiceAccount")
	eventually(t, "the API server is ready", func() bool {
		require.Empty(t, exited, "the API server has exited")
		return p.admin.CoreV1().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(t.Context()).Error() == nil
	})
	// The kubelet that is played here sends no heartbeats.
	p.start("kube-controller-manager", "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false",
		"--controllers=deployment,replicaset,daemonset,disruption,nodelifecycle", "--node-monitor-grace-period=1h")
	p.start("kube-scheduler", "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false")

	named := metav1.ObjectMeta{Name: "slipway"}
	create(t, p.admin.RbacV1().ClusterRoles(), &rbacv1.ClusterRole{ObjectMeta: named, Rules: rights})
	create(t, p.admin.RbacV1().ClusterRoleBindings(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: named,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: named.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: named.Name}},
	})
	return p
}

func (p *controlPlane) config(token string) *rest.Config {
	return &rest.Config{Host: p.url, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: p.ca}, QPS: -1}
}

// start runs a program until the test ends, and shows the end of its log if the test fails.
func (p *controlPlane) start(program string, args ...string) (exited chan error) {
	log, err := os.Create(filepath.Join(p.dir, program+".log"))
	require.NoError(p.t, err)
	cmd := exec.CommandContext(p.t.Context(), cli.Path(".tools", "kube", "bin", program), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.dir, []string{}, log, log
	require.NoError(p.t, cmd.Start(), "has install.sh been run?")
	exited = make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	p.t.Cleanup(func() {
		ended := <-exited
		require.NoError(p.t, log.Close())
		if text, _ := os.ReadFile(log.Name()); p.t.Failed() {
			p.t.Logf("%s ended with %v, and its log ends:\n%s", program, ended, text[max(0, len(text)-1000):])
		}
	})
	return exited
}

func freePorts(t *testing.T, count int) (ports []string) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer func() { require.NoError(t, listener.Close()) }()
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}
