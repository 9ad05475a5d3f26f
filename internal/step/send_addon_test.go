package step

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// oneAddon is a cloud that records the last write to an addon.
type oneAddon struct {
	cloud.Provider
	installed cloud.Addon
	sent      spec.Addon
	claim     cloud.Claim
	refusal   error
	task      Task
}

func (c *oneAddon) Addon(context.Context, string, string) (cloud.Addon, error) {
	return c.installed, nil
}

func (c *oneAddon) RemoveAddon(context.Context, string, cloud.Addon) error { return nil }

func (c *oneAddon) InstallAddon(_ context.Context, _ string, want spec.Addon, claim cloud.Claim) error {
	c.sent, c.claim = want, claim
	return c.refusal
}

func (c *oneAddon) UpdateAddon(_ context.Context, _ string, _ cloud.Addon, want spec.Addon) error {
	c.sent = want
	return c.refusal
}

// attempt sends one write in a session of its own, as each attempt of an activity does.
func (c *oneAddon) attempt(t *testing.T, worker *cloud.Conn, op plan.Op) error {
	const key = "addon/grafana"
	s := &Session{provider: c, conn: worker}
	s.in.Spec.Spec.Addons = []spec.Addon{{Name: "grafana", Values: spec.Values{"theme": "dark"}}}
	s.in.Ledger.Items = map[string]record.Item{
		key: {Install: record.Install{Version: c.installed.Version, Placement: c.installed.Placement}},
	}
	c.task.Step.ID = key
	return s.sendAddon(t.Context(), &c.task, plan.Write{Op: op, Key: key}, cloud.Claim{})
}

func grafana(values spec.Values) *oneAddon {
	return &oneAddon{installed: cloud.Addon{
		Name: "grafana", Version: "9", Values: values, Placement: cloud.AddonPlacement{Namespace: "monitoring"},
	}}
}

func TestAReinstallKeepsValuesForAsLongAsItsWorkerLives(t *testing.T) {
	c, worker := grafana(spec.Values{"password": "correct horse"}), &cloud.Conn{}
	require.NoError(t, c.attempt(t, worker, plan.RemoveAddon))

	require.NoError(t, c.attempt(t, &cloud.Conn{}, plan.InstallAddon))
	assert.Equal(t, spec.Addon{Name: "grafana", Version: "9", Values: spec.Values{"theme": "dark"}}, c.sent, "on another worker")
	assert.Equal(t, "monitoring", c.claim.Placement.Namespace)
	assert.Equal(t, []string{ValuesLost}, c.task.Progress.Findings)

	c.refusal = down
	require.Error(t, c.attempt(t, worker, plan.InstallAddon))
	c.refusal = nil
	require.NoError(t, c.attempt(t, worker, plan.InstallAddon))
	assert.Equal(t, spec.Values{"theme": "dark", "password": "correct horse"}, c.sent.Values)

	require.NoError(t, c.attempt(t, worker, plan.InstallAddon))
	assert.NotContains(t, c.sent.Values, "password", "it is held no longer than it is needed")
}

func TestAnInstalledValueNamesNoSecretOfTheAccount(t *testing.T) {
	reference := map[string]any{"$secret": "admin-key"}
	c := grafana(spec.Values{"note": reference})
	require.NoError(t, c.attempt(t, &cloud.Conn{}, plan.UpdateAddon))
	assert.Equal(t, reference, c.sent.Values["note"])
}

func TestARefusalQuotesNoInstalledValue(t *testing.T) {
	c := grafana(spec.Values{"db": map[string]any{"dsn": "postgres://u:hunter2@db"}})
	c.refusal = cloud.Errorf(cloud.Invalid, `dark is no theme, in {"dsn":"postgres://u:hunter2@db"}`)
	err := c.attempt(t, &cloud.Conn{}, plan.UpdateAddon)
	assert.True(t, cloud.Is(err, cloud.Invalid))
	assert.ErrorContains(t, err, "dark is no theme")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestDiscoverySaysWhatBecomesOfAPoolsOtherSettings(t *testing.T) {
	warnings := poolWarnings(cloud.Pool{Name: "web", Unexpressed: []string{"a disk key", "a password"}, NotCopied: []string{"a password"}})
	require.Len(t, warnings, 2)
	assert.Contains(t, warnings[0], "describe: a disk key. A pool that takes its place gets the same")
	assert.Contains(t, warnings[1], "describe: a password. It keeps this, but")
	assert.Empty(t, poolWarnings(cloud.Pool{Name: "plain"}))
}

func TestDiscoveryPromisesToKeepValuesOnlyWhereSlipwayAppliedNone(t *testing.T) {
	assert.Contains(t, valuesLeftOut(false), "they stay as they are installed")
	assert.Contains(t, valuesLeftOut(true), "puts back the defaults")
}
