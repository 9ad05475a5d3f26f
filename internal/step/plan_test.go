package step

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// bare is a cloud with one cluster of ours and nothing in it. One of its reads may panic.
type bare struct {
	cloud.Provider
	panics string
}

func (b bare) read(name string) error {
	if b.panics == name {
		panic("hunter2")
	}
	return nil
}

func (bare) Traits() cloud.Traits                          { return cloud.Traits{} }
func (bare) Ping(context.Context) error                    { return nil }
func (b bare) Locate(context.Context) (cloud.Place, error) { return cloud.Place{}, b.read("Locate") }

func (bare) Preflight(context.Context, cloud.Pending) ([]string, error) { return nil, nil }

func (b bare) Clusters(context.Context) ([]cloud.Cluster, error) {
	return []cloud.Cluster{{ID: "id", Name: "shop"}}, b.read("Clusters")
}

func (b bare) Cluster(context.Context, string) (cloud.Cluster, error) {
	return cloud.Cluster{ID: "id", Name: "shop", Owner: "us", Health: cloud.Health{State: cloud.Ready}, Settings: shop().Spec.Settings}, b.read("Cluster")
}

func (b bare) Pools(context.Context, string) ([]cloud.Pool, error)   { return nil, b.read("Pools") }
func (b bare) Addons(context.Context, string) ([]cloud.Addon, error) { return nil, b.read("Addons") }

func (b bare) connector() *cloud.Connector {
	return &cloud.Connector{
		Drivers: map[spec.Cloud]cloud.Driver{spec.IBM: {Open: func(*cloud.Conn, spec.Cluster) (cloud.Provider, error) { return b, nil }}},
		Builtin: map[string]cloud.Account{"test": {Timing: cloud.Timing{Read: 1}, Secrets: map[string]cloud.Source{"key": {Value: "hunter2"}}}},
	}
}

func shop() spec.Cluster {
	return spec.Cluster{APIVersion: spec.APIVersion, Kind: "Cluster", Metadata: spec.Metadata{Name: "shop"}, Spec: spec.Spec{
		Cloud: spec.IBM, Account: "test", Region: "us-south", Version: "1.34", Settings: spec.Settings{IBM: &spec.IBMCluster{VPC: "r006-example"}},
		Pools:  []spec.Pool{{Name: "web", Flavor: "bx2.4x16", SizePerZone: new(1), Zones: []spec.Zone{{Name: "us-south-1", Subnet: "0717-example"}}}},
		Addons: []spec.Addon{{Name: "certs"}},
	}}
}

func (b bare) plan(t *testing.T, cluster spec.Cluster) Planned {
	return Plan(t.Context(), b.connector(), record.Goal{Name: "shop", Kind: record.Apply, Spec: &cluster}, record.Record{Owner: "us"})
}

func TestAPanicInAnyReadIsAFailedRead(t *testing.T) {
	search := record.Search{Cloud: spec.IBM, Account: "test", Region: "us-south"}
	for _, read := range []string{"Locate", "Clusters", "Cluster", "Pools", "Addons"} {
		provider := bare{panics: read}
		planned := provider.plan(t, shop())
		failure := planned.Error
		if failure == nil {
			failure = planned.Unknown[0].Error
		}
		assert.Equal(t, "the cloud's reply could not be understood", failure.Message, read)
		assert.Regexp(t, `step.bare.read:\d+$`, failure.Hint, read)

		_, unprobed := Probe(t.Context(), provider.connector(), search)
		found, undiscovered := Discover(t.Context(), provider.connector(), search)
		assert.True(t, unprobed != nil || undiscovered != nil || found[0].Error != nil, read)
	}
}

func TestASecretIsConcealedByAWorkerThatNeverSentIt(t *testing.T) {
	cluster := shop()
	cluster.Spec.Extra = spec.Values{"a": map[string]any{"$secret": "missing"}, "b": map[string]any{"$secret": "key"}}
	s, err := Open(bare{}.connector(), cluster, "us", record.Ledger{})
	require.NoError(t, err)
	assert.Equal(t, "bad value (secret)", s.conn.Redact("bad value hunter2"))
}

func TestASpecThatWouldOutgrowItsRecordIsRefused(t *testing.T) {
	cluster, values := shop(), map[string]any{}
	for i := range 3000 {
		values[fmt.Sprint(i)] = true
	}
	cluster.Spec.Addons[0].Values = spec.Values{"short": values}
	require.Nil(t, bare{}.plan(t, cluster).Error)

	cluster.Spec.Addons[0].Values = spec.Values{strings.Repeat("long", 200): values}
	planned := bare{}.plan(t, cluster)
	assert.ErrorContains(t, planned.Error, "the limit is 1024")
	assert.Empty(t, planned.Steps)
}

func TestALongPlanKeepsEveryStepButNotEveryChange(t *testing.T) {
	steps := make([]plan.Step, 200)
	for i := range steps {
		steps[i].Changes = []record.Change{{Field: strings.Repeat("x", 10<<10)}}
	}
	plan.Abridge(steps, payload.MaxChanges)
	assert.Less(t, payload.Size(steps), 128<<10)
	assert.NotEmpty(t, steps[0].Changes)
	assert.Contains(t, steps[199].Note, "too long to show")
}
