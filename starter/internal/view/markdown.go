package view

import (
	"fmt"
	"strings"

	"github.com/slipway/slipway/starter/internal/result"
)

// commentRoom is the bytes for a comment's code blocks. GitHub takes 65,536 characters, and a pipeline may add its own.
const commentRoom = 60_000

// Markdown writes a plan as a pull request's comment. All that a user or a cloud wrote is inside code blocks,
// where nothing is a link, a mention or HTML.
func (s *Stream) Markdown(engine string, clusters []result.Cluster, undeclaredNames []string) {
	counts := map[result.Standing]int{}
	for _, c := range clusters {
		counts[c.Standing]++
	}
	title := fmt.Sprintf("### Slipway plan: %d of %s to change", counts[result.Changes], Count(len(clusters), "cluster"))
	if n := counts[result.Refused] + counts[result.Failed]; n > 0 {
		title += fmt.Sprintf(", %d refused or failed", n)
	}
	if n := counts[result.Incomplete]; n > 0 {
		title += fmt.Sprintf(", %d unknown", n)
	}
	planned := those(clusters, hasPlan)
	overview := codeBlock(paragraphs(summary(engine, clusters), undeclared(undeclaredNames)), commentRoom)
	details := ""
	if steps := stepByStep(engine, clusters, len(clusters)); len(steps) > 0 {
		details = "<details><summary>Every step</summary>\n\n" + codeBlock(steps, commentRoom-len(overview)) +
			"\n\n</details>"
	}
	s.write(joined("\n\n", title, Disruption(planned), overview, details) + "\n")
}

// codeBlock holds as many lines as fit, and says if there are more.
func codeBlock(lines []line, room int) string {
	const fence, widest = "```", 4000
	var text strings.Builder
	for i, l := range lines {
		// No text may close the block.
		safe := strings.ReplaceAll(new(Stream).render(l.cut(widest)), fence, `\x60\x60\x60`)
		if text.Len()+len(safe) >= room {
			return fmt.Sprintf("%stext\n%s%[1]s\n\n**Cut short by %[3]s.** `slipway show PLANFILE --full` has them all.",
				fence, text.String(), Count(len(lines)-i, "line"))
		}
		text.WriteString(strings.TrimRight(safe, " ") + "\n")
	}
	return fence + "text\n" + text.String() + fence
}
