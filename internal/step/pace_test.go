package step

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

func TestWaitsThatShareTheirListsLookMoreOften(t *testing.T) {
	conn := &cloud.Conn{Account: cloud.Account{Timing: cloud.Timing{Poll: spec.Duration(4 * time.Second)}}}
	now := time.Now()
	waits := make([]pace, 10)
	for i := range waits {
		waits[i] = pace{conn: conn, began: now}
	}
	first, alone := &waits[0], pace{conn: conn, began: now}
	first.share(true)
	assert.Equal(t, 3600*time.Millisecond, first.gap(now))
	for i := range waits {
		waits[i].share(true)
	}
	assert.Equal(t, time.Second, first.gap(now))
	assert.Equal(t, 6*time.Second, first.gap(now.Add(time.Hour)))
	assert.Equal(t, 4*time.Second, alone.gap(now), "a look with calls of its own gains nothing from the others")
	assert.Equal(t, 24*time.Second, alone.gap(now.Add(time.Hour)))

	for i := range waits {
		waits[i].share(false)
	}
	assert.NotContains(t, sharers.on, conn)
}
