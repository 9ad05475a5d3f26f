package spec

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"

	"github.com/invopop/jsonschema"

	"github.com/slipway/slipway/internal/field"
)

// Schema returns the cluster file's JSON Schema, for editors. Load checks more than it can say.
func Schema() ([]byte, error) {
	schema := clusterSchema()
	allowTemplates(schema, clusterSchema())
	allowRollouts(schema)
	data, err := json.MarshalIndent(schema, "", "  ")
	return append(data, '\n'), err
}

func clusterSchema() *jsonschema.Schema {
	types := field.Generated().Types()
	reflector := jsonschema.Reflector{
		Anonymous:      true,
		ExpandedStruct: true,
		LookupComment:  func(t reflect.Type, name string) string { return describe(types, t, name) },
		Mapper: func(t reflect.Type) *jsonschema.Schema {
			switch {
			case t == reflect.TypeFor[Duration]():
				return durationSchema()
			case t == reflect.TypeFor[map[string]string]():
				return &jsonschema.Schema{
					Type: "object", AdditionalProperties: readAsTyped(&jsonschema.Schema{}, "number", "boolean"),
				}
			case t.Kind() == reflect.String && types[t.Name()].Constants != nil:
				return &jsonschema.Schema{Type: "string", Enum: enumOf(types[t.Name()].Constants)}
			}
			return nil
		},
	}
	schema := reflector.Reflect(&Cluster{})
	schema.Title = "Slipway cluster"
	schema.Properties.Value("apiVersion").Enum = []any{APIVersion}
	schema.Properties.Value("kind").Enum = []any{clusterKind}

	for name, definition := range schema.Definitions {
		for _, member := range types[name].Members {
			if member.Markers != nil {
				limit(definition, member.Key, field.LimitsOf(member))
			}
		}
	}

	property := func(typeName, key string) *jsonschema.Schema {
		return schema.Definitions[typeName].Properties.Value(key)
	}
	property("Taint", "effect").Enum = enumOf(taintEffects)
	property("Window", "days").Items.Enum = enumOf(weekdays)
	readAsTyped(property("Spec", "version"), "number")
	readAsTyped(property("Pool", "version"), "number")
	readAsTyped(property("Upgrade", "maxSurge"), "number")
	readAsTyped(property("Addon", "version"), "number")
	readAsTyped(property("Taint", "value"), "number", "boolean")
	for _, key := range []string{"sizePerZone", "size", "autoscale"} {
		pool := schema.Definitions["Pool"]
		pool.OneOf = append(pool.OneOf, &jsonschema.Schema{Required: []string{key}})
	}
	return schema
}

func durationSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Pattern: `^([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+$`}
}

// readAsTyped lets a string be written without quotes where an editor takes it for another type.
func readAsTyped(schema *jsonschema.Schema, others ...string) *jsonschema.Schema {
	schema.Type = ""
	for _, name := range append([]string{"string"}, others...) {
		schema.AnyOf = append(schema.AnyOf, &jsonschema.Schema{Type: name})
	}
	return schema
}

func enumOf(choices []string) (enum []any) {
	for _, choice := range choices {
		enum = append(enum, choice)
	}
	return enum
}

// describe gives the comment of a struct's member or, with no name, of the struct.
func describe(types map[string]field.Type, t reflect.Type, name string) string {
	if name == "" {
		return types[t.Name()].Doc
	}
	for _, member := range types[t.Name()].Members {
		if member.Name == name {
			return field.Describe(member, types)
		}
	}
	return ""
}

// limit adds what a member's markers say of its values to its struct's schema.
func limit(definition *jsonschema.Schema, key string, limits field.Limits) {
	if limits.Required && !slices.Contains(definition.Required, key) {
		definition.Required = append(definition.Required, key)
	}
	values := definition.Properties.Value(key)
	if values.Items != nil {
		values.UniqueItems = limits.Unique
		if limits.MaxItems > 0 {
			values.MaxItems = new(uint64(limits.MaxItems))
		}
		values = values.Items
	}
	switch values.Type {
	case "string":
		if limits.Enum != nil {
			values.Enum = enumOf(limits.Enum)
		}
	case "integer", "number":
		values.Minimum, values.Maximum = boundOf(limits.Min), boundOf(limits.Max)
		if limits.Enum != nil {
			values.Enum = nil
		}
		for _, choice := range limits.Enum {
			values.Enum = append(values.Enum, json.Number(choice))
		}
	}
}

func boundOf(bound *float64) json.Number {
	if bound == nil {
		return ""
	}
	return json.Number(strconv.FormatFloat(*bound, 'f', -1, 64))
}
