package starter

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/record"
)

func (r *rig) Doctor(context.Context, []record.Search) ([]record.Probe, error) { return nil, nil }
func (r *rig) CheckServer(context.Context) (string, error)                     { return "version 1", nil }
func (r *rig) Sinks(context.Context, bool) ([]notify.Status, error)            { return r.sinks, nil }

func TestAMisspellingThatWouldChooseEveryClusterIsRefused(t *testing.T) {
	r := troubledRig(t)
	for selector, want := range map[string]string{
		"slipway-clod!=ibm":          `did you mean "slipway-cloud"?`,
		"slipway-state notin (redy)": `did you mean "ready"?`,
	} {
		assert.Contains(t, r.run("destroy", "-l", selector, "--yes").expect(1).stderr, want)
	}
	assert.Empty(t, r.submitted)
}

func TestALabelThatNoClusterHasIsPointedOut(t *testing.T) {
	r := troubledRig(t)
	file, saved := r.file("fine", "broken"), filepath.Join(t.TempDir(), "plan")
	r.run("plan", "-f", file, "--out", saved).expect(0)
	for _, command := range [][]string{{"status"}, {"validate", "-f", file}, {"show", saved}} {
		misspelt := r.run(append(command, "-l", "apq!=fine")...).expect(0)
		assert.Contains(t, misspelt.stderr, "-l selects by the label apq, which no cluster has", command)
		right := r.run(append(command, "-l", "app!=fine,slipway-cloud=ibm")...).expect(0)
		assert.NotContains(t, right.stderr, "no cluster has", command)
	}

	r.sinks = []notify.Status{
		{Name: "pager", Selector: new("apq=fine")}, {Name: "chat", Selector: new("app=fine")}, {Name: "audit"},
	}
	assert.Equal(t, "warning: the sink pager selects by the label apq, which no cluster has\n",
		r.run("doctor").expect(0).stderr)
}

func TestValidateChecksARolloutOffline(t *testing.T) {
	r := newRig(t)
	validate := func(waves string) ran {
		path := filepath.Join(t.TempDir(), "rollout.yaml")
		text := "apiVersion: slipway/v1\nkind: Rollout\nmetadata: {name: up}\nspec: {waves: [" + waves + "]}\n"
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return r.run("validate", "-f", r.file("a", "b"), "--rollout", path)
	}
	assert.Equal(t, "2 clusters are valid.\nThe rollout up is valid.\n",
		validate("{name: one, selector: app=a}, {name: rest}").expect(0).stdout)
	assert.Contains(t, validate("{name: one, soke: 1h}").expect(1).stderr, `rollout.yaml:4:28: unknown key "soke"`)
	assert.Contains(t, validate("{name: one, selector: app=a}").expect(1).stderr, "no wave of the rollout up selects b")
	assert.Contains(t, validate("{name: one, selector: apq!=b}").expect(0).stderr,
		"the wave one selects by the label apq, which no cluster has")
	assert.Empty(t, r.roles)
}
