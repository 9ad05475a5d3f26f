package starter

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// bumped gives a file of clusters of varied pools and sizes, each with a plan from 1.34 to 1.35.
func (r *rig) bumped(count int) string {
	version := []record.Change{{Field: "version", From: []byte(`"1.34"`), To: []byte(`"1.35"`)}}
	var names []string
	for i := range count {
		name, nodes := fmt.Sprint("shop-", i), 1+i%10
		names = append(names, name)
		r.previews[name] = planOf(
			record.Step{ID: record.ClusterStep, Action: record.Upgrade, Changes: version},
			record.Step{
				ID: fmt.Sprint("pool/web-", i), Action: record.Upgrade, Changes: version, Disruptive: true,
				NodesAdded: nodes, NodesRemoved: nodes, Note: fmt.Sprintf("replaces %d nodes, 1 at a time", nodes),
			})
	}
	return r.file(names...)
}

func TestAFleetsPlanIsGroupedByTheChange(t *testing.T) {
	r := newRig(t)
	file, saved := r.bumped(200), filepath.Join(t.TempDir(), "plan")
	r.previews["shop-190"] = record.Preview{Error: record.Refusal(record.CodeImmutable, "no way")}
	r.previews["shop-191"] = record.Preview{Unknown: []record.Unread{{ID: "addon/a", Error: cloud.Errorf(cloud.Transient, "down")}}}
	r.previews["shop-192"] = record.Preview{Current: true}
	r.previews["shop-193"] = planOf(record.Step{ID: "pool/old", Action: record.Delete, Disruptive: true, Loses: []string{"a key"}})

	text := r.run("plan", "-f", file, "--out", saved).expect(3).stdout
	assert.LessOrEqual(t, strings.Count(text, "\n"), 40)
	assert.Regexp(t, `(?s)^shop-190: refused.*\? unknown addon/a.*shop-191.*`+
		`version "1.34" -> "1.35" on 196 clusters  \(1090 nodes added, 1090 removed\)  \(disruptive\).*`+
		`delete  pool on 1 cluster.*shop-193.*pool/old.*loses a key.*1 unchanged`, text)
	assert.NotContains(t, text, "shop-192")

	assert.Equal(t, text, r.run("show", saved).expect(0).stdout)
	assert.Contains(t, r.run("show", saved, "--full").expect(0).stdout, "pool/web-199  (10 nodes added, 10 removed)")
	assert.Len(t, r.run("show", saved, "-l", "app=shop-7", "-o", "json").expect(0).report().Clusters, 1)
	assert.Len(t, r.roles, 1, "show needs no engine")
}

func TestACommentFitsAndItsTextStaysText(t *testing.T) {
	r := newRig(t)
	file := r.bumped(600)
	r.previews["shop-0"] = record.Preview{Warnings: []string{"\n```\n</details> @everybody [a](b)"}}
	comment := r.run("plan", "-f", file, "-o", "markdown").expect(0).stdout
	assert.Less(t, len(comment), 65_536)
	parts := strings.Split(comment, "```")
	require.Len(t, parts, 5)
	assert.Contains(t, parts[0], "599 of 600 clusters to change")
	assert.Contains(t, parts[1], "@everybody")
	assert.NotContains(t, parts[0]+parts[2]+parts[4], "@everybody")
	assert.Contains(t, parts[4], "Cut short")
	assert.Contains(t, r.run("status", "-o", "markdown").expect(1).stderr, "is for plan and show")
}

func TestPlanNamesUndeclaredClustersWhenAsked(t *testing.T) {
	r := newRig(t)
	r.remember("shop", nil)
	r.remember("dropped", nil)
	plan, saved := []string{"plan", "-f", r.file("shop")}, filepath.Join(t.TempDir(), "plan")
	assert.NotContains(t, r.run(plan...).expect(0).stdout, "dropped")
	assert.Contains(t, r.run(append(plan, "--undeclared", "--out", saved)...).expect(0).stdout, "\n  dropped\n")
	assert.Equal(t, []string{"dropped"}, r.run("show", saved, "-o", "json").expect(0).report().Undeclared)
	assert.Empty(t, r.run(append(plan, "--undeclared", "-l", "app=shop", "-o", "json")...).expect(0).report().Undeclared)
}

func TestThePromptCountsDisruptedNodes(t *testing.T) {
	r := newRig(t)
	r.interactive, r.stdin = true, "n\n"
	assert.Contains(t, r.run("apply", "-f", r.bumped(3)).expect(1).stderr, "This disrupts 6 nodes in 3 clusters. Apply")
}

func TestMaxFailuresLeavesTheRestQueued(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"a", "c"} {
		r.ends[name] = record.Report{Outcome: record.Failed, Error: cloud.Errorf(cloud.Quota, "full")}
	}
	apply := []string{"apply", "-f", r.file("a", "b", "c", "d"), "--yes", "--parallel", "1", "-o", "json", "--max-failures"}
	for most, want := range map[string]string{
		"0": "[failed queued queued queued]", "1": "[failed ready failed queued]", "2": "[failed ready failed ready]",
	} {
		assert.Equal(t, want, fmt.Sprint(r.run(append(apply, most)...).expect(1).states()))
	}
}

func TestRenderSelectsAfterMergingAndNeedsNoTemplates(t *testing.T) {
	r := newRig(t)
	render := []string{"render", "-f", "../examples/fleet", "-l", "env=prod,cloud=ibm"}
	want := r.run(append(render, "-o", "json")...).expect(0).report().Clusters
	require.Len(t, want, 2)
	assert.Equal(t, 3, *want[1].Spec.Spec.Pools[0].SizePerZone)
	r.stdin = r.run(render...).expect(0).stdout
	assert.Equal(t, want, r.run("render", "-f", "-", "-o", "json").expect(0).report().Clusters)
	assert.Empty(t, r.roles)
}
