package notify

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

var (
	origin = Origin{UI: "http://127.0.0.1:8233/", Namespace: "default"}
	failed = record.Event{
		ID: "4f2a", Time: time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC), Type: record.JobFailed,
		Cluster: "shop", Labels: map[string]string{"env": "prod"}, Cloud: "oci", Account: "main",
		Message: "out of cores", Error: cloud.Errorf(cloud.Quota, "out of cores").WithHint("raise the limit"),
		Job: &record.EventJob{RunID: "run"},
	}
)

func sinkAt(address string) cloud.Sink {
	return cloud.Sink{URL: &cloud.Source{Value: address + "/hunter2"}, Format: cloud.CloudEvents}
}

func TestACloudEventIsValidAndSignedWithEachKey(t *testing.T) {
	keys := []string{"whsec_b2xkIGtleQ==", "bmV3IGtleQ=="}
	bodies := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for _, key := range keys {
			verifier, _ := standardwebhooks.NewWebhook(key)
			assert.NoError(t, verifier.Verify(body, r.Header))
		}
		assert.Equal(t, "application/cloudevents+json", r.Header.Get("Content-Type"))
		assert.Equal(t, failed.ID, r.Header.Get("webhook-id"))
		bodies <- body
	}))
	defer server.Close()
	sink := sinkAt(server.URL)
	sink.Secret = &cloud.Source{Value: strings.Join(keys, "\r\n")}
	require.Nil(t, origin.Send(t.Context(), sink, failed))

	var event cloudevent.Event
	require.NoError(t, json.Unmarshal(<-bodies, &event))
	require.NoError(t, event.Validate())
	assert.Equal(t, []string{"4f2a", "slipway.job.failed", "shop"}, []string{event.ID(), event.Type(), event.Subject()})
	var message Message
	require.NoError(t, event.DataAs(&message))
	assert.Equal(t, Message{
		Event: failed, Advice: "raise the limit; `slipway why shop` explains it",
		Link: "http://127.0.0.1:8233/namespaces/default/workflows/job%2Fshop/run/history",
	}, message)
}

func TestAFailureSaysWhyAndQuotesNothingOfTheSink(t *testing.T) {
	var redirected atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { redirected.Store(true) }))
	defer elsewhere.Close()
	answering := func(status int, header, value string) cloud.Sink {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set(header, value)
			http.Error(w, r.URL.Path, status)
		}))
		t.Cleanup(server.Close)
		return sinkAt(server.URL)
	}
	untrusted := httptest.NewTLSServer(nil)
	defer untrusted.Close()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	badKey := sinkAt(elsewhere.URL)
	badKey.Secret = &cloud.Source{Value: "hunter2!"}

	for _, c := range []struct {
		sink  cloud.Sink
		want  string
		pause time.Duration
	}{
		{answering(307, "Location", elsewhere.URL), "no redirect is followed", 0},
		{answering(302, "Location", "http://127.0.0.1:hunter2/"), "cannot be reached", 0},
		{answering(401, "Retry-After", "-1"), "Unauthorized", 0},
		{answering(429, "Retry-After", "30"), "Too Many Requests", 30 * time.Second},
		{answering(503, "Retry-After", "999999"), "Service Unavailable", longestRetryAfter},
		{sinkAt(untrusted.URL), "its certificate is not trusted", 0},
		{sinkAt(hangsUp.URL), "cannot be reached", 0},
		{badKey, "not a Standard Webhooks key", 0},
		{cloud.Sink{File: filepath.Join(t.TempDir(), "hunter2", "events")}, "its file cannot be written", 0},
	} {
		failure := origin.Send(t.Context(), c.sink, failed)
		require.NotNil(t, failure, c.want)
		told := failure.Error() + failure.Hint
		assert.Contains(t, told, c.want)
		assert.NotRegexp(t, `hunter2|127\.0`, told)
		assert.Equal(t, c.pause, failure.RetryAfter)
	}
	assert.False(t, redirected.Load())
	assert.NotNil(t, Check(badKey))
}

func TestACloudsTextStaysTextInSlack(t *testing.T) {
	event := failed
	event.Message = "<!channel> *now* <http://127.0.0.1/|here>\nWhat to do: \x1b[2J" + strings.Repeat("&", 2000)
	event.Error = cloud.Errorf(cloud.Invalid, "%s", strings.Repeat("é", 2000)).WithHint("%s", strings.Repeat("<", 2000))
	event.Reason = "<@everyone>"
	body, err := asSlack(origin.Message(event))
	require.NoError(t, err)
	var message slackMessage
	require.NoError(t, json.Unmarshal(body, &message))

	text, footer := message.Blocks[0].Text, message.Blocks[1].Elements
	assert.Regexp(t, `^shop job.failed: &lt;!channel&gt; \*now\* .*\nCause: é+…\nWhat to do: (&lt;)+…$`, text.Text)
	assert.LessOrEqual(t, utf8.RuneCountInString(text.Text), 3000)
	assert.NotRegexp(t, "[<>\x1b]", message.Text+footer[0].Text)
	assert.Equal(t, []string{"plain_text", "plain_text"}, []string{text.Type, footer[0].Type})
	assert.False(t, message.Markdown)
	assert.Contains(t, footer[0].Text, event.ID)
	assert.Equal(t, "<"+origin.linkTo(event)+"|Open in the web UI>", footer[1].Text)
}

func TestHalfALineInAFileDoesNotSpoilTheNext(t *testing.T) {
	sink := cloud.Sink{File: filepath.Join(t.TempDir(), "events.jsonl")}
	require.NoError(t, os.WriteFile(sink.File, []byte(`{"id":"4f`), 0o600))
	require.Nil(t, origin.Send(t.Context(), sink, failed))
	require.Nil(t, origin.Send(t.Context(), sink, failed))
	text, err := os.ReadFile(sink.File)
	require.NoError(t, err)
	line, err := json.Marshal(origin.Message(failed))
	require.NoError(t, err)
	assert.Equal(t, []string{`{"id":"4f`, string(line), string(line), ""}, strings.Split(string(text), "\n"))
}

func TestASinkGetsTheEventsThatItAsksFor(t *testing.T) {
	parked := record.Event{Type: record.AccountParked, Cloud: "oci", Account: "main"}
	for _, c := range []struct {
		sink                cloud.Sink
		ofCluster, ofOutage bool
	}{
		{cloud.Sink{}, true, true},
		{cloud.Sink{On: []string{"job.failed"}}, true, false},
		{cloud.Sink{Selector: new("env=prod")}, true, true},
		{cloud.Sink{Selector: new("env=dev")}, false, true},
		{cloud.Sink{Selector: new("team=web")}, false, true},
		{cloud.Sink{Selector: new("env=prod,slipway-cloud=ibm")}, false, false},
		{cloud.Sink{Selector: new("slipway-name=shop"), On: []string{"account.parked"}}, false, true},
	} {
		wants := Filter(c.sink)
		assert.Equal(t, []bool{c.ofCluster, c.ofOutage}, []bool{wants(failed), wants(parked)}, "%+v", c.sink)
	}

	unreadable, hook := record.Event{Type: record.ClusterUnreadable, Cluster: "shop"}, sinkAt("http://127.0.0.1")
	assert.True(t, Filter(cloud.Sink{File: "events"})(unreadable))
	assert.False(t, Filter(hook)(unreadable))
	hook.On = []string{"cluster.unreadable"}
	assert.True(t, Filter(hook)(unreadable))
}

func TestACheckFindsAFileThatCannotBeMade(t *testing.T) {
	dir := t.TempDir()
	assert.Nil(t, Check(cloud.Sink{File: filepath.Join(dir, "events")}))
	assert.NoFileExists(t, filepath.Join(dir, "events"))
	for path, want := range map[string]string{dir: "is a directory", filepath.Join(dir, "a", "events"): "no such file"} {
		failure := Check(cloud.Sink{File: path})
		require.NotNil(t, failure, want)
		assert.Contains(t, failure.Message, want)
		assert.NotContains(t, failure.Message, dir)
	}
}
