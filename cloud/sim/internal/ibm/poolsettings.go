package ibm

import (
	"cmp"
	"encoding/json"
	"slices"
)

// poolSettings are what a pool is made with and keeps, under the keys of a create request.
type poolSettings struct {
	VolumeKey        *volumeKey `json:"workerVolumeEncryption,omitempty"`
	SecondaryStorage string     `json:"secondaryStorageOption,omitempty"`
	HostPool         string     `json:"hostPool,omitempty"`
	SecurityGroups   []string   `json:"securityGroupIDs,omitempty"`
	Entitlement      string     `json:"entitlement,omitempty"`
	// BootProfile stands for a setting that is newer than every client.
	BootProfile string `json:"bootVolumeProfile,omitempty"`
}

type volumeKey struct {
	Instance string `json:"kmsInstanceID"`
	Key      string `json:"workerVolumeCRKID"`
	Account  string `json:"kmsAccountID,omitempty"`
}

var secondaryStorageOptions = []string{"300gb.5iops-tier", "600gb.10iops-tier", "900gb.5iops-tier"}

func (ps poolSettings) check(cl *cluster) error {
	switch {
	case cl.Classic && (ps.VolumeKey != nil || ps.SecondaryStorage != "" || ps.HostPool != "" || ps.SecurityGroups != nil):
		return errWrongKind
	case ps.SecondaryStorage != "" && !slices.Contains(secondaryStorageOptions, ps.SecondaryStorage):
		return invalid("The secondary storage option %q is not offered.", ps.SecondaryStorage)
	case ps.Entitlement != "" && (!cl.OpenShift || ps.Entitlement != "ocp_entitled" && ps.Entitlement != "cloud_pak"):
		return invalid("An entitlement is for OpenShift, and is ocp_entitled or cloud_pak.")
	case ps.VolumeKey != nil:
		return cmp.Or(checkKey(ps.VolumeKey.Instance, ps.VolumeKey.Key), checkSecurityGroups(ps.SecurityGroups))
	}
	return checkSecurityGroups(ps.SecurityGroups)
}

// poolSettingsView leaves out the security groups, which no read shows.
type poolSettingsView struct {
	VolumeKey        *volumeKey `json:"workerVolumeEncryption,omitempty"`
	SecondaryStorage *diskView  `json:"secondaryStorageOption,omitempty"`
	HostPool         string     `json:"dedicatedHostPoolId,omitempty"`
	License          string     `json:"openshiftLicense,omitempty"`
	BootProfile      string     `json:"bootVolumeProfile,omitempty"`
}

type diskView struct {
	Name  string `json:"name"`
	Count int
}

func (ps poolSettings) view(cl *cluster) poolSettingsView {
	v := poolSettingsView{VolumeKey: ps.VolumeKey, HostPool: ps.HostPool, BootProfile: ps.BootProfile}
	if ps.SecondaryStorage != "" {
		v.SecondaryStorage = &diskView{ps.SecondaryStorage, 1}
	}
	// IBM's words for a licence are not known, only that they are not the request's.
	switch {
	case ps.Entitlement != "":
		v.License = "entitled"
	case cl.OpenShift:
		v.License = "included"
	}
	return v
}

func (ps poolSettings) asMap() (settings map[string]any) {
	encoded, _ := json.Marshal(ps) // it holds only text
	_ = json.Unmarshal(encoded, &settings)
	return settings
}

func (p *pool) customize(cl *cluster) {
	p.BootProfile = "sdp"
	if !cl.Classic {
		p.VolumeKey = &volumeKey{Instance: "example-instance", Key: "example-key"}
		p.SecondaryStorage = secondaryStorageOptions[0]
	}
}
