//go:build compat

package compat

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/simclient"
)

// gate passes calls to the simulator, and withholds the reply to each cluster's first write of one kind.
type gate struct {
	clouds   http.Handler
	events   string
	write    string
	clusters int
	// full is closed once a reply is withheld for every cluster.
	full chan struct{}

	mu       sync.Mutex
	withheld map[string]bool
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		g.clouds.ServeHTTP(w, r)
		return
	}
	reply := httptest.NewRecorder()
	if g.send(reply, r) {
		<-r.Context().Done()
		return
	}
	for name, values := range reply.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(reply.Code)
	_, _ = io.Copy(w, reply.Body) // the client may have been killed
}

// send makes one write at a time, so that a new event is that write's.
func (g *gate) send(reply http.ResponseWriter, r *http.Request) (withhold bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.clouds.ServeHTTP(reply, r)
	listed, err := http.Get(g.events)
	if err != nil {
		return false // the test has killed the simulator
	}
	defer func() { _ = listed.Body.Close() }()
	var events []simclient.Event
	_ = json.NewDecoder(listed.Body).Decode(&events) // without them the gate never fills, which fails the test
	for _, e := range events {
		if e.Kind+" "+e.Action == g.write && !g.withheld[e.Cluster] {
			g.withheld[e.Cluster], withhold = true, true
		}
	}
	if withhold && len(g.withheld) == g.clusters {
		close(g.full)
	}
	return withhold
}

// killAt kills a command of the release once each cluster has had a write, as "KIND ACTION", and no reply to it.
func (s *site) killAt(write string, args ...string) {
	s.t.Helper()
	simulator, err := url.Parse(s.sim.URL)
	require.NoError(s.t, err)
	clouds := httputil.NewSingleHostReverseProxy(simulator)
	clouds.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	g := &gate{
		clouds: clouds, events: s.sim.URL + "/_sim/events", write: write,
		clusters: len(s.clusters), full: make(chan struct{}), withheld: map[string]bool{},
	}
	server := httptest.NewServer(g)
	defer server.Close()

	command := s.old.With("SLIPWAY_SIM_URL", server.URL).Start(args...)
	defer command.Kill()
	select {
	case <-g.full:
	case <-command.Done():
		s.t.Fatalf("not every cluster had a %s: %s", write, command.Wait())
	case <-time.After(s.old.Patience):
		s.t.Fatalf("not every cluster had a %s in time: %s", write, command.Kill())
	}
}

func TestAnApplyKilledBetweenAWriteAndItsReplyGoesOn(t *testing.T) {
	t.Parallel()
	for _, write := range []string{"cluster create", "pool create", "addon create"} {
		t.Run(write, func(t *testing.T) {
			s := newSite(t)
			simulator := s.simulate(s.old)
			apply := []string{"apply", "-f", s.examples, "--yes"}
			s.killAt(write, apply...)

			s.upgradeSimulator(simulator)
			s.requireAll("ready", s.today.JSON(apply...).Expect(0))
			s.requireBuilt(s.examples)
		})
	}
}

func TestSavedPlansAndAKilledDestroyGoOn(t *testing.T) {
	s := newSite(t)
	simulator := s.simulate(s.old)
	edited := s.edited("edited.yaml", relabel)
	s.old.Run("apply", "-f", s.examples, "--yes").Expect(0)
	s.old.Run("plan", "-f", edited, "--out", "edit.plan").Expect(0)
	backup := filepath.Join(t.TempDir(), "backup")
	require.NoError(t, os.CopyFS(backup, os.DirFS(s.old.StateDir)))

	s.upgradeSimulator(simulator)
	s.requireBuilt(s.examples)
	s.requireAll("ready", s.today.JSON("apply", "edit.plan", "--allow-disruption").Expect(0))
	s.requireBuilt(edited)
	s.assertLogged("job.started apply", "job.succeeded apply", "job.started apply", "job.succeeded apply")

	// The release is not promised today's histories, so it goes on from its own.
	s.setenv("SLIPWAY_STATE_DIR", backup)
	destroy := []string{"destroy", "-f", s.examples, "--yes"}
	s.killAt("cluster delete", destroy...)
	s.assertLogged("job.started apply", "job.succeeded apply") // although no record has moved
	s.today.Run(destroy...).Expect(0)
	s.assertLogged("job.started apply", "job.succeeded apply", "job.started destroy", "job.succeeded destroy")
	assert.Empty(t, s.sim.Resources())
	assert.Empty(t, s.today.JSON("status").Expect(0).Report().Clusters)
}

func TestASavedPlanOfCreatesApplies(t *testing.T) {
	s := newSite(t)
	s.simulate(s.today)
	s.old.Run("plan", "-f", s.examples, "--out", "create.plan").Expect(0)
	s.requireAll("ready", s.today.JSON("apply", "create.plan").Expect(0))
	s.requireBuilt(s.examples)
}

func TestAnExportIsImportedWhole(t *testing.T) {
	s := newSite(t)
	simulator := s.simulate(s.old)
	s.old.Run("apply", "-f", s.examples, "--yes").Expect(0)
	var before, after any
	exported := s.old.Run("state", "export").Expect(0)
	exported.Decode(&before)

	s.upgradeSimulator(simulator)
	s.setenv("SLIPWAY_STATE_DIR", filepath.Join(t.TempDir(), "state"))
	s.noWrites(func() {
		s.requireAll("imported", s.today.WithStdin(exported.Stdout).JSON("state", "import", "-").Expect(0))
		s.today.Run("state", "export").Expect(0).Decode(&after)
		assertHolds(t, "export", before, after)
		s.assertLogged("job.started apply", "job.succeeded apply", "cluster.imported")
		s.requireBuilt(s.examples)
		s.requireAll("ready", s.today.JSON("apply", "-f", s.examples, "--yes").Expect(0))
	})
}

// assertLogged requires each cluster to have these events, as "TYPE" or "TYPE KIND".
func (s *site) assertLogged(want ...string) {
	s.t.Helper()
	logged := map[string][]string{}
	for _, event := range s.today.JSON("events").Expect(0).Events() {
		logged[event.Cluster] = append(logged[event.Cluster], strings.TrimSpace(event.Type+" "+event.Job.Kind))
	}
	for _, c := range s.clusters {
		assert.Equal(s.t, want, logged[c.Metadata.Name], c.Metadata.Name)
	}
}

// assertHolds requires a JSON value to have all that another has. Its objects may have more.
func assertHolds(t *testing.T, path string, want, have any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		object, _ := have.(map[string]any)
		for key, value := range want {
			assertHolds(t, path+"."+key, value, object[key])
		}
	case []any:
		list, _ := have.([]any)
		require.Len(t, list, len(want), path)
		for i := range want {
			assertHolds(t, path+"[]", want[i], list[i])
		}
	default:
		assert.Equal(t, want, have, path)
	}
}
