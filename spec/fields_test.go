package spec

import (
	"reflect"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/field"
)

func TestEveryCheckMarkerIsKnown(t *testing.T) {
	for _, variant := range field.Variants {
		for f := range field.For(variant.Name).All() {
			_, known := ruleOf(f.Check)
			assert.Equal(t, f.Check.Name != "", known, "+check of %s", f.Name())
		}
	}
}

func TestReleasedTypesStayComparable(t *testing.T) {
	for _, value := range []any{
		Autoscale{}, ControlPlane{}, Taint{}, Zone{}, Upgrade{}, Reconcile{}, Secret{}, IBMWebhook{}, IBMPool{}, IBMZone{},
		OCIDrain{}, CCEAuthentication{}, CCEProxy{}, CCEVolume{}, VKCSPool{},
	} {
		assert.True(t, reflect.TypeOf(value).Comparable(), "%T: put a new list or map behind a pointer", value)
	}
}

func TestLimitsOfMarkers(t *testing.T) {
	const key = "ocid1.key.oc1..a"
	for _, test := range []struct {
		limits    field.Limits
		good, bad any
		message   string
	}{
		{field.Limits{Required: true}, "a", "", "f is required"},
		{field.Limits{Enum: []string{"a"}}, "a", "b", `unknown f "b"`},
		{field.Limits{Enum: []string{"1"}}, 1, 2, "f cannot be 2"},
		{field.Limits{Min: new(1.0), Max: new(2.0)}, 2, 3, "f is out of range: 3"},
		{field.Limits{MaxLength: 1}, "a", "ab", "f has 2 bytes, and the limit is 1"},
		{field.Limits{MaxItems: 1}, []int{1}, []int{1, 2}, "f has 2 entries, and the limit is 1"},
		{field.Limits{Unique: true}, []string{"a", "b"}, []string{"a", "a"}, `f lists "a" twice`},
		{field.Limits{Pattern: regexp.MustCompile(`^a$`)}, "a", "b", `f "b" is not valid`},
		{field.Limits{Check: field.Call{Name: "ocid", Args: []string{"key"}}},
			key, "ocid1.vcn.oc1..a", `f "ocid1.vcn.oc1..a" is not valid`},
		{field.Limits{Check: field.Call{Name: "crn", Args: []string{"kms"}}},
			"crn:v1:bluemix:public:kms:us-south:a/1:2:key:3", "crn", `f "crn" is not valid`},
		{field.Limits{Check: field.Call{Name: "tag"}}, map[string]string{"a": ""}, map[string]string{"slipway-owner": "a"},
			`the key "slipway-owner" is reserved for Slipway's own markers`},
	} {
		check := func(value any) []violation {
			tree, err := field.TreeOf(map[string]any{"f": value})
			require.NoError(t, err)
			var c fieldChecker
			c.object("spec", field.Fields{{Key: "f", Own: true, Limits: test.limits}}, tree)
			return c.violations
		}
		assert.Empty(t, check(test.good), test.message)
		if found := check(test.bad); assert.Len(t, found, 1, test.message) {
			assert.Equal(t, test.message, found[0].message)
		}
	}
}

func TestPoolVersionStaysBehindTheControlPlane(t *testing.T) {
	refused := refusedAfter(t, "../examples/oci.yaml", func(s *Spec) { s.Pools[0].Version = "1.99" })
	assert.Equal(t, "spec.pools[0].version", refused)
}
