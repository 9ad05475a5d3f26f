package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/spec"
)

func TestADroppedFieldIsNoLongerManaged(t *testing.T) {
	recorded := spec.Cluster{Spec: spec.Spec{
		Settings: spec.Settings{
			ControlPlane: &spec.ControlPlane{HighAvailability: new(true)},
			Tags:         map[string]string{"removed": "by-a-step"},
			Extra:        spec.Values{"moved": "key"},
		},
		Pools: []spec.Pool{
			{Name: "web", Extra: spec.Values{"a": "b"}, Zones: []spec.Zone{{Name: "z", Subnet: "s"}}},
			{Name: "deleted", Flavor: "f"},
		},
		Addons: []spec.Addon{{Name: "dns", Version: "1"}},
	}}
	wanted := spec.Cluster{Spec: spec.Spec{
		Settings: spec.Settings{Encryption: &spec.Encryption{SecretsKey: "key"}},
		Pools:    []spec.Pool{{Name: "web", Zones: []spec.Zone{{Name: "z"}}}},
		Addons:   []spec.Addon{{Name: "dns"}},
	}}
	var fields []string
	for _, change := range RecordChanges(&recorded, wanted) {
		fields = append(fields, change.Field)
		assert.Contains(t, change.Note, "no longer managed")
	}
	assert.Equal(t, []string{
		"addons.dns.version", "controlPlane.highAvailability", "pools.web.extra.a", "pools.web.zones.z.subnet",
	}, fields)
	assert.Empty(t, RecordChanges(&recorded, recorded))
}
