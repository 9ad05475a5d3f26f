//go:build linux

package chaos

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/test/internal/cli"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

const sinkKey = "whsec_dGhlIGZhdWx0IGNhbXBhaWduJ3Mga2V5"

// The ways in which a sink fails, each for one request in sinkOdds.
const (
	sinkRefuses    = "sink: 503"
	sinkHangsUp    = "sink: hung up before taking an event"
	sinkLosesReply = "sink: lost reply"
	sinkOdds       = 40
)

var sinkFaults = []string{sinkRefuses, sinkHangsUp, sinkLosesReply}

// sink is a receiver of signed webhooks that outlives every engine, and fails now and then.
type sink struct {
	url      string
	verifier *standardwebhooks.Webhook
	tally    *lifecycle.Tally

	mu       sync.Mutex
	random   *rand.Rand
	requests []delivery
}

// delivery is one request to a sink.
type delivery struct {
	cli.Event
	// genuine means that it was signed with the key, under the event's id.
	genuine bool
	taken   bool
}

func newSink(t testing.TB, seed uint64, tally *lifecycle.Tally) *sink {
	verifier, err := standardwebhooks.NewWebhook(sinkKey)
	require.NoError(t, err)
	s := &sink{verifier: verifier, tally: tally, random: rand.New(rand.NewPCG(seed, 0))}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *sink) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return // the engine was killed
	}
	var message struct{ Data cli.Event }
	genuine := json.Unmarshal(body, &message) == nil && s.verifier.Verify(body, request.Header) == nil &&
		request.Header.Get("webhook-id") == message.Data.ID

	s.mu.Lock()
	defer s.mu.Unlock()
	fault := ""
	if drawn := s.random.IntN(sinkOdds); drawn < len(sinkFaults) {
		fault = sinkFaults[drawn]
		s.tally.Add(lifecycle.CloudFaults, fault, 1)
	}
	s.requests = append(s.requests, delivery{message.Data, genuine, fault == "" || fault == sinkLosesReply})
	switch fault {
	case sinkRefuses:
		reply.WriteHeader(http.StatusServiceUnavailable)
	case sinkHangsUp, sinkLosesReply:
		panic(http.ErrAbortHandler)
	}
}

func (s *sink) deliveries() []delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *sink) hasTaken(eventType string) bool {
	return slices.ContainsFunc(s.deliveries(), func(d delivery) bool { return d.taken && d.Type == eventType })
}
