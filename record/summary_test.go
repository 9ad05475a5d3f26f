package record

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

func TestSummaryState(t *testing.T) {
	cause, ended := cloud.Errorf(cloud.Transient, "the cause"), time.Unix(100, 0)
	job := func(outcome Outcome) Job { return Job{Ended: ended, Report: Report{Outcome: outcome, Error: cause}} }
	good, failed := []Job{job(Succeeded)}, []Job{job(Failed)}
	later, drift := ended.Add(time.Second), []Step{{ID: "pool/web"}}
	for name, test := range map[string]struct {
		record Record
		state  State
		cause  *cloud.Error
	}{
		"applied":                     {Record{Jobs: good}, StateReady, nil},
		"running":                     {Record{Jobs: failed, Running: &Job{Kind: Repair}}, StateRepairing, nil},
		"failed":                      {Record{Jobs: failed}, StateFailed, cause},
		"cancelled":                   {Record{Jobs: []Job{job(Cancelled)}}, StateCancelled, nil},
		"partly unread":               {Record{Jobs: []Job{job(Incomplete)}}, StateUnknown, cause},
		"a refusal changes nothing":   {Record{Jobs: []Job{job(Succeeded), job(Refused)}}, StateReady, nil},
		"drifted":                     {Record{Jobs: good, Check: &Check{At: later, Drift: drift}}, StateDrifted, nil},
		"drift from before the apply": {Record{Jobs: good, Check: &Check{At: ended.Add(-time.Second), Drift: drift}}, StateReady, nil},
		"an outage":                   {Record{Jobs: good, Check: &Check{At: later, Unknown: []Unread{{Error: cause}}}}, StateUnknown, cause},
		"drift that a failure left":   {Record{Jobs: failed, Hold: "failed", Check: &Check{At: later, Drift: drift}}, StateFailed, cause},
		"healed since it failed":      {Record{Jobs: failed, Hold: "failed", Check: &Check{At: later}}, StateReady, nil},
		"a destroy that failed":       {Record{Jobs: failed, Destroying: true, Check: &Check{At: later}}, StateFailed, cause},
	} {
		summary := test.record.Summary()
		assert.Equal(t, test.state, summary.State, name)
		assert.Equal(t, test.cause, summary.Error, name)
	}
}

func TestCancelledJobLeavesClusterMissingUnlessItMayHaveMadeIt(t *testing.T) {
	found := time.Unix(100, 0)
	check := &Check{At: found, Since: found, Drift: []Step{{ID: ClusterStep, Action: Create, Missing: true}}}
	inPlan := Job{Ended: found.Add(time.Minute), Report: Report{Outcome: Cancelled}}
	inSteps, remade := inPlan, inPlan
	inSteps.Summary, remade.Summary, remade.Outcome = "1 create", "1 create", Succeeded
	withID := Ledger{Items: map[string]Item{ClusterStep: {ID: "c1"}}}
	for name, test := range map[string]struct {
		jobs    []Job
		ledger  Ledger
		missing bool
	}{
		"in its plan":            {[]Job{inPlan}, withID, true},
		"before its create":      {[]Job{inSteps}, Ledger{}, true},
		"after its create":       {[]Job{inSteps}, withID, false},
		"with a create in doubt": {[]Job{inSteps}, Ledger{Intents: map[string]Intent{ClusterStep: {}}}, false},
		"after another made it":  {[]Job{remade, inPlan}, withID, false},
	} {
		summary := Record{Check: check, Jobs: test.jobs, Ledger: test.ledger}.Summary()
		assert.Equal(t, StateCancelled, summary.State, name)
		assert.Equal(t, test.missing, summary.Missing, name)
		assert.Equal(t, test.missing, summary.FirstFound.Equal(found), name)
	}
}

func TestSummaryDoesNotGrowWithTheJob(t *testing.T) {
	record := Record{Jobs: []Job{{Number: 7, Report: Report{Steps: []StepReport{{}}, Warnings: []string{"one"}}}}}
	record.Spec.Spec.Reconcile = &spec.Reconcile{}
	summary := record.Summary()
	assert.Equal(t, &Job{Number: 7}, summary.Job)
	assert.Equal(t, spec.Report, summary.Mode)
	assert.Len(t, record.Jobs[0].Steps, 1)
}

func TestPauseExpires(t *testing.T) {
	now := time.Unix(100, 0)
	assert.False(t, (*Pause)(nil).Holds(now))
	assert.True(t, (&Pause{}).Holds(now))
	assert.True(t, (&Pause{Until: now.Add(1)}).Holds(now))
	assert.False(t, (&Pause{Until: now}).Holds(now))
}
