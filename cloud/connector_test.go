package cloud

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/spec"
)

func TestEachEditOfTheAccountsFileIsReportedOnce(t *testing.T) {
	connector := withAccounts(t, "  named: {}\n")
	var heard []error
	connector.OnReload = func(err error) { heard = append(heard, err) }
	good, err := os.ReadFile(connector.File)
	require.NoError(t, err)
	for _, edit := range []string{"", "  other: {timng: {}}\n", "  other: {}\n"} {
		require.NoError(t, os.WriteFile(connector.File, []byte(string(good)+edit), 0o600))
		connect(t, connector, "named")
		connect(t, connector, "named")
	}
	require.Len(t, heard, 2)
	assert.ErrorContains(t, heard[0], "timng")
	assert.NoError(t, heard[1])
}

func TestAStoredRegionIsCheckedBeforeItNamesAHost(t *testing.T) {
	connector := &Connector{Drivers: map[spec.Cloud]Driver{spec.OCI: {}}, Builtin: map[string]Account{"prod": {}}}
	_, _, err := connector.Open(spec.Cluster{Spec: spec.Spec{Cloud: spec.OCI, Account: "prod", Region: "a.invalid/"}})
	assert.True(t, Is(err, Invalid), err)
	assert.ErrorContains(t, err, "region")
}
