package view

import (
	"cmp"
	"strings"

	"github.com/slipway/slipway/record"
)

// The columns of a list of events are at least so wide, so that those which follow later line up.
const typeWidth, subjectWidth = len(record.ClusterRecovered), 8

// Events writes a line for each event: when, what, of whom, and then its cause before who asked.
// With full, a line follows for each of its fields.
func (s *Stream) Events(events []record.Event, full bool) {
	types, subjects := typeWidth, subjectWidth
	for _, event := range events {
		types, subjects = max(types, len(event.Type)), max(subjects, len(subjectOf(event)))
	}
	for _, event := range events {
		kind := line{toneOfEvent(event.Type).of(string(event.Type))}.padded(types + 2)
		subject := line{bold.of(subjectOf(event))}.padded(subjects + 2)
		l := line{faint.of(stamp(event.Time) + "  ")}.with(kind...).with(subject...).with(plain.of(event.Message))
		if len(event.Overrides) > 0 {
			l = l.with(caution.f("  [%s]", strings.Join(event.Overrides, ", ")))
		}
		if who := joined(": ", labelled("by", event.By), event.Reason); who != "" {
			l = l.with(faint.f("  (%s)", who))
		}
		s.print(l)
		if full {
			s.print(indented(4, eventDetails(event)...)...)
		}
	}
}

func subjectOf(event record.Event) string { return cmp.Or(event.Cluster, event.Rollout, event.Account) }

func eventDetails(event record.Event) (lines []line) {
	for _, changes := range [][]record.EventChange{event.Changes, event.Drift} {
		for _, change := range changes {
			action := verbOf(change.Action)
			text := joined(" ", string(change.Action), change.Step)
			text = joined(": ", text, change.Field)
			if len(change.From)+len(change.To) > 0 {
				text += " " + cmp.Or(string(change.From), "unset") + " -> " + cmp.Or(string(change.To), "unset")
			}
			l := line{action.tone.of(action.sign + " "), plain.of(text)}
			if change.Outcome != "" && change.Outcome != record.Succeeded {
				l = l.with(toneOfOutcome(change.Outcome).f(" (%s)", change.Outcome))
			}
			lines = append(lines, l)
		}
	}
	if event.Omitted > 0 {
		lines = append(lines, line{faint.f("and %d more, which the log does not keep", event.Omitted)})
	}
	return append(lines, advice(event.Error)...)
}

func toneOfEvent(kind record.EventType) tone {
	switch kind {
	case record.JobFailed, record.JobRefused, record.ClusterWentAway, record.RolloutHalted, record.AccountParked:
		return bad
	case record.JobCancelled, record.JobStuck, record.ClusterDrifted, record.ClusterUnreadable, record.RolloutWaiting:
		return caution
	case record.JobSucceeded, record.ClusterRecovered, record.AccountRecovered, record.RolloutSucceeded:
		return good
	default:
		return plain
	}
}
