// Package field is the table of the cluster file's fields. A field is declared
// once, by markers on a struct of package spec; the schema, the reference pages,
// validation, requests, the read-back and the change rules all follow from the
// table. docs/adding-a-cloud.md lists the markers.
//
// Values are JSON trees throughout, so that spec can import this package.
package field

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Variant is one API of a cloud.
type Variant struct {
	Name string
	// Block is the key of the cloud's blocks in a cluster file.
	Block string
	// Title completes "on ...".
	Title string
}

// Variants lists every API.
var Variants = []Variant{
	{"vpc", "ibm", "IBM VPC"},
	{"classic", "ibm", "IBM classic"},
	{"oci", "oci", "Oracle"},
	{"huawei", "cce", "Huawei Cloud"},
	{"otc", "cce", "Open Telekom Cloud"},
	{"gen2", "vkcs", "VK Cloud generation 2"},
	{"gen1", "vkcs", "VK Cloud generation 1"},
}

// Blocks lists the keys of the clouds' blocks.
func Blocks() (blocks []string) {
	for _, variant := range Variants {
		blocks = append(blocks, variant.Block)
	}
	return slices.Compact(blocks)
}

// Scope is the part of a cluster that a field describes.
type Scope string

// The scopes.
const (
	Cluster Scope = "cluster"
	Pool    Scope = "pool"
	Zone    Scope = "zone"
	Addon   Scope = "addon"
)

// Scopes lists the scopes, from the outside in.
var Scopes = []Scope{Cluster, Pool, Zone, Addon}

// Kind is the type of a field's value or, in a list or map, of each value.
type Kind string

// The kinds, as the reference pages call them.
const (
	Text     Kind = "text"
	Boolean  Kind = "boolean"
	Integer  Kind = "integer"
	Number   Kind = "number"
	Duration Kind = "duration"
	Secret   Kind = "secret"
	FreeForm Kind = "free-form"
	Struct   Kind = "object"
)

// Change is what it takes to change a field of something that exists.
type Change string

// The classes of change.
const (
	Fixed    Change = "fixed"
	InPlace  Change = "in-place"
	NewNodes Change = "new-nodes"
	Restarts Change = "restarts"
	Reattach Change = "reattach"
)

// Field is a field of the cluster file, as one variant treats it.
type Field struct {
	Scope Scope
	// Key is the last part of Path, which starts at the scope. A path passes through a list without an index.
	Key, Path string
	Doc       string
	Kind      Kind
	List, Map bool
	// Members are the fields of a Struct, or of each item in a list of them.
	Members Fields
	// Own is set for the fields of the cloud's block, and for shared ones that the cloud maps.
	Own bool
	// Refusal says why the variant does not take the field, if it does not.
	Refusal string

	Limits
	Behaviour
	Wire

	// Terraform names the arguments that mean this field.
	Terraform []string
	// Examples are a value to create with and, unless the field is fixed, one to change it to.
	Examples []any
	// Group names the fields whose examples go together. Those with none go with each other.
	Group string

	// depth counts the lists and maps around each value.
	depth int
}

// Limits say which values are valid. All but Required, MaxItems and Unique hold for each value of a list or map.
type Limits struct {
	Required, Unique    bool
	Enum                []string
	Min, Max            *float64
	MaxItems, MaxLength int
	Pattern             *regexp.Regexp
	// Check names a syntax that package spec knows.
	Check Call
	Hint  string
}

// Behaviour is what the planner needs to know.
type Behaviour struct {
	Change            Change
	Note              string
	Ladder            []string
	Once, AfterCreate bool
	// Grows marks a list that can gain items, and lose none.
	Grows bool
	// Steers marks a field that only tells Slipway what to do, and is never compared.
	Steers bool
	// WriteOnly fields are in no reply. Sensitive ones are, and may hold secrets.
	WriteOnly, Sensitive bool
	// DeclaredOnly fields are read only if declared, so that discovery leaves them out.
	DeclaredOnly bool
	// Managed maps reach an adapter whole, so that a key which they lack is removed.
	Managed bool
	// Default is what the cloud does when the field is unset.
	Default any
}

// Wire is where and how the cloud's API holds a field. Paths start at the
// enclosing field's. A nil path leaves that direction to the adapter's code.
type Wire struct {
	Create, Update Path
	// Read lists the places to look, in order.
	Read []Path
	// Call names the update request that carries the field, unless it is the main one.
	Call string
	// Whole is an object that an update replaces, so that it must repeat what is there. Empty means the field's own.
	Whole Path
	Form  Call
	// Spellings gives the cloud's value for each of the spec's.
	Spellings map[string]any
	// With are constants that are sent along with the field.
	With []Constant
}

// Call is a name with arguments, written name(a,b).
type Call struct {
	Name string
	Args []string
}

// Constant is a value at a path.
type Constant struct {
	Path  Path
	Value any
}

// Name is the field's scope and path, such as pool.oci.nsgs.
func (f *Field) Name() string { return string(f.Scope) + "." + f.Path }

// Block reports whether the field only holds other fields.
func (f *Field) Block() bool { return f.Kind == Struct && !f.List }

// Fields are the fields of one object.
type Fields []*Field

// All yields each field, and then its members.
func (fields Fields) All() iter.Seq[*Field] {
	return func(yield func(*Field) bool) { fields.each(yield) }
}

func (fields Fields) each(yield func(*Field) bool) bool {
	for _, f := range fields {
		if !yield(f) || !f.Members.each(yield) {
			return false
		}
	}
	return true
}

// Table is every field of one variant.
type Table struct {
	Variant
	Scopes map[Scope]Fields
}

// All yields the fields of every scope.
func (t *Table) All() iter.Seq[*Field] {
	var all Fields
	for _, scope := range Scopes {
		all = append(all, t.Scopes[scope]...)
	}
	return all.All()
}

// Named returns the field of a Name, or nil.
func (t *Table) Named(name string) *Field {
	scope, path, _ := strings.Cut(name, ".")
	for f := range t.Scopes[Scope(scope)].All() {
		if f.Path == path {
			return f
		}
	}
	return nil
}

// For returns a variant's table, which callers must not change. It is nil for an unknown variant.
func For(variant string) *Table { return tables()[variant] }

var tables = sync.OnceValue(func() map[string]*Table {
	all := map[string]*Table{}
	for _, variant := range Variants {
		all[variant.Name] = must(Generated().Table(variant))
	}
	return all
})

// within reports whether a path is parent, or lies below it.
func within(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
