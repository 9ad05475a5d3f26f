package starter

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/worker"
)

func TestBadUsageIsOneMessageAndOneObject(t *testing.T) {
	r := newRig(t)
	for line, want := range map[string]string{
		"stauts":                           "status",
		"state":                            "export, import",
		"state exprot":                     `unknown command "exprot"`,
		"completion tcsh":                  "bash",
		"sim fualts":                       "fualts",
		"sim --speed 0":                    "above zero",
		"sim --faults nope":                "nope",
		"apply --bogus":                    "--bogus",
		"apply":                            "one saved plan",
		"apply -f a.yaml b.yaml":           "each after -f",
		"apply a.plan --adopt shop":        "cannot be changed",
		"apply -f a --timeout -1s":         "above zero",
		"apply -f a --parallel 0":          "above zero",
		"apply -f a --parallel 2 --detach": "detach",
		"plan":                             `"file"`,
		"plan shop.yaml":                   "-f shop.yaml",
		"plan -f a --out -":                "name of a file",
		"destroy":                          "names or --file or --selector",
		"destroy shop -l env=prod":         "either",
		"destroy shop.yaml":                "not a cluster's name",
		"status -l =":                      "--selector",
		"status shop -l env=prod":          "one cluster's name",
		"why":                              "one cluster",
		"pause shop --for 2d":              "72h",
		"init":                             "huawei, ibm, oci, otc, vkcs",
		"init --cloud ../templates/ibm":    "one of",
		"init --cloud ibm --name Shop":     "not a cluster's name",
		"discover --cloud ibm":             "account",
		"doctor --region eu-de":            "--account",
		"status --log-level loud":          "debug, info",
		"discover --cloud aws --account sim --region r": "aws",
	} {
		args := strings.Fields(line)
		plain := r.run(args...).expect(1)
		assert.Empty(t, plain.stdout, line)
		assert.Contains(t, plain.stderr, want, line)
		assert.Equal(t, codeUsage, r.run(append(args, "-o", "json")...).expect(1).report().Error.Code, line)
	}
	r.run("status", "-o", "yaml").expect(1)
	assert.Empty(t, r.roles, "none of them reaches for an engine")
}

func TestOfflineCommandsTouchNothing(t *testing.T) {
	r := newRig(t)
	for _, args := range [][]string{{"validate", "-f", r.file("a", "b")}, {"init", "--cloud", "ibm"}, {"schema"}, {"version"}, {"sim", "faults"}} {
		assert.NotEmpty(t, r.run(args...).expect(0).stdout)
		var object struct{ FormatVersion int }
		require.NoError(t, json.Unmarshal([]byte(r.run(append(args, "-o", "json", "--log-level", "debug")...).expect(0).stdout), &object))
		assert.Equal(t, 1, object.FormatVersion, args[0])
	}
	for _, args := range [][]string{{}, {"--help"}, {"apply", "--help"}, {"--version"}, {"completion", "bash"}} {
		assert.NotEmpty(t, r.run(args...).expect(0).stdout)
	}
	left, err := os.ReadDir(r.dir)
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.Empty(t, r.roles)
}

func TestEveryStartingFileIsValid(t *testing.T) {
	r := newRig(t)
	require.Len(t, cloudNames(), 5)
	for _, cloud := range cloudNames() {
		path := filepath.Join(r.dir, cloud+".yaml")
		r.run("init", "--cloud", cloud, "--name", "shop", "--out", path).expect(0)
		cluster := r.run("validate", "-f", path, "-o", "json").expect(0).report().Clusters[0]
		assert.Equal(t, "shop "+cloud+" sim", fmt.Sprint(cluster.Name, " ", cluster.Cloud, " ", cluster.Account))
		assert.Contains(t, r.run("init", "--cloud", cloud, "--out", path).expect(1).stderr, "left as it is")
	}
}

func TestProblemsHaveTheirPlaces(t *testing.T) {
	r := newRig(t)
	r.stdin = strings.Replace(specText("shop"), "account:", "acount:", 1)
	ran := r.run("apply", "-f", "-", "--yes", "-o", "json").expect(1)
	assert.Equal(t, codeSpec, ran.report().Error.Code)
	assert.Contains(t, ran.stderr, "<stdin>:7:3: ")
	assert.NotEmpty(t, ran.report().Problems)
	assert.Empty(t, r.roles)
}

func TestAnEngineThatCannotBeUsed(t *testing.T) {
	r := newRig(t)
	r.connectErr = fmt.Errorf("another command is writing: %w", worker.ErrBusy)
	assert.Equal(t, "busy", r.run("destroy", "shop", "--yes", "-o", "json").expect(3).report().Error.Code)
	r.connectErr = errors.New("cannot reach Temporal")
	assert.Equal(t, codeEngine, r.run("status", "-o", "json").expect(1).report().Error.Code)
	assert.Regexp(t, `failed +engine .*cannot reach Temporal`, r.run("doctor").expect(1).stdout)
}

func TestAPanicExitsOne(t *testing.T) {
	r := newRig(t) // it has neither Discover nor Pause
	assert.Equal(t, result.CodeCrash, r.run("discover", "--cloud", "ibm", "--account", "sim", "--region", "us-south", "-o", "json").expect(1).report().Error.Code)
	assert.Equal(t, result.CodeCrash, r.run("pause", "shop", "-o", "json").expect(1).report().Error.Code)
}

func TestLogsStayOutOfTheView(t *testing.T) {
	r := newRig(t)
	r.run("status").expect(0)
	assert.NoFileExists(t, filepath.Join(r.dir, logFile))

	r.run("status", "--log-level", "info").expect(0)
	r.configs[1].Logger.Info("kept")
	logged, err := os.ReadFile(filepath.Join(r.dir, logFile))
	require.NoError(t, err)
	assert.Contains(t, string(logged), `"msg":"kept"`)
}

func TestTheLogIsBounded(t *testing.T) {
	log := &boundedFile{path: filepath.Join(t.TempDir(), logFile), limit: 6}
	require.NoError(t, log.open())
	for i := range 8 {
		_, err := fmt.Fprintln(log, i)
		require.NoError(t, err)
	}
	for path, want := range map[string]string{log.path + ".1": "3\n4\n5\n", log.path: "6\n7\n"} {
		kept, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, want, string(kept))
	}
}
