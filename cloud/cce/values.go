package cce

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

func section(values map[string]any, key string) map[string]any {
	inner, _ := values[key].(map[string]any)
	return inner
}

const (
	keyDNSAddress = "cluster_ip"
	keyScaleDown  = "scaleDownEnabled"
)

// values lays the given values over the template's defaults, of which those that are in own are replaced.
func (r release) values(own spec.Values, clusterSize string, given spec.Values) spec.Values {
	defaults := adapt.Overlay(spec.Values{
		"basic": section(r.Input, "basic"), "custom": section(r.parameters(), "custom"),
	})
	if flavor := r.flavor(section(given, "flavor")["name"], clusterSize); flavor != nil {
		defaults["flavor"] = flavor
	}
	for _, name := range []string{"basic", "custom"} {
		for key := range section(defaults, name) {
			if value, ok := own[key]; ok {
				section(defaults, name)[key] = value
			}
		}
	}
	return adapt.Overlay(defaults, typedLike(defaults, given))
}

func (r release) parameters() map[string]any { return section(r.Input, "parameters") }

// flavor returns the one with a name or, failing that, the one for the cluster's size, the default, or the first.
func (r release) flavor(name any, clusterSize string) map[string]any {
	var best map[string]any
	bestRank := -1
	for _, key := range slices.SortedFunc(maps.Keys(r.parameters()), adapt.CompareVersions) {
		flavor := section(r.parameters(), key)
		suits, _ := flavor["recommend_cluster_flavor_types"].([]any)
		rank := 0
		if name != nil && cloud.ValueText(flavor["name"]) == cloud.ValueText(name) {
			rank += 4
		}
		if slices.Contains(suits, any(clusterSize)) {
			rank += 2
		}
		if flavor["is_default"] == true {
			rank++
		}
		if strings.HasPrefix(key, "flavor") && rank > bestRank {
			best, bestRank = flavor, rank
		}
	}
	return best
}

// keptValues returns the installed values that an update keeps. A flavor's name stands for its
// replicas and resources, so another name drops those; lost lists the ones that were set by hand.
func (a wireAddon) keptValues(declared spec.Values) (kept spec.Values, lost []string) {
	kept = adapt.Overlay(a.Spec.Values)
	delete(kept, "systemAutoInject") // CCE writes it anew
	flavor, wanted := section(kept, "flavor"), section(declared, "flavor")
	if wanted["name"] == nil || cloud.ValueText(wanted["name"]) == cloud.ValueText(flavor["name"]) {
		return kept, nil
	}
	stock := a.Status.CurrentVersion.flavor(flavor["name"], "")
	for _, key := range slices.Sorted(maps.Keys(flavor)) {
		if _, stays := wanted[key]; stays {
			continue
		}
		if !reflect.DeepEqual(flavor[key], stock[key]) {
			lost = append(lost, cloud.FieldValues+".flavor."+key)
		}
		delete(flavor, key)
	}
	return kept, lost
}

// versionBound lists where images come from, and their tags.
func versionBound(values spec.Values) (paths []string) {
	for _, key := range slices.Sorted(maps.Keys(section(values, "basic"))) {
		if adapt.Mentions(key, "version", "image", "swr_") {
			paths = append(paths, cloud.FieldValues+".basic."+key)
		}
	}
	return paths
}

// typedLike returns values in which each scalar has its default's type, if its text allows that.
func typedLike(defaults, values map[string]any) map[string]any {
	typed := make(map[string]any, len(values))
	for key, value := range values {
		switch value := value.(type) {
		case map[string]any:
			typed[key] = typedLike(section(defaults, key), value)
		case string, bool, json.Number:
			typed[key] = convert(value, defaults[key])
		default:
			typed[key] = value
		}
	}
	return typed
}

func convert(value, like any) any {
	text := cloud.ValueText(value)
	switch like.(type) {
	case string:
		return text
	case bool:
		if text == "true" || text == "false" {
			return text == "true"
		}
	case json.Number:
		var number json.Number
		if json.Unmarshal([]byte(text), &number) == nil && string(number) == text {
			return number
		}
	}
	return value
}

// asDeclared undoes typedLike, so that a converted value is no drift.
func asDeclared(observed, declared map[string]any) map[string]any {
	spelt := maps.Clone(observed)
	for key, want := range declared {
		switch have := observed[key].(type) {
		case map[string]any:
			spelt[key] = asDeclared(have, section(declared, key))
		case string, bool, json.Number:
			if typedLike(observed, map[string]any{key: want})[key] == have {
				spelt[key] = want
			}
		}
	}
	return spelt
}
