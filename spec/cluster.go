// Package spec is the cluster file: its types, loading, validation and JSON Schema.
//
// The JSON form of these types is a stored format. It is also what the planner
// compares, so a field that may be declared as zero is a pointer, and every
// optional field is left out when it is not set. Comment lines that start
// with a plus are markers, which docs/adding-a-cloud.md explains.
package spec

import "cmp"

//go:generate go run ../internal/field/gen

// APIVersion is the version of the file format.
const APIVersion = "slipway/v1"

// Cloud names a provider of managed Kubernetes.
type Cloud string

// The clouds that a cluster file may name.
const (
	IBM    Cloud = "ibm"
	OCI    Cloud = "oci"
	Huawei Cloud = "huawei"
	OTC    Cloud = "otc"
	VKCS   Cloud = "vkcs"
)

// Cluster is one document of a cluster file.
type Cluster struct {
	// APIVersion is slipway/v1.
	APIVersion string `json:"apiVersion"`
	// Kind is Cluster.
	Kind     string   `json:"kind"`
	Metadata Metadata `json:"metadata"`
	Spec     Spec     `json:"spec"`
}

// Metadata identifies a cluster within one engine.
type Metadata struct {
	// Name is a DNS label, unique in one engine.
	Name string `json:"name"`
	// Labels are matched by -l selectors. They never reach the cloud.
	Labels map[string]string `json:"labels,omitempty"`
}

// Spec is what a cluster should be.
type Spec struct {
	Cloud Cloud `json:"cloud"`
	// Account names an entry of the worker's accounts file, or default or sim.
	Account string `json:"account"`
	// Region is the cloud's id for the region, such as us-south.
	Region string `json:"region"`
	// CloudName is the name in the cloud, if it differs from the cluster's.
	CloudName string `json:"cloudName,omitempty"`
	// CloudID is the cloud's id for the cluster to adopt. With it, a first apply takes no namesake and creates nothing.
	CloudID string `json:"cloudID,omitempty"`
	// Version is the Kubernetes version of the control plane and the nodes.
	Version string `json:"version"`
	// Protect refuses destroy until an apply sets it back.
	Protect bool `json:"protect,omitempty"`
	Settings
	// Pools are the cluster's nodes. There is at least one pool, but for an empty list on CCE.
	Pools []Pool `json:"pools"`
	// Addons are installed by the cloud, once there are nodes.
	Addons      []Addon      `json:"addons,omitempty"`
	Upgrade     *Upgrade     `json:"upgrade,omitempty"`
	Maintenance *Maintenance `json:"maintenance,omitempty"`
	Reconcile   *Reconcile   `json:"reconcile,omitempty"`
}

// Settings are the fields of a cluster that are compared with the cloud's, one by one.
type Settings struct {
	ControlPlane *ControlPlane `json:"controlPlane,omitempty"`
	// Tags are the cloud's own tags on the cluster. Those that others put there are kept.
	// +optIn +managed +change=in-place +check=tag +example={cost-center: "4711", team: a},{cost-center: "4712"}
	Tags       map[string]string `json:"tags,omitempty"`
	Encryption *Encryption       `json:"encryption,omitempty"`
	IBM        *IBMCluster       `json:"ibm,omitempty"`
	OCI        *OCICluster       `json:"oci,omitempty"`
	CCE        *CCECluster       `json:"cce,omitempty"`
	VKCS       *VKCSCluster      `json:"vkcs,omitempty"`
	// Extra is merged into the cluster's requests, for a field that Slipway does not know.
	Extra Values `json:"extra,omitempty"`
}

// ControlPlane describes the masters.
type ControlPlane struct {
	// HighAvailability runs several masters.
	HighAvailability *bool `json:"highAvailability,omitempty"`
}

// Encryption names the customer's own keys for the control plane.
type Encryption struct {
	// SecretsKey is the cloud's id for the key that encrypts Kubernetes secrets.
	// +optIn
	SecretsKey string `json:"secretsKey,omitempty"`
}

// PoolEncryption names the customer's own keys for a pool's nodes.
type PoolEncryption struct {
	// DiskKey is the cloud's id for the key that encrypts every disk of the nodes.
	// +optIn
	DiskKey string `json:"diskKey,omitempty"`
}

// Pool is a set of like nodes, in one zone or several. Exactly one of
// SizePerZone, Size and Autoscale is set.
type Pool struct {
	// Name is a DNS label, unique in the cluster.
	Name string `json:"name"`
	// CloudName is the pool's name in the cloud, if it differs. Where each zone
	// is a cloud pool of its own, the zone carries it instead.
	CloudName string `json:"cloudName,omitempty"`
	// Flavor is the cloud's machine type.
	Flavor string `json:"flavor"`
	// Version holds the nodes at a Kubernetes version behind the control plane's.
	// +optIn +change=in-place
	Version string `json:"version,omitempty"`
	// SizePerZone is the number of nodes in each zone. It may be 0.
	// +change=in-place
	SizePerZone *int `json:"sizePerZone,omitempty"`
	// Size is the total over all zones, where the cloud counts so.
	// +change=in-place
	Size *int `json:"size,omitempty"`
	// +change=in-place
	Autoscale *Autoscale `json:"autoscale,omitempty"`
	// Labels are Kubernetes labels for every node.
	// +managed +change=in-place
	Labels map[string]string `json:"labels,omitempty"`
	// Taints are Kubernetes taints for every node, one per key.
	// +change=in-place
	Taints []Taint `json:"taints,omitempty"`
	// Tags are the cloud's own tags on the pool. Those that others put there are kept.
	// +optIn +managed +change=in-place +check=tag +example={cost-center: "4711", team: a},{cost-center: "4712"}
	Tags       map[string]string `json:"tags,omitempty"`
	Encryption *PoolEncryption   `json:"encryption,omitempty"`
	// Upgrade takes the place of the cluster's, for this pool.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
	// Zones are where the nodes run. There is at least one.
	Zones []Zone    `json:"zones"`
	IBM   *IBMPool  `json:"ibm,omitempty"`
	OCI   *OCIPool  `json:"oci,omitempty"`
	CCE   *CCEPool  `json:"cce,omitempty"`
	VKCS  *VKCSPool `json:"vkcs,omitempty"`
	// Extra is merged into the pool's requests.
	Extra Values `json:"extra,omitempty"`
}

// Autoscale hands a pool's size to the autoscaler, within bounds per zone.
type Autoscale struct {
	// Min is the fewest nodes in a zone. It may be 0.
	Min int `json:"min" jsonschema:"required"`
	// Max is the most nodes in a zone.
	Max int `json:"max" jsonschema:"required"`
	// External says that an autoscaler which Slipway does not run owns the size.
	// +optIn
	External bool `json:"external,omitempty"`
}

// Taint keeps pods that do not tolerate it off a pool's nodes.
type Taint struct {
	// Key has the syntax of a label key.
	Key string `json:"key"`
	// Value has the syntax of a label value.
	Value string `json:"value,omitempty"`
	// Effect is NoSchedule, PreferNoSchedule or NoExecute.
	Effect string `json:"effect"`
}

// Zone places a pool in one availability zone.
type Zone struct {
	// Name is the cloud's id for the zone, such as us-south-1.
	Name string `json:"name"`
	// CloudName names the cloud pool that stands for this zone, where there is
	// one per zone and it is not called POOL-ZONE.
	CloudName string `json:"cloudName,omitempty"`
	// Subnet is the id of the nodes' subnet.
	Subnet string   `json:"subnet,omitempty"`
	IBM    *IBMZone `json:"ibm,omitempty"`
	OCI    *OCIZone `json:"oci,omitempty"`
}

// Addon is software that the cloud installs in the cluster.
type Addon struct {
	// Name is the cloud's name for the addon.
	Name string `json:"name"`
	// Version is left to the cloud when it is not set.
	Version string `json:"version,omitempty"`
	// Values are laid over the cloud's defaults, and keep their types.
	Values Values `json:"values,omitempty"`
	// DependsOn names addons that must be ready first.
	DependsOn []string `json:"dependsOn,omitempty"`
}

// NameInCloud is what the cloud calls the cluster.
func (c Cluster) NameInCloud() string {
	return cmp.Or(c.Spec.CloudName, c.Metadata.Name)
}
