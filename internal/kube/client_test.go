package kube_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/klog/v2"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/kube"
	"github.com/slipway/slipway/spec"
)

// connect opens an account, given as its entry in an accounts file.
func connect(t *testing.T, account string, trace io.Writer) *cloud.Conn {
	t.Helper()
	file := filepath.Join(t.TempDir(), "accounts.yaml")
	text := "{apiVersion: slipway/v1, kind: Accounts, accounts: {prod: " + account + "}}"
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	driver := cloud.Driver{Open: func(*cloud.Conn, spec.Cluster) (cloud.Provider, error) { return nil, nil }}
	connector := &cloud.Connector{Drivers: map[spec.Cloud]cloud.Driver{spec.IBM: driver}, File: file, Trace: trace}
	_, conn, err := connector.Open(spec.Cluster{Spec: spec.Spec{Cloud: spec.IBM, Account: "prod", Region: "us-south"}})
	require.NoError(t, err)
	return conn
}

// serve starts an API server on loopback, whose certificate is also good for example.com.
func serve(t *testing.T, handler http.HandlerFunc) cloud.KubeAccess {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return cloud.KubeAccess{Server: server.URL, CA: ca}
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

var oneNode = answer(http.StatusOK, `{"kind": "NodeList", "apiVersion": "v1", "items": [{"metadata": {"name": "a"}}]}`)

func open(t *testing.T, conn *cloud.Conn, access cloud.KubeAccess) *kube.Client {
	t.Helper()
	client, err := kube.New(conn, access)
	require.NoError(t, err)
	return client
}

func TestTheClientLogsInWithItsCertificateOrAFreshToken(t *testing.T) {
	certificate, key, err := certutil.GenerateSelfSignedCertKey("admin", nil, nil)
	require.NoError(t, err)
	var presented []*x509.Certificate
	var tokens []string
	access := serve(t, func(w http.ResponseWriter, r *http.Request) {
		presented, tokens = r.TLS.PeerCertificates, append(tokens, r.Header.Get("Authorization"))
		assert.Empty(t, r.Header.Get("Client-Cert"))
		oneNode(w, r)
	})
	access.Certificate, access.Key = certificate, key
	issued := 0
	access.Token = func(context.Context) (string, error) { issued++; return fmt.Sprint("token-", issued), nil }
	client := open(t, connect(t, "{}", nil), access)
	for range 2 {
		_, err := client.Nodes(t.Context())
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"Bearer token-1", "Bearer token-2"}, tokens)
	require.NotEmpty(t, presented)
	assert.Contains(t, presented[0].Subject.CommonName, "admin")
}

func TestAServerThatTheCADoesNotVouchForGetsNoRequest(t *testing.T) {
	otherCA, _, err := certutil.GenerateSelfSignedCertKey("other", nil, nil)
	require.NoError(t, err)
	for _, ca := range [][]byte{otherCA, nil} {
		access := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request came through") })
		access.CA = ca
		_, err := open(t, connect(t, "{}", nil), access).Nodes(t.Context())
		require.ErrorContains(t, err, "x509")
		assert.Contains(t, cloud.AsError(err).Hint, "certificate")
	}
}

func TestBadAccessIsRefusedWithoutQuotingASecret(t *testing.T) {
	const server = "https://127.0.0.1:1"
	const ftpProxy = `{kubernetes: {proxy: {value: "ftp://me:hunter2@127.0.0.1:1"}}}`
	for want, c := range map[string]struct {
		account string
		access  cloud.KubeAccess
	}{
		"not an https URL":   {"{}", cloud.KubeAccess{Server: "http://127.0.0.1:1"}},
		"the CA":             {"{}", cloud.KubeAccess{Server: server, CA: []byte("hunter2")}},
		"client certificate": {"{}", cloud.KubeAccess{Server: server, Key: []byte("hunter2")}},
		"http or socks5":     {ftpProxy, cloud.KubeAccess{Server: server}},
		"NO_SUCH_PROXY":      {`{kubernetes: {proxy: {env: NO_SUCH_PROXY}}}`, cloud.KubeAccess{Server: server}},
	} {
		_, err := kube.New(connect(t, c.account, nil), c.access)
		require.ErrorContains(t, err, want)
		assert.True(t, cloud.Is(err, cloud.Invalid), want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestRequestsTunnelThroughTheAccountsProxy(t *testing.T) {
	access := serve(t, oneNode)
	target := access.Server[len("https://"):]
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.MethodConnect, r.Method)
		assert.Equal(t, "Basic bWU6aHVudGVyMg==", r.Header.Get("Proxy-Authorization"))
		server, err := net.Dial("tcp", target)
		if !assert.NoError(t, err) {
			return
		}
		client, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.Copy(client, server)
		_, _ = client.Close(), server.Close()
	}))
	t.Cleanup(proxy.Close)
	account := fmt.Sprintf(`{kubernetes: {proxy: {value: "http://me:hunter2@%s"}}}`, proxy.Listener.Addr())
	conn := connect(t, account, nil)

	// Nothing listens on port 1, so only the proxy leads to the server.
	access.Server = "https://127.0.0.1:1"
	nodes, err := open(t, conn, access).Nodes(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []kube.Node{{Name: "a"}}, nodes)

	access.Server = "https://127.0.0.2:1"
	_, err = open(t, conn, access).Nodes(t.Context())
	assert.ErrorContains(t, err, "certificate is valid for", "the name is verified through the tunnel")
}

func TestAFailureIsClassifiedSentOnceAndNotLogged(t *testing.T) {
	var logged bytes.Buffer
	defer klog.CaptureState().Restore()
	klog.LogToStderr(false)
	klog.SetOutput(&logged)

	const cut = 0
	for status, class := range map[int]cloud.Class{
		cut: cloud.Transient, 400: cloud.Invalid, 401: cloud.Auth, 403: cloud.Auth, 404: cloud.Transient,
		409: cloud.Busy, 429: cloud.Transient, 503: cloud.Transient,
	} {
		var requests atomic.Int32
		access := serve(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			if status == cut {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Retry-After", "1")
			w.Header().Set("Warning", `299 - "this is deprecated"`)
			body := fmt.Sprintf(`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %d}`, status)
			answer(status, body)(w, r)
		})
		_, err := open(t, connect(t, "{}", nil), access).Nodes(t.Context())
		require.ErrorContains(t, err, "listing nodes")
		assert.Equal(t, class, cloud.AsError(err).Class, status)
		assert.EqualValues(t, 1, requests.Load(), status)
	}
	klog.Flush()
	assert.Empty(t, logged.String())
}

func TestAGatewaysNotFoundIsNoProofThatANodeIsGone(t *testing.T) {
	client := open(t, connect(t, "{}", nil), serve(t, http.NotFound))
	assert.Error(t, client.Cordon(t.Context(), "a", "pool/web"))
	_, err := client.Evict(t.Context(), []string{"a"}, false)
	assert.Error(t, err)
	_, _, err = client.ConfigMap(t.Context(), "default", "a")
	assert.Error(t, err)
}

func TestAReplyThatIsNotWhatWasAskedForDrainsNoNode(t *testing.T) {
	for _, body := range []string{`{}`, `null`, `{"kind": "Status", "apiVersion": "v1", "status": "Success"}`} {
		client := open(t, connect(t, "{}", nil), serve(t, answer(http.StatusOK, body)))
		_, err := client.Evict(t.Context(), []string{"a"}, false)
		assert.Error(t, err, body)
		_, err = client.Nodes(t.Context())
		assert.Error(t, err, body)
	}
}

func TestATraceShowsPodsWithoutWhatTheirOwnersWrote(t *testing.T) {
	access := serve(t, answer(http.StatusOK, `{"kind": "PodList", "apiVersion": "v1", "items": [{
		"metadata": {"name": "shop-1", "annotations": {"applied": "hunter2"}},
		"spec": {"containers": [{"args": ["hunter2"], "env": [{"name": "DSN", "value": "hunter2"}]}],
			"initContainers": [{"command": ["hunter2"]}], "volumes": [{"csi": {"volumeAttributes": {"a": "hunter2"}}}]},
		"status": {"phase": "Failed", "containerStatuses": [{"state": {"terminated": {"message": "hunter2"}}}]},
		"data": {"a": "hunter2"}}]}`))
	access.Token = func(context.Context) (string, error) { return "hunter2", nil }
	var trace bytes.Buffer
	_, err := open(t, connect(t, "{}", &trace), access).DrainWarnings(t.Context(), []string{"a"}, false)
	require.NoError(t, err)
	assert.Contains(t, trace.String(), "/api/v1/pods?")
	assert.Contains(t, trace.String(), "shop-1")
	assert.NotContains(t, trace.String(), "hunter2")
}
