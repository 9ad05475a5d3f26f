package frame

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// kubeAPI stands where a cloud's name would, in rules and call counts.
	kubeAPI         = "kubernetes"
	kubeUnreachable = "kube-unreachable"
)

// kubeCall is a request that has logged in to a cluster.
type kubeCall struct {
	*Call
	kube    *kubernetes
	cluster KubeCluster
	state   *kubeState
}

var kubeHandlers = map[string]func(*kubeCall) (Reply, error){
	"GET /api/v1":                (*kubeCall).discover,
	"GET /api/v1/nodes":          (*kubeCall).listNodes,
	"GET /api/v1/nodes/{name}":   (*kubeCall).getNode,
	"PATCH /api/v1/nodes/{name}": (*kubeCall).patchNode,

	"GET /api/v1/pods": (*kubeCall).listPods,
	"GET /api/v1/namespaces/{namespace}/pods/{name}":           (*kubeCall).getPod,
	"DELETE /api/v1/namespaces/{namespace}/pods/{name}":        (*kubeCall).deletePod,
	"POST /api/v1/namespaces/{namespace}/pods/{name}/eviction": (*kubeCall).evictPod,

	"GET /api/v1/namespaces/{namespace}/configmaps/{name}":   (*kubeCall).getConfigMap,
	"PATCH /api/v1/namespaces/{namespace}/configmaps/{name}": (*kubeCall).patchConfigMap,

	"GET /apis/policy/v1/poddisruptionbudgets": (*kubeCall).listBudgets,
	"GET /apis/apps/v1/deployments":            (*kubeCall).listDeployments,
	"GET /apis/apps/v1/statefulsets":           listNone("StatefulSet"),
	"GET /apis/apps/v1/daemonsets":             listNone("DaemonSet"),
}

var kubeRouter = sync.OnceValue(func() router {
	patterns := slices.Sorted(maps.Keys(kubeHandlers))
	return newRouter(Map(patterns, func(pattern string) Route { return Route{Pattern: pattern} }))
})

// isKube tells a request to Kubernetes by its path, which no cloud's API shares.
func isKube(req *http.Request) bool {
	return strings.HasPrefix(req.URL.Path+"/", "/api/v1/") || strings.HasPrefix(req.URL.Path, "/apis/")
}

func (s *Server) serveKube(w http.ResponseWriter, req *http.Request) {
	reply, err := s.answerKube(req)
	if errors.Is(err, errHangUp) {
		panic(http.ErrAbortHandler)
	}
	if err != nil {
		reply = kubeRefusal(err)
	}
	reply.write(w)
}

func (s *Server) answerKube(req *http.Request) (Reply, error) {
	route, vars := kubeRouter().match(req)
	if route == nil {
		return Text(http.StatusNotFound, "text/plain", "the simulator's Kubernetes has no such route\n"), nil
	}
	count := callCount{Count: 1}
	if route.Effect == Write {
		count.Writes = 1
	}
	s.journal.count(callKey{kubeAPI, req.Method, route.path}, count)
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return Reply{}, apierrors.NewBadRequest(err.Error())
	}
	if err := s.sleep(s.config.Latency); err != nil {
		return Reply{}, err
	}

	call := &Call{Request: req, Body: body, Route: &route.Route, ID: UUID(), vars: vars}
	cloud, id, name, err := s.kubeLogin(call)
	if err != nil {
		return Reply{}, err
	}
	t := target{cloud: kubeAPI, cluster: name, route: route}
	if rule, ok := s.faults.strike(t, Delay); ok {
		if err := s.sleep(rule.delay()); err != nil {
			return Reply{}, err
		}
	}
	if rule, ok := s.faults.strike(t, Deny, Throttle, FailBefore, False404, HTML); ok {
		return rule.play(route)
	}
	reply, err := cloud.handleKube(call, id)
	if err != nil {
		return Reply{}, err
	}
	if rule, ok := s.faults.strike(t, FailAfter, DropReply); ok {
		return rule.play(route)
	}
	return reply, nil
}

func (r *running) handleKube(c *Call, clusterID string) (reply Reply, err error) {
	err = r.locked(func() error {
		c.Now = time.Now()
		r.kube.catchUp(c.Now)
		cluster, exists := r.kube.cloud.KubeCluster(c.Now, clusterID)
		if !exists || cluster.Down || r.Fire(kubeUnreachable, cluster.Name) {
			return errHangUp
		}
		reply, err = kubeHandlers[c.Route.Pattern](&kubeCall{c, r.kube, cluster, r.kube.stateOf(clusterID)})
		if err == nil {
			reply, err = reply.encode()
		}
		return err
	})
	return reply, err
}

// kubeLogin finds the cluster that is served under a call's host and takes its credentials.
func (s *Server) kubeLogin(c *Call) (cloud *running, id, name string, err error) {
	isAsked := func(server string) bool {
		return strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(server), "https://"), ":443") == c.Host()
	}
	var refusal error = &Error{
		Status:  http.StatusMisdirectedRequest,
		Message: fmt.Sprintf("no simulated cluster has its API at %q", c.Host()),
	}
	for _, cloud := range s.clouds {
		if cloud.kube == nil {
			continue
		}
		err := cloud.locked(func() error {
			c.Now, c.world = time.Now(), cloud.World
			for candidate, servers := range cloud.kube.cloud.KubeServers() {
				if !slices.ContainsFunc(servers, isAsked) {
					continue
				}
				refusal = apierrors.NewUnauthorized("Unauthorized")
				cluster, exists := cloud.kube.cloud.KubeCluster(c.Now, candidate)
				if exists && (hasCertificate(c, candidate) || hasToken(c, cluster)) {
					id, name = candidate, cluster.Name
					break
				}
			}
			return nil
		})
		if err != nil || id != "" {
			return cloud, id, name, err
		}
	}
	return nil, "", "", refusal
}

// hasCertificate reads the header in which a proxy that ends TLS passes a client's certificate on (RFC 9440).
func hasCertificate(c *Call, clusterID string) bool {
	der, err := base64.StdEncoding.DecodeString(strings.Trim(c.Header("Client-Cert"), ":"))
	if err != nil {
		return false
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil || certificate.Issuer.CommonName != clusterID {
		return false
	}
	ca := kubeKey("CA", clusterID).Public().(ed25519.PublicKey)
	return ed25519.Verify(ca, certificate.RawTBSCertificate, certificate.Signature)
}

func hasToken(c *Call, cluster KubeCluster) bool {
	token, isBearer := strings.CutPrefix(c.Header("Authorization"), "Bearer ")
	return isBearer && cluster.AcceptsToken != nil && cluster.AcceptsToken(c, token)
}

// kubeRefusal puts an error in the shape of Kubernetes' Status.
func kubeRefusal(err error) Reply {
	var status metav1.Status
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status = refusal.Status()
	} else {
		own := asError(err)
		status = metav1.Status{Status: metav1.StatusFailure, Code: int32(own.Status), Message: own.Message}
	}
	status.TypeMeta = typeMeta("v1", "Status")
	return JSON(int(status.Code), status)
}

func typeMeta(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}
