package view

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func shown(terminal, color bool, show func(*Stream)) string {
	var out bytes.Buffer
	show(&Stream{Writer: &out, Terminal: terminal, Color: color, Now: func() time.Time { return now }})
	return out.String()
}

func frameOf(s *Stream, width, height int, clusters ...result.Cluster) []line {
	b := &liveView{Stream: s, ui: ui, began: before(754), clusters: make([]result.Cluster, len(clusters))}
	for i, c := range clusters {
		b.update(i, c)
	}
	quiet := *s
	quiet.Writer, quiet.Size = &bytes.Buffer{}, func() (int, int) { return width, height }
	return quiet.repaint(nil, b.draw, "⠋")
}

func mixedFleet() []result.Cluster {
	clusters := slices.Concat(many(12, "done", in(record.StateReady)), many(6, "busy", applying), many(2, "full", failed), many(4, "next", in(result.StateQueued)))
	for i := range 8 {
		clusters[i].Cloud = "oci"
	}
	return clusters
}

func TestGolden(t *testing.T) {
	live := func(width, height int, clusters ...result.Cluster) func(*Stream) {
		return func(s *Stream) { s.print(frameOf(s, width, height, clusters...)...) }
	}
	for name, c := range map[string]struct {
		terminal bool
		show     func(*Stream)
	}{
		"live-one":          {true, live(100, 24, applying("shop"))},
		"live-narrow":       {true, live(44, 9, applying("shop"))},
		"live-side-by-side": {true, live(140, 20, applying("shop"), failed("blog"), applying("api"))},
		"live-short":        {true, live(80, 6, applying("shop"), failed("blog"), applying("api"))},
		"live-fleet":        {true, live(100, 24, mixedFleet()...)},
		"status-tree":       {true, func(s *Stream) { s.Status(drifted("shop")) }},
		"outcome-tree":      {true, func(s *Stream) { s.Outcome([]result.Cluster{failed("shop"), named("blog", record.StateReady)}) }},
		"outcome-fleet":     {false, func(s *Stream) { s.Outcome(mixedFleet()); s.Failures(mixedFleet()) }},
		"why-running":       {false, func(s *Stream) { s.Why(ui.Linked(applying("shop"))) }},
		"why-failed":        {false, func(s *Stream) { s.Why(ui.Linked(failed("shop"))) }},
		"why-drifted":       {false, func(s *Stream) { s.Why(drifted("shop")) }},
		"history":           {false, func(s *Stream) { s.History(result.Cluster{Jobs: []result.Job{*drifted("").Job, *failed("").Job}}) }},
		"plan": {false, func(s *Stream) {
			unread := named("edge", record.StateUnknown)
			unread.Unknown, unread.Warnings = []record.Unread{{ID: "addon/istio", Error: false404}}, []string{"pool old is left alone"}
			clusters := slices.Concat(many(14, "shop", planned), many(14, "blog", in(result.StateUnchanged)), []result.Cluster{unread})
			s.Review("embedded in /state", clusters, true)
			s.Say("")
			s.Review("embedded in /state", clusters, false)
		}},
		"status-fleet": {false, func(s *Stream) {
			clusters := append(many(2, "api", applying), failed("blog"), drifted("shop"))
			clusters[0].Parked, clusters[1].Parked = outage, outage
			s.Fleet(clusters)
		}},
		"status-failing": {false, func(s *Stream) {
			clusters := []result.Cluster{applying("api"), applying("ci"), failed("blog"), failed("wiki"), drifted("shop")}
			node := "ocid1.instance.oc1.eu-frankfurt-1." + strings.Repeat("antheljt", 7) + "q4xa"
			clusters[0].Stuck = &result.Stuck{Step: "pool/web", Since: before(700), Error: noQuota}
			clusters[1].Stuck = &result.Stuck{
				Step: "pool/ci", Since: before(400), Waiting: "a drain: the disruption budget db holds pod db-0, on node " + node,
			}
			clusters[4].Missing = true
			s.Failing(clusters)
			s.Say("")
			s.Fleet(clusters[:2])
		}},
		"status-drifted": {false, func(s *Stream) { s.Drifted(many(2, "shop", drifted)) }},
		"journal": {false, func(s *Stream) {
			update, stop := s.Progress([]result.Cluster{named("shop", result.StateQueued)}, ui)
			defer stop()
			for _, c := range []result.Cluster{applying("shop"), applying("shop"), failed("shop")} {
				update(0, c)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			got, path := shown(c.terminal, false, c.show), filepath.Join("testdata", name+".txt")
			if *update {
				require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
			}
			want, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, string(want), got, "if the change is meant, run the test with -update")
			assert.Equal(t, got, ansi.Strip(shown(c.terminal, true, c.show)), "colour changes nothing else")
		})
	}
}

func TestEveryFrameFitsItsScreen(t *testing.T) {
	wide := applying("shop")
	wide.Steps[3].Attempt.Error = cloud.Errorf(cloud.Quota, "%s", strings.Repeat("配额不足", 40))
	s := &Stream{Terminal: true, Color: true, Now: func() time.Time { return now }}
	for _, clusters := range [][]result.Cluster{{wide}, append(many(4, "shop", applying), wide), mixedFleet()} {
		for _, width := range []int{2, 7, 40, 119, 240} {
			for _, height := range []int{2, 5, 14, 60} {
				frame := frameOf(s, width, height, clusters...)
				assert.NotEmpty(t, frame)
				assert.Less(t, len(frame), height)
				for _, l := range frame {
					require.Less(t, ansi.StringWidth(s.render(l)), width, "%dx%d: %s", width, height, s.render(l))
				}
			}
		}
	}
}

func TestAnimationLeavesTheScreenAsItWas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := shown(true, false, func(s *Stream) {
			s.Size = func() (int, int) { return 80, 24 }
			stop := s.Busy(func() string { return "Planning" })
			time.Sleep(5 * frameLength / 2)
			stop()
		})
		assert.Equal(t, "\r⠋ Planning\x1b[K\n\x1b[J"+"\r\x1b[A⠙ Planning\x1b[K\n\x1b[J"+"\r\x1b[A\x1b[J", out)
	})
}

func TestTextCannotDriveTheTerminal(t *testing.T) {
	const text = "a\x1b[2J\x07\r\u009b1m\u202e\x9b\x00\nforged"
	err := &cloud.Error{Class: text, Code: text, Message: text, RequestID: text, Hint: text}
	c := applying(text)
	c.Region, c.Error, c.Standing, c.Parked, c.Hold, c.Warnings, c.Job.By = text, err, result.Failed, err, text, []string{text}, text
	c.Pause, c.Unknown, c.Jobs = &record.Pause{By: text, Reason: text}, []record.Unread{{ID: text, Error: err}}, []result.Job{*c.Job}
	c.Steps[3].ID, c.Steps[3].Attempt.Error = "pool/"+text, err
	c.Steps[3].Activity = record.Activity{Waiting: text, Retries: 1, LastRetry: err, Findings: []string{text}}
	c.Drift = []record.Step{{ID: text, Note: text, Changes: []record.Change{{Field: text, To: json.RawMessage("\"\u009b\"")}}}}
	all := []result.Cluster{c}

	for _, terminal := range []bool{false, true} {
		out := shown(terminal, false, func(s *Stream) {
			s.Status(c)
			s.Why(c)
			s.History(c)
			s.Fleet(all)
			s.Drift(all)
			s.Outcome(all)
			s.Failures(all)
			s.Warnings(all)
			s.Problems(spec.Problems{{File: text, Message: text, Hint: text}})
			s.JSON(c)
			s.print(frameOf(s, 200, 50, c)...)
			newProgressLog(s, all, ui).update(0, c)
		})
		assert.NotContains(t, out, "\nforged")
		assert.Equal(t, -1, strings.IndexFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }))
	}
	assert.NotContains(t, shown(true, false, func(s *Stream) { s.Raw([]byte(text)); s.Error(err) }), "\x1b")
}

func TestJSONKeepsWhatItEscapes(t *testing.T) {
	const text = "\u009b\u202e\U000e0001\x7f<é>"
	var decoded string
	require.NoError(t, json.Unmarshal([]byte(shown(false, false, func(s *Stream) { s.JSON(text) })), &decoded))
	assert.Equal(t, text, decoded)
}

func TestFailuresThatDifferOnlyInWhomTheyBefellAreOneCause(t *testing.T) {
	clusters := many(3, "shop", in(""))
	for i, c := range clusters {
		clusters[i] = c.Failing(cloud.Errorf(cloud.Unhealthy, "node c5a1831d-4bb2-4a0f-a1be-%012d of %s has failed", i, c.Name))
	}
	for _, flavor := range []string{"bx2.4x16", "bx2.8x32"} {
		clusters = append(clusters, named("blog", "").Failing(cloud.Errorf(cloud.Invalid, "no flavor %s", flavor)))
	}
	assert.Equal(t, "[3 1 1]", fmt.Sprint(func() (sizes []int) {
		for _, group := range groups(clusters, causeKey) {
			sizes = append(sizes, len(group))
		}
		return sizes
	}()))
}

func TestAJobSaysWhatKeepsItFromPlanning(t *testing.T) {
	c := applying("shop")
	c.Steps, c.Waiting = nil, "a write to settle"
	piped := shown(false, false, func(s *Stream) {
		update, stop := s.Progress([]result.Cluster{c}, result.UI{})
		defer stop()
		update(0, c)
		update(0, c)
	})
	assert.Equal(t, 1, strings.Count(piped, "shop: waiting for a write to settle\n"), piped)
	assert.Contains(t, shown(true, false, func(s *Stream) { s.Status(c) }), "waiting for a write to settle")
	assert.Contains(t, shown(true, false, func(s *Stream) { s.Why(c) }), "The job waits for a write to settle.")
}
