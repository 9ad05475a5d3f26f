package payload

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/converter"
)

func TestSizeIsTemporals(t *testing.T) {
	for _, value := range []any{"plain", "<a & b>\u2028é\n", map[string]any{"a": []int{1}}} {
		encoded, err := converter.GetDefaultDataConverter().ToPayload(value)
		require.NoError(t, err)
		assert.Len(t, encoded.GetData(), Size(value))
	}
}

func TestTheLargestPartsFitTogether(t *testing.T) {
	const limit, pastJobs = 2 << 20, 200 << 10
	assert.Less(t, 2*MaxSpec+MaxLedger+MaxChanges, limit, "an order")
	assert.Less(t, MaxSpec+MaxLedger+2*MaxChanges+MaxCauses+pastJobs, limit, "a record")
}

func TestFitting(t *testing.T) {
	third := strings.Repeat(">", MaxResults/6/3)
	assert.Len(t, Fitting([]string{third, third, third}), 2)
	assert.Len(t, Fitting([]string{strings.Repeat(third, 4), ""}), 1)
}
