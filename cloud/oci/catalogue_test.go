package oci

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

func TestNewestMatch(t *testing.T) {
	offered := []string{"v1.33.10", "v1.33.2", "v1.33.1", "v1.34.1"}
	for wanted, want := range map[string]string{"1.33": "v1.33.10", "v1.33.1": "v1.33.1", "1.3": "", "1.35": "", "": ""} {
		assert.Equal(t, want, newestMatch(offered, wanted), wanted)
	}
}

func TestImageChoice(t *testing.T) {
	const (
		older    = "Oracle-Linux-8.10-2026.02.01-0-OKE-1.33.1-999"
		newer    = "Oracle-Linux-8.10-2026.08.14-0-OKE-1.33.1-1410"
		nine     = "Oracle-Linux-9.6-2026.08.14-0-OKE-1.33.1-1410"
		patched  = "Oracle-Linux-8.10-2026.08.14-0-OKE-1.33.10-1410"
		arm      = "Oracle-Linux-8.10-aarch64-2026.08.14-0-OKE-1.33.1-1410"
		gpu      = "Oracle-Linux-8.10-Gen2-GPU-2026.08.14-0-OKE-1.33.1-1410"
		platform = "Oracle-Linux-8.10-2026.09.01-0"
		x86      = "VM.Standard.E4.Flex"
	)
	var options nodeOptions
	for _, name := range []string{platform, newer, gpu, patched, nine, older, arm} {
		options.images = append(options.images, imageNamed(name, name))
	}
	for _, test := range []struct{ shape, pinned, controlPlane, system, want, version string }{
		{x86, "", "v1.33.1", "", nine, "v1.33.1"},
		{x86, "", "v1.33.1", "Oracle-Linux-8", newer, "v1.33.1"},
		{x86, "", "v1.33.10", "", patched, "v1.33.10"},
		{"VM.Standard.A2.Flex", "", "v1.33.10", "", arm, "v1.33.1"},
		{"VM.GPU.A10.1", "", "v1.33.1", "", gpu, "v1.33.1"},
		{x86, older, "v1.33.10", "", older, "v1.33.1"},
		{x86, "custom", "v1.34.1", "", "custom", "v1.34.1"},
		{x86, older, "v1.34.1", "", "", ""},
		{x86, "", "v1.34.1", "", "", ""},
	} {
		got, err := options.imageFor(spec.Pool{Flavor: test.shape, OCI: &spec.OCIPool{Image: test.pinned}}, test.controlPlane, image{system: test.system})
		assert.Equal(t, test.want, got.id, test)
		assert.Equal(t, test.version, got.version, test)
		assert.Equal(t, test.want == "", cloud.Is(err, cloud.Invalid), test)
	}
}

func TestZoneNames(t *testing.T) {
	const domain = "Uocm:PHX-AD-1"
	for name, want := range map[string]bool{"AD-1": true, "phx-ad-1": true, "UOCM:PHX-AD-1": true, "AD-11": false, "HX-AD-1": false, "Abcd:PHX-AD-1": false} {
		assert.Equal(t, want, isZone(domain, name), name)
	}
	assert.Equal(t, "AD-1", declaredZone(spec.Pool{}, domain).Name)
	assert.Equal(t, "phx-ad-1", declaredZone(spec.Pool{Zones: []spec.Zone{{Name: "phx-ad-1"}}}, domain).Name)
}
