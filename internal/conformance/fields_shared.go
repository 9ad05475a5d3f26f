package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// sharedFields tests what examples cannot show of the shared fields that a cloud maps.
var sharedFields = map[string]func(*testing.T, *Harness){
	"cluster.tags":            func(t *testing.T, h *Harness) { othersTagsStay(t, h, field.Cluster, &h.Spec.Spec.Tags) },
	"pool.tags":               func(t *testing.T, h *Harness) { othersTagsStay(t, h, field.Pool, &h.Spec.Spec.Pools[1].Tags) },
	"pool.version":            poolIsHeldBack,
	"pool.autoscale.external": externalAutoscaler,
}

func othersTagsStay(t *testing.T, h *Harness, scope field.Scope, declared *map[string]string) {
	*declared = map[string]string{"ours": "1", "theirs": "2"}
	h.Converge()
	// A tag is somebody else's if the ledger does not say that we applied it.
	for _, item := range h.Record.Ledger.Items {
		delete(item.Applied, "tags.theirs")
	}
	*declared = nil
	h.Converge()

	tags := field.For(h.Spec.Spec.Variant()).Named(string(scope) + ".tags")
	require.Equal(t, []string{`{"theirs":"2"}`}, valuesOf(h.described(), tags))
}

func poolIsHeldBack(t *testing.T, h *Harness) {
	s := &h.Spec.Spec
	held, old := &s.Pools[1], s.Version
	major, minor, _ := spec.Minor(old)
	s.Version, held.Version = fmt.Sprintf("%d.%d", major, minor+1), old
	h.Converge()
	version := field.For(s.Variant()).Named("pool.version")
	require.Equal(t, []string{fmt.Sprintf("%q", old)}, valuesOf(h.described(), version))

	held.Version = ""
	require.Equal(t, []string{"upgrade " + record.PoolStep(held.Name) + " !"}, h.Steps())
	h.Converge()
	require.Empty(t, valuesOf(h.described(), version))
}

func externalAutoscaler(t *testing.T, h *Harness) {
	for i := range h.Spec.Spec.Pools {
		pool := &h.Spec.Spec.Pools[i]
		pool.Size, pool.SizePerZone, pool.Autoscale = nil, nil, &spec.Autoscale{Min: 1, Max: 9, External: true}
	}
	h.Converge()
	pool := &h.Spec.Spec.Pools[1]
	least := h.nodesOf(*pool)
	require.Equal(t, len(pool.Zones), least)

	h.Drift(simclient.Drift{Action: "resize", Pool: h.poolsOf(*pool)[0].Name, Size: new(least + 1)})
	pool.Labels = map[string]string{"edited": "yes"}
	h.Converge()
	grown := func() bool { return h.nodesOf(*pool) > least }
	require.Eventually(t, grown, h.Patience, h.Patience/1000, "the size is not ours")
}

// Extra creates a cluster with a key of extra, and edits it twice: alone, and beside a pool's size.
// set puts a value, such as "one", under a key that the cloud returns and an update takes.
func Extra(t *testing.T, driver cloud.Driver, example string, set func(s *spec.Spec, value string)) {
	h := New(t, driver, example)
	for _, value := range []string{"one", "two", "three"} {
		set(&h.Spec.Spec, value)
		if pool := &h.Spec.Spec.Pools[1]; value == "three" {
			pool.SizePerZone = new(*pool.SizePerZone + 1)
		}
		require.NotEmpty(t, h.Steps())
		h.Converge()
		require.NotContains(t, strings.Join(h.Plan().Warnings, "\n"), cloud.FieldExtra+".")
	}
}
