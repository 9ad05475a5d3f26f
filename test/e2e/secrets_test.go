package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

// kubeconfigKey finds the credential in a kubeconfig, be that YAML or JSON.
var kubeconfigKey = regexp.MustCompile(`(?:client-key-data|token)"?: *"?([^"\s]{16,})`)

func TestNoSecretIsKeptOrShown(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	const named, rotated, observed = "planted-named-7c1f9e", "planted-rotated-52ab04", "planted-observed-d93e68"
	secrets := []string{
		named, rotated, observed,
		sim.Env("ibm")["IC_API_KEY"], sim.Env("huawei")["HW_SECRET_KEY"], sim.Env("vkcs")["OS_PASSWORD"],
		strings.Split(sim.Env("oci")["OCI_CLI_KEY_CONTENT"], "\n")[2],
	}
	const withSecrets = brisk + "    secrets: {planted: {file: planted}, slack-webhook: {value: 'https://hooks.slack.com/services/" + named + "'}}\n"
	s.accounts(withSecrets)
	s.Write("planted", named)
	// No reply is ever held: this only sees the tokens that the clouds hand out being used.
	tokens := map[string]bool{}
	s.hold(func(r *http.Request) bool {
		tokens[r.Header.Get("X-Auth-Token")] = true
		if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
			tokens[token] = true
		}
		return false
	})

	secret := spec.Values{"$secret": "planted"}
	var clusters []*spec.Cluster
	edits := map[*spec.Cluster]simclient.Drift{}
	for variant, plant := range map[string]struct {
		addon, key string
		values     spec.Values
	}{
		"ibm-classic": {"cluster-autoscaler", "expander", spec.Values{"expander": secret}},
		"oci":         {"CertManager", "nodeSelectors", spec.Values{"nodeSelectors": secret}},
		"huawei":      {"npd", "custom.feature_gates", spec.Values{"custom": spec.Values{"feature_gates": secret}}},
		"vkcs":        {"kube-prometheus-stack", "grafana.adminPassword", spec.Values{"grafana": spec.Values{"adminPassword": secret}}},
		"vkcs-gen1":   {"kube-prometheus-stack", "grafana.adminPassword", spec.Values{"grafana": spec.Values{"adminPassword": secret}}},
	} {
		c := small(t, variant, "demo-"+variant)
		c.Spec.Addons = []spec.Addon{{Name: plant.addon, Values: plant.values}}
		if c.Spec.Cloud == spec.IBM {
			c.Spec.IBM.Webhooks = incident(t, "ibm-false-404").Spec.IBM.Webhooks
		}
		clusters = append(clusters, c)
		edits[c] = simclient.Drift{Action: "set-addon-value", Addon: plant.addon, Key: plant.key, Value: json.RawMessage(`"` + observed + `"`)}
	}

	s.Setenv("SLIPWAY_LOG_LEVEL", "debug")
	serve, _ := s.Serve()
	kept := map[string]string{}
	run := func(code int, args ...string) {
		t.Helper()
		kept[fmt.Sprint(len(kept), args)] = s.Run(args...).Expect(code).Output()
	}
	file := s.file(clusters...)
	s.sim.Inject(simclient.Fault{Kind: "fail-after", Writes: true, Probability: 0.3})
	run(0, "apply", "-f", file, "--yes")
	s.sim.Heal("")

	for _, c := range clusters {
		s.drift(c, edits[c])
		kubeconfig := s.Run("kubeconfig", c.Metadata.Name).Expect(0).Stdout
		if c.Spec.Cloud == spec.IBM || c.Spec.Cloud == spec.Huawei { // the others' run a program for each token
			key := kubeconfigKey.FindStringSubmatch(kubeconfig)
			require.NotNil(t, key, kubeconfig)
			secrets = append(secrets, key[1])
		}
	}
	run(2, "reconcile", "-l", "env=demo", "--detailed-exitcode", "-o", "json")
	run(2, "plan", "-f", file, "--out", filepath.Join(s.Home, "drift.plan"), "--detailed-exitcode")
	for _, c := range clusters {
		run(0, "why", c.Metadata.Name)
		run(0, "discover", "--cloud", string(c.Spec.Cloud), "--account", "sim", "--region", c.Spec.Region, c.Metadata.Name)
	}
	run(0, "state", "export")
	run(0, "apply", filepath.Join(s.Home, "drift.plan"), "--allow-disruption", "-o", "json")

	s.Write("planted", rotated)
	run(0, "apply", "-f", file, "--yes", "--allow-disruption")
	// What a spec drops is still in the cloud, and no longer known for a secret.
	for _, c := range clusters {
		c.Spec.Addons[0].Values = nil
	}
	s.Write("planted", "another")
	run(0, s.applying(clusters...)...)
	s.sim.Inject(simclient.Fault{Kind: "deny"})
	run(0, "events", "-o", "json")
	run(1, "doctor")
	run(1, "plan", "-f", file)

	engine := s.temporal()
	for _, listed := range engine.runs("") {
		execution := listed.GetExecution()
		encoded, err := proto.Marshal(engine.history(execution.GetWorkflowId(), execution.GetRunId()))
		require.NoError(t, err)
		kept["the history of "+execution.String()] = string(encoded)
	}
	kept["the log"] = serve.Terminate().Output()
	for _, dir := range []string{s.StateDir, s.Home} {
		require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := os.ReadFile(path)
			kept[path] = string(content)
			return err
		}))
	}
	require.Contains(t, kept[filepath.Join(s.StateDir, "temporal.db")], `{"$secret":"planted"}`, "the search can read what Temporal stores")

	s.hold(func(*http.Request) bool { return false }) // takes the lock under which tokens was written
	delete(tokens, "")
	require.NotEmpty(t, tokens)
	for token := range tokens {
		secrets = append(secrets, token)
	}
	for _, secret := range secrets {
		require.NotEmpty(t, secret)
		for where, text := range kept {
			found := strings.Contains(text, secret) || strings.Contains(text, base64.RawStdEncoding.EncodeToString([]byte(secret)))
			assert.False(t, found, "%.40s is in %s", secret, where)
		}
	}
}
