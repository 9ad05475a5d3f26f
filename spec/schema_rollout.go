package spec

import (
	"maps"
	"reflect"

	"github.com/invopop/jsonschema"
)

// allowRollouts makes the schema that of rollouts too.
func allowRollouts(schema *jsonschema.Schema) {
	reflector := jsonschema.Reflector{Anonymous: true, Mapper: func(t reflect.Type) *jsonschema.Schema {
		if t == reflect.TypeFor[Duration]() {
			return durationSchema()
		}
		return nil
	}}
	rollout := reflector.Reflect(&Rollout{})
	readAsTyped(rollout.Definitions["Wave"].Properties.Value("batches").Items, "integer")
	maps.Copy(schema.Definitions, rollout.Definitions)

	kind := schema.Properties.Value("kind")
	kind.Enum = append(kind.Enum, rolloutKind)
	kind.Description += " A Rollout orders a change to many."
	others := &jsonschema.Schema{Properties: jsonschema.NewProperties()}
	for _, key := range []string{"metadata", "spec"} {
		property := schema.Properties.Value(key)
		others.Properties.Set(key, &jsonschema.Schema{Ref: property.Ref})
		property.Ref = ""
	}
	schema.AllOf = append(schema.AllOf, &jsonschema.Schema{
		If: withProperty("kind", &jsonschema.Schema{Const: rolloutKind}), Then: &jsonschema.Schema{Ref: rollout.Ref},
		Else: others,
	})
}
