package vkcs

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/spec"
)

// An addon's values travel as base64 of YAML. They are handled as nodes, so that
// what the user leaves alone keeps its spelling: Helm reads 0644 and yes by YAML 1.1.

// decodeValues returns the meaning of an addon's values.
func decodeValues(encoded string) (spec.Values, error) {
	root, err := parseMapping(textOf(encoded))
	if err != nil {
		return nil, err
	}
	values, _ := meaning(root).(map[string]any)
	return values, nil
}

// overTemplate lays values over a template, less some of its paths: maps merge, and everything else is replaced whole.
func overTemplate(template string, values spec.Values, without ...[]string) (string, error) {
	if len(values)+len(without) == 0 && template != "" {
		return base64.StdEncoding.EncodeToString(textOf(template)), nil
	}
	root, err := parseMapping(textOf(template))
	if err != nil {
		return "", err
	}
	for _, path := range without {
		remove(root, path)
	}
	text, err := strict.Encode(values)
	if err != nil {
		return "", err
	}
	over, err := parseMapping(text)
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(overlay(root, over)); err != nil {
		return "", err
	}
	err = encoder.Close()
	return base64.StdEncoding.EncodeToString(out.Bytes()), err
}

// unreadable does not pass on the parser's words, which may quote a secret.
func unreadable() error {
	return cloud.Errorf(cloud.Transient, "the addon's values, as VK Cloud has them, are not a YAML mapping").WithHint(
		"correct them in the console, or remove the addon there")
}

// textOf undoes base64. Terraform may have stored plain YAML, and no mapping is also valid base64.
func textOf(encoded string) []byte {
	if text, err := base64.StdEncoding.DecodeString(encoded); err == nil {
		return text
	}
	return []byte(encoded)
}

// parseMapping returns a mapping without aliases. An empty document is an empty one.
func parseMapping(text []byte) (*yaml.Node, error) {
	var document yaml.Node
	// Decoding refuses repeated keys, and aliases that loop or multiply.
	var checked map[string]any
	if yaml.Unmarshal(text, &document) != nil || document.Decode(&checked) != nil {
		return nil, unreadable()
	}
	if checked == nil {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	return expanded(document.Content[0]), nil
}

// expanded copies a tree with its aliases and merge keys resolved, so that a change to one place shows in no other.
func expanded(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return expanded(node.Alias)
	}
	// Comments and flow style are dropped: the encoder cannot always place them around new entries.
	plain := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value, Style: node.Style &^ yaml.FlowStyle}
	if node.Style&yaml.FoldedStyle != 0 {
		plain.Style = yaml.DoubleQuotedStyle
	}
	if node.Kind != yaml.MappingNode {
		for _, item := range node.Content {
			plain.Content = append(plain.Content, expanded(item))
		}
		return plain
	}
	var inherited []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		switch key, value := expanded(pair[0]), expanded(pair[1]); {
		case key.ShortTag() != "!!merge":
			plain.Content = append(plain.Content, key, value)
		case value.Kind == yaml.SequenceNode:
			inherited = append(inherited, value.Content...)
		default:
			inherited = append(inherited, value)
		}
	}
	for _, parent := range inherited {
		for pair := range slices.Chunk(parent.Content, 2) {
			if valueAt(plain, pair[0].Value) < 0 {
				plain.Content = append(plain.Content, pair...)
			}
		}
	}
	return plain
}

// valueAt returns the index of a key's value in a mapping, or -1.
func valueAt(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i + 1
		}
	}
	return -1
}

func remove(node *yaml.Node, path []string) {
	switch i := valueAt(node, path[0]); {
	case node.Kind != yaml.MappingNode || i < 0:
	case len(path) > 1:
		remove(node.Content[i], path[1:])
	default:
		node.Content = slices.Delete(node.Content, i-1, i+1)
	}
}

// takenOut returns the paths of a template's keys that somebody has taken out of the installed values.
func takenOut(defaults, installed map[string]any) (paths [][]string) {
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		value, kept := installed[key]
		if !kept {
			paths = append(paths, []string{key})
		}
		if inner, isMap := value.(map[string]any); isMap {
			innerDefaults, _ := defaults[key].(map[string]any)
			for _, path := range takenOut(innerDefaults, inner) {
				paths = append(paths, append([]string{key}, path...))
			}
		}
	}
	return paths
}

// stockImages returns the paths of the image tags and digests that are as the installed version's template has them.
func stockImages(at string, defaults, installed map[string]any) (paths []string) {
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		innerDefaults, _ := defaults[key].(map[string]any)
		inner, _ := installed[key].(map[string]any)
		paths = append(paths, stockImages(at+"."+key, innerDefaults, inner)...)
		if imageVersion.MatchString(at+"."+key) && reflect.DeepEqual(defaults[key], installed[key]) {
			paths = append(paths, at+"."+key)
		}
	}
	return paths
}

var imageVersion = regexp.MustCompile(`(?i)image\.?(tag|digest\w*|sha)$`)

func overlay(under, over *yaml.Node) *yaml.Node {
	if under.Kind != yaml.MappingNode || over.Kind != yaml.MappingNode {
		return over
	}
	for pair := range slices.Chunk(over.Content, 2) {
		if i := valueAt(under, pair[0].Value); i >= 0 {
			under.Content[i] = overlay(under.Content[i], pair[1])
		} else {
			under.Content = append(under.Content, pair...)
		}
	}
	return under
}

// helmBooleans are the words that YAML 1.1 adds. Read as text, they would be sent back in quotes.
var helmBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// meaning turns an expanded tree into what spec.Values hold. Numbers keep every digit.
func meaning(node *yaml.Node) any {
	switch node.Kind {
	case yaml.MappingNode:
		object := map[string]any{}
		for pair := range slices.Chunk(node.Content, 2) {
			object[pair[0].Value] = meaning(pair[1])
		}
		return object
	case yaml.SequenceNode:
		list := []any{}
		for _, item := range node.Content {
			list = append(list, meaning(item))
		}
		return list
	}
	if truth, ok := helmBooleans[node.Value]; ok && node.Style == 0 {
		return truth
	}
	var value any
	_ = node.Decode(&value) // the whole document has been decoded once
	switch value.(type) {
	case nil, bool:
		return value
	case int, int64, uint64, float64:
		if json.Valid([]byte(node.Value)) {
			return json.Number(node.Value)
		}
		if respelt, err := json.Marshal(value); err == nil {
			return json.Number(respelt)
		}
	}
	return node.Value
}
