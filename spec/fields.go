package spec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/internal/strict"
)

// namedRules are the syntaxes that a +check marker may name, beside ocid and crn.
var namedRules = map[string]textRule{
	"printable": printableRule,
	"name":      nameRule,
	"dnsLabel":  dnsLabelRule,
	"zone":      zoneRule,
	"label":     labelValueRule,
	"tag":       printableRule,
	"uuid": patternRule(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`, 36,
		"use the id that the console shows, a UUID in lower case"),
	"ipv4": {func(s string) bool { address, _ := netip.ParseAddr(s); return address.Is4() },
		"write an IPv4 address, such as 192.0.2.10"},
	"ipv4Range": {func(s string) bool { _, ok := parseIPv4Range(s); return ok },
		"write an IPv4 range, such as 10.100.0.0/16"},
	"cidr": {func(s string) bool { p, err := netip.ParsePrefix(s); return err == nil && p == p.Masked() },
		"write a network, such as 10.96.0.0/16"},
	"https": {func(s string) bool { u, err := url.Parse(s); return err == nil && u.Scheme == "https" && u.Host != "" },
		"write an address that starts with https://"},
}

// ruleOf returns the syntax that a +check marker names. The arguments of ocid are kinds, and those of crn services.
func ruleOf(check field.Call) (rule textRule, known bool) {
	kindIn := func(syntax *regexp.Regexp) func(string) bool {
		return func(s string) bool {
			parts := syntax.FindStringSubmatch(s)
			return parts != nil && (check.Args == nil || slices.Contains(check.Args, parts[1]))
		}
	}
	kinds := cmp.Or(strings.Join(check.Args, " or "), "resource")
	switch check.Name {
	case "ocid":
		return textRule{kindIn(ocidParts), "copy the OCID of the " + kinds + " from Oracle's console"}, true
	case "crn":
		return textRule{kindIn(crnParts), "copy the CRN of the " + kinds + " from IBM's console"}, true
	}
	rule, known = namedRules[check.Name]
	return rule, known
}

var (
	ocidParts = regexp.MustCompile(`^ocid1\.([a-z0-9]+)\.[a-z0-9]+\.[a-z0-9-]*\.[\w.-]{1,200}$`)
	crnParts  = regexp.MustCompile(`^crn:v1:[\w-]+:[\w-]+:([\w-]+)(?::[\w./-]*){5}$`)
)

// declaredFields checks what the markers say. It adds nothing at a path that already has a violation.
func (c *checker) declaredFields(cluster Cluster) {
	tree, err := field.TreeOf(cluster.Spec)
	if err != nil {
		return // storedForm says so
	}
	table := field.For(cluster.Spec.Variant())
	found := fieldChecker{table: table}
	found.object("spec", table.Scopes[field.Cluster], tree)
	found.extra("spec", table.Scopes[field.Cluster], tree)
	for i, pool := range cluster.Spec.Pools {
		found.object(poolPath(i), table.Scopes[field.Pool], field.Path{"pools", i}.Get(tree))
		found.extra(poolPath(i), table.Scopes[field.Pool], field.Path{"pools", i}.Get(tree))
		for j := range pool.Zones {
			found.object(zonePath(i, j), table.Scopes[field.Zone], field.Path{"pools", i, "zones", j}.Get(tree))
		}
	}
	for i := range cluster.Spec.Addons {
		found.object(addonPath(i), table.Scopes[field.Addon], field.Path{"addons", i}.Get(tree))
	}

	reported := map[string]bool{}
	for _, f := range c.violations {
		reported[f.path] = true
	}
	c.violations = append(c.violations,
		slices.DeleteFunc(found.violations, func(f violation) bool { return reported[f.path] })...)
}

type fieldChecker struct {
	checker
	table *field.Table
}

func (c *fieldChecker) object(path string, fields field.Fields, value any) {
	object, _ := value.(field.Tree)
	for _, f := range fields {
		switch value := object[f.Key]; {
		case value == nil || value == "":
			if f.Required && f.Refusal == "" {
				c.problem(path+"."+f.Key, cmp.Or(f.Hint, f.Doc), "%s is required", f.Key)
			}
		case f.Refusal != "":
			c.problem(path+"."+f.Key, "leave it out", "%s cannot be set on %s: %s", f.Path, c.table.Title, f.Refusal)
		case f.Own || f.Block():
			c.value(path+"."+f.Key, f, value)
		}
	}
}

// extra refuses a key that a declared field sets too: each update would undo the other's.
func (c *fieldChecker) extra(path string, fields field.Fields, object any) {
	extra := field.Path{"extra"}.Get(object)
	if extra == nil {
		return
	}
	fields.Leaves(func(f *field.Field, create, _ field.Path, _ []field.Path) {
		at := field.MustPath(f.Path)
		typed, untyped := at.Get(object), create.Get(extra)
		if len(create) == 0 || f.Kind == field.Struct || typed == nil || typed == "" || untyped == nil {
			return
		}
		if !f.Map || overlap(typed, untyped) {
			c.problem(path+".extra."+create.String(), "keep "+f.Path+", and remove this",
				"extra sets what %s declares", f.Path)
		}
	})
}

// overlap reports whether two maps set one key. What is not a map overlaps anything.
func overlap(one, other any) bool {
	first, firstIsMap := one.(field.Tree)
	second, secondIsMap := other.(field.Tree)
	for key := range first {
		if second[key] != nil && overlap(first[key], second[key]) {
			return true
		}
	}
	return !firstIsMap || !secondIsMap
}

func (c *fieldChecker) value(path string, f *field.Field, value any) {
	switch value := value.(type) {
	case []any:
		c.count(path, f, len(value))
		seen := map[string]bool{}
		for i, item := range value {
			path, spelt := fmt.Sprintf("%s[%d]", path, i), fmt.Sprint(item)
			if f.Unique && seen[spelt] {
				c.problem(path, "keep one of them", "%s lists %.80q twice", f.Key, spelt)
			} else if item == "" {
				c.problem(path, "remove it", "%s has an empty item", f.Key)
			} else {
				c.value(path, f, item)
			}
			seen[spelt] = true
		}
	case field.Tree:
		if f.Kind == field.Struct {
			c.object(path, f.Members, value)
		} else if f.Kind != field.Secret && f.Kind != field.FreeForm {
			c.entries(path, f, value)
		}
	case json.Number:
		c.number(path, f, value)
	case string:
		c.text(path, f, value)
	}
}

func (c *fieldChecker) count(path string, f *field.Field, count int) {
	if f.Required && count == 0 {
		c.problem(path, cmp.Or(f.Hint, f.Doc), "%s is required", f.Key)
	}
	if f.MaxItems > 0 && count > f.MaxItems {
		c.problem(path, "remove some", "%s has %d entries, and the limit is %d", f.Key, count, f.MaxItems)
	}
}

func (c *fieldChecker) entries(path string, f *field.Field, entries field.Tree) {
	c.count(path, f, len(entries))
	keyRule := printableRule
	if f.Check.Name == "label" {
		keyRule = labelKeyRule
	}
	holdsMarkers := f.Check.Name == "label" || f.Check.Name == "tag"
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		path := path + "." + key
		if holdsMarkers && strings.HasPrefix(strings.ToLower(key), reservedLabelPrefix) {
			c.problem(path, "choose a key that does not start with "+reservedLabelPrefix,
				"the key %.80q is reserved for Slipway's own markers", key)
		} else if c.requiredText(path, "the key", key, keyRule) {
			c.value(path, f, entries[key])
		}
	}
}

func (c *fieldChecker) number(path string, f *field.Field, value json.Number) {
	number, _ := value.Float64()
	least, most := boundOf(f.Min), boundOf(f.Max)
	hint := fmt.Sprintf("write a number from %s to %s", least, most)
	if f.Max == nil {
		hint = fmt.Sprintf("write %s or more", least)
	} else if f.Min == nil {
		hint = fmt.Sprintf("write %s or less", most)
	}
	if f.Min != nil && number < *f.Min || f.Max != nil && number > *f.Max {
		c.problem(path, cmp.Or(f.Hint, hint), "%s is out of range: %s", f.Key, value)
	} else if f.Enum != nil && !slices.Contains(f.Enum, string(value)) {
		c.problem(path, cmp.Or(f.Hint, "use one of: "+strings.Join(f.Enum, ", ")), "%s cannot be %s", f.Key, value)
	}
}

func (c *fieldChecker) text(path string, f *field.Field, value string) {
	invalid := func(hint string) {
		if f.Sensitive {
			c.problem(path, cmp.Or(f.Hint, hint), "%s is not valid", f.Key)
		} else {
			c.problem(path, cmp.Or(f.Hint, hint), "%s %.80q is not valid", f.Key, value)
		}
	}
	switch rule, checked := ruleOf(f.Check); {
	case value == "":
	case f.Enum != nil && !slices.Contains(f.Enum, value):
		c.problem(path, cmp.Or(f.Hint, strict.Suggest(value, f.Enum)), "unknown %s %.80q", f.Key, value)
	case f.MaxLength > 0 && len(value) > f.MaxLength:
		c.problem(path, "shorten it", "%s has %d bytes, and the limit is %d", f.Key, len(value), f.MaxLength)
	case f.Pattern != nil && !f.Pattern.MatchString(value):
		invalid("it must match " + f.Pattern.String())
	case checked && !rule.allows(value):
		invalid(rule.hint)
	}
}
