package spec

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/internal/strict"
)

const (
	clusterKind = "Cluster"
	maxPools    = 100
	maxAddons   = 100
	minInterval = 5 * time.Second
)

// Validate runs the checks that Load runs on each cluster. Its error is
// Problems, which have paths but no positions.
func (c Cluster) Validate() error { return problemsOf(c.violations(nil)) }

func problemsOf(violations []violation) error {
	var problems Problems
	for _, f := range violations {
		problems = append(problems, Problem{Path: f.path, Message: f.message, Hint: f.hint})
	}
	if problems == nil {
		return nil
	}
	return problems
}

// violations runs every check. refused holds the paths that the decoder has objected to.
func (c Cluster) violations(refused []string) []violation {
	var neutral checker
	neutral.identity(c)
	neutral.storedForm(c)
	neutral.freeFormMap("spec.extra", c.Spec.Extra)
	neutral.poolList(c)
	neutral.addonList(c.Spec.Addons)
	neutral.reconcileBlock(c.Spec.Reconcile)
	neutral.upgradeBlock("spec.upgrade", c.Spec.Upgrade)
	if c.Spec.Maintenance != nil {
		neutral.window("spec.maintenance.window", c.Spec.Maintenance.Window)
	}
	rules, known := rulesOf(c.Spec.Cloud)
	if !known {
		return neutral.violations
	}
	neutral.foreignBlocks("spec", &c.Spec, rules)

	var cloud checker
	rules.check(&cloud, c)
	cloud.declaredFields(c)
	for _, f := range neutral.violations {
		refused = append(refused, f.path)
	}
	echoes := c.echoesOf(refused)
	return append(neutral.violations,
		slices.DeleteFunc(cloud.violations, func(f violation) bool { return echoes[f.path] })...)
}

// echoesOf gives the paths at which a cloud's violation would only follow from a value that is already refused.
func (c Cluster) echoesOf(refused []string) map[string]bool {
	echoes := map[string]bool{}
	for _, path := range refused {
		echoes[path] = true
		// A taint is known by its key.
		echoes[strings.TrimSuffix(path, ".key")] = true
		// What is said of a whole list, such as its total, rests on each item.
		for i := range len(path) {
			if path[i] == '[' {
				echoes[path[:i]] = true
			}
		}
	}
	if echoes["spec.region"] {
		for i, pool := range c.Spec.Pools {
			for j := range pool.Zones {
				echoes[zonePath(i, j)+".name"] = true
			}
		}
	}
	return echoes
}

func (c *checker) identity(cluster Cluster) {
	c.requiredChoice("apiVersion", "apiVersion", cluster.APIVersion, APIVersion)
	c.requiredChoice("kind", "kind", cluster.Kind, clusterKind)
	c.requiredText("metadata.name", "cluster name", cluster.Metadata.Name, dnsLabelRule)
	c.labelMap("metadata.labels", cluster.Metadata.Labels)
	c.place(cluster.Spec)
	c.optionalText("spec.cloudName", "cloudName", cluster.Spec.CloudName, nameRule)
	c.requiredText("spec.version", "version", cluster.Spec.Version, versionRule)
}

func (c *checker) place(s Spec) {
	var names []string
	for _, rules := range clouds() {
		names = append(names, string(rules.cloud))
	}
	c.requiredChoice("spec.cloud", "cloud", string(s.Cloud), names...)
	if s.Account == "" {
		c.problem("spec.account",
			"name an entry of the accounts file, default for the cloud's own variables, or sim for the simulator",
			"account is required")
	}
	c.optionalText("spec.account", "account", s.Account, nameRule)
	c.requiredText("spec.region", "region", s.Region, regionRule)
	c.optionalText("spec.cloudID", "cloudID", s.CloudID, printableRule)
}

// foreignBlocks refuses the blocks of other clouds in a Spec, Pool or Zone.
// A block's field is named as its key is, in capitals.
func (c *checker) foreignBlocks(path string, holder any, own cloudRules) {
	fields := reflect.ValueOf(holder).Elem()
	seen := []string{own.block}
	for _, other := range clouds() {
		if slices.Contains(seen, other.block) {
			continue
		}
		seen = append(seen, other.block)
		if block := fields.FieldByName(strings.ToUpper(other.block)); block.IsValid() && !block.IsNil() {
			c.problem(path+"."+other.block, fmt.Sprintf("remove it; the settings of cloud %s go under %s", own.cloud, own.block),
				"the %s block does not apply to cloud %s", other.block, own.cloud)
		}
	}
}

// storedForm checks the cluster as JSON: its size, and its secrets wherever they stand.
func (c *checker) storedForm(cluster Cluster) {
	data, err := compactJSON(cluster)
	var tree Values
	if err == nil && bytes.Contains(data, []byte(`"$secret"`)) {
		err = tree.UnmarshalJSON(data)
	}
	switch {
	case err != nil:
		c.problem("spec", "use only maps, lists, strings, numbers, booleans and nil in free-form values",
			"the cluster has no JSON form: %v", err)
	case len(data) > strict.MaxSize:
		c.problem("spec", "shorten its values, or use fewer aliases",
			"the cluster is larger than 256 KiB once its anchors are expanded")
	case payload.Size(cluster) > payload.MaxSpec:
		c.problem("spec", "shorten its values; each <, > and & takes six bytes there",
			"the cluster is larger than %d KiB as Temporal stores it", payload.MaxSpec>>10)
	default:
		c.secretsIn("spec", tree["spec"])
	}
}

// secretsIn never quotes what it finds: that may be the secret itself, in place of its name.
func (c *checker) secretsIn(path string, value any) {
	switch value := value.(type) {
	case []any:
		for i, inner := range value {
			c.secretsIn(fmt.Sprintf("%s[%d]", path, i), inner)
		}
	case map[string]any:
		if _, meant := value["$secret"]; !meant {
			for _, key := range slices.Sorted(maps.Keys(value)) {
				c.secretsIn(path+"."+key, value[key])
			}
		} else if secret, ok := SecretIn(value); !ok {
			c.problem(path+".$secret", "write {$secret: NAME} with no other key, and quote a NAME that looks like a number",
				"the reference to a secret is not well formed")
		} else if !nameRule.allows(secret.Name) {
			c.problem(path+".$secret", "name a secret of the cluster's account; "+nameRule.hint,
				"the secret's name is not valid")
		}
	}
}

// freeFormMap refuses a secret in place of the whole map, since a secret is text.
func (c *checker) freeFormMap(path string, values Values) {
	if _, whole := SecretIn(map[string]any(values)); whole {
		c.problem(path, "put it under the key that needs it, as in password: {$secret: NAME}",
			"a secret stands for one value, not for a whole mapping")
	}
}

func (c *checker) addonList(addons []Addon) {
	if len(addons) > maxAddons {
		c.problem("spec.addons", "remove some", "there are %d addons, and the limit is %d", len(addons), maxAddons)
		return
	}
	var names []string
	for i, addon := range addons {
		path := addonPath(i)
		repeats := func(name string) bool { return strings.EqualFold(name, addon.Name) }
		if c.requiredText(path+".name", "addon name", addon.Name, nameRule) && slices.ContainsFunc(names, repeats) {
			c.problem(path+".name", "keep one of them", "addon %q is declared twice", addon.Name)
		}
		names = append(names, addon.Name)
		c.optionalText(path+".version", "addon version", addon.Version, printableRule)
		c.freeFormMap(path+".values", addon.Values)
	}

	visited := make([]bool, len(addons))
	var visit func(i int, trail []string)
	visit = func(i int, trail []string) {
		if visited[i] {
			return
		}
		visited[i] = true
		trail = append(trail, names[i])
		listed := map[string]bool{}
		for j, name := range addons[i].DependsOn {
			path := fmt.Sprintf("%s.dependsOn[%d]", addonPath(i), j)
			if next := slices.Index(names, name); next < 0 {
				hint := "declare it under addons, or remove it here"
				if closest, ok := strict.Closest(name, names); ok {
					hint = fmt.Sprintf("did you mean %q?", closest)
				}
				c.problem(path, hint, "dependsOn names %.80q, which is not an addon of this cluster", name)
			} else if listed[name] {
				c.problem(path, "keep one of them", "dependsOn names %q twice", name)
			} else if start := slices.Index(trail, name); start >= 0 {
				c.problem(path, "remove one of these dependencies", "dependsOn forms a cycle: %s -> %s", strings.Join(trail[start:], " -> "), name)
			} else {
				visit(next, trail)
			}
			listed[name] = true
		}
	}
	for i := range addons {
		visit(i, nil)
	}
}

func (c *checker) reconcileBlock(r *Reconcile) {
	if r == nil {
		return
	}
	if time.Duration(r.Every) < minInterval {
		c.problem("spec.reconcile.every", "write an interval such as every: 10m", "every must be %s or more", minInterval)
	}
	c.optionalChoice("spec.reconcile.mode", "mode", string(r.Mode), string(Report), string(Repair))
	c.window("spec.reconcile.window", r.Window)
}

func (c *checker) window(path string, w *Window) {
	if w == nil {
		return
	}
	listed := map[string]bool{}
	for i, day := range w.Days {
		path := fmt.Sprintf("%s.days[%d]", path, i)
		if c.requiredChoice(path, "day", day, weekdays...) && listed[day] {
			c.problem(path, "keep one of them", "day %q is listed twice", day)
		}
		listed[day] = true
	}
	c.requiredText(path+".start", "start", w.Start, clockRule)
	c.requiredText(path+".end", "end", w.End, endClockRule)
	c.requiredText(path+".timeZone", "timeZone", w.TimeZone, timeZoneRule)
	start, startOK := parseClock(w.Start)
	if end, endOK := parseEndClock(w.End); startOK && endOK && start == end {
		c.problem(path+".end", `for whole days, write start: "00:00" and end: "24:00"`, "the window ends when it starts")
	}
}

// CheckPlace checks a cloud, account and region that come without a cluster, as discovery's do.
func CheckPlace(cloud Cloud, account, region string) error {
	var c checker
	c.place(Spec{Cloud: cloud, Account: account, Region: region})
	return problemsOf(c.violations)
}
