package adapt

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

func TestKubeAccess(t *testing.T) {
	const config = `
current-context: external
contexts:
  - {name: plain, context: {cluster: plain, user: u}}
  - {name: internal, context: {cluster: internal, user: u}}
  - {name: external, context: {cluster: external, user: u}}
clusters:
  - {name: plain, cluster: {server: "http://plain.example"}}
  - {name: internal, cluster: {server: "https://internal.example", certificate-authority-data: Q0E=}}
  - {name: external, cluster: {server: "https://external.example", insecure-skip-tls-verify: true}}
users:
  - {name: u, user: {client-key-data: dGhlIGtleQ==, exec: {command: plugin}}}`
	conn := &cloud.Conn{}
	access, err := KubeAccess(conn, []byte(config), "absent", "internal")
	require.NoError(t, err)
	assert.Equal(t, "https://internal.example", access.Server)
	assert.Equal(t, "CA", string(access.CA))
	assert.Equal(t, "(secret)", conn.Mask("the key"))

	access, err = KubeAccess(conn, []byte(config))
	require.NoError(t, err)
	assert.Equal(t, "https://external.example", access.Server)

	_, err = KubeAccess(conn, []byte(config), "plain")
	require.ErrorContains(t, err, "no https server")
	_, err = KubeAccess(conn, []byte("<html>"))
	require.ErrorContains(t, err, "not a kubeconfig")
}

func TestDeclaredPoolKnowsSuccessors(t *testing.T) {
	var cluster spec.Cluster
	cluster.Spec.Cloud = spec.IBM
	for _, name := range []string{"web", "web-r3", "a-name-as-long-as-can-be"} {
		cluster.Spec.Pools = append(cluster.Spec.Pools, spec.Pool{Name: name, Zones: []spec.Zone{{Name: "z"}}})
	}
	for cloudName, want := range map[string]string{
		"web": "web", "web-r2": "web", "web-r10": "web", "web-r3": "web-r3", "web-r1": "", "we-r2": "",
		"a-name-as-long-as-can-r2": "a-name-as-long-as-can-be",
	} {
		assert.Equal(t, want, DeclaredPool(cluster, cloudName).Name, cloudName)
	}
}
