package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/cli"
)

func TestTheEngineIsNotTakenOnTrust(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	otherKey := sim.Env("ibm")["IC_API_KEY"] + "-other"
	s.accounts(brisk + "  other: {base: sim, ibm: {apiKey: {value: " + otherKey + "}}}\n  alias: {base: sim}\n")
	serve, _ := s.Serve()
	temporal := s.temporal()
	shop, books, checked := small(t, "ibm", "shop"), small(t, "oci", "books"), small(t, "ibm", "checked")
	checked.Spec.Reconcile = &spec.Reconcile{
		Every: spec.Duration(24 * time.Hour), Mode: spec.Repair, Window: window(3 * time.Hour),
	}
	s.Run("plan", "-f", s.file(shop, books, checked), "--out", "all.plan").Expect(0)

	s.step("a saved plan is run again", func(t *testing.T, s *site) {
		s.Run("apply", "all.plan").Expect(0)
		s.noWrites(func() { assert.Equal(t, "ready", s.JSON("apply", "all.plan").Expect(0).Cluster("shop").State) })
	})
	s.step("a schedule is deleted", func(t *testing.T, s *site) {
		schedule := temporal.ScheduleClient().GetHandle(t.Context(), record.ScheduleID("checked"))
		assert.Empty(t, s.plan(checked).Expect(0).Cluster("checked").Warnings)
		require.NoError(t, schedule.Delete(t.Context()))
		assert.Contains(t, s.Run("why", "checked").Expect(0).Stdout, "the schedule reconcile/checked is missing")
		s.apply(checked)
		assert.NotContains(t, s.Run("why", "checked").Expect(0).Stdout, "missing")

		described, err := schedule.Describe(t.Context())
		require.NoError(t, err)
		inWindow := 0
		for _, tick := range described.Info.NextActionTimes[:3] {
			if _, open := checked.Spec.Reconcile.Window.OpenUntil(tick); open {
				inWindow++
			}
		}
		assert.GreaterOrEqual(t, inWindow, 2, "%v", described.Info.NextActionTimes)
	})
	s.step("a file to destroy is of another cluster", func(t *testing.T, s *site) {
		otherAccount, noAccount, protected := *shop, *shop, *shop
		otherAccount.Spec.Account, noAccount.Spec.Account, protected.Spec.Protect = "other", "absent", true
		otherScope := small(t, "oci", "books")
		otherScope.Spec.OCI.Compartment += "2"
		for _, file := range []*spec.Cluster{&otherAccount, &noAccount, otherScope} {
			s.refused("moved", "destroy", "-f", s.file(file), "--yes", "-o", "json")
		}
		s.refused("protected", "destroy", "-f", s.file(&protected), "--yes", "-o", "json")

		shop.Spec.Account = "alias"
		assert.Equal(t, "destroyed", s.destroy(shop).Cluster("shop").State)
	})
	s.step("doctor takes an account alone", func(t *testing.T, s *site) {
		shown := s.Run("doctor", "--account", "alias").Expect(0).Stdout
		assert.Regexp(t, `temporal +version 1\.\d+\.\d+, with Update-with-Start`, shown)
		assert.Contains(t, shown, "account alias on ibm")
		assert.NotContains(t, shown, "account sim")
		s.Run("doctor", "--account", "absent").Expect(1)
	})

	// A destroy is stopped before its first write, and held as one that lay still for an hour would be.
	look := s.hold(func(r *http.Request) bool { return r.Method == http.MethodGet && temporal.hasJob(books) })
	detached := s.Start("destroy", "books", "--yes", "--detach")
	s.reach(look, serve)
	detached.Wait().Expect(0)
	require.NoError(t, temporal.SignalWorkflow(t.Context(), record.ClusterID("books"), "", engine.HoldSignal, nil))
	serve.Kill()
	look.release()
	s.noWrites(func() {
		serve, _ = s.Serve()
		serve.AwaitStderr(regexp.MustCompile(`suspended for over an hour.*"cluster":"books","kind":"destroy"`))
		await(s, "the destroy to wait", func() (string, bool) {
			why := s.Run("why", "books").Expect(0).Stdout
			return why, regexp.MustCompile(`its command, since it was suspended`).MatchString(why)
		})
	})
	s.Run("destroy", "books", "--yes").Expect(0)
	assert.Empty(t, s.live(books, "cluster"))

	s.step("the cloud asks for a long pause", func(t *testing.T, s *site) {
		throttling := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "900")
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		defer throttling.Close()
		s.accounts(quickToDoubt + "    simulator: " + throttling.URL + "\n")
		fleet := examples(t, clouds...)
		s.plan(fleet...).Expect(4)
		for _, c := range s.plan(fleet...).Expect(4).Report().Clusters {
			assert.Contains(t, c.Error.Message, "asked for no request before", c.Name)
		}
	})
	serve.Signal(syscall.SIGHUP)
	assert.Contains(t, serve.Wait().Expect(0).Stderr, "Stopping")
}

// hasJob reports whether a job has been admitted and has not ended.
func (e temporal) hasJob(c *spec.Cluster) bool {
	rec, err := engine.Client{Temporal: e.Client}.Record(e.site.t.Context(), c.Metadata.Name)
	return err == nil && rec.Running != nil
}

func TestAClosedPipeLeavesNoEngineBehind(t *testing.T) {
	t.Parallel()
	home, temporary := t.TempDir(), t.TempDir()
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	command := exec.Command(cli.Binary(t), "status", "-o", "json", "--state-dir", filepath.Join(home, "absent"))
	command.Env, command.Stdout = []string{"HOME=" + home, "TMPDIR=" + temporary}, writer
	assert.EqualError(t, command.Run(), "exit status 1")
	require.NoError(t, writer.Close())
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}
