package adapt

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

// WithExtra encodes a create request with the user's extra fields added, to the items
// of its lists too. It refuses any that would replace what the request already says.
func WithExtra(conn *cloud.Conn, request any, extra spec.Values) ([]byte, error) {
	if len(extra) == 0 {
		return json.Marshal(request)
	}
	typed, err := field.TreeOf(request)
	if err != nil {
		return nil, err
	}
	extra, err = conn.Reveal(extra)
	if err != nil {
		return nil, err
	}
	merged := field.Reach(typed, field.Tree(extra))
	if path, clashes := clash(typed, merged); clashes {
		return nil, cloud.Errorf(cloud.Invalid, "extra%s would replace a field that Slipway sets", path).WithHint(
			"remove it from extra, and use the typed field")
	}
	return json.Marshal(merged)
}

// clash finds a value of a request that the merge has changed. It ignores the case of keys, because some services do.
func clash(typed, merged any) (path string, found bool) {
	switch typed := typed.(type) {
	case nil:
		return "", false
	case field.Tree:
		object, isObject := merged.(field.Tree)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			for name, value := range typed {
				if _, own := typed[key]; !own && value != nil && strings.EqualFold(name, key) {
					return "." + key, true
				}
			}
			if path, found := clash(typed[key], object[key]); found {
				return "." + key + path, true
			}
		}
		return "", !isObject
	case []any:
		items, isList := merged.([]any)
		if !isList || len(items) != len(typed) {
			return "", true
		}
		for i := range typed {
			if path, found := clash(typed[i], items[i]); found {
				return fmt.Sprintf("[%d]%s", i, path), true
			}
		}
		return "", false
	}
	return "", typed != merged
}

// ExtraRules lets extra change through UpdateExtra. A key under a typed field changes as that field does. fixed
// lists the other paths of a create request that extra may not change: those that the adapter's own code sets,
// such as the version and the size, and those that the update is known not to take.
func (f Fields[T]) ExtraRules(fixed ...string) cloud.Rules {
	rules := cloud.Rules{cloud.FieldExtra: {Mutability: cloud.InPlace}}
	f.fields.Leaves(func(typed *field.Field, create, update field.Path, _ []field.Path) {
		if len(create) == 0 {
			return
		}
		rule := ruleOf(typed)
		if rule.Mutability != cloud.Fixed && (update == nil || typed.Call != "" || typed.Ladder != nil || typed.Grows) {
			rule = cloud.Rule{Note: "declare it as " + typed.Path + " instead"}
		}
		rules[extraPath(create)] = rule
	})
	for _, path := range fixed {
		rules[extraPath(field.MustPath(path))] = cloud.Rule{Note: "no update takes it from extra"}
	}
	return rules
}

// UpdateExtra lays the changed keys of extra on an update request. merged lists the objects that the cloud updates
// key by key, beside the request itself. Any other on the way to a key is repeated from live, lest it lose the rest.
func (f Fields[T]) UpdateExtra(
	request any, extra spec.Values, changed []string, live spec.Values, merged ...string,
) (spec.Values, error) {
	body, err := field.TreeOf(request)
	if err != nil {
		return nil, err
	}
	for _, name := range changed {
		path, err := field.ParsePath(name)
		if err != nil || len(path) < 2 || path[0] != cloud.FieldExtra {
			continue
		}
		from := path[1:]
		declared, err := f.conn.Reveal(spec.Values{"value": from.Get(field.Tree(extra))})
		if err != nil {
			return nil, err
		}
		to := f.updatePath(from)
		whole := 1
		for whole < len(from) && slices.Contains(merged, from[:whole].String()) {
			whole++
		}
		// The two paths end alike, so the object lies as far from the end of each.
		if object := to[:max(1, len(to)-len(from)+whole)]; whole < len(from) {
			repeated := from[:whole].Get(field.Tree(live))
			if own := object.Get(body); own != nil {
				repeated = field.Overlay(repeated, own)
			}
			object.Set(body, field.Clone(repeated))
		}
		to.Set(body, field.Reach(from.Get(field.Tree(live)), declared["value"]))
	}
	return body, nil
}

// updatePath is where an update has what a create has at a path.
func (f Fields[T]) updatePath(path field.Path) field.Path {
	moved := path
	f.fields.Leaves(func(_ *field.Field, create, update field.Path, _ []field.Path) {
		if len(create) > 0 && len(update) > 0 && len(path) >= len(create) && slices.Equal(path[:len(create)], create) {
			moved = update.Join(path[len(create):])
		}
	})
	return moved
}

func extraPath(wire field.Path) string { return field.Path{cloud.FieldExtra}.Join(wire).String() }
