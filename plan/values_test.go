package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

var rewritten = cloud.Traits{IgnoredValues: [][]string{{"podAnnotations", "timestamp"}}}

// valueChanges spells what differs from values that we applied as "path: from -> to".
func valueChanges(traits cloud.Traits, want, have spec.Values) (all []string) {
	in := Input{Traits: traits}
	applied, declared := in.valueLeaves(have).applied(), in.valueLeaves(want)
	maps.DeleteFunc(applied, func(path, _ string) bool { return declared[path] == "" })
	in.Ledger.Items = map[string]record.Item{record.AddonStep(""): {Applied: applied}}
	for _, change := range changes(in.diffAddon(spec.Addon{Values: want}, &cloud.Addon{Values: have})) {
		all = append(all, fmt.Sprintf("%s: %s -> %s", change.Field, change.From, change.To))
	}
	return all
}

func yamlValues(t require.TestingT, text string) (values spec.Values) {
	_, problems := strict.DecodeOne("values", []byte(text), &values)
	require.Empty(t, problems, text)
	return values
}

func TestValuesAreComparedByMeaning(t *testing.T) {
	text := cloud.Traits{TextValues: true}
	for _, test := range []struct {
		traits             cloud.Traits
		want, have, change string
	}{
		{rewritten, `a: {b: 2}`, `a: {b: 1, c: 3}`, `values.a.b: 1 -> 2`},
		{rewritten, `a: true`, `a: "True"`, `values.a: "True" -> true`},
		{rewritten, `a: true`, `a: "true"`, `values.a: "true" -> true`},
		{rewritten, `a: 1`, `a: "1"`, `values.a: "1" -> 1`},
		{rewritten, `a: 0`, `b: 0`, `values.a:  -> 0`},
		{rewritten, `a: [1, 2]`, `a: [2, 1]`, `values.a: [2,1] -> [1,2]`},
		{rewritten, `a: 9007199254740993`, `a: 9007199254740992`, `values.a: 9007199254740992 -> 9007199254740993`},
		{rewritten, `a.b: 1`, `a: {b: 1}`, `values["a.b"]:  -> 1`},
		{rewritten, `a: 1000`, `a: 1.0e3`, ``},
		{rewritten, `a: {}`, `a: {b: 1}`, ``},
		{rewritten, `a: {podAnnotations: {timestamp: 1}}`, `a: {podAnnotations: {timestamp: 2}}`, ``},
		{rewritten, `a: {podAnnotations: {}}`, `a: {podAnnotations: {timestamp: 2}}`, ``},
		{rewritten, `a: {}`, `a: {podAnnotations: {timestamp: 2}}`, ``},
		{rewritten, `a: [{podAnnotations: {}}]`, `a: [{podAnnotations: {timestamp: 2}}]`, ``},
		{rewritten, `podAnnotations: {b: 1}`, `podAnnotations: {timestamp: 2}`, `values.podAnnotations.b:  -> 1`},
		{rewritten, `timestamp: 1`, `timestamp: 2`, `values.timestamp: 2 -> 1`},
		{rewritten, `adminPassword: new`, `adminPassword: old`, `values.adminPassword: "(secret)" -> "new"`},
		{rewritten, `a: {$secret: key}`, `a: old`, `values.a: "(secret)" -> {"$secret":"key"}`},
		{text, `{a: true, b: [1, x]}`, `{a: "true", b: '[1,"x"]'}`, ``},
		{text, `a: true`, `a: "True"`, `values.a: "True" -> "true"`},
	} {
		assert.Equal(t, test.change, strings.Join(valueChanges(test.traits, yamlValues(t, test.want), yamlValues(t, test.have)), "\n"), test.want)
	}
}

var scalars = rapid.OneOf(
	rapid.Bool().AsAny(),
	rapid.Just[any](nil),
	rapid.Map(rapid.Int64(), func(n int64) any { return json.Number(strconv.FormatInt(n, 10)) }),
	rapid.StringMatching(`[a-b01 .:#"\n]{0,6}|True|true|null|x{130}[ab]`).AsAny(),
)

func trees(depth int) *rapid.Generator[map[string]any] {
	children := []*rapid.Generator[any]{scalars, rapid.SliceOfN(scalars, 1, 3).AsAny()}
	if depth > 0 {
		children = append(children, trees(depth-1).AsAny(), rapid.SliceOfN(trees(0).AsAny(), 1, 2).AsAny())
	}
	return rapid.MapOfN(rapid.StringMatching(`[ab./\[]{1,3}`), rapid.OneOf(children...), 1, 3)
}

// reformat writes a value as YAML, in any order, layout and spelling that mean the same. In flow
// style indent is empty. Maps outside lists may gain what a server adds.
func reformat(t *rapid.T, value any, indent string, listed bool) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "spelling") }
	switch value := value.(type) {
	case map[string]any:
		inner := ""
		if indent != "" {
			inner = pick("", indent+" ", indent+"    ")
		}
		var entries []string
		for _, key := range rapid.Permutation(slices.Sorted(maps.Keys(value))).Draw(t, "order") {
			entries = append(entries, strconv.Quote(key)+": "+reformat(t, value[key], inner, listed))
		}
		if !listed {
			entries = append(entries, pick("added: 1", "podAnnotations: {timestamp: now}"))
		}
		if indent == "" {
			return "{" + strings.Join(entries, ", ") + "}"
		}
		return indent + strings.Join(entries, pick("", " # remark", "\r")+indent)
	case []any:
		var items []string
		for _, item := range value {
			items = append(items, reformat(t, item, "", true))
		}
		return "[" + strings.Join(items, pick(",", " , ")) + "]"
	case string:
		if strings.Contains(value, "\n") {
			return strconv.Quote(value)
		}
		return pick(strconv.Quote(value), "'"+value+"'")
	case json.Number:
		return string(value) + pick("", ".0", ".000")
	case nil:
		return pick("null", "~")
	}
	return fmt.Sprint(value)
}

func TestReformattingNeverYieldsADiff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := trees(2).Draw(t, "values")
		assert.Empty(t, valueChanges(rewritten, want, yamlValues(t, reformat(t, want, "\n", false))))
	})
}

// changeOne returns a copy of a tree in which one scalar has another value, or the same text with another type.
func changeOne(t *rapid.T, value any) any {
	switch value := value.(type) {
	case map[string]any:
		changed, key := maps.Clone(value), rapid.SampledFrom(slices.Sorted(maps.Keys(value))).Draw(t, "key")
		changed[key] = changeOne(t, value[key])
		return changed
	case []any:
		changed, i := slices.Clone(value), rapid.IntRange(0, len(value)-1).Draw(t, "index")
		changed[i] = changeOne(t, value[i])
		return changed
	}
	return rapid.OneOf(scalars, rapid.Just[any](cloud.ValueText(value))).Filter(func(other any) bool { return other != value }).Draw(t, "other")
}

func TestChangingAnyOneValueYieldsOneDiff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := trees(2).Draw(t, "values")
		have := yamlValues(t, reformat(t, changeOne(t, want), "\n", false))
		found := changes(Input{Traits: rewritten}.diffAddon(spec.Addon{Values: want}, &cloud.Addon{Values: have}))
		require.Len(t, found, 1)
		assert.NotEqual(t, found[0].From, found[0].To)
		assert.True(t, json.Valid(found[0].From) && json.Valid(found[0].To))
	})
}
