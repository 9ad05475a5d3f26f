package simclient

import (
	"encoding/json"
	"strings"

	"github.com/slipway/slipway/spec"
)

// TunedAddon is an addon of a simulator's catalogue, with a value that another tool has set and one for a spec to set.
type TunedAddon struct {
	Name string
	// Versions are two that it comes in, the older first.
	Versions     [2]string
	Theirs, Ours Value
}

// Value is a dotted path in an addon's values, and what is there. Neither is the cloud's default.
type Value struct{ Path, Text string }

// Tuned returns the TunedAddon of a cloud.
func Tuned(cloud spec.Cloud) TunedAddon {
	switch cloud {
	case spec.IBM:
		return TunedAddon{
			"cluster-autoscaler", [2]string{"1.2.4", "2.0.0"},
			Value{"expander", "least-waste"}, Value{"scanInterval", "5m"},
		}
	case spec.OCI:
		return TunedAddon{
			"CoreDNS", [2]string{"v1.11.3", "v1.12.1"},
			Value{"nodeSelectors", `{"role":"dns"}`}, Value{"minReplica", "3"},
		}
	case spec.VKCS:
		return TunedAddon{
			"ingress-nginx", [2]string{"4.7.1", "4.12.1"},
			Value{"controller.resources.requests.cpu", "1750m"}, Value{"controller.config.use-proxy-protocol", "False"},
		}
	}
	return TunedAddon{
		"npd", [2]string{"1.19.11", "1.19.20"},
		Value{"custom.feature_gates", "Theirs=true"}, Value{"custom.npc.maxTaintedNode", "25%"},
	}
}

// Stranger is the drift that makes a cluster as another tool would: with the tuned addon, and
// with an autoscaled pool named web that has grown to three nodes from its minimum of one.
func (a TunedAddon) Stranger(region, variant string) Drift {
	web := DriftPool{Name: "web", Size: 3, Autoscale: &Bounds{Min: 1, Max: 5}}
	return Drift{
		Action: "create-cluster", Region: region, Variant: variant, Version: "1.34",
		Pools:       []DriftPool{{Name: "default", Size: 1}, web},
		Addons:      []string{a.Name},
		AddonValues: map[string]map[string]any{a.Name: {a.Theirs.Path: a.Theirs.Text}},
	}
}

// Declare gives a cluster's spec the addon with our value, and returns it.
func (a TunedAddon) Declare(cluster *spec.Cluster) *spec.Addon {
	var value any = a.Ours.Text
	keys := strings.Split(a.Ours.Path, ".")
	for i := len(keys) - 1; i >= 0; i-- {
		value = map[string]any{keys[i]: value}
	}
	addons := &cluster.Spec.Addons
	for i := range *addons {
		if addon := &(*addons)[i]; addon.Name == a.Name {
			addon.Values = value.(map[string]any)
			return addon
		}
	}
	*addons = append(*addons, spec.Addon{Name: a.Name, Values: value.(map[string]any)})
	return &(*addons)[len(*addons)-1]
}

// FlatValues returns an addon's values as text by dotted path, less the timestamps that a cloud rewrites by itself.
func (r Resource) FlatValues() map[string]string {
	flat := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				if key != "timestamp" {
					walk(strings.TrimPrefix(path+"."+key, "."), inner)
				}
			}
		case string:
			flat[path] = value
		default:
			encoded, _ := json.Marshal(value) // it came from JSON
			flat[path] = string(encoded)
		}
	}
	walk("", r.Values)
	return flat
}

// ReleaseFromAutoscaler is what a person must do before IBM lets a pool go.
func ReleaseFromAutoscaler(pool string) Drift {
	return Drift{Action: "autoscale", Pool: pool, Key: "enabled", Value: json.RawMessage("false")}
}
