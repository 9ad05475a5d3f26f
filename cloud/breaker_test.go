package cloud

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// failing returns a breaker that has heard ten failures from each cluster, a gap apart.
func failing(class Class, gap time.Duration, clusters ...string) *Breaker {
	breaker := &Breaker{timing: realTiming}
	for range 10 {
		time.Sleep(gap)
		for _, cluster := range clusters {
			_ = breaker.Report(cluster, Errorf(class, "the cause"))
		}
	}
	return breaker
}

func TestOnlyAnOutageOpensTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Error(t, failing(Auth, 0, "a", "b").Admit(), "dead credentials")
		assert.NoError(t, failing(Auth, 0, "a").Admit(), "one cluster that the credentials may not see")
		assert.NoError(t, failing(Transient, 2*time.Second, "a").Admit(), "one bad cluster")
		assert.NoError(t, failing(Transient, 0, "a", "b").Admit(), "one bad reply that many share")
		assert.NoError(t, failing(Invalid, 2*time.Second, "a", "b").Admit(), "bad specs")
	})
}

func TestAnOpenBreakerProbesAndCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker := failing(Transient, 2*time.Second, "a", "b")
		parked := AsError(breaker.Admit())
		require.NotNil(t, parked)
		assert.Equal(t, Parked, parked.Class)
		assert.Equal(t, "the cause", parked.Message)

		time.Sleep(time.Minute)
		require.NoError(t, breaker.Admit())
		require.Error(t, breaker.Admit(), "one probe at a time")
		require.NoError(t, breaker.Report("a", nil))
		assert.NoError(t, breaker.Admit())
	})
}
