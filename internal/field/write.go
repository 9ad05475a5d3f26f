package field

import "slices"

// Create lays what is declared on a create request. Secrets must have been revealed.
// A map keeps the request's other keys, and a list's items keep theirs.
func (fields Fields) Create(request, declared Tree) {
	fields.write(request, Path{}, declared, func(f *Field) Path { return f.Create })
}

func (fields Fields) write(request Tree, base Path, declared Tree, pathOf func(*Field) Path) {
	for _, f := range fields {
		value, at := declared[f.Key], base.Join(pathOf(f))
		if value == nil || at == nil || f.Refusal != "" {
			continue
		}
		if f.Block() {
			f.Members.write(request, at, value.(Tree), pathOf)
		} else {
			at.Set(request, f.over(at.Get(request), value, pathOf))
		}
		for _, constant := range f.With {
			base.Join(constant.Path).Set(request, Clone(constant.Value))
		}
	}
}

// over returns a declared value in the cloud's form, with what it does not declare taken from under.
func (f *Field) over(under, value any, pathOf func(*Field) Path) any {
	switch {
	case f.Kind == Struct:
		items, _ := f.unpack(under).([]any)
		return f.pack(f.itemsOver(items, value.([]any), pathOf))
	case f.Map:
		return f.pack(Overlay(f.unpack(under), f.encode(value)))
	}
	return f.pack(f.encode(value))
}

// itemsOver lays each declared item on the one that it stands for: the one that
// already agrees with it or else, if the list keeps its length, the next that is left.
func (f *Field) itemsOver(under, declared []any, pathOf func(*Field) Path) []any {
	sameLength, left := len(under) == len(declared), slices.Clone(under)
	items := make([]any, len(declared))
	for i, item := range declared {
		alone := Tree{}
		f.Members.write(alone, Path{}, item.(Tree), pathOf)
		if same := slices.IndexFunc(left, func(have any) bool { return Covers(have, alone) }); same >= 0 {
			items[i] = orEmpty(left[same])
			left = slices.Delete(left, same, same+1)
		}
	}
	for i, item := range declared {
		if items[i] == nil && sameLength {
			items[i], left = left[0], left[1:]
		}
		merged := Clone(orEmpty(items[i])).(Tree)
		f.Members.write(merged, Path{}, item.(Tree), pathOf)
		items[i] = merged
	}
	return items
}

// Edit is an update of some fields.
type Edit struct {
	// Call names the request. The main one has no name.
	Call string
	// Changed are paths into the spec, as the planner gives them.
	Changed []string
	// Declared is the spec, with its secrets revealed, and Live is a fresh read.
	Declared, Live Tree
}

// Update lays the changed fields that its call carries on an update request, and reports whether there are any.
func (fields Fields) Update(request Tree, edit Edit) bool {
	u := update{Edit: edit}
	u.gather(fields, edit.Declared, place{to: Path{}, from: Path{}}, false)
	// What is only repeated goes first, lest it bring back a key that the edit removes.
	for _, whole := range u.repeated {
		value := Clone(whole.from.Get(edit.Live))
		if own := whole.to.Get(request); own != nil {
			value = Overlay(value, own)
		}
		if value != nil {
			whole.to.Set(request, value)
		}
	}
	for _, constant := range u.written {
		constant.Path.Set(request, constant.Value)
	}
	return len(u.written) > 0
}

type update struct {
	Edit
	repeated []place
	written  []Constant
}

// place is where something is in the request, and in the read.
type place struct{ to, from Path }

// gather takes the changed fields or, with all, every declared one.
func (u *update) gather(fields Fields, declared Tree, base place, all bool) {
	for _, f := range fields {
		value := declared[f.Key]
		changed := slices.ContainsFunc(u.Changed, func(path string) bool { return within(path, f.Path) })
		here := place{base.to.Join(f.Update), base.from.Join(f.readPath(base.from.Get(u.Live)))}
		if here.to == nil || f.Refusal != "" || !changed && (!all || value == nil) {
			continue
		}

		before := len(u.written)
		if f.Block() {
			members, _ := value.(Tree)
			whole := f.Whole != nil && f.Call == u.Call
			u.gather(f.Members, members, here, all || whole || slices.Contains(u.Changed, f.Path))
		} else if f.Call == u.Call {
			u.set(f, value, here)
		}
		if len(u.written) == before {
			continue
		}
		for _, constant := range f.With {
			u.written = append(u.written, Constant{base.to.Join(constant.Path), Clone(constant.Value)})
		}
		if len(f.Whole) > 0 {
			u.repeated = append(u.repeated, place{f.Whole, f.Whole})
		} else if f.Whole != nil {
			u.repeated = append(u.repeated, here)
		}
	}
}

func (u *update) set(f *Field, value any, at place) {
	under := at.from.Get(u.Live)
	if f.Managed {
		under, value = nil, orEmpty(value)
	}
	if value != nil {
		u.written = append(u.written, Constant{at.to, f.over(under, value, func(f *Field) Path { return f.Update })})
	}
}
