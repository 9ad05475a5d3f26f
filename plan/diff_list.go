package plan

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/field"
)

// compareItems compares a list of objects by the keys that its items declare. Keys that no
// read shows are passed over, and unseen reports whether the list declares any.
func compareItems(path, want, have string, hidden []string, rules cloud.Rules) (same, unseen bool) {
	wanted, observed := decodeList(want), decodeList(have)
	remove := func(member string) {
		if inner, isMember := strings.CutPrefix(member, path+"."); isMember {
			at, _ := field.ParsePath(inner)
			at.Remove(wanted)
		}
	}
	for member, rule := range rules {
		if rule.Uncompared {
			remove(member)
		}
	}
	compared := encode(wanted)
	for _, member := range hidden {
		remove(member)
	}
	return holds(observed, wanted), encode(wanted) != compared
}

// losesItems reports whether a list has an item that the wanted one does not declare.
func losesItems(have, want string) bool {
	wanted := decodeList(want)
	return slices.ContainsFunc(decodeList(have), func(item any) bool {
		return !slices.ContainsFunc(wanted, func(declared any) bool { return holds(item, declared) })
	})
}

func decodeList(text string) (items []any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&items) // what is no list has no items
	return items
}

// holds reports whether have agrees with all that want declares. The order of a list does not count.
func holds(have, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, _ := have.(map[string]any)
		for key, value := range want {
			if !holds(object[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := have.([]any)
		return len(items) == len(want) && pairsOff(items, want)
	}
	return have == want
}

// pairsOff reports whether each wanted item can have one of its own that holds it.
// An item that declares less may suit several, so it gives way to one that declares more.
func pairsOff(have, want []any) bool {
	takenBy := slices.Repeat([]int{-1}, len(have))
	var take func(wanted int, tried []bool) bool
	take = func(wanted int, tried []bool) bool {
		for i := range have {
			if tried[i] || !holds(have[i], want[wanted]) {
				continue
			}
			tried[i] = true
			if takenBy[i] < 0 || take(takenBy[i], tried) {
				takenBy[i] = wanted
				return true
			}
		}
		return false
	}
	for wanted := range want {
		if !take(wanted, make([]bool, len(have))) {
			return false
		}
	}
	return true
}
