package worker

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/spec"
)

func TestAFlagBeatsAVariableBeatsAFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "temporal.toml")
	require.NoError(t, os.WriteFile(file, []byte(`
[profile.default]
address = "127.0.0.1:1"
namespace = "unasked"
api_key = "key"
[profile.team]
address = "127.0.0.1:2"
namespace = "file"
api_key = "key"
`), 0o600))
	t.Setenv("TEMPORAL_CONFIG_FILE", file)
	assert.False(t, Config{}.Existing())

	for name, c := range map[string]struct {
		config                      Config
		address, profile, namespace string // variables
		want                        string
		keyed                       bool
	}{
		"address alone":  {config: Config{Address: "127.0.0.1:3"}, want: "127.0.0.1:3 default"},
		"variable alone": {address: "127.0.0.1:4", want: "127.0.0.1:4 default"},
		"file":           {profile: "team", want: "127.0.0.1:2 file", keyed: true},
		"variables":      {profile: "team", address: "127.0.0.1:4", namespace: "variable", want: "127.0.0.1:4 variable", keyed: true},
		"flags": {
			config:  Config{Address: "127.0.0.1:3", Profile: "team", Namespace: "flag"},
			profile: "missing", address: "127.0.0.1:4", namespace: "variable", want: "127.0.0.1:3 flag", keyed: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TEMPORAL_ADDRESS", c.address)
			t.Setenv("TEMPORAL_PROFILE", c.profile)
			t.Setenv("TEMPORAL_NAMESPACE", c.namespace)
			assert.True(t, c.config.Existing())
			options, err := c.config.clientOptions()
			require.NoError(t, err)
			assert.Equal(t, c.want, options.HostPort+" "+options.Namespace)
			assert.Equal(t, c.keyed, options.Credentials != nil)
			assert.Equal(t, c.keyed, options.ConnectionOptions.TLS != nil)
		})
	}

	_, err := Config{Profile: "missing"}.clientOptions()
	assert.ErrorContains(t, err, "missing")
}

func TestStateDir(t *testing.T) {
	resolve := func(flag string) string {
		dir, err := StateDir(flag)
		require.NoError(t, err)
		return dir
	}
	t.Setenv("XDG_STATE_HOME", "/home")
	assert.Equal(t, "/home/slipway", resolve(""))
	t.Setenv("SLIPWAY_STATE_DIR", "/variable")
	assert.Equal(t, "/variable", resolve(""))
	assert.Equal(t, "/flag", resolve("/flag"))
	assert.True(t, filepath.IsAbs(resolve("relative")))
}

func TestTheSimAccountSeesOnlySecretsOfTheEnvironment(t *testing.T) {
	t.Setenv("IC_API_KEY", "real")
	t.Setenv("SLIPWAY_SECRET_MINE", "mine")
	variables := simVariables(drivers())
	assert.NotContains(t, []string{"", "real"}, variables(spec.IBM, "IC_API_KEY"))
	assert.Empty(t, variables(spec.OCI, "HOME"))
	assert.Equal(t, "mine", variables(spec.VKCS, "SLIPWAY_SECRET_MINE"))
}

func TestTheSimAccountOpensEveryExampleAndItsSecrets(t *testing.T) {
	clouds, err := newClouds(Config{StateDir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, clouds.close()) })
	var examples []spec.Cluster
	for _, dir := range []string{".", "fleet", "incidents", "production"} {
		clusters, err := spec.Load([]string{filepath.Join("../examples", dir)}, false, nil)
		require.NoError(t, err)
		examples = append(examples, clusters...)
	}
	secrets := 0
	for _, example := range examples {
		_, conn, err := clouds.connector.Open(example)
		require.NoError(t, err, example.Metadata.Name)
		text, err := json.Marshal(example)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`"\$secret":"([^"]+)"`).FindAllSubmatch(text, -1) {
			_, err := conn.Secret(spec.Secret{Name: string(match[1])})
			assert.NoError(t, err)
			secrets++
		}
	}
	assert.Positive(t, secrets)
}
