// Package lifecycle holds what the fault campaign and the simulation share: the orders that make
// up a cluster's life, the judge of what the cloud saw of them, and the mutants that test the judge.
package lifecycle

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/cli"
)

var Variants = []string{"ibm", "ibm-classic", "oci", "huawei", "otc", "vkcs", "vkcs-gen1"}

// Quirks keep a cloud from hiding a repeated write by refusing it.
var Quirks = []string{
	"huawei-duplicate-names", "otc-duplicate-names", "vkcs-duplicate-names", "vkcs-count-on-completion",
}

// Order is what a phase asks of one cluster, and what the cloud may see in consequence.
type Order struct {
	Change string
	Spec   spec.Cluster
	// Drift happens before the command.
	Drift []simclient.Drift
	// Refusal is the code, or else the class, with which the engine must turn the order down.
	Refusal string
	// Standing is the spec that the cloud must show afterwards, or nil for nothing of ours.
	Standing *spec.Cluster
	// Missing is what has to be created, and Expendable what may be disrupted.
	Missing, Expendable []Part
	// Surplus is how many nodes the order leaves without a place.
	Surplus int
	// Renewed is how many working nodes may give way to new ones, outside an upgrade.
	Renewed int
	// Restarts means that the cloud may restart the control plane for a change to a setting.
	Restarts bool
	// Roll has the apply replace nodes too.
	Roll *record.RollRequest
	// Undrained means that nodes go which Slipway cannot drain: by drift, or by the cloud's own doing.
	Undrained bool
}

func (o Order) Name() string { return o.Spec.Metadata.Name }

func Example(t testing.TB, variant, name string) spec.Cluster {
	clusters, err := spec.Load([]string{cli.Path("examples", variant+".yaml")}, false, nil)
	require.NoError(t, err)
	cluster := clusters[0]
	cluster.Metadata.Name = name
	if cluster.Spec.IBM != nil {
		cluster.Spec.IBM.Webhooks = []spec.IBMWebhook{{URL: &spec.Secret{Name: "slack-webhook"}}}
	}
	return cluster
}

const AnotherOwner = "another0another0another001"

// Plant makes a cluster where the spec would put its own.
func Plant(cluster spec.Cluster, owner string) simclient.Drift {
	drift := simclient.Drift{
		Action: "create-cluster", Cloud: string(cluster.Spec.Cloud), Cluster: cluster.Metadata.Name,
		Region: cluster.Spec.Region, Owner: owner,
	}
	if cluster.Spec.IBM != nil && cluster.Spec.IBM.Classic {
		drift.Variant = "classic"
	} else if isGeneration1(cluster) {
		drift.Variant = "gen1"
	}
	return drift
}

func isGeneration1(cluster spec.Cluster) bool {
	return cluster.Spec.VKCS != nil && cluster.Spec.VKCS.Generation == 1
}

func Clone[T any](value T) (copied T) {
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(encoded, &copied)
	}
	if err != nil {
		panic(err)
	}
	return copied
}

func Pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
