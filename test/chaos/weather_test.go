//go:build linux

package chaos

import (
	"math/rand/v2"
	"net/http"

	"github.com/slipway/slipway/internal/simclient"
)

// weather is one way in which the clouds misbehave for the length of a phase.
type weather struct {
	name  string
	rules []simclient.Fault
}

// Writes are few among the calls and are where the danger is, so they fail far more often than reads.
var climate = []weather{
	{"lost reply", []simclient.Fault{
		{Kind: "drop-reply", Writes: true, Probability: 0.12},
		{Kind: "drop-reply", Reads: true, Probability: 0.003},
	}},
	{"5xx before acting", []simclient.Fault{
		{Kind: "fail-before", Writes: true, Probability: 0.05, Status: http.StatusServiceUnavailable},
		{Kind: "fail-before", Reads: true, Probability: 0.003},
		{Kind: "html", Probability: 0.002},
	}},
	{"5xx after acting", []simclient.Fault{
		{Kind: "fail-after", Writes: true, Probability: 0.1, Status: http.StatusGatewayTimeout},
	}},
	{"delayed write", []simclient.Fault{
		{Kind: "delay", Writes: true, Probability: 0.05, DelayMillis: 1000},
		{Kind: "delay", Writes: true, Probability: 0.05, DelayMillis: 3300}, // after its client has given up
	}},
	{"false 404", []simclient.Fault{{Kind: "false-404", Probability: 0.015}}},
	{"lagging list", []simclient.Fault{{Name: "lagging-lists"}}},
	{"throttled call", []simclient.Fault{{Kind: "throttle", Probability: 0.003}}},
	{"short-lived token", []simclient.Fault{{Name: "short-tokens", Times: 40}}},
	{"failing node", failingNodes()},
	{"failing Kubernetes API", []simclient.Fault{
		{Kind: "drop-reply", Cloud: "kubernetes", Writes: true, Probability: 0.1},
		{Kind: "fail-before", Cloud: "kubernetes", Probability: 0.01, Status: http.StatusServiceUnavailable},
	}},
}

// failingNodes leaves out VK Cloud, where a failed node can only be reported.
func failingNodes() (rules []simclient.Fault) {
	for _, cloud := range []string{"ibm", "oci", "huawei", "otc"} {
		rules = append(rules, simclient.Fault{Name: "node-failure", Cloud: cloud, Probability: 0.1, Times: 3})
	}
	return rules
}

// forecast brings each kind of weather to two phases in three.
func forecast(random *rand.Rand) (chosen []weather) {
	for _, w := range climate {
		if random.IntN(3) > 0 {
			chosen = append(chosen, w)
		}
	}
	return chosen
}
