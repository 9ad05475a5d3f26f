package oci

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/bootscript"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

const (
	userDataKey = "user_data"
	bootStep    = "oke_init_script"
	bootProblem = "the cloud-init script of pool %s does not run " + bootStep + ", without which a node never joins"
)

var scriptAt = field.Path{"nodeMetadata", userDataKey}

func scriptIn(pool spec.Values) string {
	encoded, _ := scriptAt.Get(field.Tree(pool)).(string)
	script, _ := base64.StdEncoding.DecodeString(encoded) // what does not decode does not run
	return string(script)
}

// declaresEncodedScript reports whether a pool's script is declared as Oracle holds it, and so is not to be edited.
func declaresEncodedScript(pool spec.Pool) bool {
	return adapt.Deref(pool.OCI).Metadata[userDataKey] != nil || scriptAt.Get(field.Tree(pool.Extra)) != nil
}

// observeScript tells a pool's taints from the rest of its script, which may hold secrets.
func observeScript(pool *cloud.Pool, live livePool, declared spec.Pool) {
	if declaresEncodedScript(declared) {
		return
	}
	var taints []string
	script, want := scriptIn(live.raw), adapt.Deref(declared.OCI).UserData
	if script != want {
		script, taints = bootscript.Split(script)
	}
	for _, taint := range taints {
		pair, effect, _ := strings.Cut(taint, ":")
		key, value, _ := strings.Cut(pair, "=")
		pool.Config.Taints = append(pool.Config.Taints, spec.Taint{Key: key, Value: value, Effect: effect})
	}
	switch {
	case script == want:
		pool.Config.OCI.UserData = script
	case want == "":
		pool.Unexpressed = append(pool.Unexpressed, "a cloud-init script")
	case script != "":
		pool.Config.OCI.UserData = fmt.Sprintf("(another script, SHA-256 %.6x)", sha256.Sum256([]byte(script)))
	}
}

// scriptFor returns the declared script, or else the one that is there, with want's taints.
func scriptFor(want spec.Pool, current string) (string, error) {
	script := adapt.Deref(want.OCI).UserData
	if bootscript.MentionsTaints(script) {
		return script, nil
	}
	var taints []string
	for _, taint := range want.Taints {
		taints = append(taints, strings.TrimSuffix(taint.Key+"="+taint.Value, "=")+":"+taint.Effect)
	}
	if script == "" {
		own, has := bootscript.Split(current)
		if slices.Equal(distinct(has), distinct(taints)) {
			return current, nil
		}
		script = own
	}
	joined, ok := bootscript.Join(script, taints)
	if !ok {
		return "", cloud.Errorf(cloud.Invalid, "the cloud-init script of pool %s has no place for its taints",
			want.Name).WithHint("declare the script as oci.userData, and %s", bootscript.Hint)
	}
	return joined, nil
}

// setScript gives a request's metadata the script that want calls for.
func setScript(body spec.Values, want spec.Pool) error {
	if declaresEncodedScript(want) {
		return nil
	}
	current := scriptIn(body)
	switch script, err := scriptFor(want, current); {
	case err != nil:
		return err
	case script == current:
	case script == "":
		scriptAt.Remove(field.Tree(body))
	default:
		scriptAt.Set(body, base64.StdEncoding.EncodeToString([]byte(script)))
	}
	return nil
}

// displacesBoot reports whether a script seems to replace Oracle's without doing its work.
// A compressed one cannot be told.
func displacesBoot(script string) bool {
	const gzipMagic = "\x1f\x8b"
	return script != "" && !strings.HasPrefix(script, gzipMagic) && !adapt.Mentions(script, bootStep, "oke-install.sh")
}
