package lifecycle

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// FieldChange gives one field of the cloud's own block one of its examples.
var FieldChange = Change{"edit: a field of the cloud's own", func(d *draft) bool {
	fields := slices.DeleteFunc(ownFields(d.Spec), func(f *field.Field) bool {
		return f.Steers || f.Scope == field.Zone || f.Change != field.InPlace && f.Change != field.NewNodes
	})
	f := Pick(d.random, fields...)
	example := d.random.IntN(len(f.Examples))
	if f.Ladder != nil {
		example = len(f.Examples) - 1 // since an earlier change may have climbed it
	}
	return d.setFields(field.Fields{f}, example)
}}

// Furnish gives every field of the cloud's own block its first example.
func Furnish(cluster *spec.Cluster) error {
	return conformance.SetExamples(cluster, ownFields(*cluster), 0)
}

// FurnishedChanges suit a cluster that was created as Furnish left it.
var FurnishedChanges = []Change{
	{"edit: every field that can change", func(d *draft) bool {
		return d.setFields(slices.DeleteFunc(ownFields(d.Spec), func(f *field.Field) bool {
			return f.Change == field.Fixed && !f.Steers
		}), 1)
	}},
	{"edit: a field that is fixed", func(d *draft) bool {
		f := Pick(d.random, ownFields(d.Spec)...)
		if f.Change != field.Fixed || f.Steers || f.Scope != field.Cluster || len(f.Examples) < 2 {
			return false
		}
		d.Refusal = record.CodeImmutable
		return conformance.SetExamples(&d.Spec, field.Fields{f}, 1) == nil
	}},
}

func (d *draft) setFields(fields field.Fields, example int) bool {
	if conformance.SetExamples(&d.Spec, fields, example) != nil {
		return false
	}
	if !slices.ContainsFunc(fields, func(f *field.Field) bool { return f.Change != field.InPlace }) {
		return true
	}
	// Whether nodes are replaced for it is up to the cloud, so the change comes only with consent.
	for _, pool := range d.Spec.Spec.Pools {
		d.Renew(pool)
	}
	nodes := d.Renewed
	for _, f := range fields {
		if f.Change == field.Restarts {
			// Each takes its own turn, and a lost note of progress may have a node restarted twice.
			d.Restarts, d.Undrained, d.Renewed = true, true, d.Renewed+2*nodes
		}
	}
	return d.approved
}

// ownFields are those of the cloud's block that have examples, and need no group of other fields and resources.
func ownFields(cluster spec.Cluster) (fields field.Fields) {
	table := field.For(cluster.Spec.Variant())
	for f := range table.All() {
		switch {
		case !f.Own, f.Refusal != "", f.Group != "", len(f.Examples) == 0, f.Block():
		case !strings.HasPrefix(f.Path, table.Block+"."):
		case f.Path == "ibm.webhooks": // which has a change of its own
		case f.Path == "cce.deletionProtection": // with which no life could end
		default:
			fields = append(fields, f)
		}
	}
	return fields
}
