package tfstate

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// declaredAddon is what a resource says of one addon. Its values come from the state, since the cloud's would have
// to pass through the engine, and hold every default besides.
type declaredAddon struct {
	// id or else name finds it among those installed.
	id, name string
	pinned   bool
	values   map[string]any
	// unread names an argument whose values could not be parsed.
	unread string
}

// hidden takes the place of a value that Terraform marks as sensitive.
type hidden struct{}

// addons returns the installed addons that a resource stands for.
func (v *conversion) addons() (addons []any) {
	claimed := map[string]bool{}
	for _, r := range v.ofScope(field.Addon) {
		declared := addonsOf(r)
		v.used[r] = len(declared) == 0
		for _, want := range declared {
			i := slices.IndexFunc(v.found.Addons, func(have record.Part) bool { return want.id != "" && have.ID == want.id })
			if i < 0 {
				i = slices.IndexFunc(v.found.Addons, func(have record.Part) bool { return have.Name == want.name })
			}
			if i < 0 || claimed[v.found.Addons[i].Name] {
				v.warn("an addon of %s is left out: it is not installed, or is a second one of its kind", r)
				continue
			}
			have := v.found.Addons[i]
			v.used[r], claimed[have.Name] = true, true
			// IBM's provider lists those that IBM installs by itself.
			if v.Cloud != spec.IBM || !have.Essential || len(want.values) > 0 {
				addons = append(addons, v.addon(r, want, have))
			}
		}
	}
	for _, have := range v.found.Addons {
		if !claimed[have.Name] && !have.Essential {
			v.warn("addon %q is not in the state, and is left out; Slipway will report it, and leave it alone", have.Name)
		}
	}
	return addons
}

func (v *conversion) addon(r *Resource, want declaredAddon, have record.Part) field.Tree {
	addon := field.Tree{"name": have.Name}
	if want.pinned {
		addon["version"] = have.Version
	}
	if want.unread != "" {
		v.warn("%s of %s is left out, since it is sensitive or no mapping; it stays as it is installed", want.unread, r)
	}
	if len(want.values) > 0 {
		addon["values"] = v.withoutSecrets(r, have.Name, want.values)
	}
	return addon
}

func addonsOf(r *Resource) []declaredAddon {
	addon := declaredAddon{values: map[string]any{}}
	switch r.provider() {
	case "ibm":
		var addons []declaredAddon
		for _, block := range list(r.attributes["addons"]) {
			block := object(block)
			addon := declaredAddon{name: fmt.Sprint(block["name"]), pinned: !empty(block["version"])}
			addon.values = addon.parse(r, "addons.parameters_json", block["parameters_json"])
			addons = append(addons, addon)
		}
		return addons
	case "oci":
		addon.name, addon.pinned = r.text("addon_name"), r.uses("version")
		for _, setting := range list(r.attributes["configurations"]) {
			setting := object(setting)
			addon.values[fmt.Sprint(setting["key"])] = r.masked("configurations.value", setting["value"])
		}
	case "vkcs":
		addon.id, addon.pinned = r.text("id"), true
		for _, name := range []string{"values", "configuration_values"} {
			if r.uses(name) {
				addon.values = addon.parse(r, name, r.text(name))
			}
		}
	default:
		addon.id, addon.name = r.text("id"), r.text("template_name")
		addon.pinned = r.uses("version") || r.uses("template_version")
		for _, section := range []string{"basic", "custom", "flavor"} {
			for _, name := range []string{section, section + "_json"} {
				for _, value := range r.values("values." + name) {
					if values := addon.parse(r, "values."+name, value); len(values) > 0 {
						addon.values[section] = values
					}
				}
			}
		}
	}
	return []declaredAddon{addon}
}

// parse reads values that are a map, or JSON or YAML as text, which may be in base64.
func (a *declaredAddon) parse(r *Resource, path string, value any) map[string]any {
	if empty(value) {
		return nil
	}
	if text, isText := value.(string); isText {
		value = parseText(text)
	}
	values := object(r.masked(path, value))
	if values == nil {
		a.unread = path
	}
	return values
}

func parseText(text string) any {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		data = []byte(text)
	}
	var values spec.Values
	if json.Unmarshal(data, &values) == nil {
		return map[string]any(values)
	}
	var document map[string]any
	if yaml.Unmarshal(data, &document) != nil {
		return nil
	}
	tree, err := field.TreeOf(document)
	if err != nil {
		return nil
	}
	return tree
}

// masked returns a copy of the value at a path, without what Terraform marks as sensitive.
func (r *Resource) masked(path string, value any) any {
	if r.hides(path) {
		return hidden{}
	}
	entries, isMap := value.(map[string]any)
	if !isMap {
		return value
	}
	masked := make(map[string]any, len(entries))
	for key, inner := range entries {
		masked[key] = r.masked(path+"."+key, inner)
	}
	return masked
}
