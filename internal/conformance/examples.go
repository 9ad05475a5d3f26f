package conformance

import (
	"encoding/json"

	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

// SetExamples gives each field its first (0) or second (1) example, if it has that: on the cluster,
// on every pool, or on the first zone of the last pool. It fails if the cluster is then invalid.
func SetExamples(cluster *spec.Cluster, fields field.Fields, which int) error {
	tree, err := field.TreeOf(cluster.Spec)
	if err != nil {
		return err
	}
	for _, f := range fields {
		if which >= len(f.Examples) {
			continue
		}
		objects := objectsOf(tree, f.Scope)
		if f.Scope == field.Zone {
			objects = []any{field.Path{"pools", len(cluster.Spec.Pools) - 1, "zones", 0}.Get(tree)}
		}
		for _, object := range objects {
			field.MustPath(f.Path).Set(object.(field.Tree), field.Clone(f.Examples[which]))
		}
	}
	encoded, err := json.Marshal(tree)
	if err != nil {
		return err
	}
	cluster.Spec = spec.Spec{}
	if err := json.Unmarshal(encoded, &cluster.Spec); err != nil {
		return err
	}
	return cluster.Validate()
}

// objectsOf returns the trees of a cluster's spec that hold a scope's fields.
func objectsOf(tree field.Tree, scope field.Scope) (objects []any) {
	pools, _ := tree["pools"].([]any)
	switch scope {
	case field.Cluster:
		return []any{tree}
	case field.Pool:
		return pools
	case field.Zone:
		for _, pool := range pools {
			objects = append(objects, field.Path{"zones"}.Get(pool).([]any)...)
		}
	}
	return objects
}
