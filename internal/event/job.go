// Package event words what happens to a cluster or a rollout as events of the log. It is pure.
//
// Values come from plans, which show no secret.
package event

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/slipway/slipway/record"
)

// About begins an event of a cluster.
func About(cluster record.Summary) record.Event {
	return record.Event{
		Cluster: cluster.Name, Labels: cluster.Labels, Cloud: cluster.Cloud, Region: cluster.Region,
		Account: cluster.Account, State: cluster.State,
	}
}

// Started completes an event as the start of a job, with the steps that it is to take.
func Started(e record.Event, job record.Job, steps []record.Step, recordChanges []record.Change) record.Event {
	job.Outcome = record.Running
	e = ofJob(e, record.JobStarted, job)
	e.Time, e.Message = job.Started, withDetail(nameOf(job), cmp.Or(job.What, job.Summary))
	e.Changes = slices.Concat(ofRecord(recordChanges, ""), ofSteps(steps))
	return e
}

// Ended completes an event as the end of a job.
func Ended(e record.Event, job record.Job, recordChanges []record.Change) record.Event {
	detail := cmp.Or(job.What, job.Summary)
	if job.Error != nil {
		detail = job.Error.Error()
	}
	switch job.Outcome {
	case record.Succeeded:
		e = ofJob(e, record.JobSucceeded, job)
	case record.Refused:
		e = ofJob(e, record.JobRefused, job)
	case record.Cancelled:
		e = ofJob(e, record.JobCancelled, job)
		if job.CancelledBy != "" {
			e.By, e.Reason, detail = job.CancelledBy, job.CancelReason, "cancelled; it was begun by "+job.By
		}
	default:
		e = ofJob(e, record.JobFailed, job)
	}
	e.Time, e.Error, e.Message = job.Ended, job.Error, withDetail(nameOf(job), detail)
	e.Changes = ofRecord(recordChanges, record.Succeeded)
	for _, step := range job.Steps {
		e.Changes = append(e.Changes, ofStep(step.Step, step.Outcome)...)
	}
	return e
}

// Backfill returns the events of those of a record's jobs that the log has not been told of.
func Backfill(rec record.Record) (events []record.Event) {
	about := About(rec.Summary())
	about.State, about.Backfilled = "", true // nobody knows what it was then
	for _, job := range rec.Jobs {
		if job.Number > rec.JobsLogged {
			events = append(events, Started(about, job, nil, nil), Ended(about, job, nil))
		}
	}
	return events
}

// ofJob gives the event an id that does not depend on the engine, so that an import adds nothing twice.
func ofJob(e record.Event, kind record.EventType, job record.Job) record.Event {
	e.ID = record.EventID(kind, e.Cluster, strconv.Itoa(job.Number), job.Started.UTC().Format(time.RFC3339Nano))
	return ByJob(e, kind, job)
}

// ByJob gives an event its type, and says which job it is about and who asked for that.
func ByJob(e record.Event, kind record.EventType, job record.Job) record.Event {
	e.Type, e.By, e.Reason = kind, job.By, job.Reason
	e.Job = &record.EventJob{
		Number: job.Number, Kind: job.Kind, Asked: job.Asked, Outcome: job.Outcome,
		RunID: job.RunID, ClusterRunID: job.ClusterRunID,
	}
	return e
}

func nameOf(job record.Job) string {
	return fmt.Sprintf("%s #%d", cmp.Or(job.Asked, string(job.Kind)), job.Number)
}

func withDetail(what, detail string) string {
	if detail == "" {
		return what
	}
	return what + ": " + detail
}

func ofSteps(steps []record.Step) (changes []record.EventChange) {
	for _, step := range steps {
		changes = append(changes, ofStep(step, "")...)
	}
	return changes
}

func ofStep(step record.Step, outcome record.Outcome) []record.EventChange {
	whole := record.EventChange{Step: step.ID, Action: step.Action, Disruptive: step.Disruptive, Outcome: outcome}
	changes := slices.Repeat([]record.EventChange{whole}, max(1, len(step.Changes)))
	for i, change := range step.Changes {
		changes[i].Field, changes[i].From, changes[i].To = change.Field, change.From, change.To
	}
	return changes
}

func ofRecord(changes []record.Change, outcome record.Outcome) []record.EventChange {
	if len(changes) == 0 {
		return nil
	}
	return ofStep(record.Step{Action: record.Update, Changes: changes}, outcome)
}
