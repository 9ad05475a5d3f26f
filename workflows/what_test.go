package workflows

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/record"
)

func TestDescribeSteps(t *testing.T) {
	resize := record.Step{ID: "pool/web", Action: record.Update, Changes: []record.Change{
		{Field: "size", From: []byte("2"), To: []byte("3")}, {Field: "labels.tier", From: []byte(`"web"`)},
	}}
	create := record.Step{ID: "addon/istio", Action: record.Create, Changes: resize.Changes}
	assert.Equal(t, `update pool/web (size 2 -> 3, labels.tier "web" -> unset); create addon/istio`,
		describeSteps([]record.Step{resize, create}))

	huge := record.Change{Field: strings.Repeat("配", 500), To: []byte(strings.Repeat("额", 500))}
	resize.Changes = slices.Repeat([]record.Change{huge}, 50)
	text := describeSteps(slices.Repeat([]record.Step{resize}, 100))
	assert.Less(t, len(text), longestWhat+20)
	assert.True(t, utf8.ValidString(text))
	assert.True(t, strings.HasSuffix(text, "and 49 more); and 99 more"), text)
}
