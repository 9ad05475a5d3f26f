package cce

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/conformance"
)

func TestKubeAccess(t *testing.T) {
	for name, driver := range drivers {
		t.Run(name, func(t *testing.T) { conformance.KubeAccess(t, driver, example(name)) })
	}
}

func TestNodesSayWhatTheyLack(t *testing.T) {
	h := conformance.New(t, Huawei(), example("huawei"))
	h.Spec.Spec.Pools, h.Spec.Spec.Addons = h.Spec.Spec.Pools[:1], nil
	h.Converge()
	h.Spec.Spec.Pools[0].CCE.OS = "Ubuntu 22.04"
	p, cluster, id := h.Provider(), h.Sim.Resources("cluster")[0].ID, h.Sim.Resources("pool")[0].ID
	pool, err := p.Pool(t.Context(), cluster, id)
	require.NoError(t, err)
	require.NoError(t, p.UpdatePool(t.Context(), cluster, pool, h.Spec.Spec.Pools[0], []string{fieldOS}))
	pool, err = p.Pool(t.Context(), cluster, id)
	require.NoError(t, err)
	assert.Equal(t, "system Ubuntu 22.04", pool.Nodes[0].Outdated)
	assert.Equal(t, len(pool.Nodes), h.Sim.Resources("pool")[0].Outdated)
}
