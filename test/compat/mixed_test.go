//go:build compat

package compat

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/cli"
)

func TestTheReleasesCLIDrivesTodaysEngine(t *testing.T) {
	s := newSite(t)
	s.simulate(s.today)
	s.today.Serve()
	const all = "--selector=env=demo"

	s.requireAll("ready", s.old.JSON("apply", "-f", s.examples, "--yes").Expect(0))
	s.requireBuilt(s.examples)
	s.requireAll("unchanged", s.old.JSON("plan", "-f", s.examples, "--detailed-exitcode").Expect(0))

	edited := s.edited("edited.yaml", relabel)
	s.requireAll("planned", s.old.JSON("plan", "-f", edited, "--out", "edit.plan", "--detailed-exitcode").Expect(2))
	s.requireAll("ready", s.old.JSON("apply", "edit.plan", "--allow-disruption").Expect(0))
	s.requireBuilt(edited)

	for _, command := range [][]string{{"status"}, {"pause", all}, {"resume", all}, {"reconcile", all}} {
		s.requireAll("ready", s.old.JSON(command...).Expect(0))
	}
	s.requireAll("exported", s.old.JSON("state", "export", "--out", "export.json").Expect(0))
	s.old.Run("doctor").Expect(0)
	one := s.clusters[0]
	for _, command := range []string{"status", "why", "history", "watch", "cancel", "kubeconfig"} {
		assert.Empty(t, s.old.JSON(command, one.Metadata.Name).Expect(0).Cluster(one.Metadata.Name).Error, command)
	}
	found := s.old.JSON("discover", "--cloud", string(one.Spec.Cloud), "--account", "sim", "--region", one.Spec.Region)
	assert.NotEmpty(t, found.Expect(0).Cluster(one.Metadata.Name).Spec)

	s.requireAll("destroyed", s.old.JSON("destroy", all, "--yes").Expect(0))
	assert.Empty(t, s.sim.Resources())
}

// useNamespace points both binaries at a new namespace of `serve`, which stands in for a team's Temporal.
func (s *site) useNamespace() {
	s.t.Helper()
	s.today.Serve()
	profile := filepath.Join(s.today.StateDir, "temporal.toml")
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{
		ConfigFilePath: profile, ConfigFileProfile: "default", DisableEnv: true,
	})
	require.NoError(s.t, err)
	namespaces, err := client.NewNamespaceClient(options)
	require.NoError(s.t, err)
	defer namespaces.Close()
	require.NoError(s.t, namespaces.Register(s.t.Context(), &workflowservice.RegisterNamespaceRequest{
		Namespace: "team", WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	}))
	s.setenv("TEMPORAL_CONFIG_FILE", profile)
	s.setenv("TEMPORAL_PROFILE", "default")
	s.setenv("TEMPORAL_NAMESPACE", "team")
	s.until(s.today, "status")
}

// until repeats a command until it succeeds.
func (s *site) until(binary *cli.Env, args ...string) {
	s.t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for result := binary.Run(args...); result.Code != 0; result = binary.Run(args...) {
		require.True(s.t, time.Now().Before(deadline), "%s", result)
		time.Sleep(500 * time.Millisecond)
	}
}

func (s *site) worker(binary *cli.Env) *cli.Process {
	s.t.Helper()
	worker := binary.Start("worker")
	worker.AwaitStderr(regexp.MustCompile("The worker is ready"))
	return worker
}

// declareNew gives a cluster a field that the release does not know.
func declareNew(c *spec.Cluster) {
	c.Spec.Tags = map[string]string{"team": "shop"}
	if c.Validate() != nil { // not every cloud has tags
		pool := &c.Spec.Pools[1]
		c.Spec.Tags, pool.SizePerZone, pool.Size = nil, nil, nil
		pool.Autoscale = &spec.Autoscale{Min: 1, Max: 4, External: true}
	}
}

// requireKept requires the records to hold every field of a file.
func (s *site) requireKept(file string) {
	s.t.Helper()
	declared, err := spec.Load([]string{file}, false, nil)
	require.NoError(s.t, err)
	var export struct {
		Records []struct {
			Name string
			Spec json.RawMessage
		}
	}
	s.today.Run("state", "export").Expect(0).Decode(&export)
	kept := map[string]string{}
	for _, record := range export.Records {
		kept[record.Name] = string(record.Spec)
	}
	for _, cluster := range declared {
		want, err := json.Marshal(cluster)
		require.NoError(s.t, err)
		require.JSONEq(s.t, string(want), kept[cluster.Metadata.Name])
	}
}

func TestNoFieldIsLostBesideTheReleasesWorker(t *testing.T) {
	s := newSite(t)
	// Today's simulators refuse requests that the release's adapters got wrong.
	simulator := s.simulate(s.old)
	s.useNamespace()
	newer := s.edited("newer.yaml", declareNew)
	require.Contains(t, s.old.Run("validate", "-f", newer).Expect(1).Stderr, "unknown")
	outdated := func(args ...string) {
		t.Helper()
		s.noWrites(func() {
			for _, cluster := range s.requireAll("refused", s.today.JSON(args...).Expect(3)) {
				assert.Equal(t, "outdated", cluster.Error.Code, "%v", args)
			}
		})
	}

	// With the release's worker alone, what it knows works, and the rest is refused.
	old := s.worker(s.old)
	s.requireAll("ready", s.today.JSON("apply", "-f", s.examples, "--yes").Expect(0))
	s.requireBuilt(s.examples)
	outdated("plan", "-f", newer)
	outdated("apply", "-f", newer, "--yes", "--allow-disruption")
	s.requireKept(s.examples)
	old.Terminate().Expect(0)
	s.upgradeSimulator(simulator)
	old = s.worker(s.old)

	// Beside it, today's worker takes the records over, and keeps them whole whichever CLI asks.
	current := s.worker(s.today)
	s.requireAll("ready", s.today.JSON("apply", "-f", newer, "--yes", "--allow-disruption").Expect(0))
	for _, binary := range []*cli.Env{s.today, s.old} {
		for _, command := range []string{"pause", "resume"} {
			s.requireAll("ready", binary.JSON(command, "-l", "env=demo").Expect(0))
		}
	}
	s.requireAll("ready", s.today.JSON("reconcile", "-l", "env=demo").Expect(0))
	// The release's CLI may reach either worker, and a check that saw only part of the spec does not count.
	checked := s.old.JSON("reconcile", "-l", "env=demo").Report().Clusters
	require.Len(t, checked, len(s.clusters))
	for _, cluster := range checked {
		if cluster.State != "ready" {
			assert.Contains(t, cluster.Error.Message, "a worker of an earlier release")
		}
	}
	s.requireKept(newer)
	s.requireBuilt(newer)
	s.today.Run("state", "export", "--out", "newer.json").Expect(0)
	s.today.Run("forget", "-l", "env=demo", "--keep-markers", "--yes").Expect(0)
	adopt := []string{"plan", "-f", newer, "--out", "newer.plan"}
	for _, cluster := range s.clusters {
		adopt = append(adopt, "--adopt", cluster.Metadata.Name)
	}
	s.today.Run(adopt...).Expect(0)

	// Once today's is gone, what it made is not handed to the release's.
	current.Terminate().Expect(0)
	outdated("apply", "newer.plan")
	outdated("state", "import", "newer.json")

	s.worker(s.today)
	s.requireAll("imported", s.today.JSON("state", "import", "newer.json").Expect(0))
	s.requireKept(newer)
	old.Terminate().Expect(0)
}
