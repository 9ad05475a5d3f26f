// Package strict reads YAML and JSON into structs by their json tags. It drops
// nothing and guesses nothing, and reports every problem with its position.
//
// A string is read as it was typed, so 1.30 stays "1.30". A value of type any
// keeps its YAML 1.2 type, as json.Number, bool, nil, string, []any or
// map[string]any. A key whose value is null counts as not set, and a field
// tagged jsonschema:"required" must be set. Messages quote keys but never
// values, which may be secrets.
package strict

import (
	"bytes"
	"iter"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of one document.
const (
	// MaxSize bounds its keys and values once aliases are expanded.
	MaxSize = 256 << 10
	// maxSource bounds its text, comments and indentation included, before parsing.
	maxSource = 2 << 20
	maxDepth  = 64
	// maxPath bounds the keys on the way to one value, taken together.
	maxPath = 1 << 10
)

// Document is one document of a file, not yet parsed.
type Document struct {
	file string
	// offset is the number of lines before text in the file.
	offset int
	text   []byte
}

// DecodeOne decodes a file that holds exactly one document into a pointer.
func DecodeOne(file string, data []byte, into any) (Positions, Problems) {
	positions := Positions{file: file, faulty: map[string]bool{"": true}}
	problems := Problems{{
		File: file, Line: 1, Column: 1, Message: "the file is empty", Hint: "it should hold one YAML or JSON document",
	}}
	decoded := false
	for document := range Documents(file, data) {
		if decoded {
			return positions, append(problems, document.problem(position{1, 1}, "",
				"the file holds a second document", "merge the documents, and remove the --- between them"))
		}
		positions, problems = document.Decode(into)
		decoded = true
	}
	return positions, problems
}

// Documents yields the documents of a file that hold more than comments.
//
// YAML reserves --- and ... at the start of a line, even within a string, so a
// file can be split before it is parsed. Each document then has its own limits
// and anchors, and a syntax error in one does not hide the next.
func Documents(file string, data []byte) iter.Seq[Document] {
	return func(yield func(Document) bool) {
		// The only decoders in play replace what they cannot read, and never fail.
		text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))

		const none = -1
		start, startLine, end, lines := none, 0, 0, 0
		flush := func(stop int) bool {
			return start == none || yield(Document{file, startLine, text[start:stop]})
		}
		for whole := range bytes.Lines(text) {
			// Files that were joined with cat keep their byte order marks.
			line := bytes.TrimPrefix(whole, []byte("\ufeff"))
			content, separates := cutMarker(line)
			if separates {
				if !flush(end) {
					return
				}
				start = none
			}
			end += len(whole)
			content = bytes.TrimLeft(content, " \t\n")
			if start == none && len(content) > 0 && content[0] != '#' {
				start, startLine = end-len(line), lines
			}
			lines++
		}
		flush(end)
	}
}

// cutMarker reports whether a line stands between documents, and returns what else it holds.
func cutMarker(line []byte) (content []byte, found bool) {
	if bytes.HasPrefix(line, []byte("%YAML 1.")) {
		return nil, true
	}
	if bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("...")) {
		if rest := line[3:]; len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n' {
			return rest, true
		}
	}
	return line, false
}

// Decode fills a pointer with as much of the document as it can.
func (d Document) Decode(into any) (Positions, Problems) {
	dec := d.decoder()
	if root := dec.parse(); root != nil && dec.measure(root, 0, 0) {
		return dec.decode(root, into)
	}
	return dec.positions, dec.problems
}

func (d Document) problem(at position, path, message, hint string) Problem {
	return Problem{File: d.file, Line: d.offset + at.line, Column: at.column, Path: path, Message: message, Hint: hint}
}

// measure walks the document with its aliases expanded, and stops at the first
// limit that it passes. That also ends an alias that holds itself.
func (d *decoder) measure(node *yaml.Node, depth, pathLength int) bool {
	target := resolve(node)
	d.positions.size += len(target.Value) + 1
	switch {
	case d.positions.size > MaxSize:
		d.fail(node, "", "the document is larger than 256 KiB once its anchors are expanded",
			"shorten its values, or use fewer aliases")
		return false
	case depth > maxDepth:
		d.fail(node, "", "values are nested more than 64 deep",
			"flatten them, and look for an alias inside its own anchor")
		return false
	case pathLength > maxPath:
		d.fail(node, "", "the keys that lead to this value are longer than 1 KiB together", "shorten them")
		return false
	}
	for i, inner := range target.Content {
		length := pathLength
		if target.Kind == yaml.MappingNode && i%2 == 1 {
			length += len(resolve(target.Content[i-1]).Value)
		}
		if !d.measure(inner, depth+1, length) {
			return false
		}
	}
	return true
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
