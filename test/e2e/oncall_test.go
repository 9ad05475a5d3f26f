package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/cli"
)

// firstScrape starts serve, and returns what it reports as soon as it has listed the clusters.
func (s *site) firstScrape() (*cli.Process, string) {
	serve, _ := s.Serve("--metrics-listen", "127.0.0.1:0")
	address := serve.AwaitStderr(regexp.MustCompile(`"metrics":"([^"]+)"`))[1]
	return serve, await(s, "the fleet's metrics", func() (string, bool) {
		reply, err := http.Get("http://" + address + "/metrics")
		require.NoError(s.t, err)
		defer func() { _ = reply.Body.Close() }()
		text, err := io.ReadAll(reply.Body)
		require.NoError(s.t, err)
		return string(text), strings.Contains(string(text), "slipway_fleet_list_age_seconds")
	})
}

func TestANightOnCall(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	// A job after one that failed waits for the last write to settle.
	const accounts = brisk + "    secrets: {interval: {env: INTERVAL}}\n"
	s.accounts(accounts)
	s.Setenv("INTERVAL", "4711m")
	serve, _ := s.Serve()
	shop, blog := small(t, "ibm", "shop"), small(t, "oci", "blog")
	shop.Metadata.Labels["env"] = "prod"
	shop.Spec.Addons = []spec.Addon{{
		Name: "cluster-autoscaler", Values: spec.Values{"scanInterval": spec.Values{"$secret": "interval"}},
	}}
	s.apply(shop, blog)
	only := func(flag string) []cli.Cluster { return s.JSON("status", flag).Expect(0).Report().Clusters }

	s.step("a stuck job shows its cause, and is watched to its end", func(t *testing.T, s *site) {
		s.sim.Inject(simclient.Fault{Name: "no-capacity"})
		blog.Spec.Pools[0].SizePerZone = new(2)
		s.Run(append(s.applying(blog), "--detach", "--reason", "the sale")...).Expect(0)
		stuck := await(s, "a stuck job", func() ([]cli.Cluster, bool) {
			failing := only("--failing")
			return failing, len(failing) == 1 && failing[0].Stuck != nil && failing[0].Stuck.Error.Class == "capacity"
		})[0].Stuck
		assert.Contains(t, stuck.Step, "pool/")
		assert.NotZero(t, stuck.Since)
		s.sim.Heal("no-capacity")
		s.Run("watch", "-l", "slipway-cloud=oci").Expect(0)
		job := s.jobs(blog)[1]
		assert.Equal(t, "the sale", job.Reason)
		assert.Regexp(t, `^update pool/\S+ \(size\w* 1 -> 2\)`, job.What)
	})

	s.step("a failed job is retried with no file, and keeps its secret", func(t *testing.T, s *site) {
		s.sim.Inject(simclient.Fault{Name: "nodes-always-fail"})
		shop.Spec.Pools[0].SizePerZone = new(2)
		s.Run(s.applying(shop)...).Expect(1)
		assert.Equal(t, "unhealthy", only("--failing")[0].Error.Class)
		s.sim.Heal("nodes-always-fail")
		s.drift(shop, simclient.Drift{Action: "remove-addon", Addon: "cluster-autoscaler"})
		retried := s.JSON("retry", "-l", "slipway-state=failed", "--yes").Expect(0)
		assert.NotContains(t, retried.Output()+s.Run("history", "shop").Output(), "4711m")
		s.requireBuilt(shop)
		assert.Empty(t, only("--failing"))
	})

	s.step("a freeze refuses every job, and a plan that was saved before it", func(t *testing.T, s *site) {
		s.drift(shop, relabel(shop))
		s.Run("reconcile", "shop").Expect(0)
		require.Equal(t, []string{"pool/" + shop.Spec.Pools[0].Name + " labels.tier"}, fields(only("--drifted")[0].Drift))
		saved := s.Write("saved.plan", "")
		s.Run("plan", "-f", s.file(shop), "--out", saved).Expect(0)
		s.Run("pause", "-l", "env=prod", "--freeze", "--reason", "year end").Expect(0)
		s.noWrites(func() {
			for _, command := range [][]string{
				{"apply", saved}, {"apply", "-f", s.file(shop)}, {"retry", "shop"}, {"destroy", "shop"}, {"forget", "shop"},
				{"roll", "shop", "--all", "--allow-disruption"},
			} {
				assert.Equal(t, "frozen", s.JSON(append(command, "--yes")...).Expect(3).Cluster("shop").Error.Code)
			}
		})
		assert.True(t, s.JSON("apply", saved, "--ignore-freeze").Expect(0).Cluster("shop").Job.IgnoredFreeze)
		s.Run("resume", "shop").Expect(0)
	})

	s.step("a halted rollout keeps its canary, and a new engine reports both", func(t *testing.T, s *site) {
		waves := s.Write("waves.yaml", "{apiVersion: slipway/v1, kind: Rollout, metadata: {name: up}, "+
			"spec: {waves: [{name: ibm, selector: slipway-cloud=ibm}]}}")
		s.Run("destroy", "blog", "--yes").Expect(0)
		s.sim.Inject(simclient.Fault{Name: "nodes-always-fail"})
		shop.Spec.Pools[0].SizePerZone = new(3)
		s.Run(append(s.applying(shop), "--rollout", waves)...).Expect(1)
		s.sim.Heal("nodes-always-fail")
		assert.Contains(t, s.Run("retry", "shop", "--yes").Expect(3).Stderr, "slipway rollout resume up")

		serve.Terminate()
		s.accounts(accounts + "notify: [{file: events.jsonl}]\n")
		_, metrics := s.firstScrape()
		assert.Contains(t, metrics, `slipway_cluster_state{account="sim",cloud="ibm",cluster="shop",label_env="prod",region="`+
			shop.Spec.Region+`",state="failed"} 1`)
		assert.Contains(t, metrics, `slipway_rollout_state{rollout="up",state="halted"} 1`)
		assert.Contains(t, metrics, `slipway_undelivered_events{sink=`)
		assert.NotContains(t, metrics, `cluster="blog"`)

		s.Run("rollout", "abort", "up").Expect(0)
		s.Run("retry", "shop", "--yes").Expect(0)
	})
}
