package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

const (
	hookKey  = "c2lnbnMgZXZlcnkgcmVxdWVzdA=="
	hookPath = "/services/hunter2"
)

// notice is a line of a file sink, or a CloudEvent's data.
type notice struct{ ID, Type, Cluster, Message, Advice, Link string }

// receiver checks the signature of each request, and keeps those that it takes.
type receiver struct {
	mu sync.Mutex
	// status is what it answers. Zero takes the event, and never answers.
	status int
	taken  []notice
}

// receiver starts one that fails, at the address in the variable HOOK.
func (s *site) receiver() *receiver {
	r := &receiver{status: http.StatusServiceUnavailable}
	verifier, err := standardwebhooks.NewWebhook(hookKey)
	require.NoError(s.t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // the engine was killed
		}
		var event struct {
			ID, Type, Subject string
			Data              notice
		}
		assert.NoError(s.t, verifier.Verify(body, request.Header))
		assert.NoError(s.t, json.Unmarshal(body, &event))
		assert.Equal(s.t, []string{event.Data.ID, event.Data.ID, "slipway." + event.Data.Type, event.Data.Cluster},
			[]string{request.Header.Get("webhook-id"), event.ID, event.Type, event.Subject})
		if status := r.take(event.Data); status != 0 {
			http.Error(w, request.URL.Path, status)
		} else {
			<-request.Context().Done()
		}
	}))
	s.t.Cleanup(server.Close)
	s.Setenv("HOOK", server.URL+hookPath)
	s.Setenv("HOOK_KEY", "whsec_"+hookKey)
	return r
}

func (r *receiver) take(event notice) (status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.status <= http.StatusOK {
		r.taken = append(r.taken, event)
	}
	return r.status
}

func (r *receiver) answer(status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = status
}

func (r *receiver) heard() []notice {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.taken)
}

// filed reads the whole lines of the sink events.jsonl.
func (s *site) filed() (notices []notice) {
	text, _ := os.ReadFile(filepath.Join(s.Dir, "events.jsonl")) // it comes with the first event
	for line := range strings.Lines(string(text)) {
		if strings.HasSuffix(line, "\n") {
			var event notice
			require.NoError(s.t, json.Unmarshal([]byte(line), &event))
			notices = append(notices, event)
		}
	}
	return notices
}

func (s *site) awaitNotice(kind string, in func() []notice) {
	s.t.Helper()
	await(s, kind, func() ([]notice, bool) {
		notices := in()
		return notices, slices.ContainsFunc(notices, func(n notice) bool { return n.Type == kind })
	})
}

// distinct lists each id once, as "TYPE CLUSTER".
func distinct(notices []notice) (kinds []string) {
	seen := map[string]bool{}
	for _, n := range notices {
		if !seen[n.ID] {
			seen[n.ID], kinds = true, append(kinds, strings.TrimSpace(n.Type+" "+n.Cluster))
		}
	}
	return kinds
}

func TestAReceiverThatFailsAtFirstHearsOfEachTroubleThroughAKill(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	hook := s.receiver()
	serve, _ := s.Serve()
	s.apply(small(t, "oci", "shop"), small(t, "oci", "blog"), small(t, "oci", "lost"))
	const sinks = `notify:
  - url: {env: HOOK}
    secret: {env: HOOK_KEY}
    on: [job.succeeded, job.failed, cluster.missing, account.parked, account.recovered, rollout.halted]
  - file: events.jsonl
`
	s.accounts(patient + sinks)
	serve.Terminate().Expect(0)
	serve, _ = s.Serve()

	s.sim.Inject(simclient.Fault{Name: "nodes-always-fail"})
	waves := s.Write("rollout.yaml", "apiVersion: slipway/v1\nkind: Rollout\nmetadata: {name: new}\n"+
		"spec: {waves: [{name: all}]}\n")
	s.Run(append(s.applying(small(t, "oci", "broken")), "--rollout", waves)...).Expect(1)
	s.sim.Heal("")
	s.awaitNotice("rollout.halted", s.filed)
	s.drift(small(t, "oci", "lost"), simclient.Drift{Action: "delete-cluster"})
	s.Run("reconcile", "lost")
	s.accounts(quickToDoubt + sinks)
	s.sim.Inject(simclient.Fault{Name: "outage"})
	checkUntilParked := func() {
		await(s, "a parked account", func() (string, bool) {
			output := s.JSON("reconcile", "shop", "blog").Expect(4).Stdout
			return output, strings.Contains(output, `"parked"`)
		})
	}
	checkUntilParked()
	s.awaitNotice("account.parked", s.filed)

	diagnosis := s.Run("doctor", "--test-sinks", "--account", "default").Expect(1)
	assert.Regexp(t, `failed +sink HOOK .*503 Service Unavailable; 4 undelivered`, diagnosis.Stdout)
	assert.Regexp(t, `ok +sink events.jsonl .*took the test`, diagnosis.Stdout)

	// The engine dies between the receiver's taking an event and its answer, in the middle of the outage.
	hook.answer(0)
	s.awaitNotice("job.failed", hook.heard)
	killed := serve.Kill()
	hook.answer(http.StatusOK)
	serve, ui := s.Serve()
	checkUntilParked()
	s.sim.Heal("")
	await(s, "a check that works", func() (int, bool) {
		code := s.Run("reconcile", "shop").Code
		return code, code == 0
	})
	s.awaitNotice("account.recovered", hook.heard)

	heard := hook.heard()
	assert.Equal(t, []string{
		"job.failed broken", "rollout.halted", "cluster.missing lost", "account.parked", "account.recovered",
	}, distinct(heard))
	assert.Equal(t, heard[0].ID, heard[1].ID, "what got no answer is sent again")
	for _, n := range heard[len(heard)-5 : len(heard)-1] {
		assert.NotEmpty(t, n.Message, n.Type)
		commands := regexp.MustCompile("`slipway [^`]+`").FindAllString(n.Advice, -1)
		assert.NotEmpty(t, commands, n.Type)
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(commands))), len(commands), "%s repeats itself", n.Advice)
		assert.True(t, strings.HasPrefix(n.Link, ui), n.Link)
	}

	logged := killed.Output() + serve.Terminate().Output()
	assert.Equal(t, 1, strings.Count(logged, `"event":"cluster.missing","cluster":"lost"`), "lines in the worker's log")

	kept := logged + diagnosis.Output()
	stored, err := filepath.Glob(filepath.Join(s.StateDir, "temporal.db*"))
	require.NoError(t, err)
	for _, path := range stored {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		kept += string(content)
	}
	require.True(t, strings.Contains(kept, `"sink":"HOOK"`), "the search can read what Temporal stores")
	assert.False(t, strings.Contains(kept, hookPath) || strings.Contains(kept, hookKey), "a sink's secret is kept")
}

func TestACommandSendsWhatItCanAndLeavesTheRestToTheNext(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	hook := s.receiver()
	s.accounts(patient + "notify: [{url: {env: HOOK}, secret: {env: HOOK_KEY}, selector: slipway-name=shop}]\n")
	applied := s.apply(small(t, "oci", "shop"), small(t, "oci", "blog"))
	assert.Contains(t, applied.Stderr, "the sink HOOK is behind by 2")

	hook.answer(http.StatusOK)
	await(s, "a sink that has caught up", func() (string, bool) {
		diagnosis := s.Run("doctor")
		return diagnosis.Stdout, diagnosis.Code == 0 && strings.Contains(diagnosis.Stdout, "0 undelivered")
	})
	assert.Equal(t, []string{"job.started shop", "job.succeeded shop"}, distinct(hook.heard()))
}

func TestASinkThatIsPutBackCatchesUpAndASilentOneHoldsNothingUp(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	hook := s.receiver()
	hook.answer(0)
	const silent, file = "notify:\n  - url: {env: HOOK}\n    secret: {env: HOOK_KEY}\n", "  - file: events.jsonl\n"
	s.accounts(patient + silent + file)
	s.Serve()
	s.apply(small(t, "oci", "shop"))
	s.awaitNotice("job.succeeded", s.filed)
	s.awaitNotice("job.started", hook.heard)
	assert.Equal(t, []string{"job.started shop"}, distinct(hook.heard()))

	s.accounts(patient + silent)
	assert.NotContains(t, s.Run("doctor", "--account", "sim").Stdout, "events.jsonl")
	s.Run("pause", "shop").Expect(0)
	s.accounts(patient + silent + file)
	s.awaitNotice("cluster.paused", s.filed)
	assert.Equal(t, []string{"job.started shop", "job.succeeded shop", "cluster.paused shop"}, distinct(s.filed()))
}

func TestAJobIsStuckOnceButNotWhileItWaitsForItsWindow(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	s.Serve()
	shop, blog := small(t, "oci", "shop"), small(t, "oci", "blog")
	shop.Spec.Pools[0].SizePerZone = new(2)
	s.apply(shop, blog)
	s.accounts(strings.Replace(patient, "}", ", stuck: 3s}", 1) + "notify: [{file: events.jsonl, on: [job.stuck]}]\n")

	opens := time.Now().UTC().Add(6 * time.Hour)
	shop.Spec.Maintenance = &spec.Maintenance{Window: &spec.Window{
		Start: opens.Format("15:04"), End: opens.Add(time.Hour).Format("15:04"), TimeZone: "UTC",
	}}
	shop.Spec.Pools[0].SizePerZone = new(1)
	s.Run(append(s.applying(shop), "--detach")...).Expect(0)
	s.sim.Takes("oci", "pool-create", time.Hour)
	for i := range 2 {
		slow := blog.Spec.Pools[0]
		slow.Name = fmt.Sprint("slow", i)
		blog.Spec.Pools = append(blog.Spec.Pools, slow)
	}
	s.Run(append(s.applying(blog), "--detach")...).Expect(0)

	s.awaitNotice("job.stuck", s.filed)
	s.Run("cancel", "blog")
	assert.Equal(t, "applying", s.status(shop).State)
	var log struct{ Events []notice }
	s.JSON("events", "--type", "job.stuck").Expect(0).Decode(&log)
	assert.Equal(t, []string{"job.stuck blog"}, distinct(log.Events))
	assert.Regexp(t, `^waiting for .*; pool slow. has made no progress for`, s.filed()[0].Message)
}
