package strict

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// layout is the keys of a struct, with those of the structs that it embeds.
type layout struct {
	names, required []string
	index           map[string][]int
}

var layouts sync.Map // reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{index: map[string][]int{}}
	l.add(t, nil)
	layouts.Store(t, l)
	return l
}

func (l *layout) add(t reflect.Type, prefix []int) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		index, inner := slices.Concat(prefix, field.Index), field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if field.Anonymous && name == "" && inner.Kind() == reflect.Struct {
			l.add(inner, index)
			continue
		}
		if name == "-" || !field.IsExported() {
			continue
		}
		name = cmp.Or(name, field.Name)
		other, taken := l.index[name]
		if !taken {
			l.names = append(l.names, name)
		}
		if !taken || len(index) < len(other) {
			l.index[name] = index
		}
		if slices.Contains(strings.Split(field.Tag.Get("jsonschema"), ","), "required") {
			l.required = append(l.required, name)
		}
	}
}

// field finds a struct's field, making the embedded pointers on the way to it.
func (l *layout) field(v reflect.Value, name string) reflect.Value {
	for _, i := range l.index[name] {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}

func (d *decoder) structure(node *yaml.Node, path string, into reflect.Value) {
	l := layoutOf(into.Type())
	if node.Kind != yaml.MappingNode {
		d.expect(node, path, mapping, "write key: value pairs; the keys here are "+strings.Join(l.names, ", "))
		return
	}
	var unknown []entry
	set := map[string]bool{}
	for _, e := range d.entries(node, path) {
		if l.index[e.name] == nil {
			unknown = append(unknown, e)
			continue
		}
		path := child(path, e.name)
		d.locate(path, e.key)
		if isUnset(resolve(e.value)) {
			continue
		}
		if e.value.Kind == yaml.ScalarNode {
			d.locate(path, e.value)
		}
		set[e.name] = true
		d.value(e.value, path, l.field(into, e.name))
	}
	if d.anyKeys {
		return
	}
	for _, e := range unknown {
		if strings.Contains(e.name, "://") { // as in {URL}; a webhook's is a secret
			d.report(e.key, path, "a URL stands where a key should", Suggest("", l.names))
			continue
		}
		d.report(e.key, child(path, e.name), fmt.Sprintf("unknown key %q", e.name), Suggest(e.name, l.names))
		// Reading it as the key that was meant keeps later checks from finding that one missing.
		if meant, ok := Closest(e.name, l.names); ok && !set[meant] {
			set[meant] = true
			d.positions.faulty[child(path, meant)] = true
			reported := len(d.problems)
			d.value(e.value, child(path, meant), l.field(into, meant))
			d.problems = d.problems[:reported]
		}
	}
	for _, name := range l.required {
		if path := child(path, name); !set[name] && !d.partial && !d.positions.Faulty(path) {
			d.fail(node, path, name+" is required", "add it to "+subject(parent(path)))
		}
	}
}
