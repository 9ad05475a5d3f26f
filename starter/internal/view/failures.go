package view

import (
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
)

// Error shows why a whole command ended.
func (s *Stream) Error(err *cloud.Error) {
	var lines []line
	for text := range strings.Lines(err.Message) {
		lines = append(lines, line{plain.of(strings.TrimSuffix(text, "\n"))})
	}
	label := bad.of("error: ")
	if err.Class == cloud.Cancelled || err.Class == cloud.Timeout {
		label = caution.of("stopped: ")
	}
	if len(lines) > 0 {
		lines[0] = line{label}.with(lines[0]...)
	}
	s.print(append(lines, indented(2, advice(err)...)...)...)
}

// Problems shows what is wrong with cluster files, in the form that editors can jump to.
func (s *Stream) Problems(problems spec.Problems) {
	var lines []line
	for _, problem := range problems {
		lines = append(lines, line{plain.of(problem.Message)})
		if place := problem.Place(); place != "" {
			lines[len(lines)-1] = line{bold.of(place + ": "), plain.of(problem.Message)}
		}
		lines = append(lines, indented(2, advice(&cloud.Error{Hint: problem.Hint})...)...)
	}
	s.print(lines...)
}

// Failures shows the clusters that failed or were refused, each cause once.
func (s *Stream) Failures(clusters []result.Cluster) {
	s.print(byCause(those(clusters, wentWrong))...)
}

func wentWrong(c result.Cluster) bool { return c.Standing >= result.Incomplete }

func byCause(clusters []result.Cluster) (lines []line) {
	const mostNames = 50
	all := groups(clusters, causeKey)
	slices.SortStableFunc(all, func(a, b []result.Cluster) int { return len(b) - len(a) })
	for _, group := range all {
		first, err := group[0], errorOf(group[0])
		who := first.Name
		if len(group) > 1 {
			who = Count(len(group), "cluster")
		}
		if slices.ContainsFunc(group, func(c result.Cluster) bool { return err != nil && *errorOf(c) != *err }) {
			who += ", such as " + first.Name
		}
		reason := cause(err)
		if err != nil && (string(err.Class) == string(first.State) || first.Suspended) {
			reason = err.Error() // the state has said the class
		}
		lines = append(lines, line{
			bold.of(who + ": "), toneOfState(first.State).of(string(first.State)), plain.of(": " + reason),
		})
		if len(group) > 1 {
			lines = append(lines, line{spaces(2), plain.of(names(group, mostNames))})
		}
		lines = append(lines, indented(2, advice(err)...)...)
	}
	return lines
}

// errorOf finds a cause even where the cluster has none of its own.
func errorOf(c result.Cluster) *cloud.Error {
	switch {
	case c.Error != nil:
		return c.Error
	case len(c.Unknown) > 0:
		return c.Unknown[0].Error
	case c.Job != nil && c.Job.Outcome == record.Cancelled:
		return cloud.Errorf(cloud.Cancelled, "%s stopped the job; nothing was rolled back", c.Job.CancelledBy)
	}
	return nil
}

// identifier matches ids and timestamps: long words with a digit in them.
var identifier = regexp.MustCompile(`[\w.:-]{16,}`)

// causeKey is the same for failures that differ only in whom they befell.
func causeKey(c result.Cluster) string {
	err := errorOf(c)
	if err == nil {
		return string(c.State)
	}
	message := identifier.ReplaceAllStringFunc(withoutName(err.Message, c.Name), func(word string) string {
		if strings.ContainsAny(word, "0123456789") {
			return ""
		}
		return word
	})
	return joined("\n", string(c.State), string(err.Class), err.Code, message)
}

var word = regexp.MustCompile(`[\w-]+`)

func withoutName(text, name string) string {
	return word.ReplaceAllStringFunc(text, func(found string) string {
		if found == name {
			return "NAME"
		}
		return found
	})
}
