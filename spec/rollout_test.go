package spec

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const goodRollout = `apiVersion: slipway/v1
kind: Rollout
metadata: {name: upgrade}
spec:
  maxFailures: 0
  waves:
    - {name: dev, selector: env=dev, soak: 1h}
    - {name: prod, selector: env=prod, batches: [1, 10%, 100%], approve: true, soak: 24h, checks: [error-rate]}
`

var badRollouts = []struct{ from, to, want string }{
	{"kind: Rollout", "kind: Cluster", "r.yaml:2:7: this is not a rollout"},
	{"name: upgrade", "name: Up/grade", "is not a name"},
	{"maxFailures: 0", "maxFailures: -1", "cannot be negative"},
	{"name: prod", "name: dev", "an earlier wave is named"},
	{"env=dev", `"env in dev"`, "the selector is not valid"},
	{"env=dev", "slipway-clod!=oci", `"slipway-clod" is not a built-in key`},
	{"selector: env=dev, ", "", "leaves none to those after it"},
	{"10%", "0", `"0" is not the size of a batch`},
	{"10%", "101%", `"101%" is not the size of a batch`},
	{"soak: 1h", "soak: 1d", "write a duration"},
	{"soak: 1h", "soak: -1h", "cannot be negative"},
	{"approve:", "aprove:", "approve"},
	{goodRollout, "", "r.yaml"},
}

func TestARolloutFileIsCheckedAsItIsRead(t *testing.T) {
	clean, err := ParseRollout("r.yaml", []byte(goodRollout))
	require.NoError(t, err)
	saved, err := ParseRollout("r.yaml", []byte("\ufeff---\r\n"+strings.ReplaceAll(goodRollout, "\n", "\r\n")))
	require.NoError(t, err)
	assert.Equal(t, clean, saved)

	prod := clean.Spec.Waves[1]
	for batch, want := range []int{1, 3, 25, 25} {
		assert.Equal(t, want, prod.BatchSize(batch+1, 25))
	}
	for _, c := range badRollouts {
		_, err := ParseRollout("r.yaml", []byte(strings.Replace(goodRollout, c.from, c.to, 1)))
		assert.ErrorContains(t, err, c.want)
	}
}

// A saved plan keeps a rollout as JSON, and a batch of no clusters would never end.
func FuzzParseRollout(f *testing.F) {
	f.Add(goodRollout)
	for _, c := range badRollouts {
		f.Add(strings.Replace(goodRollout, c.from, c.to, 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		rollout, err := ParseRollout("r.yaml", []byte(text))
		if err != nil {
			require.NotEmpty(t, err.Error())
			return
		}
		encoded, err := json.Marshal(rollout)
		require.NoError(t, err)
		again, err := ParseRollout("r.json", encoded)
		require.NoError(t, err)
		reencoded, err := json.Marshal(again)
		require.NoError(t, err)
		require.JSONEq(t, string(encoded), string(reencoded))
		for _, wave := range rollout.Spec.Waves {
			require.Positive(t, wave.BatchSize(len(wave.Batches)+1, 1))
		}
	})
}
