package spec

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSchema(t *testing.T) {
	t.Chdir(t.TempDir())
	data, err := Schema()
	require.NoError(t, err)
	var schema struct {
		Required []string
		Then     struct{ Required []string }
		Defs     map[string]struct {
			Description          string
			AdditionalProperties any
			Properties           map[string]struct {
				Description string
				Enum        []any
			}
		} `json:"$defs"`
	}
	require.NoError(t, json.Unmarshal(data, &schema))
	assert.Equal(t, []string{"apiVersion", "kind", "metadata", "spec"}, schema.Then.Required)
	assert.Equal(t, []string{"apiVersion", "kind", "metadata"}, schema.Required)
	assert.Contains(t, schema.Defs["PartialPool"].Properties, "$remove")
	assert.NotContains(t, schema.Defs["Pool"].Properties, "$remove")

	spec := schema.Defs["Spec"]
	assert.Equal(t, false, spec.AdditionalProperties)
	assert.Equal(t, "protect refuses destroy until an apply sets it back.", spec.Properties["protect"].Description)
	assert.Equal(t, []any{"report", "repair"}, schema.Defs["Reconcile"].Properties["mode"].Enum)
	assert.Len(t, spec.Properties["cloud"].Enum, len(clouds()))
	for _, rules := range clouds() {
		assert.Contains(t, spec.Properties["cloud"].Enum, string(rules.cloud))
		assert.NotEmpty(t, spec.Properties[rules.block].Description, rules.block)
	}
	for _, name := range []string{"Spec", "Pool", "Zone", "Addon", "Reconcile", "Window"} {
		for key, property := range schema.Defs[name].Properties {
			assert.NotEmpty(t, property.Description, "%s.%s", name, key)
		}
	}
}
