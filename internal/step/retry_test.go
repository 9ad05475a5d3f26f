package step

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/spec"
)

var timing = cloud.Timing{
	Poll: spec.Duration(5 * time.Second), Retry: spec.Duration(time.Second), SlowRetry: spec.Duration(time.Minute), Settle: spec.Duration(3 * time.Minute),
	Step: spec.Duration(time.Hour), Park: spec.Duration(6 * time.Hour),
}

// untilGivenUp judges the same error again and again, and returns how it ends, after how many tries and how long.
func untilGivenUp(err error, progress Progress) (last *cloud.Error, tries int, waited time.Duration) {
	for pause := time.Duration(1); pause > 0; waited += pause {
		tries++
		last, pause = progress.Retry(err, timing, 0)
	}
	return last, tries, waited
}

func TestEachClassEndsAsItShould(t *testing.T) {
	of := func(class cloud.Class) *cloud.Error { return cloud.Errorf(class, "no") }
	for _, class := range []cloud.Class{cloud.Invalid, cloud.Foreign, cloud.Refused, cloud.Unhealthy, cloud.Timeout, "unheard of"} {
		last, tries, _ := untilGivenUp(of(class), Progress{})
		require.Equal(t, of(class), last)
		require.Equal(t, 1, tries, class)
	}
	for _, err := range []error{
		of(cloud.NotFound), of(cloud.Busy), of(cloud.Transient), of(cloud.RouteMissing), of(cloud.Throttled), of(cloud.Capacity),
		of(cloud.Quota), of(cloud.Conflict), stalled{of(cloud.Invalid)}, errors.New("unclassified"),
	} {
		last, _, waited := untilGivenUp(err, Progress{})
		require.Equal(t, cloud.AsError(err).Class, last.Class)
		require.InDelta(t, time.Hour, waited, float64(time.Minute+time.Second), err)
		require.Contains(t, last.Message, "gave up after 1h")
		require.NotEmpty(t, last.Hint)
	}

	_, tries, _ := untilGivenUp(of(cloud.Auth), Progress{})
	require.Equal(t, fewTries+1, tries)

	_, _, waited := untilGivenUp(of(cloud.Parked), Progress{})
	require.InDelta(t, 6*time.Hour, waited, float64(time.Minute+time.Second))

	last, _, waited := untilGivenUp(of(cloud.Conflict), Progress{Next: &plan.Write{Op: plan.CreateCluster}})
	require.Equal(t, cloud.Foreign, last.Class)
	require.Greater(t, waited, time.Duration(timing.Settle), "our own create must have had the time to show")
}

func TestPauses(t *testing.T) {
	pause := func(err *cloud.Error) time.Duration {
		_, pause := new(Progress).Retry(err, timing, 0)
		return pause
	}
	require.LessOrEqual(t, pause(&cloud.Error{Class: cloud.Transient}), time.Second)
	require.GreaterOrEqual(t, pause(&cloud.Error{Class: cloud.Capacity}), 30*time.Second)
	require.GreaterOrEqual(t, pause(&cloud.Error{Class: cloud.Throttled, RetryAfter: 5 * time.Minute}), 5*time.Minute)
}

func TestOutagesAndQueuesCostAStepNoneOfItsTime(t *testing.T) {
	var progress Progress
	for range 100 {
		_, _ = progress.Retry(cloud.Errorf(cloud.Waiting, "a turn"), timing, time.Minute)
	}
	require.Zero(t, progress.Retries)
	_, _ = progress.Retry(cloud.Errorf(cloud.Parked, "down"), timing, time.Minute)
	require.Zero(t, progress.Spent)
	require.Equal(t, 1, progress.Retries)
}

func TestAStepThatGivesUpReportsWhatHeldIt(t *testing.T) {
	budget := &cloud.Error{Class: cloud.Busy, Message: "the budget web blocks an eviction", RequestID: "work-1"}
	refused := &cloud.Error{Class: cloud.Transient, Message: "the write failed", RequestID: "request-2"}
	lastLook := cloud.Errorf(cloud.Throttled, "slow down")
	for want, progress := range map[*cloud.Error]Progress{
		budget:   {Stall: budget, FailedWrite: refused},
		refused:  {FailedWrite: refused},
		lastLook: {},
	} {
		progress.Spent = 2 * time.Hour
		endings := []error{lastLook}
		if want != lastLook {
			endings = append(endings, progress.TimedOut(time.Hour))
		}
		for _, ending := range endings {
			last, tries, _ := untilGivenUp(ending, progress)
			require.Equal(t, 1, tries)
			require.Contains(t, last.Message, want.Message)
			require.Equal(t, want.RequestID, last.RequestID)
			require.NotContains(t, last.Hint, "only slow")
		}
	}
	require.Contains(t, cloud.AsError(new(Progress).TimedOut(time.Hour)).Hint, "only slow")
}

func TestEachStageOfAWriteGetsTheWholeDeadline(t *testing.T) {
	progress := Progress{Spent: 2 * time.Hour}
	_, pause := progress.Retry(progress.writeFailed(&cloud.Error{Class: cloud.Busy, Advanced: true}), timing, 0)
	require.NotZero(t, pause)
}

func TestAStallIsOneWait(t *testing.T) {
	began := time.Now().Add(-time.Hour)
	progress := Progress{Stall: cloud.Errorf(cloud.Capacity, "sold out")}
	progress.Waiting, progress.Since = "capacity", began
	progress.WaitFor("the cloud to try again")
	require.Equal(t, began, progress.Since)
	progress.advance()
	progress.WaitFor("nodes")
	require.True(t, progress.Since.After(began))
}

func TestTimeBeforeTheLastProgressDoesNotCountAgainstTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var progress Progress
		progress.spend(time.Minute)
		require.Equal(t, time.Minute, progress.Spent)

		time.Sleep(3 * time.Hour) // one write after another, with no wait between
		progress.advance()
		time.Sleep(time.Second)
		progress.spend(3*time.Hour + time.Second)
		require.Equal(t, time.Second, progress.Spent)

		progress.advance()
		timing := cloud.Timing{Step: spec.Duration(time.Hour)}
		_, pause := progress.Retry(cloud.Errorf(cloud.Transient, "down"), timing, 3*time.Hour)
		require.NotZero(t, pause, "nor does it before a retry")
	})
}
