package ibm

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
)

func TestKubeAccess(t *testing.T) {
	for _, example := range []string{vpcExample, classicExample} {
		t.Run(filepath.Base(example), func(t *testing.T) { conformance.KubeAccess(t, Driver(), example) })
	}
}

func TestPrivateWorkerTakesThePrivateEndpoint(t *testing.T) {
	h := onePool(t, vpcExample)
	h.Account.IBM = &cloud.IBMAccount{
		Endpoints: cloud.IBMEndpoints{Containers: "https://private.us-south.containers.cloud.ibm.com/global"},
	}
	h.Reconnect()
	h.Converge()
	access, err := h.Provider().(cloud.KubeReacher).KubeAccess(t.Context(), h.Sim.Resources("cluster")[0].ID)
	require.NoError(t, err)
	assert.Contains(t, access.Server, ".private.")
}

func TestFixPackIsSeenAndApplied(t *testing.T) {
	for example, inPlace := range map[string]bool{vpcExample: false, classicExample: true} {
		t.Run(filepath.Base(example), func(t *testing.T) {
			h := onePool(t, example)
			h.Spec.Spec.Pools[0].SizePerZone = new(1)
			h.Converge()
			p, cluster := h.Provider(), h.Sim.Resources("cluster")[0].ID
			read := func() cloud.Pool {
				pool, err := p.Pool(t.Context(), cluster, h.Sim.Resources("pool")[0].ID)
				require.NoError(t, err)
				return pool
			}
			h.Drift(simclient.Drift{Action: "new-patch"})
			before := read()
			require.Equal(t, "patch 1.34.11_1541", before.Nodes[0].Outdated)
			require.Empty(t, h.Steps(), "only a roll patches")

			require.NoError(t, p.ReplaceNode(t.Context(), cluster, before, before.Nodes[0], true))
			h.Converge()
			after := read().Nodes[0]
			assert.Empty(t, after.Outdated)
			assert.Equal(t, inPlace, after.ID == before.Nodes[0].ID)
		})
	}
}

func TestShrinkOrder(t *testing.T) {
	made := func(id, build string, state cloud.State, detail string) worker {
		return worker{Node: cloud.Node{ID: id, Health: cloud.Health{State: state, Detail: detail}}, build: build}
	}
	assert.Equal(t, []string{"f", "e", "d", "b", "c"}, shrinkOrder([]worker{
		made("a", "1.34.9_1540", cloud.Deleting, ""),
		made("c", "1.34.10_1540", cloud.Ready, ""),
		made("b", "1.34.10_1540", cloud.Ready, ""),
		made("d", "1.34.9_1540", cloud.Ready, ""),
		made("e", "1.34.10_1540", cloud.Failed, "critical"),
		made("f", "1.34.10_1540", cloud.Failed, "deploy_failed"),
	}))
}
