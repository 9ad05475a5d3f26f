package starter

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/record"
)

func TestAChangeToTheRecordIsAChange(t *testing.T) {
	r := newRig(t)
	r.previews["shop"] = record.Preview{
		Approval:      record.Approval{Stamp: record.Stamp{Revision: 1}},
		RecordChanges: []record.Change{{Field: "protect", From: []byte("true"), To: []byte("false")}},
	}
	args := []string{"plan", "-f", r.file("shop"), "--detailed-exitcode"}
	text := r.run(args...).expect(2).stdout
	assert.Contains(t, text, "protect: true -> false")
	assert.Contains(t, text, "Plan: 1 record to change.")
	cluster := r.run(append(args, "-o", "json")...).expect(2).report().Clusters[0]
	assert.True(t, cluster.RecordOnly)
	assert.Equal(t, "protect", cluster.RecordChanges[0].Field)
}

func TestAPlanCountsNodesAndNamesLosses(t *testing.T) {
	r := newRig(t)
	r.previews["shop"] = planOf(
		record.Step{ID: "pool/next", Action: record.Create, NodesAdded: 8, Loses: []string{"a login password"}, Binding: &record.Binding{}},
		record.Step{ID: "pool/web", Action: record.Delete, NodesRemoved: 1, Disruptive: true},
	)
	out := filepath.Join(t.TempDir(), "my plan")
	ran := r.run("plan", "-f", r.file("shop"), "--out", out).expect(0)
	for _, want := range []string{"pool/next  (8 nodes added)", "loses a login password", "(1 node removed)", "; 8 nodes added, 1 removed;"} {
		assert.Contains(t, ran.stdout, want)
	}
	assert.Contains(t, ran.stderr, "slipway apply '"+out+"' --allow-disruption")

	cluster := r.run("plan", "-f", r.file("shop"), "-o", "json").expect(0).report().Clusters[0]
	assert.Equal(t, []int{8, 1}, []int{cluster.NodesAdded, cluster.NodesRemoved})
	assert.Nil(t, cluster.Steps[0].Binding)
}

func TestAPlanTellsRebuiltNodesApart(t *testing.T) {
	r := newRig(t)
	r.previews["shop"] = planOf(record.Step{ID: "pool/web", Action: record.Upgrade, NodesAdded: 4, NodesRemoved: 4, NodesRebuilt: 4})
	text := r.run("plan", "-f", r.file("shop")).expect(0).stdout
	assert.Contains(t, text, "pool/web  (4 nodes rebuilt in place)")
	assert.Contains(t, text, "; 4 nodes rebuilt in place.")
}

func TestStatusSaysWhatTheLastCheckFound(t *testing.T) {
	r := newRig(t)
	r.remember("lost", func(rec *record.Record) {
		gone := record.Step{ID: record.ClusterStep, Action: record.Create, Missing: true}
		rec.Check = &record.Check{At: time.Now(), Drift: []record.Step{gone}}
	})
	r.remember("shop", func(rec *record.Record) {
		rec.Check = &record.Check{At: time.Now(), Warnings: []string{`the pool "stray" is not declared`}}
	})
	assert.Contains(t, r.run("status").expect(0).stdout, "drifted (missing)")
	assert.True(t, r.run("status", "lost", "-o", "json").expect(0).report().Clusters[0].Missing)
	for _, command := range []string{"status", "why"} {
		assert.Contains(t, r.run(command, "shop").expect(0).stdout, `warning: the pool "stray" is not declared`, command)
	}
}
