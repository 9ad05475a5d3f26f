package oci

import (
	"encoding/json"
	"reflect"
	"time"
)

// The types here serve both as request bodies and as stored settings. In an
// update, nil means unchanged. Fields that the simulator only hands back are
// json.RawMessage.

type tags struct {
	FreeformTags map[string]string                     `json:"freeformTags"`
	DefinedTags  map[string]map[string]json.RawMessage `json:"definedTags"`
}

type keyValue struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

type clusterSettings struct {
	Name              string          `json:"name"`
	CompartmentID     string          `json:"compartmentId"`
	VcnID             string          `json:"vcnId"`
	KubernetesVersion string          `json:"kubernetesVersion"`
	Type              string          `json:"type"`
	EndpointConfig    *endpointConfig `json:"endpointConfig"`
	KmsKeyID          *string         `json:"kmsKeyId,omitempty"`
	Options           clusterOptions  `json:"options"`
	ImagePolicyConfig json.RawMessage `json:"imagePolicyConfig,omitempty"`
	PodNetworkOptions []podNetwork    `json:"clusterPodNetworkOptions"`
	tags
}

type endpointConfig struct {
	SubnetID           string          `json:"subnetId"`
	NsgIDs             []string        `json:"nsgIds"`
	IsPublicIPEnabled  *bool           `json:"isPublicIpEnabled"`
	SecurityAttributes json.RawMessage `json:"securityAttributes,omitempty"`
}

type clusterOptions struct {
	ServiceLbSubnetIDs []string `json:"serviceLbSubnetIds"`
	IPFamilies         []string `json:"ipFamilies"`
	Network            struct {
		PodsCidr     string `json:"podsCidr,omitempty"`
		ServicesCidr string `json:"servicesCidr"`
	} `json:"kubernetesNetworkConfig"`
	AddOns              json.RawMessage `json:"addOns,omitempty"`
	AdmissionController json.RawMessage `json:"admissionControllerOptions,omitempty"`
	PersistentVolumes   json.RawMessage `json:"persistentVolumeConfig,omitempty"`
	ServiceLb           json.RawMessage `json:"serviceLbConfig,omitempty"`
	OpenIDAuth          json.RawMessage `json:"openIdConnectTokenAuthenticationConfig,omitempty"`
	OpenIDDiscovery     json.RawMessage `json:"openIdConnectDiscovery,omitempty"`
}

type podNetwork struct {
	CniType        string   `json:"cniType"`
	MaxPodsPerNode int      `json:"maxPodsPerNode,omitempty"`
	PodSubnetIDs   []string `json:"podSubnetIds,omitzero"`
	PodNsgIDs      []string `json:"podNsgIds,omitzero"`
}

type clusterReply struct {
	ID string `json:"id"`
	clusterSettings
	LifecycleState   string `json:"lifecycleState"`
	LifecycleDetails string `json:"lifecycleDetails,omitempty"`
	Metadata         struct {
		TimeCreated            time.Time `json:"timeCreated"`
		TimeDeleted            time.Time `json:"timeDeleted,omitzero"`
		CreatedByUserID        string    `json:"createdByUserId"`
		CreatedByWorkRequestID string    `json:"createdByWorkRequestId"`
	} `json:"metadata"`
	Endpoints         endpoints `json:"endpoints"`
	AvailableUpgrades []string  `json:"availableKubernetesUpgrades"`
}

type endpoints struct {
	Public  string `json:"publicEndpoint,omitempty"`
	Private string `json:"privateEndpoint,omitempty"`
}

type poolSettings struct {
	Name              string            `json:"name"`
	CompartmentID     string            `json:"compartmentId"`
	ClusterID         string            `json:"clusterId"`
	KubernetesVersion string            `json:"kubernetesVersion"`
	NodeShape         string            `json:"nodeShape"`
	ShapeConfig       *shapeConfig      `json:"nodeShapeConfig"`
	Source            *nodeSource       `json:"nodeSourceDetails"`
	NodeMetadata      map[string]string `json:"nodeMetadata,omitzero"`
	Labels            []keyValue        `json:"initialNodeLabels"`
	SSHPublicKey      *string           `json:"sshPublicKey"`
	Config            *nodeConfig       `json:"nodeConfigDetails"`
	Eviction          *eviction         `json:"nodeEvictionNodePoolSettings"`
	Cycling           *cycling          `json:"nodePoolCyclingDetails"`
	SecondaryVnics    json.RawMessage   `json:"secondaryVnics,omitempty"`
	PrimaryVnic       json.RawMessage   `json:"primaryVnic,omitempty"`
	NetworkLaunchType string            `json:"networkLaunchType,omitempty"`
	// Later stands for a setting that the API has gained since the SDK was made.
	Later json.RawMessage `json:"laterSetting,omitempty"`
	tags
}

type shapeConfig struct {
	Ocpus       float64 `json:"ocpus"`
	MemoryInGBs float64 `json:"memoryInGBs"`
}

type nodeSource struct {
	SourceType          string `json:"sourceType"`
	ImageID             string `json:"imageId"`
	BootVolumeSizeInGBs *int   `json:"bootVolumeSizeInGBs"`
}

type nodeConfig struct {
	Size             *int        `json:"size"`
	Placements       []placement `json:"placementConfigs"`
	NsgIDs           []string    `json:"nsgIds"`
	KmsKeyID         *string     `json:"kmsKeyId"`
	ComputeClusterID *string     `json:"computeClusterId,omitempty"`
	EncryptInTransit *bool       `json:"isPvEncryptionInTransitEnabled"`
	PodNetwork       *podNetwork `json:"nodePoolPodNetworkOptionDetails"`
	tags
}

type placement struct {
	AvailabilityDomain    string          `json:"availabilityDomain"`
	SubnetID              string          `json:"subnetId"`
	FaultDomains          []string        `json:"faultDomains"`
	CapacityReservationID *string         `json:"capacityReservationId"`
	Preemptible           json.RawMessage `json:"preemptibleNodeConfig,omitempty"`
	HostGroupID           *string         `json:"hostGroupId,omitempty"`
	Later                 json.RawMessage `json:"laterSetting,omitempty"`
}

type eviction struct {
	GraceDuration string `json:"evictionGraceDuration"`
	ForceDelete   *bool  `json:"isForceDeleteAfterGraceDuration"`
	ForceAction   *bool  `json:"isForceActionAfterGraceDuration"`
}

type cycling struct {
	Enabled            bool     `json:"isNodeCyclingEnabled"`
	MaximumSurge       string   `json:"maximumSurge"`
	MaximumUnavailable string   `json:"maximumUnavailable"`
	CycleModes         []string `json:"cycleModes"`
}

type poolReply struct {
	ID string `json:"id"`
	poolSettings
	LifecycleState string       `json:"lifecycleState"`
	NodeImageID    string       `json:"nodeImageId"`
	NodeImageName  string       `json:"nodeImageName"`
	NodeSource     sourceOption `json:"nodeSource"`
	SubnetIDs      []string     `json:"subnetIds"`
	Nodes          []nodeReply  `json:"nodes,omitzero"`
}

type sourceOption struct {
	SourceType string `json:"sourceType"`
	SourceName string `json:"sourceName"`
	ImageID    string `json:"imageId"`
}

type nodeReply struct {
	ID                 string        `json:"id"`
	Name               string        `json:"name"`
	NodePoolID         string        `json:"nodePoolId"`
	KubernetesVersion  string        `json:"kubernetesVersion"`
	AvailabilityDomain string        `json:"availabilityDomain"`
	FaultDomain        string        `json:"faultDomain"`
	SubnetID           string        `json:"subnetId"`
	PrivateIP          string        `json:"privateIp,omitempty"`
	LifecycleState     string        `json:"lifecycleState"`
	LifecycleDetails   string        `json:"lifecycleDetails,omitempty"`
	NodeError          *stateProblem `json:"nodeError"`
}

// stateProblem is a nodeError or an addonError. Its status is a string or null.
type stateProblem struct {
	Code    string  `json:"code"`
	Message string  `json:"message"`
	Status  *string `json:"status"`
}

type addonSettings struct {
	Version        *string    `json:"version"`
	Configurations []keyValue `json:"configurations,omitzero"`
}

type addonReply struct {
	Name string `json:"name"`
	addonSettings
	LifecycleState   string        `json:"lifecycleState"`
	InstalledVersion string        `json:"currentInstalledVersion,omitempty"`
	TimeCreated      time.Time     `json:"timeCreated"`
	AddonError       *stateProblem `json:"addonError"`
}

type workReply struct {
	ID            string         `json:"id"`
	OperationType string         `json:"operationType"`
	Status        string         `json:"status"`
	CompartmentID string         `json:"compartmentId"`
	Resources     []workResource `json:"resources"`
	TimeAccepted  time.Time      `json:"timeAccepted"`
	TimeStarted   time.Time      `json:"timeStarted"`
	TimeFinished  *time.Time     `json:"timeFinished"`
}

type workResource struct {
	ActionType string `json:"actionType"`
	EntityType string `json:"entityType"`
	Identifier string `json:"identifier"`
	EntityURI  string `json:"entityUri"`
}

// workEntry is an error of a work request or, without a code, a line of its log.
type workEntry struct {
	Code      string    `json:"code,omitempty"`
	Message   string    `json:"message"`
	Timestamp time.Time `json:"timestamp"`
}

// replace applies a field of an update, which changes nothing if it was left out.
func replace[T any](field *T, sent T) {
	if !reflect.ValueOf(&sent).Elem().IsZero() {
		*field = sent
	}
}
