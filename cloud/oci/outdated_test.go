package oci

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
)

func TestKubeAccess(t *testing.T) { conformance.KubeAccess(t, Driver(), example) }

func TestNodesSayWhatTheyLack(t *testing.T) {
	for field, lacks := range map[string]string{
		cloud.FieldPatch: "image Oracle-Linux-8.10-aarch64-2026.08.14-0-OKE-1.34.2-1411",
		"flavor":         "flavor VM.Standard.E4.Flex, image Oracle-Linux-8.10-2026.08.14-0-OKE-1.34.2-1411",
	} {
		t.Run(field, func(t *testing.T) {
			h := conformance.New(t, Driver(), example)
			h.Spec.Spec.Pools, h.Spec.Spec.Addons = h.Spec.Spec.Pools[:1], nil
			h.Converge()
			h.Drift(simclient.Drift{Action: "new-patch"})
			h.Reconnect()
			cluster, id := h.Sim.Resources("cluster")[0].ID, h.Sim.Resources("pool")[0].ID
			read := func() cloud.Pool {
				pool, err := h.Provider().Pool(t.Context(), cluster, id)
				require.NoError(t, err)
				return pool
			}
			require.Len(t, read().Patch, 1)
			require.Empty(t, h.Steps(), "only a roll patches")

			want := &h.Spec.Spec.Pools[0]
			if field == "flavor" {
				want.Flavor = "VM.Standard.E4.Flex"
			}
			require.NoError(t, h.Provider().UpdatePool(t.Context(), cluster, read(), *want, []string{field}))
			h.Converge()
			pool := read()
			assert.Empty(t, pool.Patch)
			require.Equal(t, lacks, pool.Nodes[0].Outdated)

			require.NoError(t, h.Provider().ReplaceNode(t.Context(), cluster, pool, pool.Nodes[0], true))
			h.Converge()
			nodes := read().Nodes
			assert.Empty(t, nodes[len(nodes)-1].Outdated)
			assert.Equal(t, len(nodes)-1, h.Sim.Resources("pool")[0].Outdated)
		})
	}
}
