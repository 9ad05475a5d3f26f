package field

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// chosen returns the markers that hold for a variant: name:variant wins over name, and later over earlier.
func chosen(markers []string, variant Variant) (map[string]string, error) {
	general, particular := map[string]string{}, map[string]string{}
	for _, marker := range markers {
		key, value, _ := strings.Cut(marker, "=")
		name, only, limited := strings.Cut(key, ":")
		switch {
		case !limited:
			general[name] = value
		case only == variant.Name:
			particular[name] = value
		case !variant.hasSibling(only):
			return nil, fmt.Errorf("+%s: %s has no variant %q", key, variant.Block, only)
		}
	}
	maps.Copy(general, particular)
	return general, nil
}

func (v Variant) hasSibling(name string) bool {
	return slices.ContainsFunc(Variants, func(other Variant) bool {
		return other.Block == v.Block && other.Name == name
	})
}

func (f *Field) mark(markers []string, variant Variant, mapped bool) error {
	values, err := chosen(markers, variant)
	if err != nil {
		return err
	}
	if f.Block() {
		f.Create, f.Update, f.Read = Path{}, Path{}, []Path{{}}
	}
	_, readable := values["read"]
	f.WriteOnly = f.WriteOnly || f.Kind == Secret && !readable && cmp.Or(values["api"], values["create"]) != ""
	f.Sensitive = f.Sensitive || f.Kind == FreeForm
	if _, optIn := values["optIn"]; optIn && !mapped {
		f.Refusal = "Slipway cannot set it there"
	}

	// In this order api precedes create, read and update, and enum precedes ladder.
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := f.markOne(name, values[name], variant); err != nil {
			return fmt.Errorf("+%s: %w", name, err)
		}
	}
	return nil
}

func (f *Field) markOne(name, value string, variant Variant) (err error) {
	for _, mark := range []func(name, value string) (bool, error){f.Limits.mark, f.markBehaviour, f.Wire.mark} {
		if known, err := mark(name, value); known {
			return err
		}
	}
	switch name {
	case "optIn":
	case "only":
		if !variant.hasSibling(value) {
			return fmt.Errorf("%s has no variant %q", variant.Block, value)
		}
		if value != variant.Name {
			owner := slices.IndexFunc(Variants, func(v Variant) bool { return v.Name == value })
			f.Refusal = "it is for " + Variants[owner].Title + " only"
		}
	case "refuse":
		f.Refusal = value
	case "terraform":
		f.Terraform = list(value)
	case "group":
		f.Group = value
	case "example":
		f.Examples, err = f.literals(value)
	default:
		return errors.New("there is no such marker")
	}
	return err
}

func (l *Limits) mark(name, value string) (known bool, err error) {
	switch name {
	case "required":
		l.Required = true
	case "unique":
		l.Unique = true
	case "enum":
		l.Enum = list(value)
	case "range":
		least, most, _ := strings.Cut(value, "..")
		l.Min, err = bound(least)
		if err == nil {
			l.Max, err = bound(most)
		}
	case "maxItems":
		l.MaxItems, err = strconv.Atoi(value)
	case "maxLength":
		l.MaxLength, err = strconv.Atoi(value)
	case "pattern":
		l.Pattern, err = regexp.Compile(value)
	case "check":
		l.Check = call(value)
	case "hint":
		l.Hint = value
	default:
		return false, nil
	}
	return true, err
}

func (f *Field) markBehaviour(name, value string) (known bool, err error) {
	flags := map[string]*bool{
		"once": &f.Once, "afterCreate": &f.AfterCreate, "steers": &f.Steers, "grows": &f.Grows,
		"writeOnly": &f.WriteOnly, "sensitive": &f.Sensitive, "managed": &f.Managed, "declaredOnly": &f.DeclaredOnly,
	}
	switch name {
	case "change":
		f.Change, f.Note = Change(value), ""
		if classes := []Change{Fixed, InPlace, NewNodes, Restarts, Reattach}; !slices.Contains(classes, f.Change) {
			err = fmt.Errorf("use one of %v", classes)
		}
	case "note":
		f.Note = value
	case "ladder":
		f.Ladder = list(value)
		if value == "" {
			f.Ladder = f.Enum
		}
	case "default":
		var values []any
		values, err = f.literals(value)
		if len(values) > 0 {
			f.Default = values[0]
		}
	default:
		if flags[name] == nil {
			return false, nil
		}
		*flags[name] = value != "false"
	}
	return true, err
}

func (w *Wire) mark(name, value string) (known bool, err error) {
	switch name {
	case "api":
		w.Create, err = ParsePath(value)
		w.Update, w.Read = w.Create, nil
		if w.Create != nil {
			w.Read = []Path{w.Create}
		}
	case "create":
		w.Create, err = ParsePath(value)
	case "update":
		w.Update, err = ParsePath(value)
	case "read":
		w.Read = nil
		for _, text := range list(value) {
			path, err := ParsePath(text)
			if path == nil {
				return true, err
			}
			w.Read = append(w.Read, path)
		}
	case "call":
		w.Call = value
	case "whole":
		w.Whole, err = ParsePath(cmp.Or(value, "."))
	case "as":
		w.Form = call(value)
		if arguments, ok := formArguments[w.Form.Name]; !ok || arguments != len(w.Form.Args) {
			err = fmt.Errorf("%q is not a form", value)
		}
	case "values":
		w.Spellings, err = mapping(value)
	case "with":
		w.With, err = constants(value)
	default:
		return false, nil
	}
	return true, err
}

func list(value string) (items []string) {
	for item := range strings.SplitSeq(value, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func call(value string) Call {
	name, args, _ := strings.Cut(strings.TrimSuffix(value, ")"), "(")
	return Call{name, list(args)}
}

func bound(text string) (*float64, error) {
	if text == "" {
		return nil, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	return &number, err
}

func mapping(value string) (Tree, error) {
	var parsed map[string]any
	if err := yaml.Unmarshal([]byte(value), &parsed); err != nil {
		return nil, err
	}
	return TreeOf(parsed)
}

func constants(value string) (all []Constant, err error) {
	byPath, err := mapping(value)
	for _, text := range slices.Sorted(maps.Keys(byPath)) {
		path, err := ParsePath(text)
		if err != nil {
			return nil, err
		}
		all = append(all, Constant{path, byPath[text]})
	}
	return all, err
}

// literals reads values of the field, written in YAML's flow style with commas between them.
func (f *Field) literals(text string) ([]any, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte("["+text+"]"), &document); err != nil {
		return nil, err
	}
	if f.Kind == Text || f.Kind == Duration {
		readAsText(&document)
	}
	var values []any
	if err := document.Decode(&values); err != nil {
		return nil, err
	}
	tree, err := TreeOf(Tree{"values": values})
	values, _ = tree["values"].([]any)
	return values, err
}

func readAsText(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode {
		node.Tag = "!!str"
	}
	for _, inner := range node.Content {
		readAsText(inner)
	}
}
