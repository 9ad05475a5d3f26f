package spec

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// Digest identifies what a valid cluster declares: the SHA-256, in hex, of its
// canonical JSON. The order of taints, dependsOn and days does not count, nor
// does the spelling of numbers.
func (c Cluster) Digest() string {
	canonical, err := canonicalJSON(c)
	if err != nil {
		// Validate refuses such a cluster; its digest need only differ from every valid one's.
		canonical = []byte(err.Error())
	}
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:])
}

func canonicalJSON(c Cluster) ([]byte, error) {
	data, err := json.Marshal(withSortedSets(c))
	if err != nil {
		return nil, err
	}
	var tree Values
	if err := tree.UnmarshalJSON(data); err != nil {
		return nil, err
	}
	return json.Marshal(respellNumbers(map[string]any(tree)))
}

// withSortedSets copies whatever it sorts, and leaves the caller's cluster alone.
func withSortedSets(c Cluster) Cluster {
	c.Spec.Pools = slices.Clone(c.Spec.Pools)
	for i, pool := range c.Spec.Pools {
		c.Spec.Pools[i].Taints = slices.SortedFunc(slices.Values(pool.Taints), func(a, b Taint) int {
			return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect), cmp.Compare(a.Value, b.Value))
		})
	}
	c.Spec.Addons = slices.Clone(c.Spec.Addons)
	for i, addon := range c.Spec.Addons {
		c.Spec.Addons[i].DependsOn = slices.Sorted(slices.Values(addon.DependsOn))
	}
	if c.Spec.Reconcile != nil && c.Spec.Reconcile.Window != nil {
		reconcile := *c.Spec.Reconcile
		reconcile.Window, c.Spec.Reconcile = withSortedDays(*reconcile.Window), &reconcile
	}
	if c.Spec.Maintenance != nil && c.Spec.Maintenance.Window != nil {
		c.Spec.Maintenance = &Maintenance{Window: withSortedDays(*c.Spec.Maintenance.Window)}
	}
	return c
}

func withSortedDays(window Window) *Window {
	window.Days = slices.Sorted(slices.Values(window.Days))
	return &window
}

func respellNumbers(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			value[key] = respellNumbers(inner)
		}
	case []any:
		for i, inner := range value {
			value[i] = respellNumbers(inner)
		}
	case json.Number:
		return canonicalNumber(value)
	}
	return value
}

// canonicalNumber spells a number as its significant digits and an exponent.
// It works on the text, since a float would round and 1e999999999 is short to type.
func canonicalNumber(number json.Number) json.Number {
	mantissa, power, _ := strings.Cut(strings.ToLower(string(number)), "e")
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	exponent, _ := new(big.Int).SetString(cmp.Or(power, "0"), 10)
	exponent.Add(exponent, big.NewInt(int64(len(whole)-len(digits))))
	if digits = strings.TrimLeft(digits, "0"); digits == "" {
		return "0"
	}
	if negative {
		digits = "-" + digits
	}
	return json.Number(fmt.Sprintf("%se%s", digits, exponent))
}
