package spec

// +field=pool.tags +api=spec.nodeTemplate.userTags +as=pairs(key,value) +maxItems=8 +terraform=tags,user_tags

// +field=pool.encryption.diskKey +check=uuid +change:huawei=new-nodes
// +example=7c1e9a52-3b4d-4f60-8a7b-5c6d7e8f9a0b,8d2f0b63-4c5e-4071-9b8c-6d7e8f9a0b1c
// A disk with a key of its own keeps that.

// +field=pool.version +refuse=CCE upgrades all nodes with the control plane

// +field=pool.autoscale.external +change=in-place
// The pool still gets the bounds, and the spec needs no autoscaler addon.

// CCEPool is the cce block of a pool. Exactly one of KeyPair and Password is set.
type CCEPool struct {
	// KeyPair names the SSH key pair for logging in to nodes.
	// +api=spec.nodeTemplate.login.sshKey +change:huawei=new-nodes +check=printable
	// +terraform=key_pair +example=slipway,slipway-2
	KeyPair string `json:"keyPair,omitempty"`
	// Password names the secret that holds root's password, salted and in base64.
	// +api=spec.nodeTemplate.login.userPassword.password +only=huawei +change=new-nodes
	// +terraform=password +group=password +example={$secret: root},{$secret: root-2}
	Password *Secret `json:"password,omitempty"`
	// OS is the nodes' system. The default is Huawei Cloud EulerOS 2.0, which Open Telekom Cloud calls HCE OS 2.0.
	// +api=spec.nodeTemplate.os +change:huawei=new-nodes +check=printable +terraform=os +example=EulerOS 2.9,Ubuntu 22.04
	OS string `json:"os,omitempty"`
	// RootVolume is the system disk. The default is 50 GB of SSD.
	// +api=spec.nodeTemplate.rootVolume +update=spec.nodeTemplate.rootVolumeUpdate +whole +change:huawei=new-nodes
	// +terraform=root_volume +group=disks
	RootVolume *CCEVolume `json:"rootVolume,omitempty"`
	// DataVolumes hold images and containers. The default is one, with 100 GB of SSD.
	// +api=spec.nodeTemplate.dataVolumes +update=spec.nodeTemplate.dataVolumesUpdate +change:huawei=new-nodes
	// +terraform=data_volumes +group=disks
	// +example:huawei=[{type: GPSSD2, sizeGB: 100, iops: 3000, throughput: 125, dedicatedPool: 00000004-0000-4000-8000-000000000004}, {type: SAS, sizeGB: 200, key: 8d2f0b63-4c5e-4071-9b8c-6d7e8f9a0b1c, parameters: {resourceType: "3"}}],[{type: SSD, sizeGB: 300}]
	// +example:otc=[{type: SAS, sizeGB: 200, key: 8d2f0b63-4c5e-4071-9b8c-6d7e8f9a0b1c, parameters: {useType: docker}}, {type: SSD, sizeGB: 100}]
	DataVolumes []CCEVolume `json:"dataVolumes,omitempty"`
	// Runtime runs the containers.
	// +api=spec.nodeTemplate.runtime.name +enum=containerd,docker +terraform=runtime +example=docker
	Runtime string `json:"runtime,omitempty"`
	// MaxPods is the most pods on one node.
	// +api=spec.nodeTemplate.extendParam.maxPods +range=16..256
	// +terraform:huawei=extend_params.max_pods +terraform:otc=max_pods +example=64
	MaxPods *int `json:"maxPods,omitempty"`
	// SecurityGroups are ids of groups that replace the cluster's own on these nodes.
	// +api=spec.customSecurityGroups +change:huawei=new-nodes +check=uuid
	// +terraform=security_groups,security_group_ids +example=[00000001-0000-4000-8000-000000000001],[]
	SecurityGroups []string `json:"securityGroups,omitzero"`

	// +api=spec.nodeTemplate.storage +whole +change:huawei=new-nodes +terraform=storage +group=storage
	Storage *CCEStorage `json:"storage,omitempty"`
	// ContainerBaseSizeGB is the disk space that one container may use.
	// +api:huawei=spec.nodeTemplate.extendParam.containerBaseSize +api:otc=spec.nodeTemplate.extendParam.dockerBaseSize
	// +read=spec.nodeTemplate.extendParam.containerBaseSize,spec.nodeTemplate.extendParam.dockerBaseSize +range=0..500
	// +default=0
	// +terraform=extend_params.docker_base_size,docker_base_size +example=20
	ContainerBaseSizeGB *int `json:"containerBaseSizeGB,omitempty"`
	// PreInstall is a script, as plain text, that runs on each new node before Kubernetes is installed.
	// +api=spec.nodeTemplate.extendParam["alpha.cce/preInstall"] +as=base64 +sensitive +change:huawei=new-nodes
	// +terraform:huawei=extend_params.preinstall +terraform:otc=preinstall +example=echo before,echo first
	PreInstall string `json:"preInstall,omitempty"`
	// PostInstall is one that runs afterwards.
	// +api=spec.nodeTemplate.extendParam["alpha.cce/postInstall"] +as=base64 +sensitive +change:huawei=new-nodes
	// +terraform:huawei=extend_params.postinstall +terraform:otc=postinstall +example=echo after,echo last
	PostInstall string `json:"postInstall,omitempty"`
	// Image is the id of a private image for the nodes. With one, os may be left out.
	// +api=spec.nodeTemplate.extendParam["alpha.cce/NodeImageID"] +change:huawei=new-nodes +check=uuid
	// +terraform=extend_params.node_image_id +example=00000005-0000-4000-8000-000000000005,00000006-0000-4000-8000-000000000006
	Image string `json:"image,omitempty"`
	// Agency is the IAM agency whose credentials the nodes get.
	// +api=spec.nodeTemplate.extendParam.agency_name +change:huawei=new-nodes +check=printable
	// +terraform=extend_params.agency_name,agency_name +example=nodes,nodes-2
	Agency string `json:"agency,omitempty"`
	// ServerGroup is the id of a server group, which keeps nodes on different hosts.
	// +api=spec.nodeManagement.serverGroupReference +check=uuid
	// +terraform=ecs_group_id,server_group_reference +example=00000007-0000-4000-8000-000000000007
	ServerGroup string `json:"serverGroup,omitempty"`
	// ScaleDownCooldownMinutes is how long the autoscaler keeps a node that it added.
	// +api=spec.autoscaling.scaleDownCooldownTime +change=in-place +range=0.. +default=0
	// +terraform=scale_down_cooldown_time +example=10,0
	ScaleDownCooldownMinutes *int `json:"scaleDownCooldownMinutes,omitempty"`
	// ScalePriority makes the autoscaler grow this pool before those with a lower one.
	// +api=spec.autoscaling.priority +change=in-place +range=0.. +default=0 +terraform=priority +example=1,2
	ScalePriority *int `json:"scalePriority,omitempty"`

	// Type is the kind of server: virtual, elastic bare metal, or bare metal.
	// +api=spec.type +only=huawei +enum=vm,ElasticBMS,pm +default=vm +terraform=type +example=ElasticBMS
	Type string `json:"type,omitempty"`
	// Partition is the edge site of a distributed cluster that the nodes are at.
	// +api=spec.nodeTemplate.partition +only=huawei +default=center +check=printable +terraform=partition +example=edge-1
	Partition string `json:"partition,omitempty"`
	// Subnets are network ids to take the nodes' addresses from, in order. They replace the zone's subnet.
	// +api=spec.nodeTemplate.nodeNicSpec.primaryNic.subnetList
	// +update=spec.nodeTemplate.nodeNicSpecUpdate.primaryNic.subnetList
	// +only=huawei +change=new-nodes +check=uuid +maxItems=20 +unique +terraform=subnet_list
	// +example=[8e7f6a5b-4c3d-4e2f-8a1b-0c9d8e7f6a5b],[9f8a7b6c-5d4e-4f3a-9b2c-1d0e9f8a7b6c]
	Subnets []string `json:"subnets,omitempty"`
	// PodSecurityGroups are ids of the groups that the nodes' pods get, in a Turbo cluster.
	// +api=spec.podSecurityGroups +as=objects(id) +writeOnly +only=huawei +change=in-place +check=uuid +maxItems=5
	// +terraform=pod_security_groups +group=turbo +example=[00000001-0000-4000-8000-000000000001],[00000002-0000-4000-8000-000000000002]
	PodSecurityGroups []string `json:"podSecurityGroups,omitzero"`
	// NICQueues gives a bare-metal node's interfaces their queues, in the cloud's JSON.
	// +api=spec.nodeTemplate.extendParam.nicMultiqueue +only=huawei +check=printable
	// +terraform=extend_params.node_multi_queue +example='[{"queue":4}]'
	NICQueues string `json:"nicQueues,omitempty"`
	// NICThreshold is the least and the most of a bare-metal node's interfaces to bind ahead, such as 0.3:0.6.
	// +api=spec.nodeTemplate.extendParam.nicThreshold +only=huawei +check=printable
	// +terraform=extend_params.nic_threshold +example="0.3:0.6"
	NICThreshold string `json:"nicThreshold,omitempty"`
	// Hostname is what Kubernetes calls a node: its address, or its name in CCE.
	// +api=spec.nodeTemplate.hostnameConfig.type +only=huawei +enum=privateIp,cceNodeName +default=privateIp
	// +terraform=hostname_config.type +example=cceNodeName
	Hostname string `json:"hostname,omitempty"`
	// InitializedConditions must each be true of a new node before it takes pods.
	// +api=spec.nodeTemplate.initializedConditions +only=huawei +change=new-nodes +maxItems=2 +check=printable
	// +terraform=initialized_conditions +example=[CCEInitial],[]
	InitializedConditions []string `json:"initializedConditions,omitzero"`
	// KubeReservedMemoryMiB is set aside for Kubernetes.
	// +api=spec.nodeTemplate.extendParam.kubeReservedMem +only=huawei +range=1..
	// +terraform=extend_params.kube_reserved_mem +example=700
	KubeReservedMemoryMiB int `json:"kubeReservedMemoryMiB,omitempty"`
	// SystemReservedMemoryMiB is set aside for the system.
	// +api=spec.nodeTemplate.extendParam.systemReservedMem +only=huawei +range=1..
	// +terraform=extend_params.system_reserved_mem +example=600
	SystemReservedMemoryMiB int `json:"systemReservedMemoryMiB,omitempty"`
	// Hardening applies China's classified-protection baseline to Huawei Cloud EulerOS 2.0.
	// +api=spec.nodeTemplate.extendParam.securityReinforcementType +only=huawei +change=new-nodes
	// +enum=none,cybersecurity +values={none: "null"} +default=none
	// +terraform=extend_params.security_reinforcement_type +group=spot +example=cybersecurity,none
	Hardening string `json:"hardening,omitempty"`
	// EnterpriseProject is the id of the nodes' enterprise project. The default is the cluster's.
	// +api=spec.nodeTemplate.serverEnterpriseProjectID +only=huawei +change=new-nodes +default=0 +check=printable
	// +terraform=enterprise_project_id +example=00000003-0000-4000-8000-000000000003,00000004-0000-4000-8000-000000000004
	EnterpriseProject string `json:"enterpriseProject,omitempty"`
	// LabelPolicy says whether a change of labels reaches running nodes.
	// +api=spec.labelPolicyOnExistingNodes +only=huawei +change=in-place +enum=refresh,ignore +default=refresh
	// +terraform=label_policy_on_existing_nodes +example=ignore,refresh
	LabelPolicy string `json:"labelPolicy,omitempty"`
	// TaintPolicy says so of taints.
	// +api=spec.taintPolicyOnExistingNodes +only=huawei +change=in-place +enum=refresh,ignore +default=refresh
	// +terraform=taint_policy_on_existing_nodes +example=ignore,refresh
	TaintPolicy string `json:"taintPolicy,omitempty"`
	// TagPolicy says so of tags.
	// +api=spec.userTagsPolicyOnExistingNodes +only=huawei +change=in-place +enum=refresh,ignore +default=ignore
	// +terraform=tag_policy_on_existing_nodes +example=refresh,ignore
	TagPolicy string `json:"tagPolicy,omitempty"`
	// ScaleGroups are further flavors or zones for the autoscaler. Each zone of the pool gets them all.
	// +api=spec.extensionScaleGroups +only=huawei +change=restarts +note=the nodes of a group that is dropped go with it
	// +terraform=extension_scale_groups +group=spot
	// +example=[{name: big, flavor: c7.2xlarge.2, zone: ap-southeast-3c, autoscale: true, min: 1, max: 3, priority: 1, reservation: 00000008-0000-4000-8000-000000000008, reservationPreference: targeted}],[{name: big, flavor: c7.2xlarge.2, max: 5}, {name: old, flavor: c6.2xlarge.2}]
	ScaleGroups []CCEScaleGroup `json:"scaleGroups,omitzero"`
	// MarketType makes the nodes spot instances, which the cloud may take back.
	// +api=spec.nodeTemplate.extendParam.marketType +only=huawei +enum=spot
	// +terraform=extend_params.market_type +group=spot +example=spot
	MarketType string `json:"marketType,omitempty"`
	// SpotPrice is the most to pay for an hour of one. The default is the price by use.
	// +api=spec.nodeTemplate.extendParam.spotPrice +only=huawei +change=new-nodes +pattern=^\d+(\.\d+)?$
	// +terraform=extend_params.spot_price +group=spot +example=0.5,0.75
	SpotPrice string `json:"spotPrice,omitempty"`
	// Subscription buys each node in advance, and pays at once. Only the billing service removes such a node.
	// +api=spec.nodeTemplate.extendParam
	// +with={spec.nodeTemplate.billingMode: 1, spec.nodeTemplate.extendParam.isAutoPay: "true"}
	// +only=huawei +group=prepaid
	Subscription *CCESubscription `json:"subscription,omitempty"`
}

// +field=pool.cce.rootVolume.type +group=diskType +example=SAS,GPSSD

// +field=pool.cce.rootVolume.sizeGB +range=40..1024 +range:huawei=20..1024 +example=60,80

// +field=pool.cce.rootVolume.iops +example=3000,4000

// +field=pool.cce.rootVolume.throughput +example=125,250

// +field=pool.cce.rootVolume.key +example=7c1e9a52-3b4d-4f60-8a7b-5c6d7e8f9a0b,8d2f0b63-4c5e-4071-9b8c-6d7e8f9a0b1c

// +field=pool.cce.rootVolume.dedicatedPool +example=00000004-0000-4000-8000-000000000004,00000005-0000-4000-8000-000000000005

// +field=pool.cce.rootVolume.parameters +example={resourceType: "3"},{resourceType: "4"}

// CCEVolume is a node's disk.
type CCEVolume struct {
	// Type is the cloud's name for the kind of disk, such as SAS, SSD or GPSSD.
	// +api=volumetype +required +maxLength=32 +pattern=^[A-Za-z][\w-]*$ +terraform=volumetype
	Type string `json:"type"`
	// SizeGB is at least 100 for a data volume, unless the pool declares storage.
	// +api=size +range=10..32768 +terraform=size
	SizeGB int `json:"sizeGB" jsonschema:"required"`
	// IOPS goes with the types GPSSD2 and ESSD2.
	// +api=iops +only=huawei +range=1.. +terraform=iops
	IOPS int `json:"iops,omitempty"`
	// Throughput, in MiB a second, goes with the type GPSSD2.
	// +api=throughput +only=huawei +range=1.. +terraform=throughput
	Throughput int `json:"throughput,omitempty"`
	// Key is the id of the key that encrypts this disk.
	// +api=metadata.__system__cmkid +with={metadata.__system__encrypted: "1"} +check=uuid +terraform=kms_key_id,kms_id
	Key string `json:"key,omitempty"`
	// DedicatedPool is the id of a pool of dedicated storage.
	// +api=cluster_id +with={cluster_type: dss} +only=huawei +check=uuid +terraform=dss_pool_id
	DedicatedPool string `json:"dedicatedPool,omitempty"`
	// Parameters are the disk's extended parameters, as the server service takes them.
	// +api=extendParam +terraform=extend_params
	Parameters *map[string]string `json:"parameters,omitempty"`
}

// CCEStorage lays out a node's disks, in place of giving the first data volume to containers.
type CCEStorage struct {
	// Selectors pick disks, in order.
	// +api=storageSelectors +required +terraform=selectors
	// +example=[{name: main, type: evs, volumeType: SSD, sizeGB: 50, count: 1}, {name: safe, type: evs, encrypted: true, key: 7c1e9a52-3b4d-4f60-8a7b-5c6d7e8f9a0b}],[{name: main, type: evs, volumeType: SSD}, {name: safe, type: evs, volumeType: SAS}]
	Selectors []CCEStorageSelector `json:"selectors"`
	// Groups divide the disks that selectors picked.
	// +api=storageGroups +required +terraform=groups
	// +example=[{name: vgpaas, managed: true, selectors: [main], spaces: [{name: kubernetes, size: 10%, layout: linear}, {name: runtime, size: 90%, runtimeLayout: linear}]}, {name: vguser, selectors: [safe], spaces: [{name: user, size: 100%, layout: linear, path: /data}]}],[{name: vgpaas, managed: true, selectors: [main], spaces: [{name: share, size: 100%, layout: linear}]}]
	Groups []CCEStorageGroup `json:"groups"`
}

// CCEStorageSelector picks the disks that match all that it sets.
type CCEStorageSelector struct {
	// Name is what groups call it.
	// +api=name +required +check=printable +terraform=name
	Name string `json:"name"`
	// Type is evs for data volumes, local for the server's own disks, or system.
	// +api=storageType +required +enum=evs,local,system +terraform=type
	Type string `json:"type"`
	// VolumeType is the disks' type.
	// +api=matchLabels.volumeType +check=printable +terraform=match_label_volume_type
	VolumeType string `json:"volumeType,omitempty"`
	// SizeGB is their size.
	// +api=matchLabels.size +as=string +range=1.. +terraform=match_label_size
	SizeGB int `json:"sizeGB,omitempty"`
	// Encrypted is whether they are.
	// +api=matchLabels.metadataEncrypted +values={"true": "1", "false": "0"} +terraform=match_label_metadata_encrypted
	Encrypted *bool `json:"encrypted,omitempty"`
	// Key is the id of their key.
	// +api=matchLabels.metadataCmkid +check=uuid +terraform=match_label_metadata_cmkid
	Key string `json:"key,omitempty"`
	// Count is how many to take. The default is all.
	// +api=matchLabels.count +as=string +range=1.. +terraform=match_label_count
	Count int `json:"count,omitempty"`
}

// CCEStorageGroup is a volume group.
type CCEStorageGroup struct {
	// Name is vgpaas for the managed group.
	// +api=name +required +check=printable +terraform=name
	Name string `json:"name"`
	// Managed marks the one group that holds Kubernetes and the runtime.
	// +api=cceManaged +terraform=cce_managed
	Managed bool `json:"managed,omitempty"`
	// Selectors names those whose disks the group takes.
	// +api=selectorNames +required +terraform=selector_names
	Selectors []string `json:"selectors"`
	// Spaces are its logical volumes.
	// +api=virtualSpaces +required +terraform=virtual_spaces
	Spaces []CCEStorageSpace `json:"spaces"`
}

// CCEStorageSpace is a logical volume.
type CCEStorageSpace struct {
	// Name says what it is for.
	// +api=name +required +enum=share,kubernetes,runtime,user +terraform=name
	Name string `json:"name"`
	// Size is its share of the group, such as 90%.
	// +api=size +required +pattern=^(100|[1-9]\d?)%$ +terraform=size
	Size string `json:"size"`
	// Layout is how it is written to the disks.
	// +api=lvmConfig.lvType +enum=linear,striped +terraform=lvm_lv_type
	Layout string `json:"layout,omitempty"`
	// Path is where a user's space is mounted.
	// +api=lvmConfig.path +check=printable +terraform=lvm_path
	Path string `json:"path,omitempty"`
	// RuntimeLayout is the layout of the runtime's space.
	// +api=runtimeConfig.lvType +enum=linear,striped +terraform=runtime_lv_type
	RuntimeLayout string `json:"runtimeLayout,omitempty"`
}

// CCEScaleGroup is a flavor in a zone, beside the pool's own.
type CCEScaleGroup struct {
	// Name identifies the group, and is not default.
	// +api=metadata.name +required +check=dnsLabel +maxLength=56 +terraform=metadata.name
	Name string `json:"name"`
	// Flavor is its nodes'.
	// +api=spec.flavor +required +check=printable +terraform=spec.flavor
	Flavor string `json:"flavor"`
	// Zone is by default the pool's.
	// +api=spec.az +check=zone +terraform=spec.az
	Zone string `json:"zone,omitempty"`
	// Autoscale lets the autoscaler use the group.
	// +api=spec.autoscaling.enable +terraform=spec.autoscaling.enable
	Autoscale *bool `json:"autoscale,omitempty"`
	// Min is the fewest nodes that the autoscaler leaves in it.
	// +api=spec.autoscaling.minNodeCount +range=0.. +terraform=spec.autoscaling.min_node_count
	Min *int `json:"min,omitempty"`
	// Max is the most.
	// +api=spec.autoscaling.maxNodeCount +range=0.. +terraform=spec.autoscaling.max_node_count
	Max *int `json:"max,omitempty"`
	// Priority makes it grow before groups with a lower one.
	// +api=spec.autoscaling.extensionPriority +range=0.. +terraform=spec.autoscaling.extension_priority
	Priority *int `json:"priority,omitempty"`
	// Reservation is the id of reserved capacity.
	// +api=spec.capacityReservationSpecification.id +check=printable +terraform=spec.capacity_reservation_specification.id
	Reservation string `json:"reservation,omitempty"`
	// ReservationPreference is targeted to use that capacity.
	// +api=spec.capacityReservationSpecification.preference +enum=none,targeted
	// +terraform=spec.capacity_reservation_specification.preference
	ReservationPreference string `json:"reservationPreference,omitempty"`
}
