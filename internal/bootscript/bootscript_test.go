package bootscript

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSplitUndoesJoin(t *testing.T) {
	taints := []string{"example.com/gpu=yes:NoSchedule", "spot:NoExecute"}
	const registered = "--register-with-taints=example.com/gpu=yes:NoSchedule,spot:NoExecute"
	for script, want := range map[string]string{
		"":                                    `bash /var/run/oke-init.sh --kubelet-extra-args "` + registered + "\"\n",
		"a\r\nbash /run/oke-init.sh\r\nb\r\n": registered + "\"\r\nb",
		"runcmd:\n  - bash /oke-init.sh":      registered,
		`sudo bash oke-init.sh --kubelet-extra-args "--v=2 --max-pods=$N" `: `"` + registered + ` --v=2 --max-pods=$N" `,
	} {
		joined, ok := Join(script, taints)
		require.True(t, ok, script)
		assert.Contains(t, joined, want)
		back, found := Split(joined)
		assert.Equal(t, script, back)
		assert.Equal(t, taints, found)
	}
}

func TestSplitFindsTaintsAmongOtherArguments(t *testing.T) {
	script, taints := Split(`bash oke-init.sh --kubelet-extra-args "--v=2 --register-with-taints=a=b:NoSchedule --x"`)
	assert.Equal(t, `bash oke-init.sh --kubelet-extra-args "--v=2 --x"`, script)
	assert.Equal(t, []string{"a=b:NoSchedule"}, taints)
}

func TestScriptsThatAreLeftAlone(t *testing.T) {
	for _, script := range []string{
		"echo hello", "\x1f\x8b\x08", "# bash /var/run/oke-init.sh", "bash oke-init.sh\nbash oke-init.sh",
		"bash oke-init.sh || exit 1", `bash oke-init.sh --kubelet-extra-args "--register-with-taints=$TAINTS"`,
	} {
		_, ok := Join(script, []string{"a:NoSchedule"})
		assert.False(t, ok, script)
		same, taints := Split(script)
		assert.Equal(t, script, same)
		assert.Empty(t, taints)
	}
}
