package conformance

import (
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/kube"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

// KubeAccess checks what a drain needs of an adapter: that it logs in to the cluster's API, conceals what it
// logs in with, finds each node's Node, and takes away the very node that it said it would.
func KubeAccess(t *testing.T, driver cloud.Driver, example string) {
	h := New(t, driver, example)
	h.Spec.Spec.Pools, h.Spec.Spec.Addons = h.Spec.Spec.Pools[:1], nil
	declared := &h.Spec.Spec.Pools[0]
	declared.SizePerZone, declared.Zones = new(3), declared.Zones[:1]
	h.Converge()
	provider, conn, err := h.Connector.Open(h.Spec)
	require.NoError(t, err)
	ctx := t.Context()
	clusterID, poolID := h.Sim.Resources("cluster")[0].ID, h.Sim.Resources("pool")[0].ID
	require.Equal(t, declared.Flavor, h.Sim.Resources("pool")[0].Flavor)
	pool, err := provider.Pool(ctx, clusterID, poolID)
	require.NoError(t, err)
	require.Empty(t, pool.Patch)

	access, err := provider.(cloud.KubeReacher).KubeAccess(ctx, clusterID)
	require.NoError(t, err)
	require.NotEmpty(t, access.CA)
	secret := string(access.Key)
	if access.Token != nil {
		secret, err = access.Token(ctx)
		require.NoError(t, err)
	}
	require.Contains(t, conn.Mask(secret), "(secret)")

	client, err := kube.New(conn, access)
	require.NoError(t, err)
	registered, err := client.Nodes(ctx)
	require.NoError(t, err)
	require.Len(t, registered, 3)
	for _, node := range pool.Nodes {
		require.Empty(t, node.Outdated)
		require.True(t, slices.ContainsFunc(registered, func(n kube.Node) bool {
			return n.Name == node.Kube.Name || node.Kube.ProviderID != "" && path.Base(n.ProviderID) == node.Kube.ProviderID
		}), "%+v is none of %+v", node.Kube, registered)
	}

	chosen := pool.Nodes[1].ID
	if provider.Traits().RemovesNodes {
		require.NoError(t, provider.(cloud.NodeRemover).RemoveNodes(ctx, clusterID, pool, pool.Nodes[1:2]))
	} else {
		chosen = pool.ShrinkOrder[0]
		smaller := spec.Pool{SizePerZone: new(2)}
		require.NoError(t, provider.UpdatePool(ctx, clusterID, pool, smaller, []string{cloud.FieldSize}))
	}
	require.Equal(t, 2, h.Sim.Resources("pool")[0].Size)
	pool, err = provider.Pool(ctx, clusterID, poolID)
	require.NoError(t, err)
	for _, node := range pool.Nodes {
		require.Equal(t, node.ID != chosen, node.State == cloud.Ready, node)
	}

	h.Drift(simclient.Drift{Action: "new-patch"})
	require.Equal(t, 2, h.Sim.Resources("pool")[0].Outdated)
}
