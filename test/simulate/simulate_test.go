//go:debug rsa1024min=0

package simulate

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/test/internal/lifecycle"
)

var (
	lives     = flag.Int("lives", 210, "how many life cycles to play")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first life cycle; the others count up from it")
	verbose   = flag.Bool("reads", false, "put every read and every retry in the story of a single life cycle")
	until     = flag.String("until", "", "a kind of violation at which to stop")
	tallyFile = flag.String("tally", "", "a file to write the tally to, in place of printing it")
)

func TestMain(m *testing.M) {
	// One thread keeps the order of goroutines as steady as it can be, and a life has little to do side by side.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(800)
	m.Run()
}

// TestLives plays them one after another, since a process has one source of ids.
func TestLives(t *testing.T) {
	tally := &lifecycle.Tally{}
	found := false
	for i := 0; i < *lives && !found; i++ {
		seed := *firstSeed + uint64(i)
		passed := t.Run(fmt.Sprint(seed), func(t *testing.T) {
			violations, story := live(t, seed, tally, (*life).play)
			if *lives == 1 {
				fmt.Println(story)
			}
			for _, v := range violations {
				tally.Add(lifecycle.Offences, string(v.Offence), 1)
				fmt.Printf("seed %d: %s\n", seed, v)
				t.Fail()
				found = found || string(v.Offence) == *until
			}
			if t.Failed() {
				require.NoError(t, os.WriteFile(filepath.Join(t.ArtifactDir(), "story"), []byte(story), 0o600))
			}
		})
		if !passed {
			fmt.Printf("Replay it with: make simulate LIVES=1 SEED=%d\n", seed)
		}
	}
	if *tallyFile == "" {
		fmt.Println(tally)
		return
	}
	encoded, err := json.Marshal(tally)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(*tallyFile, encoded, 0o600))
}

func TestASeedReplaysItsLife(t *testing.T) {
	for i := range max(*lives/100, 1) {
		seed := *firstSeed + 2 + uint64(i)
		_, first := live(t, seed, &lifecycle.Tally{}, (*life).play)
		_, second := live(t, seed, &lifecycle.Tally{}, (*life).play)
		assert.Equal(t, first, second, "seed %d", seed)
	}
}
