package tfstate

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/slipway/slipway/spec"
)

// kubernetesType matches the resource types of the five Kubernetes services, also those that have no fields here.
var kubernetesType = regexp.MustCompile(
	`^(?:ibm_container|oci_containerengine|huaweicloud_cce|opentelekomcloud_cce|vkcs_kubernetes)_\w{1,80}$`)

// Resource is one instance of a resource block.
type Resource struct {
	// State names the file that it is from.
	State string
	// Address is as Terraform spells it, such as module.a["x"].TYPE.NAME[0].
	Address string
	Type    string

	name string
	// block is the address without any instance's key.
	block            hcl.Traversal
	tainted, deposed bool
	attributes       spec.Values
	// sensitive lists the paths, such as a.0.b, that Terraform would not print.
	sensitive []string
}

// String names the resource, and keeps its attributes out of any message.
func (r *Resource) String() string { return r.Address }

// locate sets the resource's address, and reports whether that is valid.
func (r *Resource) locate(module string, key any) bool {
	r.Address = strings.TrimPrefix(module+"."+r.Type+"."+r.name, ".")
	traversal, problems := hclsyntax.ParseTraversalAbs([]byte(r.Address), "", hcl.InitialPos)
	r.block = slices.DeleteFunc(traversal, func(step hcl.Traverser) bool {
		_, isKey := step.(hcl.TraverseIndex)
		return isKey
	})
	switch key := key.(type) {
	case nil:
	case string:
		r.Address += fmt.Sprintf("[%q]", key)
	case json.Number:
		r.Address += "[" + key.String() + "]"
	default:
		return false
	}
	return !problems.HasErrors() && hclsyntax.ValidIdentifier(r.name)
}

// values returns what is set at an argument's path, such as a.b, in each of the blocks on the way.
func (r *Resource) values(argument string) []any {
	found := []any{map[string]any(r.attributes)}
	for key := range strings.SplitSeq(argument, ".") {
		var inner []any
		for _, value := range found {
			for _, block := range list(value) {
				if value := object(block)[key]; !empty(value) {
					inner = append(inner, value)
				}
			}
		}
		found = inner
	}
	return found
}

// text returns the first of some arguments that holds text.
func (r *Resource) text(arguments ...string) string {
	for _, argument := range arguments {
		for _, value := range r.values(argument) {
			if text, ok := value.(string); ok {
				return text
			}
		}
	}
	return ""
}

// unset lists the values that a state holds for arguments that nobody set.
var unset = []any{false, json.Number("0"), "false", "postPaid", "RUNNING"}

// uses reports whether an argument has a value that somebody must have chosen.
func (r *Resource) uses(argument string) bool {
	return slices.ContainsFunc(r.values(argument), func(value any) bool { return !slices.Contains(unset, value) })
}

var pathIndex = regexp.MustCompile(`\.\d+\b`)

// isSensitive reports whether Terraform hides an argument, a part of it, or what holds it.
func (r *Resource) isSensitive(argument string) bool {
	return slices.ContainsFunc(r.sensitive, func(path string) bool {
		return within(argument, path) || within(path, argument)
	})
}

// hides reports whether Terraform hides the whole value at a path.
func (r *Resource) hides(path string) bool {
	return slices.ContainsFunc(r.sensitive, func(hidden string) bool { return within(path, hidden) })
}

// within passes over indexes. A provider may reorder a list after Terraform has marked an item by its place,
// so a mark on one item counts for all.
func within(path, parent string) bool {
	return strings.HasPrefix(pathIndex.ReplaceAllString(path, "")+".", pathIndex.ReplaceAllString(parent, "")+".")
}

// sensitivePaths reads a state's sensitive_attributes. A step is an attribute's name, or a typed index.
func sensitivePaths(raw json.RawMessage) (paths []string) {
	var marked [][]struct{ Value any }
	_ = json.Unmarshal(raw, &marked) // older releases write none
	for _, steps := range marked {
		var path []string
		for _, step := range steps {
			if index := object(step.Value); index != nil {
				step.Value = index["value"]
			}
			path = append(path, fmt.Sprint(step.Value))
		}
		paths = append(paths, strings.Join(path, "."))
	}
	return paths
}

// markedPaths reads sensitive_values, which is shaped as the attributes are, with true for each that is hidden.
func markedPaths(at string, marks any) (paths []string) {
	switch marks := marks.(type) {
	case bool:
		if marks {
			paths = []string{strings.TrimPrefix(at, ".")}
		}
	case []any:
		for i, inner := range marks {
			paths = append(paths, markedPaths(fmt.Sprintf("%s.%d", at, i), inner)...)
		}
	case map[string]any:
		for key, inner := range marks {
			paths = append(paths, markedPaths(at+"."+key, inner)...)
		}
	}
	return paths
}

func object(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}

// list returns a list's items, and any other value as the only one.
func list(value any) []any {
	if items, ok := value.([]any); ok || value == nil {
		return items
	}
	return []any{value}
}

func empty(value any) bool {
	if entries, ok := value.(map[string]any); ok {
		return len(entries) == 0
	}
	return value == "" || len(list(value)) == 0
}
