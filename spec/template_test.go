package spec

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// baseFile is shopFile as the template "base", line for line.
var baseFile = strings.NewReplacer("kind: Cluster", "kind: Template", "name: shop", "name: base").Replace(shopFile)

// extending writes a document whose spec is on its sixth line.
func extending(kind, name, extends, spec string) string {
	return fmt.Sprintf("---\napiVersion: slipway/v1\nkind: %s\nextends: [%s]\nmetadata: {name: %s}\nspec: {%s}\n",
		kind, extends, name, spec)
}

func TestATemplateGivesTheClusterThatWasWrittenOut(t *testing.T) {
	const addon, taint = "{name: cluster-autoscaler}", "{key: dedicated, value: web, effect: NoSchedule}"
	for _, c := range []struct{ spec, old, new string }{
		{"", "", ""},
		{"version: 1.40, region: null", "1.30", "1.40"},
		{"pools: [{name: web, sizePerZone: 3}]", "sizePerZone: 2", "sizePerZone: 3"},
		{"pools: [{name: web, labels: {on: {$remove: true}, a: b}}]", "on: yes", "a: b"},
		{"pools: [{name: web, taints: [{key: dedicated, value: db}]}]", "value: web", "value: db"},
		{"pools: [{name: web, taints: [{key: dedicated, $remove: true}]}]", taint, ""},
		{"pools: [{name: web, taints: []}]", taint, ""},
		{"pools: [{name: web, zones: [{name: us-south-2, subnet: 0727-b}]}]", "0727-example", "0727-b"},
		{"pools: [{name: web, labels: {$remove: true}}]", "{tier: 1, on: yes}", ""},
		{"addons: [{name: istio}]", addon, addon + "\n    - {name: istio}"},
		{"addons: [{name: cluster-autoscaler, $remove: true}, {name: istio}]", addon, "{name: istio}"},
		{"addons: [{<<: {name: cluster-autoscaler}, version: 2.0}]", addon, "{name: cluster-autoscaler, version: 2.0}"},
		{"reconcile: {window: {days: [mon]}}", "[sat, sun]", "[mon]"},
	} {
		t.Run(c.spec, func(t *testing.T) {
			want, err := loadStdin(strings.Replace(shopFile, c.old, c.new, 1))
			require.NoError(t, err)
			got, err := loadStdin(extending("Cluster", "shop", "base", c.spec) + "---\n" + baseFile)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
}

func TestFreeFormValuesMerge(t *testing.T) {
	got, err := loadStdin(baseFile + "  extra: {a: {b: x, c: y}, pools: [{name: a}], s: {$secret: s}, m: {k: v}, z: x}\n" +
		extending("Cluster", "shop", "base", "extra: {a: {c: z}, pools: [{name: b}], s: {k: v}, m: {$secret: s}, z: null}"))
	require.NoError(t, err)
	type object = map[string]any
	assert.Equal(t, Values{
		"a": object{"b": "x", "c": "z"}, "pools": []any{object{"name": "b"}},
		"s": object{"k": "v"}, "m": object{"$secret": "s"}, "z": nil,
	}, got[0].Spec.Extra)
}

func TestLaterTemplatesWinAndASharedOneComesOnce(t *testing.T) {
	got, err := loadStdin(baseFile +
		extending("Template", "one", "base", "version: 1.31, account: one") +
		extending("Template", "two", "base", "account: two") +
		extending("Template", "bare", "", "addons: {$remove: true}, upgrade: {$remove: true}") +
		extending("Cluster", "shop", "one, two, bare", "") +
		extending("Cluster", "blog", "base", "") +
		"---\napiVersion: slipway/v1\nkind: Rollout\nspec: {waves: []}\n")
	require.NoError(t, err)
	require.Len(t, got, 2)
	assert.Equal(t, []string{"1.31", "two"}, []string{got[0].Spec.Version, got[0].Spec.Account})
	assert.Empty(t, got[0].Spec.Addons)
	assert.Equal(t, loadShop(t).Spec, got[1].Spec, "one cluster's merge leaves the template as it was")
}

func TestAProblemIsWhereItsValueWasWritten(t *testing.T) {
	shop := func(spec string) string { return extending("Cluster", "shop", "base", spec) }
	base := func(old, text string) string { return strings.Replace(baseFile, old, text, 1) }
	for _, c := range []struct{ templates, clusters, want string }{
		{base("flavor", "flavour"), shop(""), `t.yaml:14:7: unknown key "flavour" (in cluster "shop")`},
		{
			base("sizePerZone: 2", "sizePerZone: -1"), shop("") + extending("Cluster", "blog", "base", ""),
			`t.yaml:15:20: sizePerZone is out of range: -1 (in cluster "shop" and 1 more)`,
		},
		{base("Zone: 2", "Zone: x"), shop("pools: [{name: web, sizePerZone: 1}]"), "t.yaml:15:20: sizePerZone should be"},
		{base("  account", "  region: x\n  account"), shop("region: us-south"), `t.yaml:10:3: key "region" is repeated`},
		{base("cloud: ibm", "cloud: a: b"), shop(""), "t.yaml:7:3: invalid YAML"},
		{base("Template", "template"), shop(""), `t.yaml:2:7: unknown kind "template"`},
		{base("kind: Template", "kind:"), shop(""), "t.yaml:2:1: kind is required\n  hint: use one of: Cluster, Template"},
		{baseFile, shop("version: x"), `c.yaml:6:17: version "x" is not valid (in cluster "shop")`},
		{baseFile, extending("Cluster", "", "base", ""), "c.yaml:5:12: cluster name is required"},
		{baseFile, shop("addons: [{name: istio}, {name: istio}]"), `c.yaml:6:39: addon "istio" is declared twice`},
		{baseFile, shop("pools: [{name: wbe, $remove: true}]"), `c.yaml:6:16: "wbe" cannot be removed`},
		{baseFile, shop("protect: {$remove: true}"), `c.yaml:6:8: "protect" cannot be removed`},
		{baseFile, shop("addons: {$remove: false}"), "c.yaml:6:26: $remove can only be true"},
		{baseFile, shop("reconcile: {$remove: true, every: 1h}"), `c.yaml:6:35: "every" cannot stand beside $remove`},
		{baseFile, shop("addons: [{$remove: true}]"), "c.yaml:6:17: $remove does not say which item"},
		{baseFile, extending("Cluster", "shop", "bsae", ""), `c.yaml:4:11: unknown template "bsae" (in cluster "shop")`},
		{baseFile, extending("Cluster", "shop", "base, base", ""), `c.yaml:4:17: template "base" is listed twice`},
		{baseFile, strings.Replace(shop(""), "[base]", "base", 1), "c.yaml:4:10: extends should be a list"},
		{baseFile + "---\n" + baseFile, shop(""), `t.yaml:31:9: template "base" is already declared at `},
		{
			extending("Template", "base", "b", "") + extending("Template", "b", "base", ""), shop(""),
			"t.yaml:10:11: templates extend each other in a cycle: base -> b -> base",
		},
		{baseFile + extending("Template", "unused", "", "regoin: x"), shop(""), `t.yaml:32:8: unknown key "regoin"`},
		{baseFile, "", "the input holds no cluster"},
	} {
		t.Run(c.want, func(t *testing.T) {
			dir := writeTree(t, map[string]string{"t.yaml": c.templates, "c.yaml": c.clusters})
			_, err := Load([]string{dir}, false, nil)
			var problems Problems
			require.ErrorAs(t, err, &problems)
			require.Len(t, problems, 1, problems.Error())
			assert.Contains(t, problems.Error(), c.want)
			assert.NotEmpty(t, problems[0].Hint)
		})
	}
}

func repeated(count int, document func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(document(i))
	}
	return text.String()
}

func TestTemplateLimits(t *testing.T) {
	large := func(key string) string { return "extra: {" + key + ": " + strings.Repeat("x", 200<<10) + "}" }
	chain := func(i int) string { return extending("Template", fmt.Sprint("t", i), fmt.Sprint("t", i+1), "") }
	heir := func(i int) string { return extending("Cluster", fmt.Sprint("c", i), "a", "") }
	a := extending("Template", "a", "", large("a"))
	for want, text := range map[string]string{
		"more than 32 templates":    repeated(33, chain) + extending("Template", "t33", "", ""),
		"more than 1,000 templates": repeated(1001, chain),
		"larger than 8 MiB":         strings.Repeat(a, 42),
		"256 KiB with all that it":  a + extending("Cluster", "shop", "a", large("b")),
		"64 MiB once its templates": a + repeated(400, heir),
	} {
		problems := loadProblems(t, text)
		assert.Len(t, problems, 1, want)
		assert.ErrorContains(t, problems, want)
	}
}

func TestTheExampleFleet(t *testing.T) {
	clusters, err := Load([]string{"../examples/fleet"}, false, nil)
	require.NoError(t, err)
	stages, onCloud := map[string]int{}, map[Cloud]bool{}
	for _, c := range clusters {
		stages[c.Metadata.Labels["env"]]++
		onCloud[c.Spec.Cloud] = true
	}
	assert.Equal(t, map[string]int{"dev": 5, "staging": 5, "prod": 8}, stages)
	assert.Len(t, onCloud, 5)

	paths, err := filepath.Glob("../examples/fleet/*")
	require.NoError(t, err)
	lines := 0
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		lines += strings.Count(string(text), "\n")
	}
	assert.Less(t, lines, 200)
}

func FuzzTemplates(f *testing.F) {
	f.Add("", "")
	f.Add("pools: [{name: web, $remove: true}]", "pools: [{name: web, zones: [&z {name: a}, *z]}]")
	f.Add("extra: &a {b: {<<: {c: {$remove: true}}}, d: [{$remove: true}]}", "extra: {b: {$secret: s}}")
	f.Add("pools: {a: b}, ibm: [], addons: [a, [], {name: {}}]", "pools: [~], ibm: !x {}, addons: [{? [a] : b}]")
	f.Add("extra: {a: {b: 1}}", "extra: {a: {c: 1e3}}, reconcile: {$remove: true}")
	f.Fuzz(func(t *testing.T, template, cluster string) {
		clusters, err := loadStdin(baseFile +
			extending("Template", "middle", "base", template) + extending("Cluster", "shop", "middle", cluster))
		if err != nil {
			var problems Problems
			require.ErrorAs(t, err, &problems)
			return
		}
		rendered, err := Marshal(clusters[0])
		require.NoError(t, err)
		again, err := loadStdin(string(rendered))
		require.NoError(t, err)
		require.Equal(t, clusters[0].Digest(), again[0].Digest())
	})
}

// BenchmarkLoadThroughTemplates is what validate does for the largest fleet.
func BenchmarkLoadThroughTemplates(b *testing.B) {
	dir := writeTree(b, map[string]string{"clusters.yaml": repeated(maxClusters, func(i int) string {
		extends := string(clouds()[i%len(clouds())].cloud) + ", prod"
		return extending("Cluster", fmt.Sprint("cluster-", i), extends, fmt.Sprintf("pools: [{name: web, sizePerZone: %d}]", 1+i%9))
	})})
	for b.Loop() {
		clusters, err := Load([]string{dir, "../examples/fleet/templates.yaml"}, false, nil)
		require.NoError(b, err)
		require.Len(b, clusters, maxClusters)
	}
}
