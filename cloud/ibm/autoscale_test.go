package ibm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

func autoscaleWeb(h *conformance.Harness, least, most int) {
	h.Spec.Spec.Pools[1].SizePerZone, h.Spec.Spec.Pools[1].Autoscale = nil, &spec.Autoscale{Min: least, Max: most}
	h.Spec.Spec.Addons = []spec.Addon{{Name: autoscalerAddon}}
}

func scalerOf(t *testing.T, h *conformance.Harness) scalerConfig {
	config, err := h.Provider().(*provider).readScaler(t.Context(), h.Sim.Resources("cluster")[0].ID)
	require.NoError(t, err)
	return config
}

func TestBoundsFollowTheSpec(t *testing.T) {
	h := harness(t, vpcExample)
	autoscaleWeb(h, 1, 4)
	h.Converge()
	require.Equal(t, &simclient.Bounds{Min: 1, Max: 4}, resource(h, "pool", "web").Autoscale)

	h.Drift(simclient.Drift{Action: "autoscale", Pool: "web", Zone: "us-south-1", Size: new(2)})
	require.Empty(t, h.Steps())

	autoscaleWeb(h, 3, 6)
	h.Converge()
	web := resource(h, "pool", "web")
	require.Equal(t, &simclient.Bounds{Min: 3, Max: 6}, web.Autoscale)
	assert.Equal(t, 3*len(web.Zones), web.Nodes, "IBM's minimum orders no workers")

	h.Spec.Spec.Pools[1].SizePerZone, h.Spec.Spec.Pools[1].Autoscale = new(4), nil
	h.Converge()
	web = resource(h, "pool", "web")
	assert.Nil(t, web.Autoscale)
	assert.Equal(t, 4, web.Size)
}

func TestBoundsComeWithTheAddon(t *testing.T) {
	h := harness(t, vpcExample)
	h.Spec.Spec.Addons = nil
	h.Converge()
	autoscaleWeb(h, 1, 4)
	require.Equal(t, []string{"update pool/web", "create addon/cluster-autoscaler"}, h.Steps())
	h.Converge()
	require.Equal(t, &simclient.Bounds{Min: 1, Max: 4}, resource(h, "pool", "web").Autoscale)

	h.Spec.Spec.Addons[0].Version = "1.2.3" // a step back takes a reinstall
	h.Converge()
	require.Len(t, h.Events("addon", "delete"), 1)
	require.Equal(t, &simclient.Bounds{Min: 1, Max: 4}, resource(h, "pool", "web").Autoscale)
}

func TestOthersEntriesStay(t *testing.T) {
	h := harness(t, vpcExample)
	h.Converge()
	config := scalerOf(t, h)
	const theirs = `{"name":"system","minSize":1,"maxSize":9,"enabled":true,"later":"theirs"}`
	require.NoError(t, config.client.SetConfigMapKey(t.Context(), config.read, scalerKey,
		`[`+theirs+`,{"name":"web","minSize":1,"maxSize":2,"enabled":false,"later":"kept"}]`))

	autoscaleWeb(h, 1, 4)
	h.Converge()
	data := scalerOf(t, h).read.Data
	ours := `{"name":"` + resource(h, "pool", "web").ID + `","minSize":1,"maxSize":4,"enabled":true,"later":"kept"}`
	assert.JSONEq(t, `[`+theirs+`,`+ours+`]`, data[scalerKey])
	assert.Equal(t, "1m", data["scanInterval"])

	config = scalerOf(t, h)
	require.NoError(t, config.client.SetConfigMapKey(t.Context(), config.read, scalerKey, "[{"))
	require.ErrorContains(t, h.Apply().Err, "is not a list of pools")
}

func TestAutoscalerIsHeldAndRestored(t *testing.T) {
	h := harness(t, vpcExample)
	autoscaleWeb(h, 1, 4)
	h.Converge()
	for _, zone := range h.Spec.Spec.Pools[1].Zones {
		h.Drift(simclient.Drift{Action: "autoscale", Pool: "web", Zone: zone.Name, Size: new(3)})
	}
	p, cluster, id := h.Provider(), h.Sim.Resources("cluster")[0].ID, resource(h, "pool", "web").ID
	for _, bounds := range []*spec.Autoscale{nil, {Min: 1, Max: 4}} {
		have, err := p.Pool(t.Context(), cluster, id)
		require.NoError(t, err)
		want := have.Config
		want.Autoscale = bounds
		require.NoError(t, p.UpdatePool(t.Context(), cluster, have, want, []string{"autoscale"}))
		have, err = p.Pool(t.Context(), cluster, id)
		require.NoError(t, err)
		assert.Equal(t, bounds, have.Config.Autoscale)
		assert.Equal(t, 3, *have.Config.SizePerZone)
		assert.False(t, have.Autoscaled)
		assert.Equal(t, cloud.Ready, have.State)
	}
}

func TestPoolsAreTurnedOffFirst(t *testing.T) {
	for name, edit := range map[string]func(*spec.Spec){
		"addon removed": func(s *spec.Spec) { s.Addons = nil },
		"pool renamed":  func(s *spec.Spec) { s.Pools[1].Name = "next" },
	} {
		t.Run(name, func(t *testing.T) {
			h := harness(t, vpcExample)
			h.Converge()
			h.Drift(simclient.Drift{Action: "autoscale", Pool: "web", Size: new(*h.Spec.Spec.Pools[1].SizePerZone)})
			edit(&h.Spec.Spec)

			h.Sim.Inject(simclient.Fault{Name: "kube-unreachable"})
			requireStops(t, h, "pool web is autoscaled", "iks-ca-configmap")
			h.Sim.Heal("")
			h.Reconnect()
			h.Converge()
			for _, pool := range h.Sim.Resources("pool") {
				assert.Nil(t, pool.Autoscale, pool.Name)
			}
		})
	}
}
