package cloud

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// counter is a read that takes a second, and answers with its own number.
type counter struct {
	Conn
	reads atomic.Int32
}

func (c *counter) read(context.Context) (int32, error) {
	number := c.reads.Add(1)
	time.Sleep(time.Second)
	return number, nil
}

func (c *counter) shared(ctx context.Context) int32 {
	number, _ := Shared(ctx, &c.Conn, "key", c.read)
	return number
}

func (c *counter) cached(ctx context.Context) int32 {
	number, _ := Cached(ctx, &c.Conn, "key", time.Hour, c.read)
	return number
}

func TestLateCallersShareTheNextRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c counter
		var callers sync.WaitGroup
		callers.Go(func() { assert.EqualValues(t, 1, c.shared(t.Context())) })
		time.Sleep(time.Millisecond)
		for range 100 {
			callers.Go(func() { assert.EqualValues(t, 2, c.shared(t.Context())) })
		}
		callers.Wait()
	})
}

func TestALongListRestsBetweenReads(t *testing.T) {
	for entries, rest := range map[int]time.Duration{0: 0, 500: time.Second, 100_000: 7500 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			conn := &Conn{Account: Account{Timing: realTiming}}
			var reads []time.Time
			list := func() {
				_, err := Shared(t.Context(), conn, "key", func(context.Context) ([]bool, error) {
					reads = append(reads, time.Now())
					time.Sleep(time.Second)
					return make([]bool, entries), nil
				})
				assert.NoError(t, err)
			}
			list()
			var callers sync.WaitGroup
			for range 100 {
				callers.Go(list)
			}
			callers.Wait()
			require.Len(t, reads, 2)
			assert.Equal(t, time.Second+rest, reads[1].Sub(reads[0]), "%d entries", entries)
		})
	}
}

func TestFreshness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c counter
		together := Together(t.Context())
		assert.EqualValues(t, 1, c.shared(together))
		assert.EqualValues(t, 1, c.shared(Together(together)))
		assert.EqualValues(t, 2, c.shared(Since(together, time.Now())))

		time.Sleep(2 * time.Minute)
		synctest.Wait()
		assert.Zero(t, c.Conn.reads.Len(), "old answers are let go")
	})
}

func TestCachedLastsUntilItExpiresOrIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c counter
		assert.EqualValues(t, 1, c.cached(t.Context()))
		time.Sleep(59 * time.Minute)
		assert.EqualValues(t, 1, c.cached(t.Context()))
		time.Sleep(time.Minute)
		assert.EqualValues(t, 2, c.cached(t.Context()))
		c.Forget()
		assert.EqualValues(t, 3, c.cached(t.Context()))
	})
}

func TestFailuresAreNotKept(t *testing.T) {
	var conn Conn
	cached := func(read func(context.Context) (int, error)) error {
		_, err := Cached(t.Context(), &conn, "key", time.Hour, read)
		return err
	}
	require.ErrorContains(t, cached(func(context.Context) (int, error) { return 0, errors.New("refused") }), "refused")
	require.ErrorContains(t, cached(func(context.Context) (int, error) { panic("odd reply") }), "odd reply")
	require.NoError(t, cached(func(context.Context) (int, error) { return 1, nil }))
}

func TestOneCallerLeavingFailsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var conn Conn
		read := func(ctx context.Context) (bool, error) { return true, Sleep(ctx, time.Second) }
		together := Together(t.Context())
		impatient, cancel := context.WithTimeout(together, time.Millisecond)
		defer cancel()
		_, err := Shared(impatient, &conn, "key", read)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		_, err = Shared(together, &conn, "key", read)
		require.NoError(t, err)
	})
}
