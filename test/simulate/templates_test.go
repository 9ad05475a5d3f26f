package simulate

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

// throughTemplates deals a cluster's spec out among two templates and the cluster, and loads the three again.
func (l *life) throughTemplates(cluster spec.Cluster) *spec.Cluster {
	whole, err := field.TreeOf(cluster.Spec)
	require.NoError(l.t, err)
	inherited, own := deal(l.random, whole)
	base, stage := deal(l.random, inherited)
	// What one template has in excess, the cluster takes away.
	if pools, inherits := stage["pools"].([]any); inherits {
		ownPools, _ := own["pools"].([]any)
		stage["pools"] = append(pools, field.Tree{"name": "unwanted"})
		own["pools"] = append(ownPools, field.Tree{"name": "unwanted", "$remove": true})
	}

	var file bytes.Buffer
	for _, document := range []field.Tree{
		{"kind": "Template", "metadata": spec.Metadata{Name: "base"}, "spec": base},
		{"kind": "Template", "metadata": spec.Metadata{Name: "stage"}, "extends": []string{"base"}, "spec": stage},
		{"kind": "Cluster", "metadata": cluster.Metadata, "extends": []string{"stage"}, "spec": own},
	} {
		document["apiVersion"] = cluster.APIVersion
		file.WriteString("---\n")
		require.NoError(l.t, json.NewEncoder(&file).Encode(document))
	}
	text := file.String()
	loaded, err := spec.Load([]string{"-"}, false, &file)
	require.NoError(l.t, err, text)
	l.world.tally.Add(lifecycle.Work, "specs that came through templates", 1)
	return &loaded[0]
}

// deal splits an object into what is inherited and what is laid on that.
func deal(random *rand.Rand, object field.Tree) (under, over field.Tree) {
	under, over = field.Tree{}, field.Tree{}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		value := object[key]
		members, isObject := value.(field.Tree)
		items, _ := value.([]any)
		_, isSecret := spec.SecretIn(value)
		switch {
		case isObject && !isSecret && len(members) > 0:
			under[key], over[key] = deal(random, members)
		case len(items) > 0 && slices.Contains([]string{"pools", "zones", "addons"}, key):
			under[key], over[key] = dealByName(random, items)
		case key == "name":
			under[key], over[key] = value, value
		default:
			lifecycle.Pick(random, under, over)[key] = value
		}
	}
	return under, over
}

func dealByName(random *rand.Rand, items []any) (under, over []any) {
	for _, item := range items {
		inherited, own := deal(random, item.(field.Tree))
		under, over = append(under, inherited), append(over, own)
	}
	return under, over
}
