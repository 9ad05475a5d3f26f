package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func TestACreateShowsAllThatIsDeclaredAndTheDefaults(t *testing.T) {
	in := Input{Spec: declared(), Owner: us, Traits: placed}
	in.Traits.Defaults = map[string]string{"ibm.publicEndpoint": "it is public", "ibm.vpc": "unused", "pool.ibm.disk": "100 GB"}
	in.Spec.Spec.IBM = &spec.IBMCluster{VPC: "net"}
	in.Spec.Spec.Addons[1].Values["key"] = map[string]any{"$secret": "tls"}
	shown := map[string][]string{}
	for _, step := range Make(in, nil).Steps {
		shown[step.ID] = spelt(step.Changes)
	}
	assert.Equal(t, []string{`version:  -> "1.34"`, `ibm.vpc:  -> "net"`, `ibm.publicEndpoint:  ->  it is public`}, shown["cluster"])
	assert.Equal(t, []string{`flavor:  -> "large"`, `sizePerZone:  -> 2`, `ibm.disk:  ->  100 GB`, `labels.tier:  -> "web"`}, shown["pool/web"])
	assert.Equal(t, []string{`subnet:  -> "two"`}, shown["pool/web/zone/b"])
	assert.Equal(t, []string{`version:  -> "1.0"`, `values.key:  -> {"$secret":"tls"}`, `values.replicas:  -> 2`}, shown["addon/certs"])
}

func TestRecordChanges(t *testing.T) {
	before, after := declared(), declared()
	before.Spec.Account, before.Spec.Protect, before.Metadata.Labels = "old", true, map[string]string{"env": "dev"}
	after.Spec.Account, after.Spec.Reconcile, after.Spec.Version = "new", &spec.Reconcile{Mode: spec.Repair}, "1.35"
	assert.Subset(t, spelt(RecordChanges(&before, after)), []string{
		`account: "old" -> "new"`, `metadata.labels.env: "dev" ->`, `protect: true -> false`, `reconcile.mode:  -> "repair"`,
	})
	assert.NotContains(t, spelt(RecordChanges(&before, after)), `version: "1.34" -> "1.35"`, "a step shows that")
	assert.Empty(t, RecordChanges(&before, before))
	after = before
	after.Spec.Upgrade = &spec.Upgrade{Drain: &spec.Drain{Force: true}}
	assert.Equal(t, []string{`upgrade.drain.force:  -> true`}, spelt(RecordChanges(&before, after)))
	assert.Equal(t, []string{`metadata.labels.env:  -> "dev"`, `protect:  -> true`}, spelt(RecordChanges(nil, before)))
}

func TestDestroySaysWhatGoes(t *testing.T) {
	in := settled(attached)
	in.Traits.VolumesNote = "its volumes may go too"
	in.Duplicates = []Duplicate{{ID: "ours", Name: "shop", Owner: us}, {ID: "theirs", Name: "shop", Owner: them}}
	made := Destroy(in)
	require.Equal(t, []string{"delete cluster/ours !", "delete cluster !"}, lines(made.Steps))
	assert.Equal(t, 5, made.Steps[1].NodesRemoved)
	assert.Contains(t, made.Steps[1].Note, "its volumes may go too")
	assert.Equal(t, []string{`there is another cluster named "shop" (theirs), and it belongs to owner them; it is left alone`}, made.Warnings)

	in.Ledger = made.Ledger
	assert.Len(t, Make(in, nil).Warnings, 2)
	assert.NotContains(t, Make(in, nil).Ledger.Items, "cluster/ours", "an apply does not go on with it")

	in.Duplicates, in.DuplicatesErr = nil, unreadable
	assert.Empty(t, Destroy(in).Steps, "it would end the record while a duplicate may run on")
	assert.Equal(t, record.ClusterStep, Destroy(in).Unknown[0].ID)
}
