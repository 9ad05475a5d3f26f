//go:build linux && chaos

package chaos

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/test/internal/cli"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

const fullRounds, leastLifeCycles, leastKills = 36, 1000, 200

var (
	seed    = flag.Uint64("seed", 1, "fixes every round's operations and faults")
	rounds  = flag.Int("rounds", fullRounds, "how many rounds to play")
	engines = flag.Int("engines", 9, "how many rounds run side by side")
	each    = flag.Int("each", 4, "how many clusters of each variant a round has")
	release = flag.String("release", "", "absolute path of the `directory` with the first release's binary")
	mounts  = flag.Bool("mounts", true, "give each round a file system to fill; false where the machine forbids that")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if *mounts && os.Getenv(insideVariable) == "" {
		code, err := runInNamespace()
		if err == nil {
			os.Exit(code)
		}
		fmt.Println("Cannot make a user and a mount namespace:", err)
	}
	cli.Main(m)
}

func TestCampaign(t *testing.T) {
	if *mounts {
		_, err := mountDisk(t)
		require.NoError(t, err, "no disk can be filled on this machine; -mounts=false plays the campaign without that")
	} else {
		defer t.Log("NOT TESTED: a full disk. With -mounts=false a file size limit took its place.")
	}
	cli.Binary(t)
	tally, began := &lifecycle.Tally{}, time.Now()
	var running errgroup.Group
	running.SetLimit(*engines)
	kills := func() int {
		return tally.Count(lifecycle.EngineFaults, string(killCommand)) +
			tally.Count(lifecycle.EngineFaults, string(killServe))
	}
	// A kill misses if its command ends first, so a full campaign goes on until enough have landed.
	lacksKills := func() bool { return *rounds == fullRounds && kills() < leastKills }
	for number := 0; number < *rounds || lacksKills() && number < 2*fullRounds; number++ {
		running.Go(func() error {
			t.Run(fmt.Sprintf("round-%02d", number), func(t *testing.T) {
				env, s := cli.New(t), writeScript(t, *seed, number, *each)
				if s.ownDisk = *mounts; s.upgrades {
					env = env.WithBinary(firstRelease(t))
				}
				for _, v := range play(t, env, s, tally, toTheEnd) {
					t.Error(v)
				}
			})
			return nil
		})
	}
	_ = running.Wait()
	t.Logf("Seed %d, %s\n%s", *seed, time.Since(began).Round(time.Second), tally)

	// A campaign whose faults missed has proved nothing.
	if tally.Count(lifecycle.Work, "rounds") < fullRounds {
		return
	}
	assert.GreaterOrEqual(t, tally.Count(lifecycle.Work, lifeCycles), leastLifeCycles)
	assert.GreaterOrEqual(t, kills(), leastKills)
	for _, weather := range climate {
		assert.Positive(t, tally.Count(lifecycle.CloudFaults, weather.name), weather.name)
	}
	for _, fault := range sinkFaults {
		assert.Positive(t, tally.Count(lifecycle.CloudFaults, fault), fault)
	}
	for _, kind := range []blowKind{
		killClient, freezeEngine, freezeWorker, cancel, terminate, race, limitSize, revokeTokens, upgrade,
		aimedAt + evictionPath, aimedAt + checkPath,
	} {
		assert.Positive(t, tally.Count(lifecycle.EngineFaults, string(kind)), kind)
	}
	for _, work := range []string{poolsReplaced, rolloutsJudged, eventsDelivered, upgradedJobs + ": succeeded"} {
		assert.Positive(t, tally.Count(lifecycle.Work, work), work)
	}
	if *mounts {
		assert.Positive(t, tally.Count(lifecycle.EngineFaults, diskNamed), diskNamed)
	}
}

func firstRelease(t *testing.T) string {
	binary := filepath.Join(*release, "slipway")
	require.FileExists(t, binary, "this round begins with the first release: give -release, or run `make chaos`")
	return binary
}

// storm is a round cut down to a create and a destroy, under the two faults
// that the safeguards are for, and so often that one round will meet them.
func storm(t *testing.T, round int) script {
	s := writeScript(t, *seed, round, 2).cutDown()
	s.served, s.notifies, s.quirks = false, false, lifecycle.Quirks
	s.timing = "{poll: 500ms, send: 5s, settle: 9s, heartbeat: 10s, read: 10s, step: 30s}"
	lost := simclient.Fault{Kind: "drop-reply", Writes: true, Probability: 0.5}
	denied := simclient.Fault{Kind: "false-404", Reads: true, Probability: 0.2}
	s.phases[0].weather = []weather{{"lost reply", []simclient.Fault{lost}}}
	s.phases[1].weather = []weather{{"false 404", []simclient.Fault{denied}}}
	return s
}

// TestMutants plays storms with one safeguard cut out, until the judge finds harm done.
// The product itself must come through one.
func TestMutants(t *testing.T) {
	const mostRounds = 4
	harmful := func(v lifecycle.Violation) bool { return v.Offence != lifecycle.Unfinished }
	harmed := func(found []lifecycle.Violation) bool { return slices.ContainsFunc(found, harmful) }
	var running sync.WaitGroup
	running.Go(func() {
		t.Run("control", func(t *testing.T) {
			assert.Empty(t, play(t, cli.New(t), storm(t, 0), &lifecycle.Tally{}, toTheEnd))
		})
	})
	for _, m := range mutants {
		running.Go(func() {
			t.Run(m.Name, func(t *testing.T) {
				binary := m.Build(t, "build", ".")
				for number := range mostRounds {
					found := play(t, cli.New(t).WithBinary(binary), storm(t, number), &lifecycle.Tally{}, harmed)
					if harmed(found) {
						found = slices.DeleteFunc(found, func(v lifecycle.Violation) bool { return !harmful(v) })
						t.Logf("Caught in round %d, with %d violations: %s", number, len(found), found)
						return
					}
				}
				t.Errorf("%d rounds did not show that the safeguard is needed", mostRounds)
			})
		})
	}
	running.Wait()
}
