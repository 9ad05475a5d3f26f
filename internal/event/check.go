package event

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/record"
)

// Checked returns what a record's new check changes, as events without ids, and what then stands reported.
// Before is the check that it replaced, or nil. A check that finds the same again has no event.
func Checked(rec record.Record, before *record.Check) (events []record.Event, reported *record.Reported) {
	summary, check := rec.Summary(), *rec.Check
	about := About(summary)
	about.Time = check.At
	add := func(kind record.EventType, message string, cause *cloud.Error, drift []record.Step) {
		e := about
		e.Type, e.Message, e.Error, e.Drift = kind, message, cause, ofSteps(drift)
		events = append(events, e)
	}

	earlier := rec
	earlier.Check = before
	was := earlier.Summary().State // a job may have set it since that check

	unread, wasUnread := unreadable(&check), unreadable(before)
	switch {
	case unread != nil && (wasUnread == nil || was == record.StateReady):
		add(record.ClusterUnreadable, "it cannot be read: "+unread.Error(), unread, nil)
	case unread == nil && wasUnread != nil:
		add(record.ClusterReadable, "it can be read again", nil, nil)
	}

	reported = rec.Reported
	switch {
	case rec.Destroying:
	case summary.Missing:
		if reported == nil || reported.Type != record.ClusterWentAway {
			reported = &record.Reported{Type: record.ClusterWentAway}
			gone := cloud.Errorf(cloud.NotFound, "the cluster is gone from its cloud").WithHint(
				"`slipway retry %[1]s` makes a new, empty one, and `slipway forget %[1]s` drops its record", rec.Name)
			add(record.ClusterWentAway, gone.Message, gone, nil)
		}
	case unread != nil && reported != nil: // what cannot be read may hide some of what was reported
	case summary.State == record.StateDrifted:
		found := record.Reported{Type: record.ClusterDrifted, Digest: digestOf(check)}
		if reported == nil || *reported != found {
			reported = &found
			add(record.ClusterDrifted, driftIn(check), check.Error, check.Drift)
		}
	case summary.State == record.StateReady && (reported != nil || was != record.StateReady && len(events) == 0):
		reported = nil
		add(record.ClusterRecovered, "a check found it as declared", nil, nil)
	}
	return events, reported
}

// unreadable returns why a check saw only part of the cluster, or nil.
func unreadable(check *record.Check) *cloud.Error {
	switch {
	case check == nil:
		return nil
	case check.Error != nil && check.Error.Class == cloud.Auth:
		return check.Error
	case len(check.Unknown) > 0:
		return check.Unknown[0].Error
	}
	return nil
}

// digestOf leaves values out, so a size that keeps moving is one drift.
func digestOf(check record.Check) string {
	var parts []string
	for _, change := range ofSteps(check.Drift) {
		parts = append(parts, change.Step+" "+string(change.Action)+" "+change.Field)
	}
	if check.Error != nil {
		parts = append(parts, string(check.Error.Class)+" "+check.Error.Code)
	}
	slices.Sort(parts)
	return record.EventID(record.ClusterDrifted, parts...)
}

// driftIn words the first few things that differ.
func driftIn(check record.Check) string {
	const most = 3
	if check.Error != nil {
		return check.Error.Error()
	}
	var parts []string
	for _, step := range check.Drift {
		switch {
		case step.Action == record.Create:
			parts = append(parts, step.ID+" is missing")
		case len(step.Changes) == 0:
			parts = append(parts, fmt.Sprintf("%s needs a step to %s", step.ID, step.Action))
		default:
			for _, change := range step.Changes {
				parts = append(parts,
					fmt.Sprintf("%s: %s is %s, not %s", step.ID, change.Field, shown(change.From), shown(change.To)))
			}
		}
	}
	if len(parts) > most {
		parts = append(parts[:most], fmt.Sprintf("and %d more", len(parts)-most))
	}
	return strings.Join(parts, "; ")
}

func shown(value []byte) string {
	const longest = 40
	if len(value) == 0 {
		return "unset"
	}
	return payload.Cut(string(value), longest)
}
