package event

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/eventlog/pages"
	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/record"
)

func TestTheLargestEventFitsTheLog(t *testing.T) {
	for _, letter := range []string{"<", "é", "\x00"} {
		long := strings.Repeat(letter, 20_000)
		value, _ := json.Marshal([]string{long})
		changes := slices.Repeat([]record.EventChange{{Step: "addon/a", Field: "values", From: value, To: value}}, 100)
		short := Abridged(record.Event{
			Message: long, By: long, Reason: long, Changes: changes,
			Labels: map[string]string{"a": strings.Repeat("b", longestLabels-10)},
			Error:  &cloud.Error{Code: long, Message: long, Hint: long, RequestID: long},
		})
		assert.Less(t, payload.Size(short), pages.MaxEvent)
		assert.True(t, utf8.ValidString(short.Message))
		assert.NotEmpty(t, short.Changes)
		assert.Equal(t, len(changes), len(short.Changes)+short.Omitted)
		assert.Equal(t, short, Abridged(short))
	}
}
