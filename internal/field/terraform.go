package field

import (
	"bytes"
	"embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Provider lists the arguments of a cloud's Terraform resources.
type Provider struct {
	// Source names the provider's repository and commit.
	Source string `yaml:"source"`
	// Complete turns on the test that every argument is accounted for, and that 95% are covered.
	Complete  bool       `yaml:"complete"`
	Resources []Resource `yaml:"resources"`
}

// Resource is a Terraform resource type.
type Resource struct {
	Type string `yaml:"type"`
	// Variants are those that it serves. None means all of the cloud's.
	Variants []string `yaml:"variants"`
	// Scopes are where its arguments' fields are looked for, in order.
	Scopes []Scope `yaml:"scopes"`
	// Arguments are keyed by their path, with dots between blocks.
	Arguments map[string]Argument `yaml:"arguments"`
}

// Argument says what stands for a Terraform argument. One that says nothing is named by a +terraform marker.
type Argument struct {
	// Field is the Name of the field that takes its place.
	Field string `yaml:"field"`
	// Implied says how Slipway does the same with no field.
	Implied string `yaml:"implied"`
	// Obsolete says what the vendor has put in its place, and Missing why there is no field.
	Obsolete string `yaml:"obsolete"`
	Missing  string `yaml:"missing"`
}

//go:embed terraform/*.yaml
var providers embed.FS

// Provider returns the Terraform arguments of a cloud's block, each with the field whose marker names it.
func (s Source) Provider(block string) (Provider, error) {
	var provider Provider
	data, err := providers.ReadFile("terraform/" + block + ".yaml")
	if err != nil {
		return provider, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&provider); err != nil {
		return provider, fmt.Errorf("terraform/%s.yaml: %w", block, err)
	}
	for _, variant := range Variants {
		if variant.Block != block {
			continue
		}
		table, err := s.Table(variant)
		if err != nil {
			return provider, err
		}
		for _, resource := range provider.Resources {
			if resource.Serves(variant.Name) {
				resource.resolve(table)
			}
		}
	}
	return provider, nil
}

// Serves reports whether the resource type is for a variant of its cloud.
func (r Resource) Serves(variant string) bool {
	return len(r.Variants) == 0 || slices.Contains(r.Variants, variant)
}

func (r Resource) resolve(table *Table) {
	for _, scope := range r.Scopes {
		for f := range table.Scopes[scope].All() {
			for _, name := range f.Terraform {
				name = strings.TrimPrefix(name, "/")
				if argument, listed := r.Arguments[name]; listed && argument == (Argument{}) && f.Refusal == "" {
					r.Arguments[name] = Argument{Field: f.Name()}
				}
			}
		}
	}
}

// Coverage counts arguments by what stands for them.
type Coverage struct{ Fields, Implied, Obsolete, Missing int }

// Coverage counts the arguments of the resource types that serve a variant or, with none named, of all.
func (p Provider) Coverage(variant string) (c Coverage) {
	for _, resource := range p.Resources {
		for _, argument := range resource.Arguments {
			switch {
			case variant != "" && !resource.Serves(variant):
			case argument.Field != "":
				c.Fields++
			case argument.Implied != "":
				c.Implied++
			case argument.Obsolete != "":
				c.Obsolete++
			default:
				c.Missing++
			}
		}
	}
	return c
}

// Percent is the share of the arguments that are covered, among those that are not obsolete. It is rounded down.
func (c Coverage) Percent() int {
	covered := c.Fields + c.Implied
	return 100 * covered / max(1, covered+c.Missing)
}

var resources = sync.OnceValue(func() map[string]Resource {
	all := map[string]Resource{}
	for _, block := range Blocks() {
		for _, resource := range must(Generated().Provider(block)).Resources {
			all[resource.Type] = resource
		}
	}
	return all
})

// ResourceOf returns a Terraform resource type that Slipway can take the place of. Callers must not change it.
func ResourceOf(resourceType string) (Resource, bool) {
	resource, known := resources()[resourceType]
	return resource, known
}

var attributeIndex = regexp.MustCompile(`\.\d+\b|\[\d+\]`)

// Meant returns the Names of the fields that an author meant by setting some attributes, and, by argument, why
// any has no field. An attribute's path may hold indexes, and go on into a map. Those that are no argument,
// such as id, are passed over, and so are those that Slipway implies.
func (r Resource) Meant(attributes []string) (fields []string, lost map[string]string) {
	meant, lost := map[string]bool{}, map[string]string{}
	for _, attribute := range attributes {
		attribute = attributeIndex.ReplaceAllString(attribute, "")
		for name, argument := range r.Arguments {
			switch {
			case !within(attribute, name), argument.Implied != "":
			case argument.Field != "":
				meant[argument.Field] = true
			default:
				lost[name] = argument.Why()
			}
		}
	}
	return slices.Sorted(maps.Keys(meant)), lost
}

// Why says why the argument has no field.
func (a Argument) Why() string {
	switch {
	case a.Implied != "":
		return "not needed: " + a.Implied
	case a.Obsolete != "":
		return "obsolete: " + a.Obsolete
	case a.Missing != "":
		return "no field: " + a.Missing
	}
	return "no field"
}
