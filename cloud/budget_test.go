package cloud

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/spec"
)

// instant is a network that answers at once.
type instant struct{}

func (instant) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func budgeted(t *testing.T, account Account, workers int) *Conn {
	conn := connect(t, &Connector{Builtin: map[string]Account{"prod": account}, Workers: workers}, "prod")
	conn.transport.Network = instant{}
	return conn
}

func get(t *testing.T, conn *Conn) error {
	_, err := request(t.Context(), conn, http.MethodGet)
	return err
}

func TestWorkersDivideTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const burst = 2
		conn, began := budgeted(t, Account{Budget: &Budget{RequestsPerSecond: 20}}, 2), time.Now()
		for range 100 + burst {
			require.NoError(t, get(t, conn))
		}
		assert.InDelta(t, 10, time.Since(began).Seconds(), 0.01)
	})
}

func TestThrottlingSlowsTheWholeAccount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := budgeted(t, Account{Timing: Timing{Read: spec.Duration(time.Hour)}}, 1)
		for retryAfter, want := range map[time.Duration]time.Duration{0: 5 * time.Second, time.Minute: time.Minute} {
			began := time.Now()
			conn.Heed(&Error{Class: Throttled, RetryAfter: retryAfter})
			conn.Heed(&Error{Class: Throttled, RetryAfter: time.Second})
			conn.Heed(&Error{Class: Busy, Status: 429, RetryAfter: time.Hour})
			require.NoError(t, get(t, conn))
			assert.Equal(t, want, time.Since(began))
		}
	})
}

func TestAWriteThatWaitsForItsTurnHasNotFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := budgeted(t, Account{Budget: &Budget{WritesPerMinute: 1}}, 1)
		ctx, _ := SendBy(t.Context(), time.Now().Add(30*time.Second))
		_, err := request(ctx, conn, http.MethodPost)
		require.NoError(t, err)
		_, err = request(ctx, conn, http.MethodPost)
		assert.True(t, Is(err, Waiting), err)
	})
}

func TestALongPauseIsReportedAndNotSatOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, began := budgeted(t, Account{}, 1), time.Now()
		conn.Heed(&Error{Class: Throttled, Status: 429, RetryAfter: 10 * time.Minute})
		held := AsError(get(t, conn))
		require.NotNil(t, held)
		assert.Equal(t, Throttled, held.Class)
		assert.Contains(t, held.Message, "no request before 2000-01-01T00:10:00Z")
		assert.Equal(t, 10*time.Minute, held.RetryAfter)
		assert.Zero(t, time.Since(began))

		time.Sleep(10*time.Minute - time.Duration(realTiming.Read))
		conn.Heed(held)
		require.NoError(t, get(t, conn))
		assert.Equal(t, 10*time.Minute, time.Since(began))
	})
}
