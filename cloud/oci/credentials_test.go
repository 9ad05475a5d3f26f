package oci

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oracle/oci-go-sdk/v65/common"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/spec"
)

// connect opens a provider whose every request goes to a simulator.
func connect(t *testing.T, block *cloud.OCIAccount, variables map[string]string, principal principalFunc) (cloud.Provider, *cloud.Conn, *int) {
	t.Helper()
	simulator, err := sim.New(sim.Options{})
	require.NoError(t, err)
	server := httptest.NewServer(simulator)
	t.Cleanup(server.Close)
	calls := new(0)
	connector := &cloud.Connector{
		Drivers: map[spec.Cloud]cloud.Driver{spec.OCI: driver(principal)},
		Builtin: map[string]cloud.Account{"test": {
			OCI: block, Simulator: server.URL, Variables: func(_ spec.Cloud, name string) string { return variables[name] },
		}},
		OnCall: func(cloud.Call) { *calls++ },
	}
	provider, conn, err := connector.Open(spec.Cluster{Spec: spec.Spec{Cloud: spec.OCI, Account: "test", Region: "us-ashburn-1"}})
	require.NoError(t, err)
	return provider, conn, calls
}

func noPrincipal(t *testing.T) principalFunc {
	return func(cloud.OCIAccount, *http.Client) (identity, error) {
		t.Error("the metadata service would have been asked")
		return identity{}, errors.New("no metadata service")
	}
}

// homeWith returns a home directory with the simulator's key and a config file.
func homeWith(t *testing.T, config string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, ".oci"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".oci", "key.pem"), []byte(sim.Env("oci")["OCI_CLI_KEY_CONTENT"]), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".oci", "config"), []byte(config), 0o600))
	return dir
}

func with(variables map[string]string, name, value string) map[string]string {
	variables = maps.Clone(variables)
	variables[name] = value
	return variables
}

func simProfile() string {
	env := sim.Env("oci")
	return fmt.Sprintf("[DEFAULT]\nuser=%s\nfingerprint = %s\nkey_file=~/.oci/key.pem # rotated yearly\ntenancy=%s\n",
		env["OCI_CLI_USER"], env["OCI_CLI_FINGERPRINT"], env["OCI_CLI_TENANCY"])
}

func TestCredentialsAreFound(t *testing.T) {
	env := sim.Env("oci")
	tenancy, other := env["OCI_CLI_TENANCY"], env["OCI_CLI_TENANCY"]+"-other"
	home := homeWith(t, "\ufeff# saved on Windows\r\n"+strings.ReplaceAll(simProfile()+"[OTHER]\ntenancy="+other+"\n", "\n", "\r\n"))
	for name, test := range map[string]struct {
		block     *cloud.OCIAccount
		variables map[string]string
		want      string
	}{
		"the CLI's variables": {nil, env, tenancy},
		"Terraform's variables": {nil, map[string]string{
			"TF_VAR_tenancy_ocid": tenancy, "TF_VAR_user_ocid": env["OCI_CLI_USER"], "TF_VAR_fingerprint": env["OCI_CLI_FINGERPRINT"],
			"TF_VAR_private_key_path": filepath.Join(home, ".oci", "key.pem"),
		}, tenancy},
		"Terraform's key on one line": {nil, map[string]string{
			"TF_VAR_tenancy_ocid": other, "TF_VAR_user_ocid": env["OCI_CLI_USER"], "TF_VAR_fingerprint": env["OCI_CLI_FINGERPRINT"],
			"TF_VAR_private_key": strings.ReplaceAll(env["OCI_CLI_KEY_CONTENT"], "\n", `\n`), "OCI_CLI_TENANCY": tenancy,
		}, other},
		"Terraform's profile":     {nil, map[string]string{"HOME": home, "TF_VAR_config_file_profile": "OTHER"}, other},
		"the default profile":     {nil, map[string]string{"HOME": home}, tenancy},
		"a profile that inherits": {nil, map[string]string{"HOME": home, "OCI_CLI_PROFILE": "OTHER"}, other},
		"the account's profile":   {&cloud.OCIAccount{Profile: "OTHER"}, map[string]string{"HOME": home, "OCI_CLI_USER": "ignored"}, other},
		"the account's key": {&cloud.OCIAccount{
			Tenancy: other, User: env["OCI_CLI_USER"], Fingerprint: env["OCI_CLI_FINGERPRINT"], PrivateKey: &cloud.Source{Value: env["OCI_CLI_KEY_CONTENT"]},
		}, env, other},
	} {
		t.Run(name, func(t *testing.T) {
			provider, conn, _ := connect(t, test.block, test.variables, noPrincipal(t))
			require.NoError(t, provider.Ping(t.Context()))
			place, err := provider.Locate(t.Context())
			require.NoError(t, err)
			assert.Equal(t, test.want, place.Tenant)
			assert.NotContains(t, conn.Redact(env["OCI_CLI_KEY_CONTENT"]), "PRIVATE KEY")
		})
	}
}

func TestBadCredentialsAreNamedBeforeAnyRequest(t *testing.T) {
	inHome := func(config string) map[string]string { return map[string]string{"HOME": homeWith(t, config)} }
	for name, test := range map[string]struct {
		block     *cloud.OCIAccount
		variables map[string]string
		want      string
	}{
		"none":                      {nil, nil, "OCI_CLI_TENANCY"},
		"some of the variables":     {nil, map[string]string{"OCI_CLI_USER": "u", "OCI_CLI_TENANCY": "t"}, "gives no fingerprint, private key"},
		"half a key in the block":   {&cloud.OCIAccount{Tenancy: "t"}, sim.Env("oci"), "gives no user"},
		"no such profile":           {&cloud.OCIAccount{Profile: "PROD"}, inHome(simProfile()), "no profile PROD"},
		"a line that is no key":     {nil, inHome(simProfile() + "pass_phrase hunter2\n"), "holds a line"},
		"a principal in a file":     {nil, inHome("[DEFAULT]\nauthentication_type=instance_principal\n"), "instancePrincipal: true"},
		"Cloud Shell's profile":     {nil, inHome("[DEFAULT]\ndelegation_token_file=/etc/token\n"), "delegationToken"},
		"a principal in a variable": {nil, with(sim.Env("oci"), "OCI_CLI_AUTH", "instance_obo_user"), "OCI_CLI_AUTH"},
		"Terraform's principal":     {nil, with(sim.Env("oci"), "TF_VAR_auth", "InstancePrincipal"), "TF_VAR_auth"},
		"a tenancy over a profile":  {nil, with(inHome(simProfile()), "OCI_CLI_TENANCY", "t"), "OCI_CLI_TENANCY disagrees"},
		"a session with no token":   {nil, with(inHome(simProfile()), "OCI_CLI_AUTH", "security_token"), "security_token_file"},
		"two tools' variables":      {nil, with(with(sim.Env("oci"), "OCI_CLI_TENANCY", ""), "TF_VAR_tenancy_ocid", "t"), "gives no tenancy"},
		"delegation alone":          {&cloud.OCIAccount{DelegationToken: &cloud.Source{Value: "hunter2"}}, nil, "needs instancePrincipal"},
		"two identities":            {&cloud.OCIAccount{Profile: "PROD", InstancePrincipal: true}, nil, "more than one"},
		"a key that is not PEM":     {&cloud.OCIAccount{Tenancy: "t", User: "u", Fingerprint: "f", PrivateKey: &cloud.Source{Value: "hunter2"}}, nil, "PEM"},
	} {
		t.Run(name, func(t *testing.T) {
			provider, _, calls := connect(t, test.block, test.variables, noPrincipal(t))
			err := cloud.AsError(provider.Ping(t.Context()))
			require.NotNil(t, err)
			assert.Equal(t, cloud.Auth, err.Class)
			assert.Contains(t, err.Message+err.Hint, test.want)
			assert.NotContains(t, err.Message, "hunter2")
			assert.Zero(t, *calls)
		})
	}
}

func TestARotatedProfileIsReadAfterARefusal(t *testing.T) {
	home := homeWith(t, strings.Replace(simProfile(), "fingerprint = ", "fingerprint = 00", 1))
	provider, conn, calls := connect(t, nil, map[string]string{"HOME": home}, noPrincipal(t))
	require.True(t, cloud.Is(provider.Ping(t.Context()), cloud.Auth))
	assert.Equal(t, 1, *calls, "the SDK must not retry")

	require.NoError(t, os.WriteFile(filepath.Join(home, ".oci", "config"), []byte(simProfile()), 0o600))
	conn.Forget()
	assert.NoError(t, provider.Ping(t.Context()))
}

func TestTheInstancePrincipalIsUsedWhenAskedFor(t *testing.T) {
	env, asked := sim.Env("oci"), 0
	provider, _, _ := connect(t, &cloud.OCIAccount{InstancePrincipal: true}, nil, func(cloud.OCIAccount, *http.Client) (identity, error) {
		asked++
		return credentials{
			tenancy: env["OCI_CLI_TENANCY"], user: env["OCI_CLI_USER"], fingerprint: env["OCI_CLI_FINGERPRINT"], pem: env["OCI_CLI_KEY_CONTENT"],
		}.identity()
	})
	require.NoError(t, provider.Ping(t.Context()))
	require.NoError(t, provider.Ping(t.Context()))
	assert.Equal(t, 1, asked)
}

func TestPassPhrasesAreTakenAsWritten(t *testing.T) {
	key := simKey(t).key
	for written, passphrase := range map[string]string{`"quoted"`: `"quoted"`, "one #two": "one #two", `'meant' # bare`: "meant"} {
		//nolint:staticcheck // Oracle's tools write keys in this form
		encrypted, err := x509.EncryptPEMBlock(
			rand.Reader, "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key), []byte(passphrase), x509.PEMCipherAES128)
		require.NoError(t, err)
		home := homeWith(t, simProfile()+"pass_phrase = "+written+"\n")
		require.NoError(t, os.WriteFile(filepath.Join(home, ".oci", "key.pem"), pem.EncodeToMemory(encrypted), 0o600))
		provider, _, _ := connect(t, nil, map[string]string{"HOME": home}, noPrincipal(t))
		assert.NoError(t, provider.Ping(t.Context()), written)
	}
}

func TestARefusedSessionIsToBeRenewed(t *testing.T) {
	home := homeWith(t, simProfile()+"security_token_file=~/.oci/token\n")
	require.NoError(t, os.WriteFile(filepath.Join(home, ".oci", "token"), []byte("expired"), 0o600))
	provider, _, _ := connect(t, nil, map[string]string{"HOME": home}, noPrincipal(t))
	assert.Contains(t, cloud.AsError(provider.Ping(t.Context())).Hint, "oci session authenticate")
}

// failedExchange is a principal that cannot get its token.
type failedExchange struct {
	signingKey
	err error
}

func (f failedExchange) KeyID() (string, error) { return "", f.err }

func simKey(t *testing.T) signingKey {
	key, err := common.PrivateKeyFromBytes([]byte(sim.Env("oci")["OCI_CLI_KEY_CONTENT"]), nil)
	require.NoError(t, err)
	return signingKey{"id", key}
}

func TestATokenExchangeThatIsRefusedIsNotRetried(t *testing.T) {
	for said, want := range map[string]cloud.Class{
		"error 401 Unauthorized returned by auth service: no":               cloud.Auth,
		"please ensure the cluster type is enhanced: Status: 403 Forbidden": cloud.Auth,
		"failed to call: connection reset":                                  cloud.Transient,
	} {
		provider, _, _ := connect(t, &cloud.OCIAccount{WorkloadIdentity: true}, nil,
			func(cloud.OCIAccount, *http.Client) (identity, error) {
				return identity{keys: failedExchange{simKey(t), errors.New(said)}}, nil
			})
		assert.True(t, cloud.Is(provider.Ping(t.Context()), want), said)
	}
}

func TestADelegationTokenIsSigned(t *testing.T) {
	account := &cloud.OCIAccount{InstancePrincipal: true, Tenancy: "the user's", DelegationToken: &cloud.Source{Value: "token\n"}}
	opened, _, _ := connect(t, account, nil, func(cloud.OCIAccount, *http.Client) (identity, error) {
		return identity{keys: simKey(t), tenancy: "Oracle's"}, nil
	})
	who, err := opened.(*provider).identify()
	require.NoError(t, err)
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	require.NoError(t, who.Sign(request))
	assert.Equal(t, "the user's", who.tenancy)
	assert.Equal(t, "token", request.Header.Get("opc-obo-token"))
	assert.Contains(t, request.Header.Get("Authorization"), "host opc-obo-token")
}

func TestARegionOfAnotherRealmIsKnownByItsMetadata(t *testing.T) {
	t.Setenv("OCI_REGION_METADATA",
		`{"realmKey":"oc99","realmDomainComponent":"realm.example","regionKey":"XYZ","regionIdentifier":"xx-nowhere-1"}`)
	p := &provider{cluster: spec.Cluster{Spec: spec.Spec{Region: "xx-nowhere-1"}}}
	got, err := p.endpoint("iaas.{region}.{secondLevelDomain}", "")
	require.NoError(t, err)
	assert.Equal(t, "https://iaas.xx-nowhere-1.realm.example", got)
}

func TestEndpoints(t *testing.T) {
	const host = "iaas.{region}.{secondLevelDomain}"
	p := &provider{cluster: spec.Cluster{Spec: spec.Spec{Region: "us-langley-1"}}}
	for override, want := range map[string]string{
		"":                             "https://iaas.us-langley-1.oraclegovcloud.com",
		"https://{region}.example/":    "https://us-langley-1.example",
		"http://plain.example":         "",
		"https://proxy.example/oracle": "",
		"https://user@proxy.example":   "",
	} {
		got, err := p.endpoint(host, override)
		assert.Equal(t, want, got)
		assert.Equal(t, want == "", cloud.Is(err, cloud.Invalid), override)
	}
}
