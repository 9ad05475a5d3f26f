package strict

import (
	"reflect"

	"go.yaml.in/yaml/v3"
)

// Tree is a document that has been parsed, and is within the limits.
type Tree struct {
	document Document
	root     *yaml.Node
	size     int
}

// Parse returns the document's tree or, with the problems, one that has only a size.
func (d Document) Parse() (Tree, Problems) {
	dec := d.decoder()
	root := dec.parse()
	if root == nil || !dec.measure(root, 0, 0) {
		return Tree{size: dec.positions.size}, dec.problems
	}
	return Tree{d, root, dec.positions.size}, nil
}

// Size is about how many bytes the document holds once its aliases are expanded.
func (t Tree) Size() int { return t.size }

// Peek is Decode for a struct that has only some of the document's keys.
func (t Tree) Peek(into any) (Positions, Problems) {
	dec := t.document.decoder()
	dec.anyKeys = true
	return dec.decode(t.root, into)
}

func (d Document) decoder() *decoder {
	return &decoder{Document: d, positions: Positions{
		file:   d.file,
		at:     map[string]place{"": {d.file, position{d.offset + 1, 1}}},
		faulty: map[string]bool{},
	}}
}

func (d *decoder) decode(root *yaml.Node, into any) (Positions, Problems) {
	d.locate("", root)
	d.value(root, "", reflect.ValueOf(into).Elem())
	return d.positions, d.problems.Sorted()
}
