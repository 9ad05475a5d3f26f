package tfstate

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/cce"
	"github.com/slipway/slipway/cloud/ibm"
	"github.com/slipway/slipway/cloud/vkcs"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// fixture gives the attributes of the resources that Terraform would have for an example's cluster.
// ID(NAME) stands for the cloud's id of something.
type fixture struct {
	Example   string
	Resources map[string]map[string]any
}

func (f fixture) state(t *testing.T, h *conformance.Harness) []byte {
	var blocks []any
	for _, address := range slices.Sorted(maps.Keys(f.Resources)) {
		kind, name, _ := strings.Cut(address, ".")
		blocks = append(blocks, map[string]any{
			"mode": "managed", "type": kind, "name": name,
			"instances": []any{map[string]any{"attributes": f.Resources[address]}},
		})
	}
	state, err := json.Marshal(map[string]any{"version": 4, "resources": blocks})
	require.NoError(t, err)
	for _, live := range h.Sim.Resources() {
		state = bytes.ReplaceAll(state, []byte("ID("+live.Name+")"), []byte(live.ID))
	}
	require.NotContains(t, string(state), "ID(")
	return state
}

// Oracle's resources are imported by test/peer, from a state that its own provider wrote.
func TestAStateBecomesAFileThatIsAdoptedAndPlansEmpty(t *testing.T) {
	for variant, driver := range map[string]cloud.Driver{
		"vpc": ibm.Driver(), "classic": ibm.Driver(), "huawei": cce.Huawei(), "otc": cce.OTC(),
		"gen1": vkcs.Driver(), "gen2": vkcs.Driver(),
	} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(filepath.Join("testdata", variant+".yaml"))
			require.NoError(t, err)
			var given fixture
			require.NoError(t, yaml.Unmarshal(data, &given))
			h := conformance.New(t, driver, filepath.Join("..", "..", "examples", given.Example))
			if variant == "gen1" {
				h.Env["SLIPWAY_SECRET_DEMO_VKCS_GEN1_INGRESS_NGINX_0_VALUE"] = "hunter2"
				h.Env["SLIPWAY_SECRET_DEMO_VKCS_GEN1_REGISTRYPASSWORD"] = "hunter2"
				h.Spec.Spec.VKCS.RegistryPassword = &spec.Secret{Name: "demo-vkcs-gen1-registrypassword"}
				h.Spec.Spec.Addons[0].Values["controller"].(map[string]any)["extraEnvs"] = []any{
					map[string]any{"name": "DB_PASSWORD", "value": "hunter2"},
				}
			}
			h.Converge()
			require.Nil(t, h.Forget().Err)
			writes := len(h.Sim.Events())

			resources, err := Read("state", bytes.NewReader(given.state(t, h)))
			require.NoError(t, err)
			clusters, warnings := Clusters(resources)
			require.Empty(t, warnings)
			require.Len(t, clusters, 1)
			c := clusters[0]
			found, err := step.Discover(t.Context(), h.Connector, record.Search{
				Cloud: c.Cloud, Account: "sim", Region: c.Region,
				ByID: &record.Selection{Variant: c.Variant, IDs: []string{c.ID}},
			})
			require.NoError(t, err)
			require.Nil(t, found[0].Error)
			h.Spec, warnings, err = c.Convert(found[0], NewNames())
			require.NoError(t, err)

			file, err := spec.Marshal(h.Spec)
			require.NoError(t, err)
			removed, _ := Removed(clusters, resources)
			text := strings.ReplaceAll(string(file), c.ID, "ID") + "\n" + strings.Join(warnings, "\n") + "\n\n" +
				strings.Join(regexp.MustCompile(`from = .*\n`).FindAllString(string(removed), -1), "")
			passedOn, err := json.Marshal(found)
			require.NoError(t, err)
			assert.NotContains(t, text+string(passedOn), "hunter2")
			golden(t, filepath.Join("testdata", variant+".golden"), text)

			require.Nil(t, h.Adopt().Err)
			assert.Empty(t, h.Steps())
			for _, write := range h.Sim.Events()[writes:] {
				assert.Equal(t, "mark", write.Action)
			}
		})
	}
}

func golden(t *testing.T, path, got string) {
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o600))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got)
}
