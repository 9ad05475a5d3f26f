package starter

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/worker"
)

var (
	shrinkPool = record.Step{ID: "pool/web", Action: record.Update, Disruptive: true}
	invalid    = cloud.Errorf(cloud.Invalid, "no such flavor")
	foreign    = cloud.Errorf(cloud.Foreign, "it is not ours")
	outage     = cloud.Errorf(cloud.Transient, "unavailable")
)

func unread(id string) []record.Unread { return []record.Unread{{ID: id, Error: outage}} }

func TestApplyActsOnEachKindOfPreview(t *testing.T) {
	for name, c := range map[string]struct {
		preview           record.Preview
		end               record.Report
		flags             []string
		worked, submitted bool
		state             record.State
		code              int
	}{
		"steps":               {preview: planOf(createCluster), worked: true, submitted: true, state: "ready"},
		"current":             {preview: record.Preview{Current: true}, state: "ready"},
		"only the record":     {worked: true, submitted: true, state: "ready"},
		"invalid":             {preview: record.Preview{Error: invalid}, state: "failed", code: 1},
		"foreign":             {preview: record.Preview{Error: foreign}, state: "refused", code: 3},
		"cluster unreadable":  {preview: record.Preview{Unknown: unread("cluster")}, state: "unknown", code: 4},
		"addon unreadable":    {preview: record.Preview{Unknown: unread("addon/a")}, end: record.Report{Outcome: record.Incomplete, Unknown: unread("addon/a")}, worked: true, submitted: true, state: "unknown", code: 4},
		"disruptive":          {preview: planOf(shrinkPool), state: "refused", code: 3},
		"disruption allowed":  {preview: planOf(shrinkPool), flags: []string{"--allow-disruption"}, worked: true, submitted: true, state: "ready"},
		"another job":         {preview: record.Preview{Running: running(record.Destroy)}, state: "refused", code: 3},
		"the same job":        {preview: record.Preview{Running: running(record.Apply), Joins: true, Error: foreign, Approval: planOf(shrinkPool).Approval}, worked: true, state: "ready"},
		"a repair makes way":  {preview: record.Preview{Running: running(record.Repair)}, worked: true, submitted: true, state: "ready"},
		"job fails":           {end: record.Report{Outcome: record.Failed, Error: invalid}, worked: true, submitted: true, state: "failed", code: 1},
		"job meets a foreign": {end: record.Report{Outcome: record.Failed, Error: foreign}, worked: true, submitted: true, state: "refused", code: 3},
		"job is cancelled":    {end: record.Report{Outcome: record.Cancelled}, worked: true, submitted: true, state: "cancelled", code: 1},
		"detached":            {flags: []string{"--detach"}, worked: true, submitted: true, state: "applying"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.previews["shop"], r.ends["shop"] = c.preview, c.end
			args := append([]string{"apply", "-f", r.file("shop"), "--yes"}, c.flags...)
			assert.Equal(t, []record.State{c.state}, r.run(append(args, "-o", "json")...).expect(c.code).states())
			assert.Equal(t, c.worked, len(r.worked) > 0, "worked")
			assert.Equal(t, c.submitted, len(r.submitted) > 0, "submitted")
			r.run(args...).expect(c.code)
		})
	}
}

func TestTheWorstClusterDecidesTheExitCode(t *testing.T) {
	r := newRig(t)
	r.previews = map[string]record.Preview{"same": {Current: true}, "unread": {Unknown: unread("cluster")}, "foreign": {Error: foreign}, "bad": {Error: invalid}}
	var names []string
	for _, c := range []struct {
		add  string
		code int
	}{{"same", 0}, {"new", 2}, {"unread", 4}, {"foreign", 3}, {"bad", 1}} {
		names = append(names, c.add)
		r.run("plan", "-f", r.file(names...), "--detailed-exitcode").expect(c.code)
	}
	r.run("plan", "-f", r.file("new")).expect(0)

	r.run("apply", "-f", r.file(names...), "--yes").expect(1)
	assert.Equal(t, []string{"new"}, r.submitted, "the others' failures do not stop it")
}

func TestApproval(t *testing.T) {
	for _, c := range []struct {
		command, answer string
		approved        bool
	}{
		{"apply", "y\n", true}, {"apply", " YES\r\n", true}, {"apply", "\n", false}, {"apply", "", false}, {"apply", "yep\n", false},
		{"destroy", "y\n", false}, {"destroy", "yes\n", true},
	} {
		r := newRig(t)
		r.interactive, r.stdin, r.previews["shop"] = true, c.answer, planOf(shrinkPool)
		ran := r.run(c.command, "-f", r.file("shop"), "-o", "json")
		assert.Contains(t, ran.stderr, "(disruptive)", "whoever is asked sees the plan")
		assert.Equal(t, c.approved, len(r.worked) > 0, "%s, answered %q", c.command, c.answer)
		if !c.approved {
			assert.Equal(t, codeDeclined, ran.expect(1).report().Error.Code)
		}
	}
}

func TestWithNobodyToAskNoEngineStarts(t *testing.T) {
	r := newRig(t)
	for _, args := range [][]string{{"apply", "-f", r.file("shop")}, {"destroy", "shop"}, {"forget", "shop"}} {
		assert.Contains(t, r.run(args...).expect(1).stderr, "--yes")
	}
	r.interactive, r.stdin = true, specText("shop")
	r.run("apply", "-f", "-").expect(1)
	assert.Empty(t, r.roles)
}

func TestSelectorsAndAdoption(t *testing.T) {
	r := newRig(t)
	file := r.file("a", "b", "c")
	r.run("apply", "-f", file, "-l", "env=test", "-l", "app in (a,b)", "--adopt", "b", "--yes").expect(0)
	assert.Equal(t, []string{"a", "b"}, r.submitted)
	assert.Equal(t, []bool{false, true}, []bool{r.goals[0].Adopt, r.goals[1].Adopt})
	assert.Contains(t, r.run("plan", "-f", file, "--adopt", "d").expect(1).stderr, `--adopt names "d"`)

	r.submitted = nil
	r.remember("a", nil)
	r.remember("b", nil)
	assert.Contains(t, r.run("destroy", "-l", "env=prod", "--yes").expect(0).stderr, "no cluster matches env=prod")
	r.run("destroy", "-l", "", "--yes").expect(1)
	assert.Empty(t, r.submitted)
	assert.Equal(t, []record.State{"destroyed"}, r.run("destroy", "-l", "app!=a", "--yes", "-o", "json").expect(0).states())
	assert.Equal(t, []string{"b"}, r.submitted)
}

func TestDestroyIsCareful(t *testing.T) {
	r := newRig(t)
	r.previews = map[string]record.Preview{
		"gone":   {Error: record.Unrecorded("gone")},
		"unread": {Unknown: unread("pool/web")},
	}
	r.remember("elsewhere", func(rec *record.Record) { rec.Location.Region = "eu-de" })
	r.run("destroy", "gone", "--yes").expect(1)
	assert.Equal(t, []record.State{"absent"}, r.run("destroy", "-f", r.file("gone"), "--yes", "-o", "json").expect(0).states())
	assert.Contains(t, r.run("destroy", "-f", r.file("elsewhere"), "--yes").expect(3).stderr, "eu-de")
	r.run("destroy", "unread", "--yes").expect(4)
	assert.Empty(t, r.worked)
}

func TestSavedPlan(t *testing.T) {
	save := func(t *testing.T, preview record.Preview) (*rig, string) {
		r, path := newRig(t), filepath.Join(t.TempDir(), "shop.plan")
		r.previews["shop"] = preview
		r.run("plan", "-f", r.file("shop"), "--out", path)
		return r, path
	}
	refusal := func(r *rig, path string) string {
		report := r.run("apply", path, "-o", "json").expect(3).report()
		require.Empty(t, r.worked)
		if report.Error != nil {
			return report.Error.Code
		}
		return report.Clusters[0].Error.Code
	}

	t.Run("needs no --yes", func(t *testing.T) {
		r, path := save(t, planOf(createCluster))
		r.run("apply", path).expect(0)
		assert.Equal(t, []string{"shop"}, r.submitted)
		assert.Equal(t, []worker.Role{worker.Reader, worker.Writer}, r.roles)
	})
	t.Run("does not allow disruption", func(t *testing.T) {
		assert.Equal(t, "disruptive", refusal(save(t, planOf(shrinkPool))))
	})
	t.Run("is for one engine", func(t *testing.T) {
		r, path := save(t, planOf(createCluster))
		r.name = "temporal.example.com:7233, namespace default"
		assert.Equal(t, "moved", refusal(r, path))
	})
	t.Run("goes stale", func(t *testing.T) {
		r, path := save(t, record.Preview{Current: true})
		r.remember("shop", nil)
		assert.Equal(t, "stale", refusal(r, path))
	})
	t.Run("resumes its own job", func(t *testing.T) {
		r, path := save(t, planOf(shrinkPool))
		r.remember("shop", func(rec *record.Record) {
			rec.Running = running(record.Apply)
			rec.Running.Digest = rec.Spec.Digest()
		})
		r.run("apply", path).expect(0)
		assert.Equal(t, []string{"shop"}, r.worked)
		assert.Empty(t, r.submitted)
	})
	t.Run("is done once its own job has succeeded", func(t *testing.T) {
		for name, test := range map[string]struct {
			since func(*record.Record)
			exit  int
		}{
			"that job":     {func(*record.Record) {}, 0},
			"it failed":    {func(rec *record.Record) { rec.Jobs[0].Outcome = record.Failed }, 3},
			"another spec": {func(rec *record.Record) { rec.Jobs[0].Digest = "other" }, 3},
			"other steps":  {func(rec *record.Record) { rec.Jobs[0].Steps[0].ID = "pool/other" }, 3},
			"a later job":  {func(rec *record.Record) { rec.Revision++ }, 3},
		} {
			r, path := save(t, planOf(shrinkPool))
			r.remember("shop", func(rec *record.Record) {
				rec.Jobs[0].Digest, rec.Jobs[0].Steps = rec.Spec.Digest(), []record.StepReport{{Step: shrinkPool}}
				test.since(rec)
			})
			assert.Equal(t, test.exit, r.run("apply", path).code, name)
			assert.Empty(t, r.submitted, name)
		}
	})
	t.Run("goes on without a record that cannot be read", func(t *testing.T) {
		r, path := newRig(t), filepath.Join(t.TempDir(), "fleet.plan")
		r.run("plan", "-f", r.file("a", "b"), "--out", path).expect(0)
		r.unreadable = map[string]*cloud.Error{"a": cloud.Errorf(cloud.Transient, "unreadable")}
		r.run("apply", path).expect(1)
		assert.Equal(t, []string{"b"}, r.submitted)
	})
	t.Run("is not written for nothing", func(t *testing.T) {
		_, path := save(t, record.Preview{Error: invalid})
		assert.NoFileExists(t, path)
	})
}

func TestLeavingJobsUnfinished(t *testing.T) {
	r := newRig(t)
	r.hosted = true
	ctx, interrupt := context.WithCancel(t.Context())
	r.onAwait = func(context.Context) { interrupt() }
	ran := r.runIn(ctx, "apply", "-f", r.file("a", "b"), "--yes", "--parallel", "1", "-o", "json").expect(130)
	assert.Equal(t, []record.State{record.StateApplying, result.StateQueued}, ran.states())
	assert.True(t, ran.report().Clusters[0].Suspended)
	assert.Contains(t, ran.stderr, "1 job suspended, and 1 not begun")
	assert.Contains(t, ran.report().Error.Hint, "run the same command again")

	r.hosted, r.onAwait = false, func(ctx context.Context) { <-ctx.Done() }
	assert.Equal(t, codeUnfinished, r.run("apply", "-f", r.file("a"), "--yes", "--timeout", "10ms", "-o", "json").expect(4).report().Error.Code)
	r.previews["b"] = record.Preview{Error: foreign}
	r.run("apply", "-f", r.file("a", "b"), "--yes", "--timeout", "10ms").expect(3)
}

func TestADestroyThatIsJoinedIsConfirmed(t *testing.T) {
	r := newRig(t)
	r.previews["shop"] = record.Preview{Running: running(record.Destroy), Joins: true}
	r.remember("shop", func(rec *record.Record) { rec.Location.Region = "eu-de" })
	r.run("destroy", "-f", r.file("shop"), "--yes").expect(3)
	assert.Empty(t, r.confirmed, "the file is of another cluster")
	r.run("destroy", "shop", "--yes").expect(0)
	assert.Equal(t, []string{"shop"}, r.confirmed)
}
