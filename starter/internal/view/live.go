package view

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
)

// Progress shows jobs as they run: redrawn in place on a terminal, and else as a line for each event.
// Calls to update must not overlap. Nothing else may write to the stream until stop.
func (s *Stream) Progress(clusters []result.Cluster, ui result.UI) (update func(int, result.Cluster), stop func()) {
	if !s.Terminal {
		return newProgressLog(s, clusters, ui).update, func() {}
	}
	v := &liveView{Stream: s, ui: ui, began: s.Now(), clusters: slices.Clone(clusters)}
	// A frame costs time for each cluster, so a large fleet gets fewer.
	return v.update, s.animate(frameLength+time.Duration(len(clusters))*frameLength/1000, v.draw)
}

// liveView is progress for a terminal, redrawn in place.
type liveView struct {
	*Stream
	ui    result.UI
	began time.Time

	mu       sync.Mutex
	clusters []result.Cluster
	layout   layout
}

// layout is how the trees were last fitted to a screen. It only ever tightens, so
// that a retry which comes and goes does not make them jump about.
type layout struct {
	width, height, columns int
	detail                 detail
}

func (v *liveView) update(i int, c result.Cluster) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.clusters[i] = v.ui.Linked(c)
}

func (v *liveView) draw(width, height int, spinner string) []line {
	v.mu.Lock()
	defer v.mu.Unlock()
	footer := v.footer(width)
	if len(footer) > height/3 {
		footer = nil
	}
	height -= len(footer)
	body, fits := v.forest(width, height, spinner)
	if !fits {
		body = v.fleet(width, spinner)
	}
	return append(body[:min(len(body), height)], footer...)
}

// footer is the link to the web UI, in as many pieces as the width demands.
func (v *liveView) footer(width int) (lines []line) {
	link := v.ui.Jobs()
	if len(v.clusters) == 1 && v.clusters[0].Job != nil {
		link = v.clusters[0].Job.Link
	}
	for rest := printable(link); rest != ""; {
		piece := cmp.Or(ansi.Truncate(rest, width, ""), rest)
		lines, rest = append(lines, line{{text: piece, tone: faint, link: link}}), rest[len(piece):]
	}
	return lines
}

// forest lays the clusters out as trees, in the most detail and then the fewest columns that fit.
func (v *liveView) forest(width, height int, spinner string) (lines []line, fits bool) {
	const narrowestColumn = 58
	if len(v.clusters) > few {
		return nil, false
	}
	if v.layout.width != width || v.layout.height != height {
		v.layout = layout{width: width, height: height, columns: 1}
	}
	for detail, fewest := v.layout.detail, v.layout.columns; detail <= onlyHeadline; detail, fewest = detail+1, 1 {
		var trees [][]line
		for _, c := range v.clusters {
			shown := detail
			if detail > everything && !c.Working() {
				shown = onlyHeadline
			}
			trees = append(trees, v.tree(c, shown, spinner))
		}
		for columns := fewest; columns <= max(width/narrowestColumn, 1); columns++ {
			lines = grid(trees, columns, width, detail == everything)
			if len(lines) <= height {
				v.layout.detail, v.layout.columns = detail, columns
				return lines, true
			}
		}
	}
	return nil, false
}

// grid puts blocks side by side, so many to a row.
func grid(blocks [][]line, columns, width int, spaced bool) (lines []line) {
	const gutter = 3
	column := (width + gutter) / columns
	for row := range slices.Chunk(blocks, columns) {
		if spaced && len(lines) > 0 {
			lines = append(lines, nil)
		}
		top := len(lines)
		for i, block := range row {
			for j, l := range block {
				if top+j == len(lines) {
					lines = append(lines, nil)
				}
				lines[top+j] = lines[top+j].padded(i * column).with(l.cut(column - gutter)...)
			}
		}
	}
	return lines
}

// fleet is the compact view: a bar for all, one for each account, and what is going wrong.
func (v *liveView) fleet(width int, spinner string) []line {
	progress := func(clusters []result.Cluster, length int) []line {
		done := len(clusters) - len(those(clusters, result.Cluster.Unfinished))
		filled := 0
		for _, c := range clusters {
			filled += percentDone(c)
		}
		return []line{
			bar(filled, 100*len(clusters), length, "━", "─"), {plain.f("%d/%d", done, len(clusters))}, tally(clusters),
		}
	}
	length := min(width/4, 30)
	rows := [][]line{append([]line{{active.of(spinner + " "), bold.of(v.elapsed(v.began, time.Time{}))}},
		progress(v.clusters, length)...)}
	accounts := groups(v.clusters, accountOf)
	if len(accounts) > 1 {
		for _, clusters := range accounts {
			rows = append(rows, append([]line{{spaces(2), plain.of(accountOf(clusters[0]))}},
				progress(clusters, length)...))
		}
	}

	var troubles []line
	for _, group := range groups(those(v.clusters, wentWrong), coarseKey) {
		troubles = append(troubles, line{spaces(2), toneOfState(group[0].State).f("%s %s: %s",
			names(group, 1), group[0].State, cause(errorOf(group[0])))})
	}
	retrying := those(v.clusters, func(c result.Cluster) bool { return retryOf(c) != nil })
	retryKey := func(c result.Cluster) string { return string(retryOf(c).Class) + retryOf(c).Code }
	for _, group := range groups(retrying, retryKey) {
		troubles = append(troubles, line{
			spaces(2), caution.f("%s retrying: %s", names(group, 1), cause(retryOf(group[0]))),
		})
	}
	return paragraphs(table(rows), troubles)
}

// percentDone counts a running job's ended steps, and its own end as one more.
func percentDone(c result.Cluster) int {
	if !c.Unfinished() {
		return 100
	}
	ended := 0
	for _, step := range c.Steps {
		if step.Outcome != record.Pending && step.Outcome != record.Running {
			ended++
		}
	}
	return 100 * ended / (len(c.Steps) + 1)
}

// coarseKey is cheap enough for every frame.
func coarseKey(c result.Cluster) string {
	if err := errorOf(c); err != nil {
		return joined(" ", string(c.State), string(err.Class), err.Code)
	}
	return string(c.State)
}

func accountOf(c result.Cluster) string { return fmt.Sprintf("%s/%s", c.Cloud, c.Account) }

// retryOf is a setback that the last look at a running job found.
func retryOf(c result.Cluster) *cloud.Error {
	if !c.Working() {
		return nil
	}
	for _, step := range c.Steps {
		if err := setback(step.Attempt); err != nil && step.Outcome == record.Running {
			return err
		}
	}
	return setback(c.Planning)
}

// Outcome sums up jobs that were followed. What failed is left to Failures.
func (s *Stream) Outcome(clusters []result.Cluster) {
	var blocks [][]line
	if len(clusters) <= few {
		var headlines []line
		for _, c := range clusters {
			if s.Terminal && c.Job != nil && len(c.Steps) > 0 {
				blocks = append(blocks, s.tree(c, everything, still))
			} else if c.Job != nil || c.Standing < result.Incomplete {
				c.Steps = nil
				headlines = append(headlines, s.tree(c, onlyHeadline, still)...)
			}
		}
		blocks = append(blocks, headlines)
	}
	if len(clusters) > 1 {
		blocks = append(blocks, []line{
			line{bold.of(Count(len(clusters), "cluster") + ": ")}.with(tally(clusters)...).with(plain.of(".")),
		})
	}
	s.print(paragraphs(blocks...)...)
}

// Warnings shows each warning once, with the clusters that it is about.
func (s *Stream) Warnings(clusters []result.Cluster) {
	type warned struct {
		cluster result.Cluster
		text    string
	}
	var all []warned
	for _, c := range clusters {
		for _, text := range c.Warnings {
			all = append(all, warned{c, text})
		}
	}
	for _, group := range groups(all, func(w warned) string { return w.text }) {
		var about []result.Cluster
		for _, w := range group {
			about = append(about, w.cluster)
		}
		s.Warn("%s: %s", names(about, mostNamed), group[0].text)
	}
}
