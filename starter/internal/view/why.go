package view

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
)

// Why explains a cluster's state: what its job waits for, what failed, or what has drifted.
func (s *Stream) Why(c result.Cluster) {
	blocks := [][]line{{{bold.of(c.Name + ": "), stateOf(c), faint.of(", " + whereabouts(c))}}, suspension(c)}
	if err := setback(c.Planning); err != nil {
		blocks = append(blocks, append([]line{{plain.of("The job is still reading the cloud.")}},
			indented(2, s.attempts(c.Planning, 0, nil)...)...))
	} else if c.Waiting != "" {
		blocks = append(blocks, []line{{plain.of("The job waits for " + c.Waiting + ".")}})
	} else if c.Working() && len(c.Steps) == 0 && !c.Suspended {
		blocks = append(blocks, []line{{plain.of("The job is reading the cloud, and has no steps yet.")}})
	}

	explained, others := false, []result.Step{}
	for _, step := range c.Steps {
		if step.Outcome == record.Running || step.Outcome == record.Failed {
			blocks, explained = append(blocks, s.explain(step)), explained || step.Error != nil
		} else if c.State != record.StateReady && c.State != record.StateDrifted {
			others = append(others, step)
		}
	}
	// A job that ended without a failed step, or a check, has an error of its own.
	unread := slices.ContainsFunc(c.Unknown, func(u record.Unread) bool {
		return u.Error != nil && c.Error != nil && *u.Error == *c.Error
	})
	err := c.Error
	if err == nil && c.Job != nil && c.Job.Outcome == record.Refused {
		err = c.Job.Error
	}
	if err != nil && !explained && !unread {
		blocks = append(blocks, append([]line{{bad.of(cause(err))}}, indented(2, advice(err)...)...))
	}
	for _, part := range c.Unknown {
		title := line{bold.of(part.ID + ": "), caution.of("could not be read: "), plain.of(cause(part.Error))}
		blocks = append(blocks, append([]line{title}, indented(2, advice(part.Error)...)...))
	}
	c.Unknown = nil
	s.print(paragraphs(append(blocks, byOutcome(others), driftOf(c), caveats(c), wayOn(c), s.facts(c))...)...)
}

func (s *Stream) explain(step result.Step) []line {
	title := line{bold.of(step.ID + ": "), toneOfOutcome(step.Outcome).of(progressOf(step))}
	if step.Outcome == record.Failed {
		title = title.with(plain.f(" to %s%s", step.Action, labelled(" after", s.elapsed(step.Started, step.Ended))))
	} else {
		title = title.with(plain.of(labelled(" for", s.elapsed(step.Started, step.Ended))))
	}
	var lines []line
	// Each round of repair may find the same again.
	facts := append([]string{waitingOf(step), nodesOf(step)}, step.Findings...)
	for i, text := range facts {
		if text != "" && !slices.Contains(facts[:i], text) {
			lines = append(lines, line{plain.of(text)})
		}
	}
	if step.Error != nil {
		lines = append(append(lines, line{bad.of(cause(step.Error))}), advice(step.Error)...)
		if step.Retries > 0 {
			lines = append(lines, line{plain.of("after " + Count(step.Retries, "retry"))})
		}
	} else {
		lines = append(lines, s.attempts(step.Attempt, step.Retries, step.LastRetry)...)
	}
	return append([]line{title}, indented(2, lines...)...)
}

func (s *Stream) attempts(attempt result.Attempt, retries int, last *cloud.Error) (lines []line) {
	if attempt.Number > 0 {
		lines = append(lines, line{
			plain.of(joined(", ", fmt.Sprintf("attempt %d", attempt.Number), s.nextTry(attempt))),
		})
	}
	if setback(attempt) != nil {
		lines = append(lines, line{caution.of("retrying after " + cause(attempt.Error))})
		return append(lines, advice(attempt.Error)...)
	}
	if last != nil {
		lines = append(lines, line{faint.f("%s so far, the last after %s", Count(retries, "retry"), cause(last))})
	}
	return lines
}

func byOutcome(steps []result.Step) (lines []line) {
	for _, group := range groups(steps, func(step result.Step) record.Outcome { return step.Outcome }) {
		var ids []string
		for _, step := range group {
			ids = append(ids, step.ID)
		}
		lines = append(lines, line{
			toneOfOutcome(group[0].Outcome).f("%s: ", group[0].Outcome), plain.of(joined(", ", ids...)),
		})
	}
	return lines
}

func driftOf(c result.Cluster) (lines []line) {
	for _, step := range c.Drift {
		lines = append(lines, indented(2, diffOf(step)...)...)
	}
	if len(lines) == 0 {
		return nil
	}
	lines = slices.Insert(lines, 0, line{caution.of("The cloud differs from the spec; to mend it takes:")})
	if c.Unrepaired != "" {
		lines = append(lines, line{plain.of("Not repaired: " + c.Unrepaired)})
	}
	return lines
}

func wayOn(c result.Cluster) []line {
	var text string
	switch c.State {
	case record.StateReady:
		text = "Nothing is wrong, and nothing is running."
	case record.StateDrifted:
		text = "`slipway retry` brings the cluster back to its spec. To keep a change, write it into the file and apply."
	case record.StateFailed, record.StateCancelled:
		again := "`slipway apply`, or `slipway retry " + c.Name + "` with no file,"
		if c.Job != nil && (c.Job.Kind == record.Destroy || c.Job.Kind == record.Forget) {
			again = "`slipway " + string(c.Job.Kind) + "`"
		}
		text = "Nothing was rolled back. " + again + " goes on from what is there."
	default:
		return nil
	}
	return []line{{plain.of(text)}}
}

// Drift shows what checks have found, each distinct finding once.
func (s *Stream) Drift(clusters []result.Cluster) {
	found := those(clusters, func(c result.Cluster) bool { return len(c.Drift)+len(c.Unknown)+len(c.Warnings) > 0 })
	for i, c := range found {
		c.Steps, c.Job = result.Pending(c.Drift), nil
		if c.Unrepaired != "" {
			c.Warnings = append(slices.Clip(c.Warnings), "not repaired: "+c.Unrepaired)
		}
		found[i] = c
	}
	for _, group := range groups(found, planKey) {
		s.print(append(planOf(group, mostNamed), nil)...)
	}
}
