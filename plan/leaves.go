package plan

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// leaves is a tree laid flat: each path maps to canonical JSON. Maps are walked
// and lists are leaves, so equal meaning gives equal text whatever the formatting.
type leaves map[string]string

const emptyMap = "{}"

// shape says what counts as the same.
type shape struct {
	// sets ignores the order of lists.
	sets bool
	// text compares values as a cloud that stores only text would hold them.
	text bool
	// ignored are the ends of paths that do not count.
	ignored [][]string
}

// flatten lays out anything that encodes as a JSON object, under a path.
func (s shape) flatten(path string, value any) leaves {
	flat := leaves{}
	if object, _ := s.canonical(nil, generic(value)).(map[string]any); len(object) > 0 {
		s.walk(flat, path, object)
	}
	return flat
}

func generic(value any) map[string]any {
	var object spec.Values
	if encoded, err := json.Marshal(value); err == nil {
		_ = object.UnmarshalJSON(encoded) // what is no object has no leaves
	}
	return object
}

func (s shape) walk(flat leaves, path string, object map[string]any) {
	for key, value := range object {
		child, isMap := value.(map[string]any)
		_, isSecret := spec.SecretIn(value)
		switch at := join(path, key); {
		case s.text && !isSecret:
			flat[at] = encode(cloud.ValueText(value))
		case isMap && !isSecret && len(child) > 0:
			s.walk(flat, at, child)
		default:
			flat[at] = encode(value)
		}
	}
}

// canonical drops what is ignored, and spells numbers and sets in one way.
func (s shape) canonical(path []string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, child := range value {
			at := append(slices.Clip(path), key)
			if s.ignores(at) {
				continue
			}
			clean := s.canonical(at, child)
			if inner, isMap := clean.(map[string]any); !isMap || len(inner) > 0 || !s.holdsIgnored(at) {
				kept[key] = clean
			}
		}
		return kept
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = s.canonical(path, item)
		}
		if s.sets {
			slices.SortFunc(items, func(a, b any) int { return strings.Compare(encode(a), encode(b)) })
		}
		return items
	case json.Number:
		if !s.text {
			return canonicalNumber(value)
		}
	}
	return value
}

func (s shape) ignores(path []string) bool {
	return slices.ContainsFunc(s.ignored, func(end []string) bool {
		return len(path) >= len(end) && slices.Equal(path[len(path)-len(end):], end)
	})
}

// holdsIgnored reports whether a map is the place of an ignored key, so that it counts for nothing when
// it has no other.
func (s shape) holdsIgnored(path []string) bool {
	return slices.ContainsFunc(s.ignored, func(end []string) bool {
		return len(end) > 1 && s.ignores(append(slices.Clip(path), end[len(end)-1]))
	})
}

// canonicalNumber leaves integers as they are: a float64 would round large ones.
func canonicalNumber(number json.Number) json.Number {
	text := string(number)
	whole, fraction, _ := strings.Cut(text, ".")
	if strings.Trim(fraction, "0") == "" && !strings.ContainsAny(whole, "eE") {
		text = whole
	} else if float, err := strconv.ParseFloat(text, 64); err == nil {
		text = strconv.FormatFloat(float, 'f', -1, 64)
	}
	if text == "-0" {
		return "0"
	}
	return json.Number(text)
}

var plainKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func join(path, key string) string {
	switch {
	case !plainKey.MatchString(key):
		return path + "[" + strconv.Quote(key) + "]"
	case path == "":
		return key
	}
	return path + "." + key
}

func within(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func withinAny(path string, parents ...string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool { return within(path, parent) })
}

func (l leaves) hasBelow(parent string) bool {
	for path := range l {
		if within(path, parent) {
			return true
		}
	}
	return false
}

func encode(value any) string {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // every value here came from JSON
	return strings.TrimSuffix(buffer.String(), "\n")
}

const secretMark = "$secret"

// brief bounds a value for the ledger and for display, and stays different for different values.
func brief(value string) string {
	const longest, kept = 120, 60
	if len(value) <= longest {
		return value
	}
	start := strings.ToValidUTF8(value[:kept], "")
	if strings.Contains(value, secretMark) {
		start = secretMark + " within"
	}
	sum := sha256.Sum256([]byte(value))
	return encode(fmt.Sprintf("%s… (%d bytes, %x)", start, len(value), sum[:6]))
}

// applied is the form in which the ledger keeps what was declared.
func (l leaves) applied() map[string]string {
	kept := make(map[string]string, len(l))
	for path, value := range l {
		kept[path] = brief(value)
	}
	return kept
}
