package starter

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/selectors"
	"github.com/slipway/slipway/record"
)

func (r ran) names() (names []string) {
	r.t.Helper()
	for _, cluster := range r.report().Clusters {
		names = append(names, cluster.Name)
	}
	return names
}

func lastJobFailed(rec *record.Record) {
	rec.Jobs[0].Digest = rec.Spec.Digest()
	rec.Jobs[0].Report = record.Report{Outcome: record.Failed, Error: cloud.Errorf(cloud.Quota, "no quota")}
}

// troubledRig has a cluster in each of four states.
func troubledRig(t *testing.T) *rig {
	r := newRig(t)
	r.remember("fine", nil)
	r.remember("broken", lastJobFailed)
	r.remember("busy", func(rec *record.Record) { rec.Running = running(record.Apply) })
	r.remember("edited", func(rec *record.Record) {
		rec.Check = &record.Check{At: time.Now(), Drift: []record.Step{{ID: "pool/web", Action: record.Update}}}
	})
	return r
}

func TestStatusOfWhatIsWrong(t *testing.T) {
	r := troubledRig(t)
	failing := r.run("status", "--failing", "-o", "json").expect(0)
	require.Equal(t, []string{"broken"}, failing.names())
	assert.Equal(t, "no quota", failing.report().Clusters[0].Error.Message)
	drifted := r.run("status", "--drifted", "-o", "json").expect(0)
	require.Equal(t, []string{"edited"}, drifted.names())
	assert.Equal(t, "pool/web", drifted.report().Clusters[0].Drift[0].ID)
	assert.Equal(t, []string{"broken", "edited"}, r.run("status", "--failing", "--drifted", "-o", "json").names())
	assert.Contains(t, r.run("status", "--failing", "-l", "app=fine").expect(0).stderr, "None of 1 cluster is failing")
	r.run("status", "fine", "--failing").expect(1)
}

func TestBuiltInSelectorKeys(t *testing.T) {
	r := troubledRig(t)
	file, saved := r.file("fine", "broken", "new"), filepath.Join(t.TempDir(), "plan")
	r.run("plan", "-f", file, "--out", saved).expect(0)
	for selector, want := range map[string][]string{
		"slipway-name=fine,slipway-cloud=ibm,slipway-region=us-south,slipway-account=sim": {"fine"},
		"slipway-state=failed": {"broken"},
		"slipway-cloud=oci":    nil,
	} {
		for _, command := range [][]string{{"status"}, {"plan", "-f", file}, {"validate", "-f", file}, {"show", saved}} {
			assert.Equal(t, want, r.run(append(command, "-l", selector, "-o", "json")...).expect(0).names(), command)
		}
	}
	assert.Equal(t, []string{"new"}, r.run("plan", "-f", file, "-l", "slipway-state=absent", "-o", "json").names())
	assert.Contains(t, r.run("status", "-l", "region=us-south").expect(0).stderr, "write slipway-region")

	waves := func(selector string) ran {
		path := filepath.Join(t.TempDir(), "rollout.yaml")
		text := "{apiVersion: slipway/v1, kind: Rollout, metadata: {name: up}, spec: {waves: [{name: a, selector: " +
			selector + "}]}}"
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return r.run("plan", "-f", file, "--rollout", path)
	}
	waves("slipway-cloud=ibm").expect(0)
	assert.Contains(t, waves("slipway-state!=failed").expect(1).stderr, "which the rollout itself changes")
}

func TestRetry(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*record.Record)
		code   int
		says   string
	}{
		"a failed apply":     {func(*record.Record) {}, 0, "ready"},
		"a failed destroy":   {func(rec *record.Record) { rec.Destroying = true }, 3, "`slipway destroy shop` finishes"},
		"a failed forget":    {func(rec *record.Record) { rec.Jobs[0].Kind = record.Forget }, 0, "run `slipway forget shop`"},
		"a failed roll":      {func(rec *record.Record) { rec.Jobs[0].Asked = "roll --all" }, 0, "`slipway roll --all shop`"},
		"an unrecorded spec": {func(rec *record.Record) { rec.Jobs[0].Digest = "newer" }, 0, "the spec from before it"},
		"a job in between":   {func(rec *record.Record) { rec.Revision = 7 }, 3, "another job changed the recorded spec"},
		"no record":          {func(rec *record.Record) { *rec = record.Record{} }, 1, "no cluster named"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.remember("shop", func(rec *record.Record) {
				preview := planOf(createCluster)
				preview.Approval.Stamp = rec.Stamp()
				r.previews["shop"] = preview
				lastJobFailed(rec)
				c.change(rec)
			})
			ran := r.run("retry", "shop", "--yes").expect(c.code)
			assert.Contains(t, ran.stdout+ran.stderr, c.says)
			if c.code != 0 {
				assert.Empty(t, r.submitted)
				return
			}
			assert.Equal(t, []string{"shop"}, r.submitted)
			assert.Equal(t, r.records["shop"].Spec, *r.goals[0].Spec)
		})
	}
}

func TestAFreezeIsHeededBeforeAnybodyIsAsked(t *testing.T) {
	r := newRig(t)
	preview := planOf(createCluster)
	preview.Freeze = &record.Pause{By: "ops", Reason: "year end", Freeze: true}
	r.previews["shop"], r.interactive = preview, true
	file := r.file("shop")
	refused := r.run("apply", "-f", file).expect(3)
	assert.Contains(t, refused.stderr, "frozen by ops: year end")
	assert.NotContains(t, refused.stderr, "[y/N]")
	assert.Contains(t, r.run("plan", "-f", file).expect(0).stdout, "needs --ignore-freeze")
	assert.Empty(t, r.submitted)
	r.run("apply", "-f", file, "--yes", "--ignore-freeze").expect(0)
}

func TestWatchManyClusters(t *testing.T) {
	r := troubledRig(t)
	watched := r.run("watch", "-l", "app in (busy,broken)", "-o", "json").expect(1)
	assert.Equal(t, []record.State{record.StateFailed, record.StateReady}, watched.states())
	assert.NotContains(t, r.run("watch", "-l", "slipway-state=applying").expect(0).stderr, "last job")
	assert.Contains(t, r.run("watch", "fine", "edited").expect(0).stderr, "as its last job left it")
	r.run("watch", "-l", "app=none").expect(0)
	r.hosted = true
	assert.True(t, r.run("watch", "fine", "busy", "-o", "json").expect(4).report().Clusters[1].Suspended)
}

func TestASelectorThatMatchesNothingSaysWhatItMayHaveMeant(t *testing.T) {
	r := troubledRig(t)
	for _, command := range []string{"status", "events"} {
		for selector, want := range map[string]string{
			"region=eu-de":          "write slipway-region",
			"slipway-stat=failed":   "the built-in keys are slipway-name",
			"slipway-state=missing": "the states are ready",
		} {
			assert.Contains(t, r.run(command, "-l", selector).expect(0).stderr, want, command)
		}
		assert.NotContains(t, r.run(command, "-l", "slipway-state=unknown").expect(0).stderr, "the states")
	}
	assert.Subset(t, selectors.States, constants(t, "State", "../record"))
}

func TestStatusSaysForHowLongChecksHaveFoundTrouble(t *testing.T) {
	r := newRig(t)
	since := time.Now().Add(-150 * time.Minute).UTC().Truncate(time.Second)
	r.remember("gone", func(rec *record.Record) {
		rec.Check = &record.Check{At: time.Now(), Since: since, Drift: []record.Step{{ID: "cluster", Missing: true}}}
	})
	r.remember("locked", func(rec *record.Record) {
		rec.Jobs[0].Outcome, rec.Jobs[0].Ended = record.Cancelled, since.Add(-24*time.Hour)
		rec.Check = &record.Check{At: time.Now(), Since: since, Error: cloud.Errorf(cloud.Auth, "no")}
	})
	table := r.run("status", "--failing").expect(0).stdout
	assert.Regexp(t, `gone +drifted \(missing\) +2h3\dm .*\nlocked +unknown +2h3\dm `, table)
	assert.Equal(t, since, r.run("status", "--failing", "-o", "json").report().Clusters[0].FirstFound)
}

func (r *rig) Resume(_ context.Context, name string) (record.Summary, error) {
	rec := r.records[name]
	rec.Pause = nil
	return rec.Summary(), nil
}

func (r *rig) Import(context.Context, record.Record) error { return nil }

func TestNobodyEndsAFreezeWithoutBeingTold(t *testing.T) {
	r := newRig(t)
	r.remember("blog", func(rec *record.Record) { rec.Pause = &record.Pause{By: "ops"} })
	r.remember("shop", func(rec *record.Record) {
		rec.Pause = &record.Pause{By: "ops", Reason: "year end", Freeze: true}
	})
	assert.Equal(t, "warning: shop: this ended a freeze; it was frozen by ops: year end\n",
		r.run("resume", "-l", "env=test").expect(0).stderr)
	assert.Len(t, r.run("resume", "shop", "-o", "json").report().Clusters[0].Warnings, 1)

	r.stdin = r.run("state", "export").expect(0).stdout
	imported := r.run("state", "import", "-").expect(0)
	assert.Regexp(t, "shop: .*`slipway resume` will also end its freeze.*year end", imported.stderr)
	assert.Contains(t, imported.stderr, "Scheduled repair is paused")
}

func TestASecondImportClaimsNoPause(t *testing.T) {
	r := newRig(t)
	r.remember("shop", func(*record.Record) {})
	r.stdin = r.run("state", "export").expect(0).stdout
	said := r.run("state", "import", "-").expect(0).stderr
	assert.Contains(t, said, "shop: "+notPausedAgain)
	assert.NotContains(t, said, "Scheduled repair is paused")
}
