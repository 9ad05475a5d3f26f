package strict

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

type decoder struct {
	Document
	positions Positions
	problems  Problems
	// origins gives the document of each node of a merged tree.
	origins map[*yaml.Node]*Document
	// anyKeys passes over unknown keys, and partial over required ones that are missing.
	anyKeys, partial bool
}

func (d *decoder) originOf(node *yaml.Node) *Document { return cmp.Or(d.origins[node], &d.Document) }

// report notes a problem that leaves the value at path usable.
func (d *decoder) report(node *yaml.Node, path, message, hint string) {
	d.problems = append(d.problems, d.originOf(node).problem(position{node.Line, node.Column}, path, message, hint))
}

// fail notes that the value at path could not be decoded.
func (d *decoder) fail(node *yaml.Node, path, message, hint string) {
	d.positions.faulty[path] = true
	d.report(node, path, message, hint)
}

func (d *decoder) locate(path string, node *yaml.Node) {
	origin := d.originOf(node)
	d.positions.at[path] = place{origin.file, position{origin.offset + node.Line, node.Column}}
}

// subject names a value in a message: the last key of its path.
func subject(path string) string {
	return cmp.Or(path[strings.LastIndexByte(path, '.')+1:], "the document")
}

func (d *decoder) expect(node *yaml.Node, path string, want shape, hint string) bool {
	found := shapeOf(node)
	if found != want {
		d.fail(node, path, fmt.Sprintf("%s should be %s, but is %s", subject(path), want, found), hint)
	}
	return found == want
}

func (d *decoder) value(node *yaml.Node, path string, into reflect.Value) {
	node = resolve(node)
	if node.Style&yaml.TaggedStyle != 0 && taggedShapes[node.Tag] != shapeOf(node) {
		d.fail(node, path, subject(path)+" has a tag (!) that is unknown or does not fit it",
			"remove the tag, or quote text that starts with !")
		return
	}
	// A pointer is set even if its value is faulty, so that checks see it as declared.
	for into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if unmarshaler, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		d.unmarshalText(node, path, unmarshaler)
		return
	}
	switch kind := into.Kind(); {
	case kind == reflect.Struct:
		d.structure(node, path, into)
	case kind == reflect.Map:
		d.dictionary(node, path, into)
	case kind == reflect.Slice:
		d.slice(node, path, into)
	case kind == reflect.Interface:
		d.freeForm(node, path, into)
	case kind == reflect.Bool:
		if d.expect(node, path, boolean, "write true or false, without quotes") {
			into.SetBool(isTrue(node))
		}
	case into.CanInt(), into.CanUint(), into.CanFloat(), into.Type() == reflect.TypeFor[json.Number]():
		d.numeric(node, path, into)
	case kind == reflect.String:
		if d.isText(node, path) {
			into.SetString(node.Value)
		}
	default:
		panic("strict: cannot decode into " + into.Type().String())
	}
}

// isText accepts any scalar, to be read as it was typed, except a null.
func (d *decoder) isText(node *yaml.Node, path string) bool {
	switch shapeOf(node) {
	case boolean, number:
		return true
	case nothing:
		return d.expect(node, path, text, `write a value; put quotes around "null" or "~", and write "" for empty text`)
	}
	return d.expect(node, path, text, "write a single value, in quotes if it holds brackets or a colon")
}

func (d *decoder) unmarshalText(node *yaml.Node, path string, into encoding.TextUnmarshaler) {
	if !d.isText(node, path) {
		return
	}
	if err := into.UnmarshalText([]byte(node.Value)); err != nil {
		d.fail(node, path, subject(path)+" is not valid", err.Error())
	}
}

var zeroFraction = regexp.MustCompile(`\.0+$`)

func (d *decoder) numeric(node *yaml.Node, path string, into reflect.Value) {
	if !d.expect(node, path, number, "write digits, without quotes or a unit") {
		return
	}
	spelt, ok := d.number(node, path)
	if !ok {
		return
	}
	// 2.0 is a whole number, but 2.000 may be a way to write two thousand.
	digits := string(spelt)
	if !strings.HasSuffix(digits, ".000") {
		digits = zeroFraction.ReplaceAllString(digits, "")
	}
	if json.Unmarshal([]byte(digits), into.Addr().Interface()) == nil {
		return
	}
	if _, err := strconv.ParseFloat(digits, 64); err == nil && strings.ContainsAny(digits, ".eE") && !into.CanFloat() {
		d.fail(node, path, subject(path)+" should be a whole number", "write digits only")
	} else {
		d.fail(node, path, subject(path)+" is out of range", "write a number nearer to zero")
	}
}

func (d *decoder) slice(node *yaml.Node, path string, into reflect.Value) {
	if !d.expect(node, path, list, "start each item with a dash and a space, or write [a, b]") {
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, element := range node.Content {
		path := item(path, i)
		d.locate(path, element)
		d.value(element, path, into.Index(i))
	}
}

func (d *decoder) dictionary(node *yaml.Node, path string, into reflect.Value) {
	if !d.expect(node, path, mapping, "write key: value pairs, with a space after each colon") {
		return
	}
	into.Set(reflect.MakeMap(into.Type()))
	for _, e := range d.entries(node, path) {
		path := child(path, e.name)
		d.locate(path, e.key)
		element := reflect.New(into.Type().Elem()).Elem()
		if value := resolve(e.value); !isUnset(value) || value.Value != "" {
			d.value(value, path, element)
		}
		into.SetMapIndex(reflect.ValueOf(e.name).Convert(into.Type().Key()), element)
	}
}

func (d *decoder) freeForm(node *yaml.Node, path string, into reflect.Value) {
	var target reflect.Type
	switch shapeOf(node) {
	case nothing:
		return
	case number:
		if spelt, ok := d.number(node, path); ok {
			into.Set(reflect.ValueOf(spelt))
		}
		return
	case boolean:
		target = reflect.TypeFor[bool]()
	case text:
		target = reflect.TypeFor[string]()
	case list:
		target = reflect.TypeFor[[]any]()
	case mapping:
		target = reflect.TypeFor[map[string]any]()
	}
	value := reflect.New(target).Elem()
	d.value(node, path, value)
	into.Set(value)
}

func isUnset(node *yaml.Node) bool {
	return shapeOf(node) == nothing && (node.Style&yaml.TaggedStyle == 0 || node.Tag == "!!null")
}

type entry struct {
	name       string
	key, value *yaml.Node
}

// entries lists a mapping's own keys, then those that it merges in and lacks.
func (d *decoder) entries(node *yaml.Node, path string) []entry {
	var entries []entry
	var merged []*yaml.Node
	seen := map[string]*yaml.Node{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		name := resolve(key).Value
		switch first := seen[name]; {
		case resolve(key).Kind != yaml.ScalarNode:
			d.fail(key, path, "a key should be text",
				"quote it; if this is a template's {{ placeholder }}, render the file first")
			continue
		case first != nil:
			d.report(key, child(path, name),
				fmt.Sprintf("key %q is repeated; it is first on line %d", name, d.offset+first.Line),
				"keep one of them, or add the dash or --- that is missing between them")
			continue
		case key.Tag != "!!merge":
			entries = append(entries, entry{name, key, value})
		case resolve(value).Kind == yaml.SequenceNode:
			merged = resolve(value).Content
		default:
			merged = []*yaml.Node{value}
		}
		seen[name] = key
	}
	for _, source := range merged {
		if resolve(source).Kind != yaml.MappingNode {
			d.fail(source, path, "only mappings can be merged with <<", "write <<: *name or <<: [*one, *other]")
			continue
		}
		for _, e := range d.entries(resolve(source), path) {
			if seen[e.name] == nil {
				seen[e.name] = e.key
				entries = append(entries, e)
			}
		}
	}
	return entries
}
