package strict

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// parse returns the document's root, or reports why it has none.
func (d *decoder) parse() *yaml.Node {
	if len(d.text) > maxSource {
		d.fail(&yaml.Node{Line: 1, Column: 1}, "", "the document is longer than 2 MiB",
			"a document may hold 256 KiB, not counting comments and indentation; put --- between documents")
		return nil
	}
	root, err := parseText(d.text)
	if err != nil {
		cause := errorPrefix.ReplaceAllString(err.Error(), "")
		at, line := locateError(d.text, err)
		d.fail(at, "", "invalid YAML or JSON: "+cause, syntaxHint(cause, line, d.text))
	}
	return root
}

func parseText(text []byte) (*yaml.Node, error) {
	// The YAML parser lacks two of JSON's escapes: \/ and surrogate pairs.
	if json.Valid(text) && utf8.Valid(text) {
		return parseJSON(text)
	}
	var document, next yaml.Node
	stream := yaml.NewDecoder(bytes.NewReader(text))
	if err := stream.Decode(&document); err != nil {
		return nil, err
	}
	if err := stream.Decode(&next); !errors.Is(err, io.EOF) {
		if err == nil {
			err = errors.New("did not find expected <document start>")
		}
		return nil, err
	}
	return document.Content[0], nil
}

var errorPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// locateError finds the first line by whose end the text fails as it does when
// whole. The parser's own line is that of the enclosing block, which may be far above.
func locateError(text []byte, err error) (*yaml.Node, []byte) {
	if len(text) > MaxSize {
		// The search parses the text many times, so a long one makes do with the parser's line.
		var line int
		if parts := errorPrefix.FindStringSubmatch(err.Error()); parts != nil {
			line, _ = strconv.Atoi(parts[1])
		}
		return &yaml.Node{Line: max(line, 1), Column: 1}, nil
	}
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	// Without this, cutting the text inside brackets would look like a missing comma.
	var tail []byte
	if strings.Contains(err.Error(), "expected ','") {
		tail = []byte(",")
	}
	index := sort.Search(len(ends)-1, func(i int) bool {
		_, early := parseText(slices.Concat(text[:ends[i]], tail))
		return early != nil && early.Error() == err.Error() ||
			strings.Contains(err.Error(), "UTF-8") && !utf8.Valid(text[:ends[i]])
	})
	line := text[:ends[index]]
	if index > 0 {
		line = line[ends[index-1]:]
	}
	return &yaml.Node{Line: index + 1, Column: 1 + len(line) - len(bytes.TrimLeft(line, " "))}, line
}

func syntaxHint(cause string, line, whole []byte) string {
	switch {
	case strings.Contains(cause, "UTF-8"), strings.Contains(cause, "Unicode"),
		strings.Contains(cause, "control characters"):
		return "save the file as UTF-8 text"
	case strings.Contains(cause, "unknown anchor"):
		return "define an anchor (&name) above its aliases (*name), in the same document"
	case strings.Contains(cause, "max depth"):
		return "values may be nested 64 deep"
	case bytes.HasPrefix(bytes.TrimSpace(line), []byte("```")):
		return "remove the Markdown fence around the document"
	case bytes.HasPrefix(bytes.TrimSpace(whole), []byte("//")), bytes.HasPrefix(bytes.TrimSpace(line), []byte("//")):
		return "a comment starts with #, not //"
	case bytes.ContainsRune(whole, '\u00a0'):
		return "the document holds no-break spaces (U+00A0); replace them with plain spaces"
	case strings.Contains(cause, "expected ','"):
		return "look for a missing comma or closing bracket, on this line or above"
	case strings.Contains(cause, "end of stream"):
		return "close the quotation that opens here"
	case strings.Contains(cause, "document start"):
		return "check this line's indentation, and put --- between documents"
	case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
		return "indent with spaces, not tabs"
	}
	return "check the indentation and colons of this line and the one above, and quote text that holds punctuation"
}

// parseJSON builds the nodes that the same text stands for as YAML.
func parseJSON(text []byte) (*yaml.Node, error) {
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	open := []*yaml.Node{{}}
	at, passed := position{1, 1}, 0
	for {
		start := len(text) - len(bytes.TrimLeft(text[tokens.InputOffset():], " \t\r\n,:"))
		for _, r := range string(text[passed:start]) {
			at.column++
			if r == '\n' {
				at = position{at.line + 1, 1}
			}
		}
		passed = start
		token, err := tokens.Token()
		if err != nil {
			return nil, err
		}
		node := &yaml.Node{Kind: yaml.ScalarNode, Line: at.line, Column: at.column}
		holder := open[len(open)-1]
		switch token {
		case json.Delim('}'), json.Delim(']'):
			node, open = nil, open[:len(open)-1]
		case json.Delim('{'):
			node.Kind, open = yaml.MappingNode, append(open, node)
		case json.Delim('['):
			node.Kind, open = yaml.SequenceNode, append(open, node)
		case nil:
			node.Value = "null"
		default:
			node.Value = fmt.Sprint(token)
			if _, isText := token.(string); isText {
				node.Style = yaml.DoubleQuotedStyle
			}
		}
		if node != nil {
			holder.Content = append(holder.Content, node)
		}
		if len(open) == 1 {
			return open[0].Content[0], nil
		}
	}
}
