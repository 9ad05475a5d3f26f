package spec

import (
	"fmt"
	"slices"
)

// checker gathers the problems of one cluster. Paths are dotted from the
// document's root, such as spec.pools[0].zones[1].subnet; the loader turns
// them into positions, falling back on the nearest parent that was written.
type checker struct{ violations []violation }

type violation struct{ path, message, hint string }

func (c *checker) problem(path, hint, format string, args ...any) {
	c.violations = append(c.violations, violation{path, fmt.Sprintf(format, args...), hint})
}

func poolPath(pool int) string       { return fmt.Sprintf("spec.pools[%d]", pool) }
func zonePath(pool, zone int) string { return fmt.Sprintf("%s.zones[%d]", poolPath(pool), zone) }
func addonPath(addon int) string     { return fmt.Sprintf("spec.addons[%d]", addon) }

// namePath is where the cluster's name in the cloud is written.
func (c Cluster) namePath() string {
	if c.Spec.CloudName != "" {
		return "spec.cloudName"
	}
	return "metadata.name"
}

func findAddon(addons []Addon, name string) (addon Addon, declared bool) {
	if i := slices.IndexFunc(addons, func(a Addon) bool { return a.Name == name }); i >= 0 {
		return addons[i], true
	}
	return Addon{}, false
}

func valueOrZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
