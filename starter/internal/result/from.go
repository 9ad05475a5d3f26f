package result

import (
	"cmp"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// OfSpec describes a cluster as its file does.
func OfSpec(declared spec.Cluster, state record.State) Cluster {
	return Cluster{
		Name: declared.Metadata.Name, State: state, Labels: declared.Metadata.Labels,
		Cloud: declared.Spec.Cloud, Account: declared.Spec.Account, Region: declared.Spec.Region,
		Version: declared.Spec.Version,
	}
}

// OfPreview describes a plan.
func OfPreview(goal record.Goal, preview record.Preview) Cluster {
	location := preview.Approval.Location
	c := Cluster{Name: goal.Name, Cloud: location.Cloud, Account: preview.Account, Region: location.Region}
	if goal.Spec != nil {
		c = OfSpec(*goal.Spec, "")
	}
	c.Tenant, c.Revision = location.Tenant, preview.Approval.Revision
	c.Steps, c.Unknown, c.Warnings = Pending(preview.Approval.Steps), preview.Unknown, preview.Warnings
	c.RecordChanges, c.Missing = preview.RecordChanges, record.ClusterMissing(preview.Approval.Steps)
	for _, step := range c.Steps {
		c.NodesAdded += step.NodesAdded
		c.NodesRemoved += step.NodesRemoved
		c.NodesRebuilt += step.NodesRebuilt
		c.NodesDrained += step.NodesDrained
		c.NodesSurge = max(c.NodesSurge, step.NodesSurge)
	}
	switch {
	case preview.Error != nil:
		return c.Failing(preview.Error)
	case len(c.Unknown) > 0:
		c.State, c.Error, c.Standing = record.StateUnknown, c.Unknown[0].Error, Incomplete
	case len(c.Steps) > 0:
		c.State, c.Standing = StatePlanned, Changes
	case len(c.RecordChanges) > 0:
		c.State, c.Standing, c.RecordOnly = StatePlanned, Changes, true
	default:
		c.State, c.RecordOnly = StateUnchanged, !preview.Current
	}
	return c
}

// OfSummary describes a cluster as a list does. Whatever its state, to have described it is success.
func OfSummary(s record.Summary) Cluster {
	c := Cluster{
		Name: s.Name, State: s.State, Error: s.Error, Cloud: s.Cloud, Account: s.Account,
		Region: s.Region, Version: s.Version,
		Labels: s.Labels, Revision: s.Revision, Mode: s.Mode, Checked: s.Checked, Pause: s.Pause, Hold: s.Hold,
		Missing: s.Missing, FirstFound: s.FirstFound, Outdated: s.Outdated, WantedVersion: s.WantedVersion,
	}
	if s.Job != nil {
		c.Job = new(JobOf(*s.Job))
	}
	return c
}

// OfRecord is OfSummary with the steps of the drift or, failing that, of the latest job.
func OfRecord(rec record.Record) Cluster {
	c := OfSummary(rec.Summary())
	c.Tenant, c.Owner = rec.Location.Tenant, rec.Owner
	if job := cmp.Or(rec.Running, rec.LastJob()); job != nil {
		c.Steps, c.Unknown, c.Warnings = stepsOf(job.Steps), job.Unknown, job.Warnings
	}
	if check := rec.Findings(); check != nil && rec.Running == nil {
		c.Drift, c.Unknown, c.Unrepaired = unbound(check.Drift), check.Unknown, check.Unrepaired
		if c.State != record.StateFailed && c.State != record.StateCancelled {
			c.Steps, c.Warnings = Pending(check.Drift), nil
		}
		c.Warnings = withNew(c.Warnings, check.Warnings)
	}
	return c
}

// Failing returns the cluster after an error that concerns it alone.
func (c Cluster) Failing(err *cloud.Error) Cluster {
	c.State, c.Error, c.Standing, c.RecordOnly = record.StateFailed, err, StandingOf(err), false
	if c.Standing == Refused {
		c.State = StateRefused
	} else if *err == *record.Unrecorded(c.Name) {
		c.State = StateAbsent
	}
	return c
}

// WithCheck returns the cluster as a check has just found it.
func (c Cluster) WithCheck(check record.Check) Cluster {
	c.Checked, c.Drift, c.Unknown, c.Unrepaired = check.At, unbound(check.Drift), check.Unknown, check.Unrepaired
	c.Warnings, c.Missing, c.Outdated = check.Warnings, record.ClusterMissing(check.Drift), check.Outdated
	c.FirstFound = time.Time{}
	c.State, c.Steps, c.Job, c.Error, c.Standing = record.StateReady, Pending(check.Drift), nil, nil, Done
	if len(c.Unknown) > 0 {
		c.State, c.Error, c.Standing = record.StateUnknown, c.Unknown[0].Error, Incomplete
	}
	if len(c.Drift) > 0 {
		c.State, c.Standing = record.StateDrifted, max(c.Standing, Changes)
	}
	if check.Error != nil {
		c.State, c.Error, c.Standing = record.StateDrifted, check.Error, StandingOf(check.Error)
		if check.Error.Class == cloud.Auth {
			c.State = record.StateUnknown
		}
	}
	if c.State != record.StateReady {
		c.FirstFound = check.Since
	}
	return c
}

// WithJob returns the cluster as its job has left it so far. Until the job has steps of its own, the plan's stand.
func (c Cluster) WithJob(job record.Job) Cluster {
	c.Job, c.Error, c.Planning, c.Stuck = new(JobOf(job)), job.Error, Attempt{}, nil
	c.Waiting, c.FirstFound = "", time.Time{}
	c.RecordOnly = c.RecordOnly && len(job.Steps) == 0
	if job.Outcome != record.Running {
		c.Steps, c.Unknown = nil, job.Unknown
	}
	if len(job.Steps) > 0 {
		c.Steps = stepsOf(job.Steps)
	}
	c.Warnings = withNew(c.Warnings, job.Warnings)

	switch job.Outcome {
	case record.Running:
		c.State, c.Standing = record.Record{Running: &job}.Summary().State, Done
	case record.Succeeded:
		c.State, c.Standing = c.afterSuccess(job.Kind)
		c.Missing = false
	case record.Incomplete:
		c.State, c.Standing = record.StateUnknown, Incomplete
	case record.Cancelled:
		c.State, c.Standing = record.StateCancelled, Failed
	default:
		c.State, c.Standing = record.StateFailed, Failed
		if job.Outcome == record.Refused || StandingOf(job.Error) == Refused {
			c.State, c.Standing = StateRefused, Refused
		}
	}
	return c
}

func withNew(warnings, more []string) []string {
	for _, warning := range more {
		if !slices.Contains(warnings, warning) {
			warnings = append(slices.Clip(warnings), warning)
		}
	}
	return warnings
}

func (c Cluster) afterSuccess(kind record.Kind) (record.State, Standing) {
	switch {
	case kind == record.Destroy:
		return StateDestroyed, Done
	case kind == record.Forget:
		return StateForgotten, Done
	case kind == record.Repair && c.Unrepaired != "":
		return record.StateDrifted, Changes
	}
	return record.StateReady, Done
}

// WithLive is WithJob for a look at a running job. The job counts as running until the record has its end.
func (c Cluster) WithLive(live engine.Live) Cluster {
	live.Outcome = record.Running
	c = c.WithJob(live.Job)
	c.Planning, c.Waiting = Attempt(live.Attempts[engine.Planning]), live.Delay()
	c.Steps = slices.Clone(c.Steps)
	for i, step := range c.Steps {
		c.Steps[i].Attempt = Attempt(live.Attempts[step.ID])
	}
	c.Parked, c.Stuck = nil, live.Stuck
	for _, attempt := range live.Attempts {
		if attempt.Error != nil && attempt.Error.Class == cloud.Parked {
			c.Parked = attempt.Error
		}
	}
	return c
}

func stepsOf(reports []record.StepReport) Steps {
	steps := make(Steps, len(reports))
	for i, report := range reports {
		report.Binding = nil
		steps[i].StepReport = report
	}
	return steps
}
