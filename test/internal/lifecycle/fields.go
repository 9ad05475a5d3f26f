package lifecycle

import (
	"encoding/json"
	"strings"

	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

// FieldChange gives one field of the cloud's own block, on the cluster or the web pool, one of its examples.
var FieldChange = Change{"edit: a field of the cloud's own", func(d *draft) bool {
	fields := looseFields(field.For(d.Spec.Spec.Variant()))
	if len(fields) == 0 {
		return false
	}
	f := Pick(d.random, fields...)
	example := Pick(d.random, f.Examples...)
	if f.Scope == field.Cluster {
		return set(&d.Spec.Spec, f, example) == nil && d.Spec.Validate() == nil
	}
	if f.Change == field.NewNodes {
		// Whether nodes are replaced for it is up to the cloud, so the change comes only with consent.
		if !d.approved {
			return false
		}
		d.Renew(*d.pool)
	}
	return set(d.pool, f, example) == nil && d.Spec.Validate() == nil
}}

// looseFields are those that can change, and need no group of other fields and resources.
func looseFields(table *field.Table) (fields field.Fields) {
	for f := range table.All() {
		parent := table.Named(f.Name()[:strings.LastIndexByte(f.Name(), '.')])
		switch {
		case !f.Own, f.Refusal != "", f.Steers, f.Group != "", len(f.Examples) == 0:
		case f.Path == "ibm.webhooks": // which has a change of its own
		case f.Path == "cce.deletionProtection": // with which no life could end
		case f.Scope == field.Zone, !strings.HasPrefix(f.Path, table.Block+"."), parent != nil && parent.List:
		case f.Change == field.InPlace, f.Change == field.NewNodes && f.Scope == field.Pool:
			fields = append(fields, f)
		}
	}
	return fields
}

func set[T spec.Spec | spec.Pool](object *T, f *field.Field, value any) error {
	tree, err := field.TreeOf(*object)
	if err != nil {
		return err
	}
	field.MustPath(f.Path).Set(tree, field.Clone(value))
	encoded, err := json.Marshal(tree)
	if err != nil {
		return err
	}
	*object = *new(T)
	return json.Unmarshal(encoded, object)
}
