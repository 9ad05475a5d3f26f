package field

import (
	"embed"
	"encoding/json"
	"maps"
	"sync"
)

// Declarations are what the generator found in one group of the spec's source files.
type Declarations struct {
	Types    map[string]Type `json:"types"`
	Mappings []Mapping       `json:"mappings,omitempty"`
}

// Type is a named type of the cluster file.
type Type struct {
	Doc string `json:"doc,omitempty"`
	// Constants are the values of a named string type.
	Constants []string `json:"constants,omitempty"`
	Members   []Member `json:"members,omitempty"`
}

// Member is a field of a struct. An embedded struct has no Key.
type Member struct {
	Name    string   `json:"name,omitempty"`
	Key     string   `json:"key,omitempty"`
	Type    string   `json:"type"`
	Doc     string   `json:"doc,omitempty"`
	Markers []string `json:"markers,omitempty"`
}

// Mapping gives one cloud's markers to a field that is declared elsewhere.
type Mapping struct {
	// Field is a scope and a path, such as pool.tags.
	Field   string   `json:"field"`
	Doc     string   `json:"doc,omitempty"`
	Markers []string `json:"markers,omitempty"`
}

// SharedGroup names the declarations that belong to no cloud. Every other group is named after a cloud's block.
const SharedGroup = "shared"

// Source is all declarations, by group.
type Source map[string]Declarations

// Types returns the types of every group.
func (s Source) Types() map[string]Type {
	types := map[string]Type{}
	for _, group := range s {
		maps.Copy(types, group.Types)
	}
	return types
}

//go:embed generated/*.json
var generated embed.FS

// Generated returns the declarations as of the last go generate.
var Generated = sync.OnceValue(func() Source {
	source := Source{}
	for _, group := range append(Blocks(), SharedGroup) {
		var declarations Declarations
		must(0, json.Unmarshal(must(generated.ReadFile("generated/"+group+".json")), &declarations))
		source[group] = declarations
	}
	return source
})

// must is for what is compiled in, and which the generator has checked.
func must[T any](value T, err error) T {
	if err != nil {
		panic("field: " + err.Error() + "; run go generate ./spec")
	}
	return value
}
