package cce

import (
	"cmp"
	"encoding/json"
	"maps"
)

// poolUpdate has names of its own for disks and the network interface. Those of a create mean nothing in it.
type poolUpdate struct {
	Type              string          `json:"type"`
	Template          *templateUpdate `json:"nodeTemplate"`
	Count             int             `json:"initialNodeCount"` // left out, it empties the pool
	IgnoreCount       bool            `json:"ignoreInitialNodeCount"`
	Autoscaling       *autoscaling    `json:"autoscaling"`
	SecurityGroups    []string        `json:"customSecurityGroups"`
	PodSecurityGroups []securityID    `json:"podSecurityGroups"`
	ScaleGroups       []scaleGroup    `json:"extensionScaleGroups"`
	NodeManagement    *nodeManagement `json:"nodeManagementUpdate"`
	syncPolicies
}

type templateUpdate struct {
	OS                string                     `json:"os"`
	Login             loginUpdate                `json:"login"`
	RootVolume        *volume                    `json:"rootVolumeUpdate"`
	DataVolumes       []volume                   `json:"dataVolumesUpdate"`
	Storage           json.RawMessage            `json:"storage"`
	NIC               *nicSpec                   `json:"nodeNicSpecUpdate"`
	Runtime           containerRuntime           `json:"runtime"`
	Taints            []taint                    `json:"taints"`
	Labels            map[string]string          `json:"k8sTags"`
	UserTags          []tag                      `json:"userTags"`
	Conditions        []string                   `json:"initializedConditions"`
	EnterpriseProject string                     `json:"serverEnterpriseProjectID"`
	ExtendParam       map[string]json.RawMessage `json:"extendParam"`
}

// loginUpdate keeps the old way to log in, unless it is told to remove that.
type loginUpdate struct {
	login
	RemoveKey      bool `json:"removeSSHKey"`
	RemovePassword bool `json:"removeUserPassword"`
}

func (u loginUpdate) over(old login) (l login) {
	if !u.RemoveKey {
		l.SSHKey = cmp.Or(u.SSHKey, old.SSHKey)
	}
	if !u.RemovePassword {
		l.UserPassword = cmp.Or(u.UserPassword, old.UserPassword)
	}
	return l
}

// updatableParams are the keys of extendParam that an update knows.
var updatableParams = []string{
	"agency_name", "alpha.cce/preInstall", "alpha.cce/postInstall", "alpha.cce/NodeImageID", "spotPrice",
	"securityReinforcementType",
}

// givenOr returns a list that was sent, even an empty one, and else the old one.
func givenOr[List ~[]T, T any](given, old List) List {
	if given == nil {
		return old
	}
	return given
}

func (old syncPolicies) with(given syncPolicies) syncPolicies {
	return syncPolicies{
		cmp.Or(given.LabelPolicy, old.LabelPolicy), cmp.Or(given.TaintPolicy, old.TaintPolicy),
		cmp.Or(given.TagPolicy, old.TagPolicy),
	}
}

// updated returns a spec after an update. What a cloud cannot change in place, it ignores.
func (s *service) updated(spec poolSpec, update poolUpdate) poolSpec {
	if !update.IgnoreCount || s.name == otc {
		spec.Count = update.Count
	}
	if update.Autoscaling != nil || !s.on(keepsAutoscaling) {
		spec.Autoscaling = valueOr(update.Autoscaling, autoscaling{})
	}
	t, given := &spec.Template, valueOr(update.Template, templateUpdate{})
	t.Taints, t.UserTags = givenOr(given.Taints, t.Taints), givenOr(given.UserTags, t.UserTags)
	t.Login = given.Login.over(t.Login)
	t.Login.maskPassword()
	if given.Labels != nil {
		t.Labels = maps.Clone(given.Labels)
		delete(t.Labels, poolLabel)
	}
	if s.name == otc {
		return spec
	}

	spec.SecurityGroups = givenOr(update.SecurityGroups, spec.SecurityGroups)
	spec.PodSecurityGroups = givenOr(update.PodSecurityGroups, spec.PodSecurityGroups)
	spec.ScaleGroups = givenOr(identified(update.ScaleGroups), spec.ScaleGroups)
	spec.NodeManagement = valueOr(update.NodeManagement, spec.NodeManagement)
	spec.syncPolicies = spec.with(update.syncPolicies)
	t.OS, t.Runtime = cmp.Or(supportedSystem(given.OS), t.OS), cmp.Or(given.Runtime, t.Runtime)
	t.RootVolume, t.DataVolumes = valueOr(given.RootVolume, t.RootVolume), givenOr(given.DataVolumes, t.DataVolumes)
	t.Storage, t.NIC = givenOr(given.Storage, t.Storage), valueOr(given.NIC, t.NIC)
	t.Conditions = givenOr(given.Conditions, t.Conditions)
	t.EnterpriseProject = cmp.Or(given.EnterpriseProject, t.EnterpriseProject)
	t.ExtendParam = maps.Clone(t.ExtendParam)
	for _, key := range updatableParams {
		if value, ok := given.ExtendParam[key]; ok {
			t.ExtendParam[key] = value
		}
	}
	return spec
}

// machine leaves out what reaches a running node.
func (t nodeTemplate) machine() nodeTemplate {
	t.Labels, t.Taints, t.UserTags = nil, nil, nil
	return t
}
