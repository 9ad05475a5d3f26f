package starter

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/stored"
)

func TestLookingSucceedsWhateverItSees(t *testing.T) {
	r := newRig(t)
	r.remember("shop", func(rec *record.Record) { rec.Jobs[0].Report = record.Report{Outcome: record.Failed, Error: invalid} })
	for _, command := range []string{"status", "why", "history"} {
		assert.Contains(t, r.run(command, "shop").expect(0).stdout, "no such flavor")
		assert.Equal(t, []record.State{"failed"}, r.run(command, "shop", "-o", "json").expect(0).states())
	}
	r.run("watch", "shop").expect(1)
	for _, command := range []string{"status", "why", "history", "watch", "cancel", "kubeconfig", "reconcile"} {
		assert.Equal(t, []record.State{"absent"}, r.run(command, "typo", "-o", "json").expect(1).states(), command)
	}
}

func TestSuspendedJob(t *testing.T) {
	r := newRig(t)
	r.hosted = true
	r.remember("shop", func(rec *record.Record) { rec.Running = running(record.Destroy) })
	assert.Contains(t, r.run("watch", "shop").expect(4).stderr, "run the same `slipway destroy` again")
	assert.Contains(t, r.run("why", "shop").expect(0).stdout, "run the same `slipway destroy` again")
	assert.Contains(t, r.run("status").expect(0).stdout, "destroying (suspended)")
	r.run("reconcile", "shop").expect(3)

	r.ends["shop"] = record.Report{Outcome: record.Cancelled}
	assert.Equal(t, []record.State{"cancelled"}, r.run("cancel", "shop", "-o", "json").expect(0).states())
	assert.Empty(t, r.worked, "none of these may resume the job")
}

func TestReconcile(t *testing.T) {
	drift := []record.Step{{ID: "pool/web", Action: record.Update}}
	for name, c := range map[string]struct {
		verdict record.Verdict
		state   record.State
		code    int
	}{
		"quiet":         {record.Verdict{Check: &record.Check{At: time.Now()}}, "ready", 0},
		"reported":      {record.Verdict{Check: &record.Check{Drift: drift, Unrepaired: "paused"}}, "drifted", 2},
		"mended":        {record.Verdict{Check: &record.Check{Drift: drift}, Repair: running(record.Repair)}, "ready", 0},
		"partly mended": {record.Verdict{Check: &record.Check{Drift: drift, Unrepaired: "disruptive"}, Repair: running(record.Repair)}, "drifted", 2},
		"unreadable":    {record.Verdict{Check: &record.Check{Unknown: unread("cluster")}}, "unknown", 4},
		"taken over":    {record.Verdict{Check: &record.Check{Error: foreign}}, "drifted", 3},
		"skipped":       {record.Verdict{Skipped: "a job ran during the check"}, "unknown", 4},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.remember("shop", nil)
			r.verdicts["shop"] = c.verdict
			assert.Equal(t, []record.State{c.state}, r.run("reconcile", "-l", "env=test", "--detailed-exitcode", "-o", "json").expect(c.code).states())
		})
	}
}

func TestReadingLeavesNoStateDirectory(t *testing.T) {
	r := newRig(t)
	dir := filepath.Join(r.dir, "unused")
	r.run("status", "--state-dir", dir).expect(0)
	r.run("plan", "-f", r.file("shop"), "--state-dir", dir).expect(0)
	for _, config := range r.configs {
		assert.NotEqual(t, dir, config.StateDir)
		assert.NoDirExists(t, config.StateDir)
	}
	r.run("apply", "-f", r.file("shop"), "--yes", "--state-dir", dir).expect(0)
	assert.Equal(t, dir, r.configs[2].StateDir)
}

func TestFilesForTheUserAlone(t *testing.T) {
	r := newRig(t)
	r.remember("shop", nil)
	assert.Equal(t, "kind: Config\n", r.run("kubeconfig", "shop").expect(0).stdout)
	path := filepath.Join(r.dir, "kubeconfig")
	assert.NotContains(t, r.run("kubeconfig", "shop", "--out", path, "-o", "json").expect(0).stdout, "kind: Config")
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	export, err := stored.ParseExport("-", []byte(r.run("state", "export").expect(0).stdout))
	require.NoError(t, err)
	assert.Equal(t, []record.Record{r.records["shop"]}, export.Records)
}
