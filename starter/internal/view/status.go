package view

import (
	"cmp"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
)

// Fleet shows clusters as a table, and under it each cause of trouble once.
func (s *Stream) Fleet(clusters []result.Cluster) {
	rows := [][]line{heading("NAME", "STATE", "CLOUD", "ACCOUNT", "REGION", "VERSION", "JOB", "CHECKED", "RECONCILE")}
	for _, c := range clusters {
		job, checked := "-", "never"
		if c.Working() {
			job = jobName(*c.Job) + ", for " + s.elapsed(c.Job.Started, c.Job.Ended)
		} else if c.Job != nil {
			job = jobName(*c.Job) + ", " + s.ago(c.Job.Ended)
		}
		if !c.Checked.IsZero() {
			checked = s.ago(c.Checked)
		}
		rows = append(rows, []line{
			{bold.of(c.Name)}, {stateOf(c)}, {plain.of(string(c.Cloud))}, {plain.of(c.Account)}, {plain.of(c.Region)},
			{versionOf(c)}, {plain.of(job)}, {plain.of(checked)}, {s.reconciling(c)},
		})
	}

	var parked []line
	isParked := func(c result.Cluster) bool { return c.Parked != nil }
	accountAndRegion := func(c result.Cluster) string { return accountOf(c) + " " + c.Region }
	for _, group := range groups(those(clusters, isParked), accountAndRegion) {
		first := group[0]
		parked = append(parked, line{
			caution.f("%s parked on account %s, %s: ", Count(len(group), "job"), first.Account, place(first)),
			plain.of(first.Parked.Error()),
		})
		parked = append(parked, indented(2, advice(first.Parked)...)...)
	}
	var suspended []line
	if all := those(clusters, func(c result.Cluster) bool { return c.Suspended }); len(all) > 0 {
		suspended = []line{{
			caution.f("%s suspended: ", Count(len(all), "job")),
			plain.of("run the same command again, or `slipway serve`, to resume"),
		}}
	}
	failures := byCause(those(clusters, func(c result.Cluster) bool { return c.Error != nil }))
	s.print(paragraphs(table(rows), parked, s.stuckJobs(clusters), suspended, failures)...)
}

func versionOf(c result.Cluster) span {
	if c.WantedVersion != "" {
		return caution.f("%s (wants %s)", c.Version, c.WantedVersion)
	}
	if c.Outdated > 0 {
		return caution.f("%s (%s out of date)", c.Version, Count(c.Outdated, "node"))
	}
	return plain.of(c.Version)
}

func (s *Stream) reconciling(c result.Cluster) span {
	switch {
	case c.Pause.Freezes(s.Now()):
		return caution.of("frozen")
	case c.Pause.Holds(s.Now()):
		return caution.of("paused")
	case c.Hold != "" && c.Mode == spec.Repair:
		return caution.of("held")
	}
	return plain.of(cmp.Or(string(c.Mode), "off"))
}

// Tree shows one cluster's steps.
func (s *Stream) Tree(c result.Cluster) { s.print(s.tree(c, everything, still)...) }

// Status shows one cluster as a tree, and what else the engine knows of it.
func (s *Stream) Status(c result.Cluster) {
	var trouble []line
	if c.Error != nil {
		trouble = append([]line{{bad.of(cause(c.Error))}}, advice(c.Error)...)
	}
	if c.Missing {
		trouble = append(trouble, line{bad.of("The cluster is gone from its cloud. An apply makes a new, empty one.")})
	}
	for _, text := range c.Warnings {
		trouble = append(trouble, warning(text))
	}
	if c.State != record.StateReady && !c.Suspended {
		trouble = append(trouble, line{faint.f("`slipway why %s` says more.", c.Name)})
	}
	s.print(paragraphs(s.tree(c, everything, still), s.facts(c), suspension(c), trouble)...)
}

// facts are the job, the last check, and whatever keeps repair from running.
func (s *Stream) facts(c result.Cluster) []line {
	var rows [][]line
	add := func(label string, value span) { rows = append(rows, []line{{faint.of(label + ":")}, {value}}) }
	if job := c.Job; c.Working() {
		add("Job", plain.f("%s, started by %s %s", jobName(*job), job.By, s.ago(job.Started)))
	} else if job != nil {
		outcome := joined(" ", string(job.Outcome), labelled("by", job.CancelledBy))
		add("Last job", plain.f("%s by %s: %s %s, after %s",
			jobName(*job), job.By, outcome, s.ago(job.Ended), s.elapsed(job.Started, job.Ended)))
	}
	if c.Job != nil && c.Job.Reason != "" {
		add("Reason", plain.of(c.Job.Reason))
	}
	if c.Stuck != nil && !c.Suspended {
		add("Stuck", caution.f("for %s, on %s", s.since(c.Stuck.Since), c.Stuck.Step))
	}
	if c.Job != nil && c.Job.Link != "" {
		add("Web UI", plain.of(c.Job.Link))
	}
	if c.Checked.IsZero() {
		add("Checked", plain.of("never"))
	} else {
		add("Checked", plain.f("%s, at %s", s.ago(c.Checked), stamp(c.Checked)))
	}
	if c.Outdated > 0 {
		add("Out of date", caution.f("%s; `slipway roll %s` replaces them", Count(c.Outdated, "node"), c.Name))
	}
	add("Reconcile", plain.of(cmp.Or(string(c.Mode), "off")))
	if c.Pause.Freezes(s.Now()) {
		add("Frozen", caution.of(s.pause(*c.Pause)))
	} else if c.Pause.Holds(s.Now()) {
		add("Paused", caution.of(s.pause(*c.Pause)))
	}
	if c.Hold != "" {
		add("Held", caution.f("%s; an apply or `slipway resume %s` releases scheduled repair", c.Hold, c.Name))
	}
	return table(rows)
}

func (s *Stream) pause(pause record.Pause) string {
	until := "until `slipway resume`"
	if !pause.Until.IsZero() {
		until = "until " + stamp(pause.Until)
	}
	return joined(": ", joined(" ", "by", pause.By, s.ago(pause.Since)+",", until), pause.Reason)
}

func suspension(c result.Cluster) []line {
	if !c.Suspended {
		return nil
	}
	return []line{
		{
			caution.of("The job is suspended: "),
			plain.of("the command that ran it has ended, and nothing works on it now."),
		},
		{active.of("hint: "), plain.of(c.HowToResume())},
	}
}

// History shows a cluster's jobs.
func (s *Stream) History(c result.Cluster) {
	rows := [][]line{heading("JOB", "KIND", "OUTCOME", "STARTED", "TOOK", "BY", "WHAT")}
	for _, job := range c.Jobs {
		rows = append(rows, []line{
			{{text: plain.f("%d", job.Number).text, link: job.Link}}, {plain.of(string(job.Kind))},
			{toneOfOutcome(job.Outcome).of(string(job.Outcome))}, {plain.of(stamp(job.Started))},
			{plain.of(s.elapsed(job.Started, job.Ended))}, {plain.of(job.By)}, {plain.of(cmp.Or(job.What, job.Summary))},
		})
	}
	lines := table(rows)
	s.print(lines[0])
	for i, job := range c.Jobs {
		s.print(append([]line{lines[i+1]}, indented(5, notesOnJob(job)...)...)...)
	}
}

// notesOnJob go under its row, where a cause has the whole width.
func notesOnJob(job result.Job) (notes []line) {
	if job.Reason != "" {
		notes = append(notes, line{faint.of("reason: "), plain.of(job.Reason)})
	}
	if job.IgnoredFreeze {
		notes = append(notes, line{caution.of("it went ahead in spite of a freeze")})
	}
	if job.CancelledBy != "" {
		notes = append(notes, line{caution.of(joined(": ", "cancelled by "+job.CancelledBy, job.CancelReason))})
	} else if job.Error != nil {
		notes = append(notes, line{bad.of(cause(job.Error))})
	}
	return notes
}

// Holds shows how scheduled repair stands after a pause or a resume.
func (s *Stream) Holds(clusters []result.Cluster) {
	text := func(c result.Cluster) string {
		if c.Pause.Freezes(s.Now()) {
			return "frozen " + s.pause(*c.Pause)
		}
		if c.Pause.Holds(s.Now()) {
			return "scheduled repair is paused " + s.pause(*c.Pause)
		}
		return "scheduled repair is released"
	}
	done := those(clusters, func(c result.Cluster) bool {
		return c.Standing == result.Done && c.State != result.StateQueued
	})
	for _, group := range groups(done, func(c result.Cluster) bool { return c.Pause.Holds(s.Now()) }) {
		s.print(line{bold.of(names(group, mostNamed) + ": "), plain.of(text(group[0]))})
	}
	going := those(done, func(c result.Cluster) bool { return c.Pause.Freezes(s.Now()) && c.Working() })
	if len(going) > 0 {
		s.Warn("%s: a job that had begun goes on; `slipway cancel NAME` stops it", names(going, mostNamed))
	}
}
