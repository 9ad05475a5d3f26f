package field

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Tree is a JSON object: its values are trees, lists, strings, booleans, json.Numbers and nil.
type Tree = map[string]any

// TreeOf returns a value's JSON form, which shares nothing with it. Null gives an empty tree.
func TreeOf(value any) (Tree, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree Tree
	if err := decoder.Decode(&tree); err != nil || tree != nil {
		return tree, err
	}
	return Tree{}, nil
}

// Clone copies a value of a tree, and all that it holds.
func Clone(value any) any {
	switch value := value.(type) {
	case Tree:
		copied := make(Tree, len(value))
		for key, inner := range value {
			copied[key] = Clone(inner)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, inner := range value {
			copied[i] = Clone(inner)
		}
		return copied
	}
	return value
}

// Overlay returns under with over laid on it: objects merge, and anything else is replaced. It changes neither.
func Overlay(under, over any) any {
	lower, lowerIsTree := under.(Tree)
	upper, upperIsTree := over.(Tree)
	if !lowerIsTree || !upperIsTree {
		return Clone(over)
	}
	merged := Clone(lower).(Tree)
	for key, value := range upper {
		merged[key] = Overlay(lower[key], value)
	}
	return merged
}

// Path leads into a tree. Each step is a key or, as an int, an index.
type Path []any

var pathStep = regexp.MustCompile(`^(?:\.?([\w-]+)|\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\])`)

// ParsePath reads a path such as spec.disks[0]["alpha.cce/key"]. A dot alone is the empty path, and a dash is nil.
func ParsePath(text string) (Path, error) {
	switch text {
	case "-":
		return nil, nil
	case ".":
		return Path{}, nil
	}
	var path Path
	for rest := text; rest != "" || path == nil; {
		step := pathStep.FindStringSubmatch(rest)
		switch {
		case step == nil:
			return nil, fmt.Errorf(`%q is not a path such as a.b[0]["c.d/e"]`, text)
		case step[1] != "":
			path = append(path, step[1])
		case step[2] != "":
			index, _ := strconv.Atoi(step[2])
			path = append(path, index)
		default:
			key, _ := strconv.Unquote(step[3])
			path = append(path, key)
		}
		rest = rest[len(step[0]):]
	}
	return path, nil
}

// MustPath is ParsePath for a path that the source spells out.
func MustPath(text string) Path {
	if path, known := spelledOut.Load(text); known {
		return slices.Clone(path.(Path))
	}
	path, err := ParsePath(text)
	if err != nil {
		panic(err)
	}
	spelledOut.Store(text, slices.Clone(path))
	return path
}

// spelledOut saves parsing the same few paths at each look at a resource.
var spelledOut sync.Map

// String spells the path as ParsePath reads it, and as plans show it.
func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		if key, isKey := step.(string); isKey && isPlain(key) {
			text.WriteByte('.')
			text.WriteString(key)
		} else {
			fmt.Fprintf(&text, "[%#v]", step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// isPlain reports whether a key needs no quotes.
func isPlain(key string) bool {
	return key != "" && !strings.ContainsFunc(key, needsQuotes)
}

func needsQuotes(r rune) bool {
	alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !alphanumeric && r != '_' && r != '-'
}

// Join continues the path. It is nil if either part is.
func (p Path) Join(rest Path) Path {
	if p == nil || rest == nil {
		return nil
	}
	return append(slices.Clip(p), rest...)
}

// Get returns what is at the path, or nil.
func (p Path) Get(value any) any {
	if p == nil {
		return nil
	}
	for _, step := range p {
		tree, _ := value.(Tree)
		items, _ := value.([]any)
		switch index, isIndex := step.(int); {
		case !isIndex:
			value = tree[step.(string)]
		case index < len(items):
			value = items[index]
		default:
			return nil
		}
	}
	return value
}

// Set puts a value at the path, making what leads to it. At the empty path, an object's keys are put in the tree.
func (p Path) Set(tree Tree, value any) {
	if len(p) > 0 {
		p.put(tree, value)
		return
	}
	object, _ := value.(Tree)
	for key, inner := range object {
		tree[key] = inner
	}
}

func (p Path) put(into, value any) any {
	if len(p) == 0 {
		return value
	}
	if index, isIndex := p[0].(int); isIndex {
		items, _ := into.([]any)
		items = append(items, make([]any, max(0, index+1-len(items)))...)
		items[index] = p[1:].put(items[index], value)
		return items
	}
	tree, _ := into.(Tree)
	if tree == nil {
		tree = Tree{}
	}
	key := p[0].(string)
	tree[key] = p[1:].put(tree[key], value)
	return tree
}

// Remove deletes what is at the path. A key that meets a list is looked for in each item.
func (p Path) Remove(from any) {
	if len(p) == 0 {
		return
	}
	key, isKey := p[0].(string)
	switch from := from.(type) {
	case Tree:
		if len(p) == 1 {
			delete(from, key)
		}
		p[1:].Remove(from[key])
	case []any:
		for i, item := range from {
			switch {
			case isKey:
				p.Remove(item)
			case p[0] == i && len(p) == 1:
				from[i] = nil
			case p[0] == i:
				p[1:].Remove(item)
			}
		}
	}
}

// empty reports whether a value is null, or text, a list or an object with nothing in it.
func empty(value any) bool {
	switch value := value.(type) {
	case Tree:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil || value == ""
}

// text spells a value as a marker would.
func text(value any) string {
	if s, isText := value.(string); isText {
		return s
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	return string(encoded)
}

// Covers reports whether have holds all that want declares: objects by want's keys, and lists item by item.
func Covers(have, want any) bool {
	switch want := want.(type) {
	case Tree:
		object, _ := have.(Tree)
		for key, value := range want {
			if !Covers(object[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := have.([]any)
		return slices.EqualFunc(items, want, Covers)
	}
	return text(have) == text(want)
}
