package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
)

// few is the most clusters that are shown step by step. More are a fleet.
const few = 8

// Count gives "1 cluster" or "2 clusters".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "y"):
		return fmt.Sprintf("%d %sies", n, strings.TrimSuffix(noun, "y"))
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// length is a duration in its two largest units.
func length(d time.Duration) string {
	switch seconds := int(max(d, 0).Round(time.Second).Seconds()); {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	case seconds < 86400:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds%3600/60)
	default:
		return fmt.Sprintf("%dd%02dh", seconds/86400, seconds%86400/3600)
	}
}

func (s *Stream) ago(t time.Time) string { return length(s.Now().Sub(t)) + " ago" }

// elapsed is empty for what has not begun.
func (s *Stream) elapsed(started, ended time.Time) string {
	if started.IsZero() {
		return ""
	}
	if ended.IsZero() {
		ended = s.Now()
	}
	return length(ended.Sub(started))
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}

// cause is an error on one line: its class, and the cloud's status, code and message.
func cause(err *cloud.Error) string {
	if err == nil {
		return "no reason was given"
	}
	return fmt.Sprintf("[%s] %s", err.Class, err)
}

// advice is what follows a cause: the request to quote to the cloud's support, and what to do.
func advice(err *cloud.Error) (lines []line) {
	if err != nil && err.RequestID != "" {
		lines = append(lines, line{faint.of("request id: " + err.RequestID)})
	}
	if err != nil && err.Hint != "" {
		lines = append(lines, line{active.of("hint: "), plain.of(err.Hint)})
	}
	return lines
}

func warning(text string) line { return line{caution.of("warning: "), plain.of(text)} }

func place(c result.Cluster) string { return joined(" ", string(c.Cloud), c.Region) }

func jobName(job result.Job) string { return fmt.Sprintf("%s #%d", job.Kind, job.Number) }

func toneOfState(state record.State) tone {
	switch state {
	case record.StateFailed, result.StateRefused:
		return bad
	case record.StateDrifted, record.StateUnknown, record.StateCancelled, result.StateAbsent:
		return caution
	case record.StateApplying, record.StateRepairing, record.StateDestroying, record.StateForgetting:
		return active
	case result.StateQueued:
		return faint
	default:
		return good
	}
}

func stateOf(c result.Cluster) span {
	switch {
	case c.Suspended:
		return caution.f("%s (suspended)", c.State)
	case c.Parked != nil:
		return caution.f("%s (parked)", c.State)
	case c.Stuck != nil:
		return caution.f("%s (stuck)", c.State)
	case c.Missing && c.State == record.StateDrifted:
		return bad.f("%s (missing)", c.State)
	}
	return toneOfState(c.State).of(string(c.State))
}

func toneOfOutcome(outcome record.Outcome) tone {
	switch outcome {
	case record.Succeeded:
		return good
	case record.Failed, record.Refused:
		return bad
	case record.Running:
		return active
	case record.Cancelled, record.Incomplete:
		return caution
	default:
		return faint
	}
}

// verb is how an action is shown in a plan, while it runs, and once it is done.
type verb struct {
	sign        string
	tone        tone
	doing, done string
}

var verbs = map[record.Action]verb{
	record.Create:    {"+", good, "creating", "created"},
	record.Update:    {"~", caution, "updating", "updated"},
	record.Upgrade:   {"^", caution, "upgrading", "upgraded"},
	record.Replace:   {"!", bad, "replacing", "replaced"},
	record.RollNodes: {"^", caution, "rolling", "rolled"},
	record.Delete:    {"-", bad, "deleting", "deleted"},
	record.Mend:      {"*", caution, "mending", "mended"},
	record.Wait:      {".", active, "waiting", "settled"},
	record.Adopt:     {"<", active, "adopting", "adopted"},
	record.Release:   {">", active, "releasing", "released"},
}

func verbOf(action record.Action) verb {
	if known, ok := verbs[action]; ok {
		return known
	}
	return verb{"~", plain, string(action), string(action)} // of a newer worker
}

// progressOf is a step's action, in the tense of its outcome.
func progressOf(step result.Step) string {
	switch step.Outcome {
	case record.Pending:
		return "to " + string(step.Action)
	case record.Running:
		return verbOf(step.Action).doing
	case record.Succeeded:
		return verbOf(step.Action).done
	default:
		return string(step.Outcome)
	}
}

func nodesOf(step result.Step) string {
	if step.Nodes == nil {
		return ""
	}
	return fmt.Sprintf("%d/%d nodes ready", step.Nodes.Ready, step.Nodes.Wanted)
}

func waitingOf(step result.Step) string {
	if step.Outcome != record.Running {
		return ""
	}
	return labelled("waiting for", strings.TrimPrefix(step.Waiting, "waiting for "))
}

// setback is the error that an attempt is a retry of. To be waiting is none.
func setback(attempt result.Attempt) *cloud.Error {
	if attempt.Error == nil || attempt.Error.Class == cloud.Waiting {
		return nil
	}
	return attempt.Error
}

func (s *Stream) nextTry(attempt result.Attempt) string {
	if wait := attempt.Next.Sub(s.Now()); wait >= time.Second {
		return "next try in " + length(wait)
	}
	return ""
}

// groups gathers the items that have the same key, in order of first appearance.
func groups[T any, K comparable](items []T, key func(T) K) (all [][]T) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k], all = len(all), append(all, nil)
		}
		all[index[k]] = append(all[index[k]], item)
	}
	return all
}

func those(clusters []result.Cluster, keep func(result.Cluster) bool) (kept []result.Cluster) {
	for _, c := range clusters {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

// names lists at most so many clusters, and counts the others.
func names(clusters []result.Cluster, most int) string {
	all := make([]string, len(clusters))
	for i, c := range clusters {
		all[i] = c.Name
	}
	return listed(all, most)
}

func listed(names []string, most int) string {
	if more := len(names) - most; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), more)
	}
	return strings.Join(names, ", ")
}

// tally counts clusters by state, the commonest first.
func tally(clusters []result.Cluster) (counts line) {
	byState := groups(clusters, func(c result.Cluster) record.State { return c.State })
	slices.SortStableFunc(byState, func(a, b []result.Cluster) int { return len(b) - len(a) })
	for i, group := range byState {
		if i > 0 {
			counts = append(counts, plain.of(", "))
		}
		counts = append(counts, toneOfState(group[0].State).f("%d %s", len(group), group[0].State))
	}
	return counts
}
