package simulate

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

func seedOf(variant string) uint64 { return uint64(slices.Index(lifecycle.Variants, variant)) }

func TestTheDefaultSettleTimeOutlastsAListThatLags(t *testing.T) {
	clustersMade := func(timing cloud.Timing) (made int) {
		live(t, seedOf("huawei"), &lifecycle.Tally{}, func(l *life) {
			l.engine.timing = timing
			l.world.Inject(simclient.Fault{Name: "huawei-duplicate-names"})
			l.world.Inject(simclient.Fault{Name: string(laggingLists)})
			l.world.Inject(simclient.Fault{Kind: "drop-reply", Writes: true, Times: 1})
			_ = l.command(phase{Order: lifecycle.Order{Spec: l.example}}) // with two clusters, it may fail
			made = len(slices.DeleteFunc(l.world.Resources(), func(r simclient.Resource) bool {
				return r.Kind != "cluster"
			}))
		})
		return made
	}
	assert.Equal(t, 1, clustersMade(cloud.Timing{}))
	assert.Equal(t, 2, clustersMade(cloud.Timing{Settle: spec.Duration(3 * time.Minute)}))
}

func TestAnIntentGivesNoClaimOnAClusterThatIsMinutesOlder(t *testing.T) {
	live(t, seedOf("ibm"), &lifecycle.Tally{}, func(l *life) {
		l.drift(lifecycle.Plant(l.example, ""))
		time.Sleep(4 * time.Minute)
		l.engine.record.Ledger = record.Ledger{
			Items:   map[string]record.Item{record.ClusterStep: {Name: clusterName}},
			Intents: map[string]record.Intent{record.ClusterStep: {At: time.Now()}},
		}
		refusal := l.engine.plan(phase{Order: lifecycle.Order{Spec: l.example}}.goal()).Error
		require.NotNil(l.t, refusal)
		assert.Contains(l.t, []string{string(refusal.Class), refusal.Code}, "foreign")
	})
}

func TestAnAdoptionThatEndsBeforeItsFirstWriteIsFinishedByTheNext(t *testing.T) {
	for _, variant := range lifecycle.Variants {
		violations, story := live(t, seedOf(variant), &lifecycle.Tally{}, func(l *life) {
			adoption := l.findAnothers()
			l.engine.record.Ledger = l.engine.plan(adoption.goal()).Ledger
			l.carryOut(adoption)
		})
		assert.Empty(t, violations, story)
	}
}

func TestAnUpdateThatTimedOutIsNotOvertaken(t *testing.T) {
	for _, variant := range lifecycle.Variants {
		for status, waits := range map[int]bool{http.StatusGatewayTimeout: true, http.StatusServiceUnavailable: false} {
			live(t, seedOf(variant), &lifecycle.Tally{}, func(l *life) {
				cluster := lifecycle.Clone(l.example)
				cluster.Spec.Pools, cluster.Spec.Addons = []spec.Pool{*lifecycle.WebPool(cluster)}, nil
				l.world.skipsLooks = true
				require.Nil(l.t, l.command(phase{Order: lifecycle.Order{Spec: cluster}}))

				l.world.skipsLooks = false
				lifecycle.WebPool(cluster).Labels["tier"] = "other"
				l.world.Inject(simclient.Fault{Kind: "fail-before", Status: status, Writes: true, Times: 1})
				earlier, began := len(l.world.Events()), time.Now()
				require.Nil(l.t, l.command(phase{Order: lifecycle.Order{Spec: cluster}, approves: true}))
				sentAfter := l.world.Events()[earlier].Time.Sub(began)
				assert.Equal(l.t, waits, sentAfter > 8*time.Minute, "%s after a %d: %s", variant, status, sentAfter)
			})
		}
	}
}

func TestACreateThatIsTakenUpAgainAsksForNoConsent(t *testing.T) {
	for _, variant := range lifecycle.Variants {
		live(t, seedOf(variant), &lifecycle.Tally{}, func(l *life) {
			create := phase{Order: lifecycle.Order{Spec: lifecycle.Clone(l.example)}}
			require.NoError(l.t, lifecycle.Furnish(&create.Spec))
			// The job gives up at its first look, while the cloud is still building the cluster.
			l.engine.timing = cloud.Timing{Step: spec.Duration(time.Second)}
			require.NotNil(l.t, l.command(create))

			planned := l.engine.plan(create.goal())
			require.Nil(l.t, planned.Error)
			require.NotEqual(l.t, record.Create, planned.Steps[0].Action)
			for _, s := range planned.Steps {
				assert.False(l.t, s.Disruptive, "%s: %s", variant, describe(s.Step))
			}
		})
	}
}
