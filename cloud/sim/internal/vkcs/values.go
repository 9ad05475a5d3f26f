package vkcs

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// decodeValues undoes the base64 of submitted values and checks that they are
// a YAML mapping.
func decodeValues(encoded string) (string, error) {
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", fmt.Errorf("values are not base64: %w", err)
	}
	var mapping map[string]any
	if err := yaml.Unmarshal(text, &mapping); err != nil {
		return "", fmt.Errorf("values are not a YAML mapping: %w", err)
	}
	return string(text), nil
}

// valueTree is stored values in a form that JSON can hold, whose keys are all text.
func valueTree(text string) (tree map[string]any) {
	var doc yaml.Node
	_ = yaml.Unmarshal([]byte(text), &doc) // they were checked when they were stored
	keysAsText(&doc)
	_ = doc.Decode(&tree)
	return tree
}

func keysAsText(n *yaml.Node) {
	for i, c := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && c.ShortTag() != "!!merge" {
			c.Tag = "!!str"
		}
		keysAsText(c)
	}
}

func encodeValues(text string) string {
	return base64.StdEncoding.EncodeToString([]byte(text))
}

// rewriteValues does what gen 1 does to submitted values: it writes the YAML
// out again in its own layout and renews every podAnnotations.timestamp.
func rewriteValues(text string, now time.Time, addMissing bool) (string, error) {
	return editValues(text, func(root *yaml.Node) error {
		stamp(root, now.Unix(), addMissing)
		return nil
	})
}

// stamp renews the timestamps below n.
func stamp(n *yaml.Node, unix int64, addMissing bool) {
	if annotations := child(n, "podAnnotations"); annotations != nil && annotations.Kind == yaml.MappingNode {
		if old := child(annotations, "timestamp"); old != nil || addMissing {
			value := strconv.FormatInt(unix, 10)
			setChild(annotations, "timestamp", &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: value})
		}
	}
	for _, c := range n.Content {
		stamp(c, unix, addMissing)
	}
}

// setValue sets a dotted path to a JSON value, as an edit in the console would.
func setValue(text, path string, value []byte) (string, error) {
	var parsed yaml.Node
	if err := yaml.Unmarshal(value, &parsed); err != nil || len(parsed.Content) == 0 {
		return "", errors.New("value must be JSON")
	}
	return editValues(text, func(n *yaml.Node) error {
		keys := strings.Split(path, ".")
		for _, key := range keys[:len(keys)-1] {
			if child(n, key) == nil {
				setChild(n, key, &yaml.Node{Kind: yaml.MappingNode})
			}
			if n = child(n, key); n.Kind != yaml.MappingNode {
				return fmt.Errorf("%s in %s is not a mapping", key, path)
			}
		}
		setChild(n, keys[len(keys)-1], parsed.Content[0])
		return nil
	})
}

func editValues(text string, edit func(root *yaml.Node) error) (string, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return "", err
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		doc = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	if err := edit(doc.Content[0]); err != nil {
		return "", err
	}
	// As the document's own, a header comment would be followed by a blank line.
	header := doc.HeadComment
	doc.HeadComment = ""
	var out bytes.Buffer
	if header != "" {
		out.WriteString(header + "\n")
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(&doc), encoder.Close()); err != nil {
		return "", err
	}
	return out.String(), nil
}

// child returns the value of key in a mapping, or nil.
func child(n *yaml.Node, key string) *yaml.Node {
	if n.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

func setChild(n *yaml.Node, key string, value *yaml.Node) {
	if old := child(n, key); old != nil {
		value.LineComment, value.Anchor = old.LineComment, old.Anchor
		*old = *value
		return
	}
	n.Content = append(n.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
}
