//go:build simulate

package simulate

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/test/internal/lifecycle"
)

var processes = flag.Int("processes", 1, "how many processes play side by side")

// batch is the most life cycles that one process plays. A panic or a hang costs no more than those.
const batch = 250

// TestCampaign shares the life cycles among processes that each run TestLives, and adds up their tallies.
func TestCampaign(t *testing.T) {
	tally, began, dir := &lifecycle.Tally{}, time.Now(), t.TempDir()
	size := max(1, min(batch, *lives / *processes))
	slots := make(chan struct{}, *processes)
	var running sync.WaitGroup
	for done := 0; done < *lives; done += size {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			seed := fmt.Sprint(*firstSeed + uint64(done))
			file := filepath.Join(dir, seed)
			process := exec.Command(os.Args[0], "-test.run=TestLives", "-test.timeout=30m", "-tally="+file,
				"-seed="+seed, fmt.Sprint("-lives=", min(size, *lives-done)), fmt.Sprint("-reads=", *verbose))
			output, err := process.CombinedOutput()
			if err != nil || *lives == 1 {
				fmt.Printf("%s", output)
			}
			if err != nil {
				t.Errorf("the life cycles from the seed %s on: %v", seed, err)
			}
			if counts, err := os.ReadFile(file); err == nil {
				assert.NoError(t, json.Unmarshal(counts, tally))
			}
		})
	}
	running.Wait()
	played := tally.Count(lifecycle.Work, lifeCycles)
	fmt.Printf("%s\n%d life cycles in %s\n", tally, played, time.Since(began).Round(time.Second))
	assert.Equal(t, *lives, played)
}

// TestMutants plays life cycles with one safeguard cut out, until the rule that is there for it has found a violation.
func TestMutants(t *testing.T) {
	for offence, m := range mutants {
		t.Run(m.Name, func(t *testing.T) {
			binary := m.Build(t, "test", "-c", "-vet=off", "./test/simulate")
			process := exec.Command(binary, "-test.run=TestLives", "-lives=300", "-until="+string(offence))
			output, _ := process.CombinedOutput() // it is meant to fail
			found := regexp.MustCompile(`seed \d+: ` + string(offence) + `: .*`).Find(output)
			require.NotNil(t, found, "%s", output)
			t.Logf("Caught by %s", found)
		})
	}
}
