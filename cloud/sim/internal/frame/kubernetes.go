package frame

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

// Minor returns the 34 of "1.34", "v1.34.2" or "1.34.2_1537", or 0 if the text
// is not a Kubernetes version.
func Minor(version string) int {
	var minor int
	if _, err := fmt.Sscanf(strings.TrimPrefix(version, "v"), "1.%d", &minor); err != nil {
		return 0
	}
	return minor
}

// IsLabel reports whether Kubernetes would take a label.
func IsLabel(key, value string) bool {
	return len(content.IsLabelKey(key)) == 0 && len(content.IsLabelValue(value)) == 0
}

// IsTaint reports whether Kubernetes would take a taint.
func IsTaint(key, value, effect string) bool {
	return IsLabel(key, value) && slices.Contains([]string{"NoSchedule", "PreferNoSchedule", "NoExecute"}, effect)
}

// WithLabel returns a copy of labels or tags with one set or, for an empty value, removed.
func WithLabel(labels map[string]string, key, value string) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, labels)
	if changed[key] = value; value == "" {
		delete(changed, key)
	}
	return changed
}
