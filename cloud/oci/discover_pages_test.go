package oci

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func TestDiscoveryPagesPastOnePayload(t *testing.T) {
	h := conformance.New(t, Driver(), "../../examples/oci.yaml")
	h.Spec.Spec.Pools, h.Spec.Spec.Addons = h.Spec.Spec.Pools[:1], nil
	h.Spec.Spec.Pools[0].OCI.SSHPublicKey = "ssh-ed25519 " + strings.Repeat("A", 200<<10)
	var want, got []string
	for i := range 6 {
		want = append(want, fmt.Sprint("large-", i))
		require.Nil(t, h.Sibling(want[i]).Apply().Err)
	}

	search, pages := record.Search{Cloud: spec.OCI, Account: "sim", AllRegions: true, Paged: true}, 0
	for ; pages == 0 || search.After != ""; pages++ {
		page, err := step.Discover(t.Context(), h.Connector, search)
		require.NoError(t, err)
		require.Len(t, payload.Fitting(page), len(page))
		for _, one := range page {
			got, search.After = append(got, one.Spec.Metadata.Name), one.Next
		}
	}
	assert.Equal(t, want, got)
	assert.Equal(t, 2, pages)
}
