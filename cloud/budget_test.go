package cloud

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWorkersDivideTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const burst = 2
		share, began := newLimiter(Budget{RequestsPerSecond: 20}, 2, 0), time.Now()
		for range 100 + burst {
			require.NoError(t, share.wait(t.Context(), nil))
		}
		assert.InDelta(t, 10, time.Since(began).Seconds(), 0.01)
	})
}

func TestThrottlingSlowsTheWholeAccount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unlimited := newLimiter(Budget{}, 1, 5*time.Second)
		for retryAfter, want := range map[time.Duration]time.Duration{0: 5 * time.Second, time.Minute: time.Minute} {
			began := time.Now()
			conn := &Conn{limiter: unlimited}
			conn.Heed(&Error{Class: Throttled, RetryAfter: retryAfter})
			conn.Heed(&Error{Class: Throttled, RetryAfter: time.Second})
			conn.Heed(&Error{Class: Busy, Status: 429, RetryAfter: time.Hour})
			require.NoError(t, unlimited.wait(t.Context(), nil))
			assert.Equal(t, want, time.Since(began))
		}
	})
}

func TestAWriteGivesUpATurnThatWouldComeTooLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		scarce, began := newLimiter(Budget{WritesPerMinute: 1}, 1, 0), time.Now()
		_, write := SendBy(t.Context(), began.Add(30*time.Second))
		require.NoError(t, scarce.wait(t.Context(), write))
		assert.True(t, Is(scarce.wait(t.Context(), write), Waiting))
		assert.NoError(t, scarce.wait(t.Context(), nil), "reads go on")
		assert.Zero(t, time.Since(began))
	})
}

func TestAWriteGoesAheadOfQueuedReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy, began := newLimiter(Budget{RequestsPerSecond: 1}, 1, 0), time.Now()
		for range 100 {
			go func() { _ = busy.wait(t.Context(), nil) }() // the test's end cancels them
		}
		synctest.Wait()
		ctx, write := SendBy(t.Context(), began.Add(30*time.Second))
		require.NoError(t, busy.wait(ctx, write))
		assert.Equal(t, 2*time.Second, time.Since(began))
	})
}

func TestALongPauseIsReportedAndNotSatOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, began := connect(t, &Connector{Builtin: map[string]Account{"prod": {}}}, "prod"), time.Now()
		conn.Heed(&Error{Class: Throttled, Status: 429, RetryAfter: 10 * time.Minute})
		held := AsError(conn.limiter.wait(t.Context(), nil))
		require.NotNil(t, held)
		assert.Equal(t, Throttled, held.Class)
		assert.Contains(t, held.Message, "no request before 2000-01-01T00:10:00Z")
		assert.Equal(t, 10*time.Minute, held.RetryAfter)
		assert.Zero(t, time.Since(began))

		time.Sleep(10*time.Minute - time.Duration(realTiming.Read))
		conn.Heed(held)
		require.NoError(t, conn.limiter.wait(t.Context(), nil))
		assert.Equal(t, 10*time.Minute, time.Since(began))
	})
}
