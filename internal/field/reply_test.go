package field

import (
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// anyReply draws a reply with values of any shape at the places where fields are read.
func anyReply(t *rapid.T, fields Fields) Tree {
	reply := Tree{}
	for _, f := range fields {
		for _, path := range f.Read {
			inner := anyReply(t, f.Members)
			shapes := []any{
				inner, inner, []any{inner, nil}, nil, "", "text", true, json.Number("1.5"),
				[]any{}, []any{[]any{"a"}}, Tree{"a": nil},
			}
			path.Set(reply, rapid.SampledFrom(shapes).Draw(t, f.Path))
		}
	}
	return reply
}

func TestAnyReplyIsReadAndLeftAsItWas(t *testing.T) {
	tables := []*Table{sampleTable(t, "huawei")}
	for _, variant := range Variants {
		tables = append(tables, For(variant.Name))
	}
	rapid.Check(t, func(t *rapid.T) {
		fields := rapid.SampledFrom(tables).Draw(t, "table").Scopes[rapid.SampledFrom(Scopes[:3]).Draw(t, "scope")]
		edit := Edit{Declared: Tree{}, Live: anyReply(t, fields)}
		for f := range fields.All() {
			if f.Examples != nil {
				at := MustPath(f.Path)
				at.Set(edit.Declared, Clone(f.Examples[0]))
				edit.Changed = append(edit.Changed, f.Path)
			}
		}
		before := Clone(edit.Live)

		fields.Unread(edit.Live, edit.Declared)
		fields.Update(Tree{}, edit)
		fields.Create(fields.AsCreate(edit.Live), fields.Read(edit.Live, edit.Declared))
		require.Equal(t, before, edit.Live)
	})
}
