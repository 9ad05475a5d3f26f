package strict

import (
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// RemoveKey, set to true, drops an inherited value or list item.
const RemoveKey = "$remove"

// Merger lays documents over each other. Mappings merge by key, and any other value replaces what it inherits.
type Merger struct {
	// ItemKeys gives, by the type of their items, the lists that merge, and the key that identifies an item.
	ItemKeys map[reflect.Type]string
	// Own lists the paths that are never inherited.
	Own []string
	// Atom is the key of a mapping that stands for one value, and so merges with no other.
	Atom string
}

// Decode fills a pointer from top, laid over the bases, of which the later ones win. Each position is where
// that value was written. Only a base may remove what is not there, since it may be meant for many documents.
func (m Merger) Decode(bases []Tree, top Tree, into any) (Positions, Problems) {
	merge := m.begin(top)
	var root *yaml.Node
	for _, base := range bases {
		root = merge.layer(root, base, into)
	}
	merge.top, merge.mustRemove = true, true
	root = merge.layer(root, top, into)
	if !merge.measure(root, 0, 0) {
		return merge.positions, Problems{merge.positions.Problem("",
			"the document is larger than 256 KiB with all that it inherits", "shorten its values, or inherit fewer")}
	}
	return merge.decode(root, into)
}

// DecodeBase fills a pointer from a base alone, of which no field is required.
func (m Merger) DecodeBase(base Tree, into any) (Positions, Problems) {
	merge := m.begin(base)
	merge.top, merge.partial = true, true
	return merge.decode(merge.layer(nil, base, into), into)
}

// merging builds one tree out of copies, so that it may change them.
type merging struct {
	Merger
	*decoder
	// current is the document that is being laid on.
	current         *Document
	top, mustRemove bool
}

func (m Merger) begin(top Tree) *merging {
	dec := top.document.decoder()
	dec.origins = map[*yaml.Node]*Document{}
	return &merging{Merger: m, decoder: dec}
}

func (m *merging) layer(root *yaml.Node, tree Tree, into any) *yaml.Node {
	m.Document, m.current = tree.document, &tree.document
	return m.lay(root, tree.root, "", reflect.TypeOf(into))
}

// lay returns upper laid over lower, which may be nil. t is what they will be decoded into.
func (m *merging) lay(lower, upper *yaml.Node, path string, t reflect.Type) *yaml.Node {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	upper = resolve(upper)
	merged := m.copyOf(upper)
	if lower != nil && lower.Kind == upper.Kind {
		merged.Content = lower.Content
	}
	switch upper.Kind {
	case yaml.MappingNode:
		m.layEntries(merged, upper, path, t)
	case yaml.SequenceNode:
		m.layItems(merged, upper, path, t)
	}
	return merged
}

func (m *merging) copyOf(node *yaml.Node) *yaml.Node {
	bare := *resolve(node)
	bare.Content = nil
	m.origins[&bare] = m.current
	return &bare
}

func (m *merging) layEntries(merged, upper *yaml.Node, path string, t reflect.Type) {
	entries := m.entries(upper, path)
	if valueAt(merged, m.Atom) != nil || slices.ContainsFunc(entries, func(e entry) bool { return e.name == m.Atom }) {
		merged.Content = nil
	}
	inherited := map[string]int{}
	for i := 0; i < len(merged.Content); i += 2 {
		inherited[merged.Content[i].Value] = i
	}
	for _, e := range entries {
		path := child(path, e.name)
		at, found := inherited[e.name]
		switch {
		case !m.top && slices.Contains(m.Own, path):
		case found && t.Kind() == reflect.Struct && isUnset(resolve(e.value)):
		case m.removes(e.value, path, ""):
			if found {
				merged.Content[at], merged.Content[at+1] = nil, nil
			} else {
				m.nothingToRemove(e.key, path, e.name)
			}
		case found:
			merged.Content[at] = m.copyOf(e.key)
			merged.Content[at+1] = m.lay(merged.Content[at+1], e.value, path, typeAt(t, e.name))
		default:
			merged.Content = append(merged.Content, m.copyOf(e.key), m.lay(nil, e.value, path, typeAt(t, e.name)))
		}
	}
	merged.Content = withoutRemoved(merged.Content)
}

func (m *merging) layItems(merged, upper *yaml.Node, path string, t reflect.Type) {
	itemType := typeAt(t, "")
	key := m.ItemKeys[itemType]
	if key == "" || len(upper.Content) == 0 {
		merged.Content = nil
	}
	inherited := map[string]int{}
	for i, element := range merged.Content {
		if name := valueAt(element, key); name != nil {
			inherited[name.Value] = i
		}
	}
	for _, element := range upper.Content {
		name := m.nameOf(element, key)
		at, found := inherited[name]
		// A second item of that name is added, for the caller's checks to refuse.
		delete(inherited, name)
		if !found {
			at = len(merged.Content)
		}
		path := item(path, at)
		switch removes := m.removes(element, path, key); {
		case removes && name == "":
			m.report(element, path, RemoveKey+" does not say which item to remove",
				"name the item; a list whose items have no name is replaced whole")
		case removes && found:
			merged.Content[at] = nil
		case removes:
			m.nothingToRemove(element, path, name)
		case found:
			merged.Content[at] = m.lay(merged.Content[at], element, path, itemType)
		default:
			merged.Content = append(merged.Content, m.lay(nil, element, path, itemType))
		}
	}
	merged.Content = withoutRemoved(merged.Content)
}

// nameOf is empty for an item that has no such key.
func (m *merging) nameOf(element *yaml.Node, key string) string {
	for _, e := range m.entriesIn(element) {
		if e.name == key && key != "" {
			return resolve(e.value).Value
		}
	}
	return ""
}

// entriesIn leaves it to lay to report what is wrong with them.
func (m *merging) entriesIn(node *yaml.Node) []entry {
	if resolve(node).Kind != yaml.MappingNode {
		return nil
	}
	quiet := decoder{positions: Positions{faulty: map[string]bool{}}}
	return quiet.entries(resolve(node), "")
}

// removes reports whether a node has RemoveKey, beside which it may only have an item's key.
func (m *merging) removes(node *yaml.Node, path, key string) bool {
	entries := m.entriesIn(node)
	if !slices.ContainsFunc(entries, func(e entry) bool { return e.name == RemoveKey }) {
		return false
	}
	for _, e := range entries {
		switch value := resolve(e.value); {
		case e.name == RemoveKey && (shapeOf(value) != boolean || !isTrue(value)):
			m.report(e.value, path, RemoveKey+" can only be true", "write true without quotes, or leave it out")
		case e.name != RemoveKey && e.name != key:
			m.report(e.key, path, fmt.Sprintf("%q cannot stand beside %s", e.name, RemoveKey), "keep one of them")
		}
	}
	return true
}

func (m *merging) nothingToRemove(node *yaml.Node, path, name string) {
	if m.mustRemove {
		m.report(node, path, fmt.Sprintf("%.80q cannot be removed, since it is not inherited", name),
			"check its spelling, or drop the "+RemoveKey)
	}
}

func withoutRemoved(nodes []*yaml.Node) []*yaml.Node {
	return slices.DeleteFunc(nodes, func(node *yaml.Node) bool { return node == nil })
}

// valueAt looks up a key of a merged mapping, which has no aliases left.
func valueAt(node *yaml.Node, key string) *yaml.Node {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	return nil
}

// typeAt is the type of a field, or of a map's or list's elements. What is not known is free-form.
func typeAt(t reflect.Type, key string) reflect.Type {
	switch t.Kind() {
	case reflect.Map, reflect.Slice:
		return t.Elem()
	case reflect.Struct:
		if index := layoutOf(t).index[key]; index != nil {
			return t.FieldByIndex(index).Type
		}
	}
	return reflect.TypeFor[any]()
}
