// Package selectors finds misspellings in label selectors, which would otherwise match no cluster or all of them.
package selectors

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/slipway/slipway/internal/strict"
)

// The keys that a selector knows beside a cluster's own labels, none of which may start with Prefix.
const (
	Prefix  = "slipway-"
	Name    = Prefix + "name"
	Cloud   = Prefix + "cloud"
	Region  = Prefix + "region"
	Account = Prefix + "account"
	State   = Prefix + "state"
)

// Keys lists the built-in keys.
var Keys = []string{Name, Cloud, Region, Account, State}

// States are the values of State: those of a record, of a cluster without one, and of a last event.
var States = []string{
	"ready", "applying", "repairing", "destroying", "forgetting", "drifted", "unknown", "failed", "cancelled",
	"absent", "destroyed", "forgotten",
}

// Mistake words the first key or state that no cluster can have. The message is empty if there is none.
func Mistake(terms ...labels.Requirement) (message, hint string) {
	for _, term := range terms {
		key := term.Key()
		if strings.HasPrefix(strings.ToLower(key), Prefix) && !slices.Contains(Keys, key) {
			return fmt.Sprintf("%.80q is not a built-in key", key), strict.Suggest(key, Keys)
		}
		for _, value := range term.ValuesUnsorted() {
			if key == State && !slices.Contains(States, value) {
				return fmt.Sprintf("%.80q is not a state", value), strict.Suggest(value, States)
			}
		}
	}
	return "", ""
}

// UnusedKeys returns the keys, other than built-in ones, that none of the clusters has as a label.
// Without clusters there is nothing to go by, and it returns none.
func UnusedKeys(terms []labels.Requirement, clusters []labels.Set) (unused []string) {
	if len(clusters) == 0 {
		return nil
	}
	for _, term := range terms {
		key := term.Key()
		used := slices.ContainsFunc(clusters, func(cluster labels.Set) bool { return cluster.Has(key) })
		if !used && !slices.Contains(Keys, key) && !slices.Contains(unused, key) {
			unused = append(unused, key)
		}
	}
	return unused
}
