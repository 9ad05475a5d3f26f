package field

import "slices"

// Reach returns under with a user's extra laid on it, and changes neither. Objects merge by key, and lists of
// objects item by item: an item goes on the one of its name or key if it has one, and else on the one at its place.
// An item with nothing to go on is added, and the others stay.
func Reach(under, extra any) any {
	switch extra := extra.(type) {
	case Tree:
		merged := Clone(orEmpty(under)).(Tree)
		for key, value := range extra {
			merged[key] = Reach(merged[key], value)
		}
		return merged
	case []any:
		if items, _ := Clone(under).([]any); objects(items) && objects(extra) {
			return reachItems(items, extra)
		}
	}
	return Clone(extra)
}

func objects(items []any) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(item any) bool {
		_, isTree := item.(Tree)
		return !isTree
	})
}

func reachItems(items, extra []any) []any {
	for place, item := range extra {
		if name := nameOf(item); name != "" && nameOf(items[0]) != "" {
			place = slices.IndexFunc(items, func(have any) bool { return nameOf(have) == name })
		}
		if place < 0 || place >= len(items) {
			items = append(items, Clone(item))
		} else {
			items[place] = Reach(items[place], item)
		}
	}
	return items
}

func nameOf(item any) string {
	for _, key := range []string{"key", "name"} {
		if name, _ := item.(Tree)[key].(string); name != "" {
			return name
		}
	}
	return ""
}
