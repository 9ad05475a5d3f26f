//go:build peer

package peer

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/tofu"
	"github.com/slipway/slipway/test/internal/cli"
)

// This is the walk-through of docs/from-terraform.md.
func TestProductionMovesFromOpenTofuAndBack(t *testing.T) {
	t.Parallel()
	cloud, dir := simclient.Start(t, sim.Options{Cloud: "oci"}), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/production")))
	workspace, err := tofu.New(t.Context(), dir, cloud.URL, read(t, dir, "main.tf"))
	require.NoError(t, err)
	terraform := func(args ...string) string {
		t.Helper()
		output, err := workspace.Run(t.Context(), args...)
		require.NoError(t, err)
		return output
	}
	terraform("apply", "-auto-approve")
	made, state := len(cloud.Events()), terraform("state", "pull")
	require.Contains(t, state, "hunter2")

	env := cli.New(t)
	env.Setenv("SLIPWAY_SIM_URL", cloud.URL)
	require.NoError(t, os.Mkdir(env.StateDir, 0o700)) // so that the import's history is kept, and searched below
	imported := env.WithStdin(state).Run("import", "terraform", "-", "--account", "sim", "--out", "clusters").Expect(0)
	shop := read(t, env.Dir, "clusters/shop.yaml")
	t.Logf("%s\n%s\n%s", imported.Output(), shop, read(t, env.Dir, "clusters/removed.tf"))
	for _, meant := range []string{"oc1..secrets", "oc1..disks", "cost-center", "10.96.0.0/16", "tier: web", "$secret"} {
		assert.Contains(t, shop, meant)
	}
	// The other form of the state gives the same files, or this would be refused.
	env.WithStdin(terraform("show", "-json")).Run("import", "terraform", "-", "--account", "sim", "--out", "clusters").
		Expect(0)

	resources := read(t, dir, "oke/main.tf")
	write(t, dir, "oke/main.tf", "")
	write(t, dir, "removed.tf", read(t, env.Dir, "clusters/removed.tf"))
	letGo := terraform("plan", "-out", "let-go.plan")
	assert.Contains(t, letGo, "0 to add, 0 to change, 0 to destroy, 8 to forget")
	terraform("apply", "let-go.plan")
	require.Len(t, cloud.Events(), made)

	for _, name := range []string{"SHOP", "SEARCH"} {
		env.Setenv("SLIPWAY_SECRET_"+name+"_CERTMANAGER_NODESELECTORS", `{"tenant":"hunter2"}`)
		env.Setenv("SLIPWAY_SECRET_"+name+"_CERTMANAGER_NUMOFREPLICAS", "2")
	}
	adopted := env.Run("apply", "-f", "clusters", "--adopt-all", "--yes").Expect(0)
	planned := env.Run("plan", "-f", "clusters", "--detailed-exitcode").Expect(0)
	t.Logf("%s\n%s", adopted.Output(), planned.Output())
	env.Run("forget", "shop", "search", "--yes").Expect(0)
	for _, write := range cloud.Events()[made:] {
		assert.Equal(t, "mark", write.Action, "%+v", write)
	}
	assert.NotContains(t, imported.Output()+adopted.Output(), "hunter2")
	require.NoError(t, filepath.WalkDir(filepath.Dir(env.Dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			assert.False(t, strings.Contains(read(t, "", path), "hunter2"), "%s holds a secret", path)
		}
		return err
	}))

	write(t, dir, "oke/main.tf", resources)
	write(t, dir, "removed.tf", importBlocks(cloud))
	assert.Contains(t, terraform("apply", "-auto-approve"), "8 imported, 0 added, 0 changed, 0 destroyed")
	terraform("plan", "-detailed-exitcode")
}

func importBlocks(cloud simclient.Client) string {
	var blocks strings.Builder
	add := func(cluster, address, id string) {
		fmt.Fprintf(&blocks, "import {\n  to = module.oke[%q].oci_containerengine_%s\n  id = %q\n}\n", cluster, address, id)
	}
	for _, cluster := range cloud.Resources("cluster") {
		add(cluster.Name, "cluster.this[0]", cluster.ID)
		add(cluster.Name, "addon.certificates", "clusters/"+cluster.ID+"/addons/CertManager")
	}
	for _, pool := range cloud.Resources("pool") {
		add(pool.Cluster, fmt.Sprintf("node_pool.this[%q]", pool.Name), pool.ID)
	}
	return blocks.String()
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(data)
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}
