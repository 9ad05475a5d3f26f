package cce

import (
	"encoding/json"
	"time"
)

// object is the envelope of nearly every request and reply. Members that no type here names are dropped, as the
// service drops what it does not know; json.RawMessage holds those that are stored and echoed but never looked at.
type object[Spec, Status any] struct {
	Kind       string   `json:"kind"`
	APIVersion string   `json:"apiVersion"`
	Metadata   metadata `json:"metadata"`
	Spec       Spec     `json:"spec"`
	Status     Status   `json:"status,omitempty"`
}

type request[Spec any] = object[Spec, json.RawMessage]

type list[Item any] struct {
	Kind       string    `json:"kind"`
	APIVersion string    `json:"apiVersion"`
	Items      []Item    `json:"items"`
	PageInfo   *pageInfo `json:"pageInfo,omitempty"`
}

func listOf[Item any](kind string, items []Item) list[Item] {
	return list[Item]{Kind: kind, APIVersion: "v3", Items: append([]Item{}, items...)}
}

type pageInfo struct {
	CurrentCount int    `json:"currentCount"`
	NextMarker   string `json:"nextMarker,omitempty"`
}

type metadata struct {
	Name              string            `json:"name,omitempty"`
	UID               string            `json:"uid,omitempty"`
	Alias             string            `json:"alias,omitempty"`
	Timezone          string            `json:"timezone,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
	CreationTimestamp string            `json:"creationTimestamp,omitempty"`
	UpdateTimestamp   string            `json:"updateTimestamp,omitempty"`
	OwnerReferences   *ownerReferences  `json:"ownerReferences,omitempty"`
}

type ownerReferences struct {
	PoolName string `json:"nodepoolName"`
	PoolID   string `json:"nodepoolID"`
}

// stamp formats a time as the service does, which is not RFC 3339.
func stamp(t time.Time) string { return t.UTC().Truncate(time.Microsecond).String() }

type tag struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

type clusterSpec struct {
	Category           string                     `json:"category"`
	Type               string                     `json:"type"`
	Flavor             string                     `json:"flavor"`
	Version            string                     `json:"version"`
	LegacyVersion      string                     `json:"legacyVersion"`
	PlatformVersion    string                     `json:"platformVersion"`
	Description        string                     `json:"description,omitempty"`
	CustomSAN          []string                   `json:"customSan,omitempty"`
	IPv6               bool                       `json:"ipv6enable,omitempty"`
	HostNetwork        hostNetwork                `json:"hostNetwork"`
	ContainerNetwork   containerNetwork           `json:"containerNetwork"`
	ENINetwork         eniNetwork                 `json:"eniNetwork"`
	ServiceNetwork     serviceNetwork             `json:"serviceNetwork,omitzero"`
	ServiceCIDR        string                     `json:"kubernetesSvcIpRange"`
	Authentication     authentication             `json:"authentication"`
	BillingMode        int                        `json:"billingMode"`
	Masters            []master                   `json:"masters,omitempty"`
	Tags               []tag                      `json:"clusterTags,omitempty"`
	KubeProxyMode      string                     `json:"kubeProxyMode"`
	AgencyName         string                     `json:"agencyName,omitempty"`
	DeletionProtection bool                       `json:"deletionProtection,omitempty"`
	ExtendParam        map[string]json.RawMessage `json:"extendParam,omitempty"`
	EncryptsMasters    bool                       `json:"enableMasterVolumeEncryption,omitempty"`
	Distributed        bool                       `json:"enableDistMgt,omitempty"`
	Istio              bool                       `json:"supportIstio,omitempty"`
	PublicAccess       publicAccess               `json:"publicAccess,omitzero"`
	Encryption         encryptionConfig           `json:"encryptionConfig,omitzero"`
	Components         []component                `json:"configurationsOverride,omitempty"`
}

type publicAccess struct {
	CIDRs []string `json:"cidrs"`
}

type encryptionConfig struct {
	Mode string `json:"mode"`
	Key  string `json:"kmsKeyID,omitempty"`
}

type component struct {
	Name     string             `json:"name"`
	Settings []componentSetting `json:"configurations"`
}

type componentSetting struct {
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
}

type hostNetwork struct {
	VPC           string `json:"vpc"`
	Subnet        string `json:"subnet"`
	SecurityGroup string `json:"SecurityGroup,omitempty"`
}

type containerNetwork struct {
	Mode  string      `json:"mode"`
	CIDR  string      `json:"cidr,omitempty"`
	CIDRs []cidrBlock `json:"cidrs,omitempty"`
}

type cidrBlock struct {
	CIDR string `json:"cidr"`
}

type eniNetwork struct {
	SubnetID   string      `json:"eniSubnetId,omitempty"`
	SubnetCIDR string      `json:"eniSubnetCIDR,omitempty"`
	Subnets    []eniSubnet `json:"subnets,omitempty"`
}

type eniSubnet struct {
	ID string `json:"subnetID"`
}

type serviceNetwork struct {
	IPv4CIDR string `json:"IPv4CIDR,omitempty"`
}

type authentication struct {
	Mode  string `json:"mode"`
	Proxy struct {
		CA         string `json:"ca,omitempty"`
		Cert       string `json:"cert,omitempty"`
		PrivateKey string `json:"privateKey,omitempty"`
	} `json:"authenticatingProxy"`
}

type master struct {
	Zone string `json:"availabilityZone"`
}

type clusterStatus struct {
	Phase      string          `json:"phase"`
	JobID      string          `json:"jobID,omitempty"`
	Reason     string          `json:"reason,omitempty"`
	Endpoints  json.RawMessage `json:"endpoints,omitempty"` // its shape depends on the cloud
	Conditions json.RawMessage `json:"conditions,omitempty"`
	Health     json.RawMessage `json:"healthSummary,omitempty"`
}

type poolSpec struct {
	Type              string          `json:"type"`
	Template          nodeTemplate    `json:"nodeTemplate"`
	Count             int             `json:"initialNodeCount"`
	Autoscaling       autoscaling     `json:"autoscaling"`
	NodeManagement    nodeManagement  `json:"nodeManagement,omitzero"`
	SecurityGroups    []string        `json:"customSecurityGroups,omitempty"`
	PodSecurityGroups []securityID    `json:"podSecurityGroups,omitempty"`
	ScaleGroups       []scaleGroup    `json:"extensionScaleGroups,omitempty"`
	RepairPolicy      json.RawMessage `json:"repairPolicy,omitempty"`
	syncPolicies
}

// syncPolicies say whether a change reaches the nodes that exist.
type syncPolicies struct {
	LabelPolicy string `json:"labelPolicyOnExistingNodes,omitempty"`
	TaintPolicy string `json:"taintPolicyOnExistingNodes,omitempty"`
	TagPolicy   string `json:"userTagsPolicyOnExistingNodes,omitempty"`
}

type nodeManagement struct {
	ServerGroup string `json:"serverGroupReference"`
}

type securityID struct {
	ID string `json:"id"`
}

type scaleGroup struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Flavor      string          `json:"flavor"`
		Zone        string          `json:"az,omitempty"`
		Reservation json.RawMessage `json:"capacityReservationSpecification,omitempty"`
		Autoscaling json.RawMessage `json:"autoscaling,omitempty"`
	} `json:"spec"`
}

// autoscaling omits its zero values, so a pool that does not scale reads as an empty object.
type autoscaling struct {
	Enable      bool    `json:"enable,omitempty"`
	Min         int     `json:"minNodeCount,omitempty"`
	Max         int     `json:"maxNodeCount,omitempty"`
	Cooldown    int     `json:"scaleDownCooldownTime,omitempty"`
	Priority    int     `json:"priority,omitempty"`
	Unneeded    int     `json:"scaleDownUnneededTime,omitempty"`
	Utilization float64 `json:"scaleDownUtilizationThreshold,omitempty"`
}

type nodeTemplate struct {
	Flavor      string                     `json:"flavor"`
	Zone        string                     `json:"az"`
	OS          string                     `json:"os"`
	Login       login                      `json:"login"`
	RootVolume  volume                     `json:"rootVolume"`
	DataVolumes []volume                   `json:"dataVolumes"`
	Storage     json.RawMessage            `json:"storage,omitempty"`
	PublicIP    json.RawMessage            `json:"publicIP,omitempty"`
	NIC         nicSpec                    `json:"nodeNicSpec"`
	BillingMode int                        `json:"billingMode"`
	Taints      []taint                    `json:"taints,omitempty"`
	Labels      map[string]string          `json:"k8sTags,omitempty"`
	UserTags    []tag                      `json:"userTags,omitempty"`
	ServerGroup string                     `json:"ecsGroupId,omitempty"`
	Runtime     containerRuntime           `json:"runtime"`
	ExtendParam map[string]json.RawMessage `json:"extendParam,omitempty"`

	// The rest are Huawei Cloud's.
	Conditions        []string        `json:"initializedConditions,omitempty"`
	Hostname          hostnameConfig  `json:"hostnameConfig,omitzero"`
	EnterpriseProject string          `json:"serverEnterpriseProjectID,omitempty"`
	Partition         string          `json:"partition,omitempty"`
	WaitsForScript    bool            `json:"waitPostInstallFinish,omitempty"`
	NameTemplate      json.RawMessage `json:"nodeNameTemplate,omitempty"`
	Components        []component     `json:"configurationsOverride,omitempty"`
}

type hostnameConfig struct {
	Type string `json:"type"`
}

type login struct {
	SSHKey       string `json:"sshKey,omitempty"`
	UserPassword struct {
		Username string `json:"username,omitempty"`
		Password string `json:"password,omitempty"`
	} `json:"userPassword"`
}

type volume struct {
	Type        string         `json:"volumetype"`
	Size        int            `json:"size"`
	IOPS        int            `json:"iops,omitempty"`
	Throughput  int            `json:"throughput,omitempty"`
	Pool        string         `json:"cluster_id,omitempty"`
	PoolType    string         `json:"cluster_type,omitempty"`
	Passthrough bool           `json:"hw:passthrough,omitempty"`
	ExtendParam values         `json:"extendParam,omitempty"`
	Metadata    volumeMetadata `json:"metadata,omitzero"`
}

type volumeMetadata struct {
	Encrypted string `json:"__system__encrypted"`
	Key       string `json:"__system__cmkid,omitempty"`
}

type nicSpec struct {
	Primary struct {
		SubnetID string   `json:"subnetId,omitempty"`
		Subnets  []string `json:"subnetList,omitempty"`
	} `json:"primaryNic"`
}

type taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

type containerRuntime struct {
	Name string `json:"name,omitempty"`
}

type poolStatus struct {
	Phase      string      `json:"phase"`
	JobID      string      `json:"jobId,omitempty"`
	Current    int         `json:"currentNode"`
	Creating   *int        `json:"creatingNode,omitempty"`
	Deleting   *int        `json:"deletingNode,omitempty"`
	Active     *int        `json:"activeNode,omitempty"`
	Conditions []condition `json:"conditions,omitempty"`
}

type condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

type nodeStatus struct {
	Phase         string `json:"phase"`
	JobID         string `json:"jobID,omitempty"`
	ServerID      string `json:"serverId"`
	PrivateIP     string `json:"privateIP"`
	LastProbeTime string `json:"lastProbeTime"`
}

type addonSpec struct {
	ClusterID    string `json:"clusterID"`
	Version      string `json:"version"`
	Template     string `json:"addonTemplateName"`
	TemplateType string `json:"addonTemplateType"`
	Description  string `json:"description"`
	Values       values `json:"values"`
}

type addonStatus struct {
	Status         string          `json:"status"`
	Reason         string          `json:"Reason"`
	Message        string          `json:"message"`
	TargetVersions []string        `json:"targetVersions"`
	CurrentVersion templateVersion `json:"currentVersion"`
}

type jobSpec struct {
	Type       string `json:"type"`
	ClusterUID string `json:"clusterUID"`
	ResourceID string `json:"resourceID"`
}

// taskStatus is the status of a job and of each part of an upgrade.
type taskStatus struct {
	Phase    string `json:"phase"`
	Reason   string `json:"reason,omitempty"`
	Progress string `json:"progress,omitempty"`
	// A pre-check's findings.
	Cluster *checkStatus `json:"clusterCheckStatus,omitempty"`
	Addons  *checkStatus `json:"addonCheckStatus,omitempty"`
	Nodes   *checkStatus `json:"nodeCheckStatus,omitempty"`
}

type checkStatus struct {
	Phase string        `json:"phase,omitempty"`
	Node  *metadata     `json:"nodeInfo,omitempty"`
	Items []checkItem   `json:"itemsStatus,omitempty"`
	Nodes []checkStatus `json:"nodeStageStatus,omitempty"`
}

type checkItem struct {
	Name    string `json:"name"`
	Level   string `json:"level"`
	Phase   string `json:"phase"`
	Message string `json:"message,omitempty"`
}
