package field

import (
	"encoding/json"
	"maps"
	"slices"
)

// readPath is the first place in a reply that holds the field, or else the first of all.
func (f *Field) readPath(reply any) Path {
	for _, path := range f.Read {
		if !empty(path.Get(reply)) {
			return path
		}
	}
	if len(f.Read) == 0 {
		return nil
	}
	return f.Read[0]
}

func (f *Field) readable() bool { return f.Read != nil && f.Refusal == "" && !f.WriteOnly && !f.Steers }

// Read returns the fields that a reply shows, spelt as in the spec. It leaves out what it cannot make sense of and,
// unless they are declared, values that are empty, at their default or sensitive. Secrets are as the reply has them.
func (fields Fields) Read(reply, declared Tree) Tree {
	observed := Tree{}
	for _, f := range fields {
		if !f.readable() {
			continue
		}
		if value := f.read(f.readPath(reply).Get(reply), declared[f.Key]); value != nil {
			observed[f.Key] = value
		}
	}
	return observed
}

func (f *Field) read(raw, declared any) any {
	raw = f.unpack(raw)
	switch {
	case f.Block():
		object, _ := raw.(Tree)
		members, _ := declared.(Tree)
		if observed := f.Members.Read(object, members); len(observed) > 0 {
			return observed
		}
		return nil
	case declared == nil && (empty(raw) || f.withheld() || f.DeclaredOnly):
		return nil
	case empty(raw):
		return f.absent(raw, declared)
	case f.Kind == Struct:
		return f.readItems(raw, declared)
	}

	value, ok := f.decode(raw)
	_, isList := value.([]any)
	entries, isMap := value.(Tree)
	if !ok || isList != f.List || isMap != f.Map || declared == nil && f.isDefault(value) {
		return nil
	}
	if f.Map && f.withheld() {
		maps.DeleteFunc(entries, func(key string, _ any) bool { return Path{key}.Get(declared) == nil })
	}
	return value
}

func (f *Field) withheld() bool { return f.Sensitive && f.Kind != Struct || f.Kind == Secret }

func (f *Field) isDefault(value any) bool { return f.Default != nil && text(value) == text(f.Default) }

// absent is what a declared field reads as when a reply has nothing for it. Clouds leave out what is false or zero.
func (f *Field) absent(raw, declared any) any {
	switch {
	case f.Default != nil && (raw == nil || raw == ""):
		return Clone(f.Default)
	case empty(declared), declared == json.Number("0"), f.Kind == Duration && declared == "0s":
		return declared
	case f.Kind == Boolean && f.depth == 0:
		return f.Form.Name == "not"
	}
	return nil
}

// readItems reads each item for what any declared one sets, since the cloud may list them in another order.
func (f *Field) readItems(raw, declared any) any {
	items, isList := raw.([]any)
	if !isList {
		return nil
	}
	var asked any = Tree{}
	declaredItems, _ := declared.([]any)
	for _, item := range declaredItems {
		asked = Overlay(asked, item)
	}
	observed := make([]any, len(items))
	for i, item := range items {
		object, _ := item.(Tree)
		observed[i] = f.Members.Read(object, Overlay(asked, orEmpty(Path{i}.Get(declared))).(Tree))
	}
	return observed
}

func orEmpty(value any) Tree {
	if tree, isTree := value.(Tree); isTree {
		return tree
	}
	return Tree{}
}

// Hidden lists the paths of the fields that no reply shows.
func (fields Fields) Hidden() (paths []string) {
	for _, f := range fields {
		if f.WriteOnly && f.Refusal == "" {
			paths = append(paths, f.Path)
		} else {
			paths = append(paths, f.Members.Hidden()...)
		}
	}
	return paths
}

// Unread lists the paths in a reply that hold something, and that Read passes over. It names no value.
func (fields Fields) Unread(reply, declared Tree) []string {
	rest := Clone(reply).(Tree)
	fields.removeRead(rest, reply, declared)
	paths := settings(Path{}, rest)
	slices.Sort(paths)
	return slices.Compact(paths)
}

// removeRead deletes from rest, a copy of reply, what the fields account for.
func (fields Fields) removeRead(rest, reply any, declared Tree) {
	for _, f := range fields {
		if f.Refusal != "" {
			continue
		}
		for _, constant := range f.With {
			constant.Path.Remove(rest)
		}
		for _, path := range f.Read {
			raw := path.Get(reply)
			switch items, isList := raw.([]any); {
			case f.Block():
				f.Members.removeRead(path.Get(rest), raw, orEmpty(declared[f.Key]))
			case f.Kind == Struct && isList:
				for i, item := range items {
					f.Members.removeRead(path.Join(Path{i}).Get(rest), item, orEmpty(Path{f.Key, i}.Get(declared)))
				}
			case !f.readable() || f.accountsFor(raw, declared[f.Key]):
				path.Remove(rest)
			}
		}
	}
}

func (f *Field) accountsFor(raw, declared any) bool {
	value, ok := f.decode(f.unpack(raw))
	return f.read(raw, declared) != nil || ok && f.isDefault(value)
}

// settings lists the paths of the values that are not empty, false or zero. A path passes through a list.
func settings(at Path, value any) (paths []string) {
	switch value := value.(type) {
	case Tree:
		for key, inner := range value {
			paths = append(paths, settings(at.Join(Path{key}), inner)...)
		}
	case []any:
		for _, item := range value {
			paths = append(paths, settings(at, item)...)
		}
	default:
		if !empty(value) && value != false && value != json.Number("0") {
			paths = []string{at.String()}
		}
	}
	return paths
}

// AsCreate turns a reply into the start of a request that makes its like: each field moves to where a create has it.
func (fields Fields) AsCreate(reply Tree) Tree {
	request := Clone(reply).(Tree)
	var moved []Constant
	fields.Leaves(func(f *Field, create, _ Path, read []Path) {
		for _, from := range slices.Backward(read) {
			if value := from.Get(reply); create != nil && !empty(value) && !slices.Equal(from, create) {
				from.Remove(request)
				moved = append(moved, Constant{create, Clone(value)})
			}
		}
	})
	for _, constant := range moved {
		constant.Path.Set(request, constant.Value)
	}
	return request
}

// Leaves visits the fields that hold a value or a list, with their paths from the root of each message.
func (fields Fields) Leaves(visit func(f *Field, create, update Path, read []Path)) {
	fields.leaves(Path{}, Path{}, []Path{{}}, visit)
}

func (fields Fields) leaves(create, update Path, read []Path, visit func(*Field, Path, Path, []Path)) {
	for _, f := range fields {
		var places []Path
		for _, base := range read {
			for _, path := range f.Read {
				places = append(places, base.Join(path))
			}
		}
		switch {
		case f.Refusal != "":
		case f.Block():
			f.Members.leaves(create.Join(f.Create), update.Join(f.Update), places, visit)
		default:
			visit(f, create.Join(f.Create), update.Join(f.Update), places)
		}
	}
}
