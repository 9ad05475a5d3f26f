package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/markdown"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// What the web UI shows is Markdown, within these many bytes.
const (
	longestSummary = 200
	longestDetails = 16 << 10
)

// show brings the job's details and search attributes in line with its report.
func (j *job) show(ctx workflow.Context) {
	workflow.SetCurrentDetails(ctx, progressDetails(j.report))
	state := string(j.report.Outcome)
	if j.report.Outcome == record.Running && slices.ContainsFunc(j.steps, func(s *jobStep) bool { return s.failing }) {
		state = record.Retrying
	}
	setJobState(ctx, state)
}

func progressDetails(report record.Report) string {
	var lines []string
	for _, s := range report.Steps {
		lines = append(lines, fmt.Sprintf("- **%s**: %s", s.Outcome, markdown.Escape(stepLabel(s.Step))))
		for _, note := range notesOn(s) {
			lines = append(lines, "  - "+markdown.Escape(note))
		}
	}
	return detailsOf(lines)
}

// notesOn says what a step waits for, since when, and the cloud's last words.
func notesOn(s record.StepReport) (notes []string) {
	if s.Outcome == record.Running {
		since := s.Since
		if since.IsZero() {
			since = s.Started
		}
		waiting := cmp.Or(s.Waiting, fmt.Sprintf("%s to be %s", record.SubjectOf(s.ID), goalOf(s.Action)))
		notes = append(notes, fmt.Sprintf("waiting since %s UTC for %s", since.UTC().Format(time.DateTime), waiting))
	}
	switch {
	case s.Error != nil:
		notes = append(notes, wordsOf(s.Error))
	case s.LastRetry != nil && s.Retries == 1:
		notes = append(notes, "retried once, after "+wordsOf(s.LastRetry))
	case s.LastRetry != nil:
		notes = append(notes, fmt.Sprintf("retried %d times, last after %s", s.Retries, wordsOf(s.LastRetry)))
	}
	return notes
}

func wordsOf(err *cloud.Error) string {
	words := fmt.Sprintf("%s: %s", err.Class, err)
	if err.RequestID != "" {
		words += " (request " + err.RequestID + ")"
	}
	return words
}

// tally counts steps by action, as in "3 create, 1 update".
func tally(steps []record.Step) string {
	var actions []record.Action
	counts := map[record.Action]int{}
	for _, s := range steps {
		if counts[s.Action] == 0 {
			actions = append(actions, s.Action)
		}
		counts[s.Action]++
	}
	parts := make([]string, len(actions))
	for i, action := range actions {
		parts[i] = fmt.Sprintf("%d %s", counts[action], action)
	}
	return cmp.Or(strings.Join(parts, ", "), "no steps")
}

func jobSummary(name string, job record.Job) string {
	return summaryOf(fmt.Sprintf("%s %s: %s", capital(string(job.Kind)), name, job.Summary))
}

func (c *cluster) jobDetails() string {
	declared := c.Spec.Spec
	lines := []string{markdown.Escape(fmt.Sprintf("Asked for by %s, on %s in %s with the account %s. Approved steps:",
		c.request.By, declared.Cloud, declared.Region, declared.Account)), ""}
	for _, s := range c.request.Approval.Steps {
		line := "- " + markdown.Escape(stepLabel(s))
		if s.Disruptive {
			line += " (**disruptive**)"
		}
		lines = append(lines, line)
	}
	return detailsOf(lines)
}

func activitySummary(task step.Task) string {
	s := task.Step.Step
	switch task.Part {
	case step.OneWrite:
		return summaryOf(capital(task.Progress.Next.String()))
	case step.UntilWrite:
		return summaryOf(fmt.Sprintf("Wait until %s is %s", record.SubjectOf(s.ID), goalOf(s.Action)))
	}
	return summaryOf(capital(stepLabel(s)))
}

func stepLabel(s record.Step) string {
	if s.Action == record.Wait {
		return fmt.Sprintf("wait for %s", record.SubjectOf(s.ID))
	}
	return fmt.Sprintf("%s %s", s.Action, record.SubjectOf(s.ID))
}

func goalOf(action record.Action) string {
	goals := map[record.Action]string{record.Delete: "gone", record.Adopt: "marked", record.Release: "released"}
	return cmp.Or(goals[action], "ready")
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func summaryOf(text string) string {
	escaped := markdown.Escape(text)
	return strings.ToValidUTF8(escaped[:min(len(escaped), longestSummary)], "")
}

func detailsOf(lines []string) string {
	size := 0
	for i, line := range lines {
		size += len(line) + 1
		if size > longestDetails {
			return strings.Join(lines[:i], "\n") + fmt.Sprintf("\n- and %d more lines", len(lines)-i)
		}
	}
	return strings.Join(lines, "\n")
}
