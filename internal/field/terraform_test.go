package field

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTerraformArgumentsAreCovered(t *testing.T) {
	for _, variant := range Variants {
		t.Run(variant.Name, func(t *testing.T) {
			provider, err := Generated().Provider(variant.Block)
			require.NoError(t, err)
			if !provider.Complete {
				t.Skip("its list of arguments is not complete")
			}
			assert.GreaterOrEqual(t, provider.Coverage(variant.Name).Percent(), 95)

			listed := map[string]bool{}
			for _, resource := range provider.Resources {
				for name, argument := range resource.Arguments {
					listed[name] = true
					if !resource.Serves(variant.Name) {
						continue
					}
					assert.NotZero(t, argument, "%s.%s has no field, and no reason", resource.Type, name)
					if argument.Field != "" {
						assert.NotNil(t, For(variant.Name).Named(argument.Field), "the field of %s.%s", resource.Type, name)
					}
				}
			}
			for f := range For(variant.Name).All() {
				known := slices.ContainsFunc(f.Terraform, func(name string) bool { return listed[strings.TrimPrefix(name, "/")] })
				if f.Terraform != nil && f.Kind != Struct {
					assert.True(t, known, "%s names %s, which is no argument", f.Name(), f.Terraform)
				}
			}
		})
	}
}

func TestMeant(t *testing.T) {
	resource := Resource{Scopes: []Scope{Cluster}, Arguments: map[string]Argument{
		"disks.size": {}, "tags": {}, "name": {Implied: "it is known"}, "dashboard": {Obsolete: "use the addon"}, "new": {},
	}}
	resource.resolve(sampleTable(t, "huawei"))
	fields, lost := resource.Meant([]string{"id", "disks.1.size", "disks[0].size", `tags["a.b"]`, "name", "dashboard", "new"})
	assert.Equal(t, []string{"cluster.cce.disks.size", "cluster.tags"}, fields)
	assert.Equal(t, map[string]string{"dashboard": "obsolete: use the addon", "new": "no field"}, lost)
}
