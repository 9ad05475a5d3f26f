package transport

import (
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWriteGivesUpATurnThatWouldComeTooLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		scarce, began := NewLimiter(0, 1.0/60, 0, 0), time.Now()
		write := &Writes{by: began.Add(30 * time.Second)}
		require.NoError(t, scarce.wait(t.Context(), write))
		assert.Equal(t, Queued{write.by}, scarce.wait(t.Context(), write))
		assert.NoError(t, scarce.wait(t.Context(), nil), "reads go on")
		assert.Zero(t, time.Since(began))
	})
}

func TestAWriteGoesAheadOfQueuedReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy, began := NewLimiter(1, 0, 0, 0), time.Now()
		for range 100 {
			go func() { _ = busy.wait(t.Context(), nil) }() // the test's end cancels them
		}
		synctest.Wait()
		var write Writes
		require.NoError(t, busy.wait(write.Watch(t.Context(), began.Add(30*time.Second)), &write))
		assert.Equal(t, 2*time.Second, time.Since(began))
	})
}

func TestEntriesAreCountedWithoutDecoding(t *testing.T) {
	const three = `{"a":"[,\",]","b":[{"c":1,"d":2},[3]]}`
	assert.False(t, holdsMoreEntries([]byte(three), 3))
	assert.True(t, holdsMoreEntries([]byte(three), 2))
}

func TestOnlyAFailedDialProvesThatAWriteDidNothing(t *testing.T) {
	assert.False(t, refused(0, &net.OpError{Op: "read"}), "a reset")
	assert.True(t, refused(0, &net.OpError{Op: "dial"}), "no connection")
}
