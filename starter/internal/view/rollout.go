package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
)

// Waves shows the order in which a plan would be rolled out, if it has one.
func (s *Stream) Waves(r *result.Rollout) {
	if r != nil {
		s.print(append([]line{nil}, waveLines(r)...)...)
	}
}

// MarkdownWaves is Waves for a pull request's comment, in the room that the plan leaves.
func (s *Stream) MarkdownWaves(r *result.Rollout) {
	const room = 2_000
	if r != nil {
		s.write("\n" + codeBlock(waveLines(r), room) + "\n")
	}
}

func waveLines(r *result.Rollout) []line {
	rows := [][]line{heading("WAVE", "CLUSTERS", "FIRST", "BATCHES", "APPROVAL", "SOAK", "CHECKS")}
	for _, wave := range r.Waves {
		var first, approval, soak string
		if len(wave.Clusters) > 0 {
			first = wave.Clusters[0]
		}
		if wave.Approve {
			approval = "needed"
		}
		if wave.Soak > 0 {
			soak = length(time.Duration(wave.Soak))
		}
		row := []line{{bold.of(wave.Name)}}
		for _, cell := range []string{
			strconv.Itoa(len(wave.Clusters)), first, sizes(wave.Batches), approval, soak, strings.Join(wave.Checks, ", "),
		} {
			row = append(row, line{plain.of(cell)})
		}
		rows = append(rows, row)
	}
	halts := "at the first failure"
	if r.MaxFailures > 0 {
		halts = "after more than " + Count(r.MaxFailures, "failure")
	}
	title := line{bold.of("Rollout " + r.Name), plain.f(", which halts %s:", halts)}
	return append([]line{title}, indented(2, table(rows)...)...)
}

// sizes lists batches, and each run of three or more equal ones as a product.
func sizes(batches []int) string {
	var parts []string
	for len(batches) > 0 {
		run := 1
		for run < len(batches) && batches[run] == batches[0] {
			run++
		}
		part := fmt.Sprintf("%d x %d", run, batches[0])
		if run < 3 {
			part, run = strconv.Itoa(batches[0]), 1
		}
		parts, batches = append(parts, part), batches[run:]
	}
	return strings.Join(parts, ", ")
}

// Rollout shows how a rollout stands, and why clusters failed or were left out.
func (s *Stream) Rollout(r *result.Rollout, clusters []result.Cluster) {
	lines := rolloutLines(r, clusters)
	for _, decision := range []struct {
		verb string
		made *rollout.Decision
	}{{"resumed", r.Resume}, {"paused", r.Pause}, {"aborted", r.Abort}} {
		if decision.made != nil {
			lines = append(lines, line{plain.f("It was %s %s", decision.verb, decision.made)})
		}
	}
	if r.Suspended {
		lines = append(lines, line{active.of("hint: "),
			plain.of("nothing works on it now; to go on, run the same `slipway apply` again, or `slipway serve`")})
	}
	s.print(paragraphs(lines, byCause(those(clusters, func(c result.Cluster) bool { return c.Error != nil })))...)
}

func rolloutLines(r *result.Rollout, clusters []result.Cluster) []line {
	rows := make([][]line, len(r.Waves))
	for i, wave := range r.Waves {
		rows[i] = []line{{bold.of(wave.Name)}, {rolloutState(wave.State, false)}, {plain.of(wave.Tally)}}
		if wave.Approval != nil {
			rows[i] = append(rows[i], line{faint.f("approved %s", wave.Approval)})
		}
	}
	lines := []line{{bold.of("Rollout " + r.Name + ": "), rolloutState(r.State, r.Suspended)}}
	lines = append(lines, indented(2, table(rows)...)...)
	applying := those(clusters, func(c result.Cluster) bool { return c.State == record.StateApplying })
	if len(applying) > 0 && r.State == rollout.Aborted {
		lines = append(lines, line{plain.of("The abort did not stop the jobs of " + names(applying, few))})
	} else if len(applying) > 0 {
		lines = append(lines, line{plain.of("Applying " + names(applying, few))})
	}
	if r.Waiting != "" {
		lines = append(lines, line{plain.of("Waiting for " + r.Waiting)})
	}
	return lines
}

func rolloutState(state rollout.State, suspended bool) span {
	if suspended {
		return caution.f("%s (suspended)", state)
	}
	tones := map[rollout.State]tone{
		rollout.Pending: faint, rollout.Running: active, rollout.Soaking: active, rollout.Waiting: caution,
		rollout.Paused: caution, rollout.Halted: bad, rollout.Aborted: bad, rollout.Succeeded: good,
	}
	return tones[state].of(string(state))
}

// Rollouts lists rollouts.
func (s *Stream) Rollouts(all []*result.Rollout) {
	if len(all) == 0 {
		s.Say("This engine has no rollouts.")
		return
	}
	rows := [][]line{heading("NAME", "STATE", "PASSED", "STARTED", "BY", "WAITING FOR")}
	for _, r := range all {
		passed, clusters := 0, 0
		for _, wave := range r.Waves {
			passed, clusters = passed+wave.Passed, clusters+len(wave.Clusters)
		}
		rows = append(rows, []line{
			{bold.of(r.Name)}, {rolloutState(r.State, r.Suspended)}, {plain.f("%d/%d", passed, clusters)},
			{plain.of(s.ago(r.Started))}, {plain.of(r.By)}, {plain.of(r.Waiting)},
		})
	}
	s.print(table(rows)...)
}

// RolloutProgress shows a rollout as it moves: on a terminal as its waves, and else as a line for each change.
func (s *Stream) RolloutProgress() (update func(*result.Rollout, []result.Cluster), stop func()) {
	if s.Terminal {
		var shown atomic.Pointer[[]line]
		shown.Store(new([]line))
		draw := func(int, int, string) []line { return slices.Clone(*shown.Load()) }
		return func(r *result.Rollout, clusters []result.Cluster) {
			shown.Store(new(rolloutLines(r, clusters)))
		}, s.animate(2*frameLength, draw)
	}
	var (
		last   string
		states = map[string]record.State{}
	)
	return func(r *result.Rollout, clusters []result.Cluster) {
		for _, c := range clusters {
			if states[c.Name] != c.State && c.State != result.StateQueued {
				text := fmt.Sprintf("%s: %s", c.Name, c.State)
				if c.Error != nil {
					text += ": " + cause(c.Error)
				}
				s.Say("%s", text)
			}
			states[c.Name] = c.State
		}
		now := joined("; ", string(r.State), labelled("waiting for", r.Waiting))
		if r.State == rollout.Waiting {
			now = "waiting for " + r.Waiting
		}
		if now != last {
			s.Say("rollout %s: %s", r.Name, now)
			last = now
		}
	}, func() {}
}
