//go:build compat

package compat

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/cli"
)

var (
	release = flag.String("release", "", "`directory` with the release's source, binary and exported names")
	apidiff = flag.String("apidiff", "", "`path` of golang.org/x/exp/cmd/apidiff")
)

func TestMain(m *testing.M) {
	// Most of a test's time is waiting. The command line is parsed later, and still wins.
	if err := flag.Set("test.parallel", "10"); err != nil {
		panic(err)
	}
	cli.Main(m)
}

// accounts is patient with a loaded machine, and still soon waits out a dead worker or a lost reply.
const accounts = `apiVersion: slipway/v1
kind: Accounts
accounts:
  sim:
    timing: {read: 2m, send: 8s, request: 8s, settle: 17s, step: 10m}
`

// site is one machine with both binaries.
type site struct {
	t          *testing.T
	old, today *cli.Env
	sim        simclient.Client
	// earlier is what the release's simulator accepted. Its saved state has no log.
	earlier []simclient.Event
	// examples is the release's directory of them: one for each cloud, and for each older generation of an API.
	examples string
	clusters []spec.Cluster
}

// newSite also makes the test parallel.
func newSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	require.FileExists(t, filepath.Join(*release, "slipway"), "run `make test-compat`")
	today := cli.New(t)
	today.Patience = 10 * time.Minute
	today.Setenv("SLIPWAY_ACCOUNTS", today.Write("accounts.yaml", accounts))
	s := &site{
		t: t, today: today, old: today.WithBinary(filepath.Join(*release, "slipway")),
		examples: filepath.Join(*release, "examples"),
	}
	s.clusters = s.load()
	require.Len(t, s.clusters, 7)
	return s
}

func (s *site) load() []spec.Cluster {
	s.t.Helper()
	clusters, err := spec.Load([]string{s.examples}, false, nil)
	require.NoError(s.t, err)
	return clusters
}

func (s *site) setenv(name, value string) {
	s.old.Setenv(name, value)
	s.today.Setenv(name, value)
}

// simulate serves the machine's clouds with one of its binaries, from where the last one left them.
func (s *site) simulate(binary *cli.Env) *cli.Process {
	s.t.Helper()
	simulator, url := binary.Sim("--speed", "3000", "--dir", filepath.Join(binary.Home, "clouds"))
	s.setenv("SLIPWAY_SIM_URL", url)
	s.sim = simclient.Client{T: s.t, URL: url}
	return simulator
}

// upgradeSimulator kills the release's simulator, and has today's go on from what that had saved.
func (s *site) upgradeSimulator(old *cli.Process) {
	s.t.Helper()
	ids := func() (ids []string) {
		for _, resource := range s.sim.Resources() {
			ids = append(ids, resource.Kind+" "+resource.ID)
		}
		return ids
	}
	before := ids()
	s.earlier = s.sim.Events()
	old.Kill()
	s.simulate(s.today)
	require.Subset(s.t, ids(), before)
}

// edited writes the examples to a file, each with a change.
func (s *site) edited(name string, change func(*spec.Cluster)) string {
	s.t.Helper()
	var documents []string
	for _, cluster := range s.load() {
		change(&cluster)
		document, err := json.Marshal(cluster)
		require.NoError(s.t, err)
		documents = append(documents, string(document))
	}
	return s.today.Write(name, strings.Join(documents, "\n---\n"))
}

func relabel(c *spec.Cluster) { c.Spec.Pools[0].Labels = map[string]string{"edited": "yes"} }

// requireAll requires a command with -o json to have left each example in a state.
func (s *site) requireAll(state string, result cli.Result) []cli.Cluster {
	s.t.Helper()
	clusters := result.Report().Clusters
	require.Len(s.t, clusters, len(s.clusters), "%s", result)
	for _, cluster := range clusters {
		require.Equal(s.t, state, cluster.State, "%s", result)
	}
	return clusters
}

// requireBuilt requires today's plan to be empty, and the clouds to have made each thing once.
func (s *site) requireBuilt(file string) {
	s.t.Helper()
	s.requireAll("unchanged", s.today.JSON("plan", "-f", file, "--detailed-exitcode").Expect(0))
	require.Len(s.t, s.sim.Resources("cluster"), len(s.clusters))
	created := map[string]bool{}
	for _, e := range slices.Concat(s.earlier, s.sim.Events()) {
		if e.Action == "create" && e.Kind != "zone" && e.Kind != "node" {
			thing := fmt.Sprint(e.Cluster, " ", e.Kind, " ", e.Name)
			assert.False(s.t, created[thing], "%s was created twice", thing)
			created[thing] = true
		}
	}
	for _, cluster := range s.clusters {
		name := cluster.NameInCloud()
		assert.True(s.t, created[name+" cluster "+name], "no create of %s was seen", name)
	}
}

func (s *site) noWrites(during func()) {
	s.t.Helper()
	before := s.sim.Totals().Writes
	during()
	assert.Equal(s.t, before, s.sim.Totals().Writes, "writes were sent: %+v", s.sim.Calls())
}
