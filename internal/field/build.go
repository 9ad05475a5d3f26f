package field

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	scopeTypes = map[Scope]string{Cluster: "Spec", Pool: "Pool", Zone: "Zone", Addon: "Addon"}
	kinds      = map[string]Kind{
		"string": Text, "bool": Boolean, "int": Integer, "int32": Integer, "int64": Integer,
		"float32": Number, "float64": Number, "Duration": Duration, "Secret": Secret, "Values": FreeForm,
	}
)

type builder struct {
	variant  Variant
	types    map[string]Type
	mappings []Mapping
	problems []error
}

// Table resolves the declarations for one variant.
func (s Source) Table(variant Variant) (*Table, error) {
	b := builder{variant: variant, types: s.Types(), mappings: s[variant.Block].Mappings}
	table := &Table{Variant: variant, Scopes: map[Scope]Fields{}}
	for _, scope := range Scopes {
		root := &Field{Scope: scope, Behaviour: Behaviour{Change: Fixed}}
		table.Scopes[scope] = b.members(scopeTypes[scope], root)
	}
	for _, mapping := range b.mappings {
		if table.Named(mapping.Field) == nil {
			b.problems = append(b.problems, fmt.Errorf("+field=%s names no field", mapping.Field))
		}
	}
	return table, errors.Join(b.problems...)
}

func (b *builder) members(typeName string, parent *Field) (fields Fields) {
	for _, member := range b.types[typeName].Members {
		isBlock := parent.Path == "" && slices.Contains(Blocks(), member.Key)
		switch {
		case member.Key == "":
			fields = append(fields, b.members(member.Type, parent)...)
		case isBlock && member.Key != b.variant.Block:
		case slices.Contains([]string{"[]Pool", "[]Zone", "[]Addon"}, member.Type):
			// Each is a scope of its own.
		default:
			fields = append(fields, b.field(member, parent, isBlock))
		}
	}
	return fields
}

func (b *builder) field(member Member, parent *Field, isBlock bool) *Field {
	f := &Field{
		Scope: parent.Scope, Key: member.Key, Path: strings.TrimPrefix(parent.Path+"."+member.Key, "."),
		Own: parent.Own || isBlock, Refusal: parent.Refusal, Group: parent.Group, Behaviour: parent.Behaviour,
	}
	f.Call, f.Ladder, f.Default = parent.Call, nil, nil
	typeName := f.setType(member.Type, b.types)
	f.Doc = Describe(member, b.types)

	markers, mapped := slices.Clone(member.Markers), false
	for _, mapping := range b.mappings {
		if mapping.Field == f.Name() {
			markers, mapped = append(markers, mapping.Markers...), true
			f.Doc = strings.TrimSpace(f.Doc + " " + mapping.Doc)
		}
	}
	f.Own = f.Own || mapped
	err := f.mark(markers, b.variant, mapped)
	if f.Kind == "" {
		err = fmt.Errorf("the type %s is not supported", member.Type)
	}
	if err != nil {
		b.problems = append(b.problems, fmt.Errorf("%s: %w", f.Name(), err))
	}

	if f.Kind == Struct {
		f.Members = b.members(typeName, f)
	}
	for inner := range f.Members.All() {
		inner.Terraform = prefixed(f.Terraform, inner.Terraform)
	}
	return f
}

// prefixed puts a block's names before those of an argument in it. A name that starts with a slash stands alone.
func prefixed(blocks, names []string) (all []string) {
	for _, name := range names {
		if len(blocks) == 0 || strings.HasPrefix(name, "/") {
			all = append(all, name)
			continue
		}
		for _, block := range blocks {
			all = append(all, block+"."+name)
		}
	}
	return all
}

// setType reads a Go type, and returns the name of the innermost one.
func (f *Field) setType(goType string, types map[string]Type) string {
	goType = strings.ReplaceAll(goType, "*", "")
	f.List, f.Map = strings.HasPrefix(goType, "[]"), strings.HasPrefix(goType, "map[") || goType == "Values"
	f.depth = strings.Count(goType, "]")
	name := innermost(goType)
	f.Kind = kinds[name]
	switch {
	case f.Kind != "":
	case types[name].Constants != nil:
		f.Kind, f.Enum = Text, types[name].Constants
	case types[name].Members != nil && !f.Map && f.depth <= 1:
		f.Kind = Struct
	}
	return name
}

func innermost(goType string) string { return goType[strings.LastIndexAny(goType, "]*")+1:] }

// Describe gives a member's comment, or else its type's, and calls the member by its key.
func Describe(member Member, types map[string]Type) string {
	name, doc := member.Name, member.Doc
	if doc == "" {
		name = innermost(member.Type)
		doc = types[name].Doc
	}
	if rest, ok := strings.CutPrefix(doc, name+" "); ok {
		return member.Key + " " + rest
	}
	return doc
}

// LimitsOf returns the limits that a member has on every variant and wherever its struct is used.
func LimitsOf(member Member) Limits {
	var f Field
	for _, marker := range member.Markers {
		name, value, _ := strings.Cut(marker, "=")
		varies := slices.ContainsFunc(member.Markers, func(other string) bool {
			return strings.HasPrefix(other, name+":")
		})
		if !varies {
			_, _ = f.Limits.mark(name, value) // the generator has checked them
		}
	}
	return f.Limits
}
