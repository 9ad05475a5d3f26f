//go:build linux && !chaos

package chaos

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/test/internal/cli"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

func TestMain(m *testing.M) { cli.Main(m) }

// TestSlice is a round cut down to a create and a destroy of each variant, with
// one kill, and with only the weather that needs no settle time waited out.
func TestSlice(t *testing.T) {
	s := writeScript(t, 1, 0, 1).cutDown()
	create, destroy := &s.phases[0], &s.phases[1]
	for _, w := range climate {
		if w.name == "lost reply" || w.name == "5xx after acting" || w.name == "false 404" {
			destroy.weather = append(destroy.weather, w)
		}
	}
	create.weather, create.blows = destroy.weather, []blow{{kind: killCommand, write: 4}}
	s.timing = "{poll: 250ms, read: 10s, step: 90s}"

	tally := &lifecycle.Tally{}
	assert.Empty(t, play(t, cli.New(t), s, tally, toTheEnd))
	assert.Equal(t, 1, tally.Count(lifecycle.EngineFaults, string(killCommand)))
	assert.Equal(t, len(lifecycle.Variants), tally.Count(lifecycle.Work, lifeCycles))
	assert.GreaterOrEqual(t, tally.Count(lifecycle.Work, eventsDelivered), 4*len(lifecycle.Variants))
	t.Log(tally)
}
