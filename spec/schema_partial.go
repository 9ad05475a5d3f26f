package spec

import (
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/slipway/slipway/internal/strict"
)

const (
	definitionsAt = "#/$defs/"
	partialPrefix = "Partial"
	removalName   = "Removal"
)

// allowTemplates makes a cluster's schema that of templates too, and of clusters that extend them.
// partial is a second copy of the schema, which it takes apart.
func allowTemplates(schema, partial *jsonschema.Schema) {
	for name, definition := range partial.Definitions {
		schema.Definitions[partialPrefix+name] = relaxed(definition)
	}
	isTrue := &jsonschema.Schema{Const: true, Description: "$remove drops what was inherited."}
	for item, key := range merger.ItemKeys {
		definition := schema.Definitions[partialPrefix+item.Name()]
		definition.Required = []string{key}
		definition.Properties.Set(strict.RemoveKey, isTrue)
	}
	schema.Definitions[partialPrefix+reflect.TypeFor[Metadata]().Name()].Required = []string{"name"}
	removal := withProperty(strict.RemoveKey, isTrue)
	removal.Type, removal.AdditionalProperties = "object", jsonschema.FalseSchema
	removal.Required = []string{strict.RemoveKey}
	schema.Definitions[removalName] = removal

	kind := schema.Properties.Value("kind")
	kind.Enum, kind.Description = []any{clusterKind, templateKind}, "kind is Cluster, or Template for a part of one."
	schema.Properties.Set("extends", &jsonschema.Schema{
		Type: "array", Items: &jsonschema.Schema{Type: "string"}, UniqueItems: true,
		Description: "extends names templates. Later ones win, and this document wins over all.",
	})

	// A cluster that extends nothing has to be whole.
	schema.If = withProperty("kind", &jsonschema.Schema{Const: clusterKind})
	schema.If.Not = &jsonschema.Schema{Required: []string{"extends"}}
	schema.Then = &jsonschema.Schema{Required: schema.Required, Properties: jsonschema.NewProperties()}
	schema.Required = []string{"apiVersion", "kind", "metadata"}
	for _, key := range []string{"metadata", "spec"} {
		property := schema.Properties.Value(key)
		schema.Then.Properties.Set(key, &jsonschema.Schema{Ref: property.Ref})
		property.Ref = partialRef(property.Ref)
	}
}

// relaxed requires nothing, and lets each value be removed.
func relaxed(schema *jsonschema.Schema) *jsonschema.Schema {
	schema.Ref, schema.Required, schema.OneOf = partialRef(schema.Ref), nil, nil
	if schema.Items != nil {
		relaxed(schema.Items)
	}
	if values := schema.AdditionalProperties; values != nil && values != jsonschema.FalseSchema {
		schema.AdditionalProperties = removable(values)
	}
	if schema.Properties != nil {
		for pair := schema.Properties.Oldest(); pair != nil; pair = pair.Next() {
			pair.Value = removable(pair.Value)
		}
	}
	return schema
}

func removable(schema *jsonschema.Schema) *jsonschema.Schema {
	either := &jsonschema.Schema{
		Description: schema.Description, AnyOf: []*jsonschema.Schema{relaxed(schema), {Ref: definitionsAt + removalName}},
	}
	schema.Description = ""
	return either
}

func partialRef(ref string) string {
	return strings.Replace(ref, definitionsAt, definitionsAt+partialPrefix, 1)
}

func withProperty(key string, property *jsonschema.Schema) *jsonschema.Schema {
	schema := &jsonschema.Schema{Properties: jsonschema.NewProperties()}
	schema.Properties.Set(key, property)
	return schema
}
