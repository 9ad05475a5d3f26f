package adapt

import (
	"maps"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// Overlay lays values over one another, the last on top: maps merge and
// everything else is replaced whole. It changes none of them.
func Overlay(layers ...spec.Values) spec.Values {
	merged := spec.Values{}
	for _, layer := range layers {
		for key, value := range layer {
			if over, ok := value.(map[string]any); ok {
				under, _ := merged[key].(map[string]any)
				value = map[string]any(Overlay(under, over))
			}
			merged[key] = value
		}
	}
	return merged
}

// Marked returns a copy of labels or tags with the marker set or, for an empty owner, removed.
func Marked(labels map[string]string, owner string) map[string]string {
	marked := make(map[string]string, len(labels)+1)
	maps.Copy(marked, labels)
	delete(marked, cloud.OwnerKey)
	if owner != "" {
		marked[cloud.OwnerKey] = owner
	}
	return marked
}
