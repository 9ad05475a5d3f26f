package v1

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/markdown"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// What the web UI shows is Markdown, within these many bytes.
const (
	longestSummary = 200
	longestDetails = 16 << 10
)

// tally counts steps by action, as in "3 create, 1 update".
func tally(steps []record.Step) string {
	var actions []record.Action
	counts := map[record.Action]int{}
	for _, s := range steps {
		if counts[s.Action]++; !slices.Contains(actions, s.Action) {
			actions = append(actions, s.Action)
		}
	}
	if len(actions) == 0 {
		return "no steps"
	}
	parts := make([]string, len(actions))
	for i, action := range actions {
		parts[i] = fmt.Sprintf("%d %s", counts[action], action)
	}
	return strings.Join(parts, ", ")
}

func stepsOf(report record.Report) []record.Step {
	steps := make([]record.Step, len(report.Steps))
	for i, s := range report.Steps {
		steps[i] = s.Step
	}
	return steps
}

func jobSummary(name string, job record.Job) string {
	return summaryOf(fmt.Sprintf("%s %s: %s", capital(string(job.Kind)), name, job.Summary))
}

func jobDetails(order record.Order) string {
	cluster := step.SpecOf(order.Request.Goal, order.Record).Spec
	lines := []string{markdown.Escape(fmt.Sprintf("Asked for by %s, on %s in %s with the account %s. Approved steps:",
		order.Request.By, cluster.Cloud, cluster.Region, cluster.Account)), ""}
	for _, s := range order.Request.Approval.Steps {
		line := "- " + markdown.Escape(stepLabel(s))
		if s.Disruptive {
			line += " (**disruptive**)"
		}
		lines = append(lines, line)
	}
	return detailsOf(lines)
}

func progressDetails(report record.Report) string {
	var lines []string
	if report.Waiting != "" {
		lines = append(lines, "Waiting for "+markdown.Escape(report.Waiting))
	}
	for _, s := range report.Steps {
		line := fmt.Sprintf("- **%s**: %s", s.Outcome, markdown.Escape(stepLabel(s.Step)))
		if s.Error != nil {
			line += ": " + markdown.Escape(s.Error.Error())
		} else if s.LastRetry != nil {
			line += markdown.Escape(fmt.Sprintf(", after %d retries (%s)", s.Retries, s.LastRetry.Error()))
		}
		lines = append(lines, line)
	}
	return detailsOf(lines)
}

func stepLabel(s record.Step) string {
	if s.Action == record.Wait {
		return fmt.Sprintf("wait for %s", record.SubjectOf(s.ID))
	}
	return fmt.Sprintf("%s %s", s.Action, record.SubjectOf(s.ID))
}

func awaitLabel(s record.Step) string {
	goal := "ready"
	switch s.Action {
	case record.Delete:
		goal = "gone"
	case record.Adopt:
		goal = "marked"
	case record.Release:
		goal = "released"
	default:
	}
	return fmt.Sprintf("Wait until %s is %s", record.SubjectOf(s.ID), goal)
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func summaryOf(text string) string {
	escaped := markdown.Escape(text)
	return strings.ToValidUTF8(escaped[:min(len(escaped), longestSummary)], "")
}

func detailsOf(lines []string) string {
	size := 0
	for i, line := range lines {
		if size += len(line) + 1; size > longestDetails {
			return strings.Join(lines[:i], "\n") + fmt.Sprintf("\n- and %d more", len(lines)-i)
		}
	}
	return strings.Join(lines, "\n")
}
