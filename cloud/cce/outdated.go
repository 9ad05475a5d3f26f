package cce

import (
	"cmp"
	"slices"
	"strings"
)

// machine is what a node keeps from the template that it was built from.
type machine struct {
	OS          string
	Login       struct{ SSHKey string }
	RootVolume  machineDisk
	DataVolumes []machineDisk
	ExtendParam struct {
		Image string `json:"alpha.cce/NodeImageID"`
	}
}

type machineDisk struct {
	Size       int
	VolumeType string
	Metadata   struct {
		Key string `json:"__system__cmkid"`
	}
}

// satisfies ignores a key that only the disk has, which may be the account's default.
func (d machineDisk) satisfies(want machineDisk) bool {
	want.Metadata.Key = cmp.Or(want.Metadata.Key, d.Metadata.Key)
	return d == want
}

// lacks says what a node that was built from the template would have. What either side leaves out is not compared.
func (m machine) lacks(template machine) string {
	var lacks []string
	for _, setting := range []struct{ name, have, want string }{
		{"system", m.OS, template.OS},
		{"image", m.ExtendParam.Image, template.ExtendParam.Image},
		{"key pair", m.Login.SSHKey, template.Login.SSHKey},
	} {
		if setting.have != setting.want && setting.want != "" && (setting.have != "" || setting.name == "image") {
			lacks = append(lacks, setting.name+" "+setting.want)
		}
	}
	if m.RootVolume.Size > 0 && !m.RootVolume.satisfies(template.RootVolume) {
		lacks = append(lacks, "the pool's root volume")
	}
	if len(m.DataVolumes) > 0 && !slices.EqualFunc(m.DataVolumes, template.DataVolumes, machineDisk.satisfies) {
		lacks = append(lacks, "the pool's data volumes")
	}
	return strings.Join(lacks, ", ")
}
