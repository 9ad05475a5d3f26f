package ibm

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/sim"
)

func TestCredentialsAsIBMHandsThemOut(t *testing.T) {
	key := sim.Env("ibm")["IC_API_KEY"]
	write := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	keyFile := write("apikey.json", "\uFEFF{\r\n\t\"name\": \"ci\",\r\n\t\"apikey\": \""+key+"\"\r\n}\r\n")
	staging := write(".bluemix/config.json", `{"IAMToken":"Bearer a.b.c","IAMEndpoint":"https://iam.test.cloud.ibm.com"}`)
	type variables = map[string]string
	for name, test := range map[string]struct {
		variables variables
		block     *cloud.IBMAccount
		refusal   string
	}{
		"a key file": {block: &cloud.IBMAccount{APIKey: &cloud.Source{File: keyFile}}},
		"@FILE":      {variables: variables{"IBMCLOUD_API_KEY": "@" + keyFile}},
		"a profile by name": {variables: variables{"IC_API_KEY": key, "IC_IAM_PROFILE_NAME": "example",
			"IC_ACCOUNT_ID": simTenant}},
		"another source's profile": {variables: variables{"IC_IAM_PROFILE_ID": "other"},
			block: &cloud.IBMAccount{APIKey: &cloud.Source{Value: key}}},
		"an unknown profile": {variables: variables{"IC_API_KEY": key, "IC_IAM_PROFILE_NAME": "other",
			"IC_ACCOUNT_ID": simTenant}, refusal: "profile"},
		"a name with no account": {variables: variables{"IC_API_KEY": key, "IC_IAM_PROFILE_NAME": "example"},
			refusal: "IC_IAM_PROFILE_NAME"},
		"another account": {variables: variables{"IC_API_KEY": key + "-other", "IC_ACCOUNT_ID": simTenant},
			refusal: "IC_ACCOUNT_ID"},
		"an endpoints file": {variables: variables{"IC_API_KEY": key, "IC_ENDPOINTS_FILE_PATH": "x"},
			refusal: "IC_ENDPOINTS_FILE_PATH"},
		"JSON with no key": {variables: variables{"IC_API_KEY": `{"name":"ci"}`}, refusal: "no apikey"},
		"another cloud's token": {variables: variables{"HOME": filepath.Dir(filepath.Dir(staging))},
			refusal: "not sent to another cloud"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.variables, b.block = test.variables, test.block
			p, conn := b.open(example(t, vpcExample))
			place, err := p.Locate(t.Context())
			if test.refusal != "" {
				require.True(t, cloud.Is(err, cloud.Auth), err)
				assert.ErrorContains(t, err, test.refusal)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, simTenant, place.Tenant)
			assert.NotContains(t, conn.Redact(key), key)
		})
	}
}
