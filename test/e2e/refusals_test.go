package e2e

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/test/internal/cli"
)

// refused requires a command with -o json to exit 3 without a write, with the code or class, and with a way forward.
func (s *site) refused(reason string, args ...string) (refusal cli.Error) {
	s.t.Helper()
	s.noWrites(func() {
		result := s.Run(args...).Expect(3)
		report := result.Report()
		for _, c := range report.Clusters {
			refusal = cmp.Or(refusal, c.Error)
		}
		refusal = cmp.Or(refusal, report.Error)
		assert.Contains(s.t, []string{refusal.Code, refusal.Class}, reason, "%s", result)
		assert.NotEmpty(s.t, refusal.Hint, "%s", result)
	})
	return refusal
}

func TestRefusals(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	s.accounts(patient + "  other:\n    base: sim\n    ibm: {apiKey: {value: " + sim.Env("ibm")["IC_API_KEY"] + "-other}}\n" + patient)
	s.Serve()
	protected, swiss := small(t, "ibm", "protected"), small(t, "otc", "swiss")
	protected.Spec.Protect = true
	s.apply(small(t, "ibm", "shop"), small(t, "ibm", "taken"), protected, swiss)
	destroying := func(name string) []string { return []string{"destroy", name, "--yes", "-o", "json"} }

	s.step("a namesake that is not ours", func(t *testing.T, s *site) {
		for _, cloud := range clouds {
			c := small(t, cloud, "namesake-"+cloud)
			s.drift(c, simclient.Drift{Action: "create-cluster", Region: c.Spec.Region})
			assert.Contains(t, s.refused("foreign", s.applying(c)...).Hint, "--adopt")
		}
	})
	s.step("a cluster that another owner has marked", func(t *testing.T, s *site) {
		c := small(t, "ibm", "taken")
		s.drift(c, simclient.Drift{Action: "set-owner", Owner: "another0another0another001"})
		s.refused("foreign", s.applying(c)...)
		s.refused("foreign", destroying("taken")...)
	})
	s.step("a protected cluster", func(_ *testing.T, s *site) {
		s.refused("protected", destroying("protected")...)
		protected.Spec.Protect = false
		s.refused("protected", "destroy", "-f", s.file(protected), "--yes", "-o", "json")
		s.apply(protected)
		s.Run(destroying("protected")...).Expect(0)
	})
	s.step("another region or tenant", func(t *testing.T, s *site) {
		c := small(t, "ibm", "shop")
		c.Spec.Account = "other"
		s.refused("moved", s.applying(c)...)
		c = small(t, "otc", "swiss")
		c.Spec.Region, c.Spec.Pools[0].Zones[0].Name = "eu-nl", "eu-nl-01"
		s.refused("moved", s.applying(c)...)
	})
	s.step("a change that cannot be made in place", func(t *testing.T, s *site) {
		c := small(t, "ibm", "shop")
		c.Spec.Pools[0].CloudName = "other"
		assert.Contains(t, s.refused("immutable", s.applying(c)...).Hint, "rename")
		c = small(t, "ibm", "shop")
		c.Spec.Version = "1.33"
		s.refused("immutable", s.applying(c)...)
		swiss.Spec.Version = "1.35"
		s.refused("immutable", s.applying(swiss)...)
	})
	s.step("disruption that was not allowed", func(t *testing.T, s *site) {
		c := small(t, "ibm", "shop")
		c.Spec.Version = "1.35"
		s.refused("disruptive", "apply", "-f", s.file(c), "--yes", "-o", "json")
	})
	s.step("no --yes without a terminal", func(t *testing.T, s *site) {
		s.noWrites(func() {
			assert.Contains(t, s.WithStdin("yes\n").Run("apply", "-f", s.file(small(t, "ibm", "unasked"))).Expect(1).Stderr, "--yes")
			assert.Contains(t, s.WithStdin("yes\n").Run("destroy", "shop").Expect(1).Stderr, "--yes")
		})
	})
	s.step("a stale saved plan", func(t *testing.T, s *site) {
		c := small(t, "ibm", "shop")
		c.Spec.Addons = example(t, "ibm").Spec.Addons
		s.Run("plan", "-f", s.file(c), "--out", "first.plan").Expect(0)

		// The cloud has moved, so that the job would need a step that nobody saw.
		s.drift(c, relabel(c))
		s.refused("stale", "apply", "first.plan", "-o", "json")

		s.Run("plan", "-f", s.file(c), "--out", "second.plan").Expect(0)
		s.Run("apply", "second.plan").Expect(0)
		s.requireBuilt(c)
		// And now the record has.
		s.refused("stale", "apply", "first.plan", "-o", "json")
	})
	s.step("a second, different apply", func(t *testing.T, s *site) {
		c := small(t, "ibm", "shop")
		c.Spec.Addons, c.Spec.Pools[0].SizePerZone = example(t, "ibm").Spec.Addons, new(2)
		s.sim.Inject(simclient.Fault{Name: "no-capacity"})
		same := s.applying(c)
		job := s.Run(append(same, "--detach")...).Expect(0).Cluster("shop").Job
		await(s, "the resize", func() (int, bool) { size := s.pool(c, "system").Size; return size, size == 2 })

		c.Spec.Pools[0].SizePerZone = new(3)
		for _, args := range [][]string{s.applying(c), destroying("shop")} {
			busy := s.Run(args...).Expect(3).Cluster("shop").Error
			assert.Equal(t, "busy", busy.Code)
			assert.Contains(t, busy.Message, job.By)
		}
		require.Equal(t, job.Number, s.Run(append(same, "--detach")...).Expect(0).Cluster("shop").Job.Number, "the same spec joins the job")

		s.sim.Heal("")
		s.Run("watch", "shop").Expect(0)
		assert.Equal(t, 2, s.pool(c, "system").Nodes)
		assert.Len(t, s.writes(c, "pool resize", "cluster delete"), 1)
	})
}
