package spec

// +field=pool.tags +api=freeformTags +maxItems=9 +maxLength=256 +terraform=freeform_tags
// +field=pool.labels +api=initialNodeLabels +as=pairs(key,value) +change=new-nodes
// +terraform=initial_node_labels.key,initial_node_labels.value
// +field=pool.taints +change=new-nodes
// Oracle has no such setting, so they are arguments of the kubelet, in the nodes' boot script.
// +field=pool.encryption.diskKey +api=nodeConfigDetails.kmsKeyId +change=new-nodes +check=ocid(key)
// +terraform=node_config_details.kms_key_id +example=ocid1.key.oc1..a,ocid1.key.oc1..b
// +field=pool.version +terraform=kubernetes_version
// +field=pool.autoscale.external +steers
// +field=zone.subnet +api=subnetId +required +check=ocid(subnet)
// +change=restarts +note=Oracle replaces nodes when placements change
// +terraform=node_config_details.placement_configs.subnet_id
// +example=ocid1.subnet.oc1..workers,ocid1.subnet.oc1..workers-b
// +field=zone.oci +change=restarts +note=Oracle replaces nodes when placements change
// +terraform=node_config_details.placement_configs

// OCIPool is the oci block of a pool.
type OCIPool struct {
	// OCPUs is each node's processor count. Flex shapes need it, and others refuse it.
	// +api=nodeShapeConfig.ocpus +whole=nodeShapeConfig +change=new-nodes +range=1..
	// +terraform=node_shape_config.ocpus +example=2,4
	OCPUs *float32 `json:"ocpus,omitempty"`
	// MemoryGB is each node's memory, for flex shapes.
	// +api=nodeShapeConfig.memoryInGBs +whole=nodeShapeConfig +change=new-nodes +range=1..
	// +terraform=node_shape_config.memory_in_gbs +example=16,32
	MemoryGB *float32 `json:"memoryGB,omitempty"`
	// BootVolumeGB is the size of each node's boot volume.
	// +api=nodeSourceDetails.bootVolumeSizeInGBs +whole=nodeSourceDetails +change=new-nodes +range=50..32768
	// +terraform=node_source_details.boot_volume_size_in_gbs +example=100,200
	BootVolumeGB *int64 `json:"bootVolumeGB,omitempty"`
	// Image is the OCID of the nodes' image. Without it, a new pool gets the newest OKE image for the
	// version and shape. An upgrade replaces an OKE image that is not declared, and keeps any other.
	// +change=new-nodes +check=ocid(image) +terraform=node_source_details.image_id
	// +group=image +example=ocid1.image.oc1..custom,ocid1.image.oc1..custom-b
	Image string `json:"image,omitempty"`
	// NSGs are the OCIDs of the nodes' network security groups.
	// +api=nodeConfigDetails.nsgIds +change=new-nodes +check=ocid(networksecuritygroup) +maxItems=5
	// +terraform=node_config_details.nsg_ids
	// +example=[ocid1.networksecuritygroup.oc1..workers],[ocid1.networksecuritygroup.oc1..workers, ocid1.networksecuritygroup.oc1..pods]
	NSGs []string `json:"nsgs,omitzero"`
	// PodSubnets are the OCIDs of the pods' subnets. The vcn-native CNI needs them.
	// +api=nodeConfigDetails.nodePoolPodNetworkOptionDetails.podSubnetIds
	// +whole=nodeConfigDetails.nodePoolPodNetworkOptionDetails +change=new-nodes +check=ocid(subnet)
	// +with={nodeConfigDetails.nodePoolPodNetworkOptionDetails.cniType: OCI_VCN_IP_NATIVE}
	// +terraform=node_config_details.node_pool_pod_network_option_details.pod_subnet_ids
	// +group=native +example=[ocid1.subnet.oc1..pods],[ocid1.subnet.oc1..listed-pods]
	PodSubnets []string `json:"podSubnets,omitempty"`
	// PodNSGs are the OCIDs of the pods' network security groups, with vcn-native.
	// +api=nodeConfigDetails.nodePoolPodNetworkOptionDetails.podNsgIds +check=ocid(networksecuritygroup) +maxItems=5
	// +whole=nodeConfigDetails.nodePoolPodNetworkOptionDetails +change=new-nodes
	// +terraform=node_config_details.node_pool_pod_network_option_details.pod_nsg_ids +group=native
	// +example=[ocid1.networksecuritygroup.oc1..pods],[ocid1.networksecuritygroup.oc1..pods, ocid1.networksecuritygroup.oc1..workers]
	PodNSGs []string `json:"podNSGs,omitzero"`
	// MaxPodsPerNode bounds the pods of a node, with vcn-native.
	// +api=nodeConfigDetails.nodePoolPodNetworkOptionDetails.maxPodsPerNode +range=1..
	// +whole=nodeConfigDetails.nodePoolPodNetworkOptionDetails +change=new-nodes
	// +terraform=node_config_details.node_pool_pod_network_option_details.max_pods_per_node +group=native
	// +example=31,62
	MaxPodsPerNode *int `json:"maxPodsPerNode,omitempty"`
	// SSHPublicKey may log in to the nodes.
	// +api=sshPublicKey +change=new-nodes +terraform=ssh_public_key +example=ssh-ed25519 AAAA,ssh-ed25519 BBBB
	SSHPublicKey string `json:"sshPublicKey,omitempty"`
	// UserData is a cloud-init script, as plain text. It replaces Oracle's own, so
	// it must fetch and run oke_init_script.
	// +change=new-nodes +sensitive +example=bash oke_init_script,sh oke_init_script
	UserData string `json:"userData,omitempty"`
	// Drain says how pods leave a node that is being removed.
	// +api=nodeEvictionNodePoolSettings +whole +change=in-place +terraform=node_eviction_node_pool_settings
	Drain *OCIDrain `json:"drain,omitempty"`
	// Metadata is each instance's metadata: text or secrets. A compressed script goes here, as user_data in base64.
	// +api=nodeMetadata +change=new-nodes +terraform=node_metadata
	// +example={oke-kubeproxy-proxy-mode: iptables},{oke-kubeproxy-proxy-mode: ipvs}
	Metadata Values `json:"metadata,omitempty"`
	// EncryptInTransit encrypts the traffic between each node and its paravirtualized volumes.
	// +api=nodeConfigDetails.isPvEncryptionInTransitEnabled +change=new-nodes +default=false
	// +terraform=node_config_details.is_pv_encryption_in_transit_enabled +example=true,false
	EncryptInTransit *bool `json:"encryptInTransit,omitempty"`
	// DefinedTags are the pool's defined tags, by namespace and then by key.
	// +api=definedTags +change=in-place +terraform=defined_tags +example={ops: {tier: a}},{ops: {tier: b}}
	DefinedTags map[string]map[string]string `json:"definedTags,omitempty"`
	// NodeTags are each instance's free-form tags.
	// +api=nodeConfigDetails.freeformTags +change=new-nodes +maxItems=10
	// +terraform=node_config_details.freeform_tags +example={team: a},{team: b}
	NodeTags map[string]string `json:"nodeTags,omitempty"`
	// NodeDefinedTags are each instance's defined tags, by namespace and then by key.
	// +api=nodeConfigDetails.definedTags +change=new-nodes
	// +terraform=node_config_details.defined_tags +example={ops: {tier: a}},{ops: {tier: b}}
	NodeDefinedTags map[string]map[string]string `json:"nodeDefinedTags,omitempty"`
	// Compartment is the OCID of the pool's compartment, if that is not the cluster's.
	// +api=compartmentId +check=ocid(compartment,tenancy) +terraform=compartment_id
	// +group=compartment +example=ocid1.compartment.oc1..second
	Compartment string `json:"compartment,omitempty"`
	// ComputeCluster is the OCID of the compute cluster, an RDMA network, that the nodes join.
	// +api=nodeConfigDetails.computeClusterId +check=ocid(computecluster)
	// +terraform=node_config_details.compute_cluster_id +example=ocid1.computecluster.oc1..a
	ComputeCluster string `json:"computeCluster,omitempty"`
	// NetworkLaunchType is how the nodes' VNICs are emulated.
	// +api=networkLaunchType +enum=PARAVIRTUALIZED,VFIO,E1000 +change=new-nodes
	// +terraform=network_launch_type +example=PARAVIRTUALIZED,VFIO
	NetworkLaunchType string `json:"networkLaunchType,omitempty"`
	// SecurityAttributes are those of each node's primary VNIC, written as the endpoint's are.
	// +api=primaryVnic.securityAttributes +whole=primaryVnic +change=new-nodes
	// +terraform=primary_vnic.security_attributes
	// +example={zpr: {app: {value: a, mode: enforce}}},{zpr: {app: {value: b, mode: enforce}}}
	SecurityAttributes map[string]map[string]map[string]string `json:"securityAttributes,omitempty"`
	// SecondaryVNICs are further network interfaces of each node.
	// +api=secondaryVnics +change=new-nodes +terraform=secondary_vnics +group=native
	// +example=[{subnet: ocid1.subnet.oc1..pods, name: a, attachmentName: a, nic: 1, ipCount: 16, publicIP: true, ipv6: true, ipv6Addresses: [{address: "2001:db8::7", prefix: "2001:db8::/64"}], nsgs: [ocid1.networksecuritygroup.oc1..pods], skipSourceDestCheck: true, applicationResources: [fast], tags: {team: a}, definedTags: {ops: {tier: a}}, securityAttributes: {zpr: {app: {value: a, mode: enforce}}}}],[{subnet: ocid1.subnet.oc1..pods, ipCount: 32}]
	SecondaryVNICs []OCIVNIC `json:"secondaryVNICs,omitzero"`
	// +api=nodePoolCyclingDetails +whole +change=in-place +terraform=node_pool_cycling_details
	Cycling *OCICycling `json:"cycling,omitempty"`
}

// OCIDrain is an Oracle pool's eviction policy.
type OCIDrain struct {
	// GracePeriod is how long pods get to leave: whole seconds, up to an hour.
	// +api=evictionGraceDuration +as=iso8601 +default=1h0m0s +terraform=eviction_grace_duration +example=5m,90s
	GracePeriod *Duration `json:"gracePeriod,omitempty"`
	// Force removes the node even if pods remain after the grace period.
	// +api=isForceDeleteAfterGraceDuration +default=false
	// +terraform=is_force_delete_after_grace_duration +example=true,false
	Force *bool `json:"force,omitempty"`
	// ForceAction does the same for other actions on a node, such as a reboot.
	// +api=isForceActionAfterGraceDuration +default=false
	// +terraform=is_force_action_after_grace_duration +example=true,false
	ForceAction *bool `json:"forceAction,omitempty"`
}

// OCICycling is how Oracle cycles the nodes when somebody asks it to. Slipway never does.
type OCICycling struct {
	// MaxSurge is how many nodes are added meanwhile: a count or a percentage, as text.
	// +api=maximumSurge +pattern=^\d{1,4}%?$ +default=1 +terraform=maximum_surge +example=2,25%
	MaxSurge string `json:"maxSurge,omitempty"`
	// MaxUnavailable is how many nodes may be out of service meanwhile: a count or a percentage, as text.
	// +api=maximumUnavailable +pattern=^\d{1,4}%?$ +default=0 +terraform=maximum_unavailable +example=1,10%
	MaxUnavailable string `json:"maxUnavailable,omitempty"`
	// Modes say what is replaced.
	// +api=cycleModes +enum=INSTANCE_REPLACE,BOOT_VOLUME_REPLACE +unique
	// +terraform=cycle_modes +example=[INSTANCE_REPLACE],[BOOT_VOLUME_REPLACE]
	Modes []string `json:"modes,omitempty"`
}

// OCIVNIC is a secondary network interface of a node.
type OCIVNIC struct {
	// Subnet is the OCID of its subnet.
	// +api=createVnicDetails.subnetId +required +check=ocid(subnet) +terraform=create_vnic_details.subnet_id
	Subnet string `json:"subnet"`
	// Name is its display name.
	// +api=createVnicDetails.displayName +terraform=create_vnic_details.display_name
	Name string `json:"name,omitempty"`
	// AttachmentName is the display name of its attachment.
	// +api=displayName +terraform=display_name
	AttachmentName string `json:"attachmentName,omitempty"`
	// NIC is the index of the physical card that it uses.
	// +api=nicIndex +range=0.. +terraform=nic_index
	NIC *int `json:"nic,omitempty"`
	// IPCount is how many addresses it gets.
	// +api=createVnicDetails.ipCount +range=1.. +terraform=create_vnic_details.ip_count
	IPCount *int `json:"ipCount,omitempty"`
	// PublicIP gives it a public address.
	// +api=createVnicDetails.assignPublicIp +terraform=create_vnic_details.assign_public_ip
	PublicIP *bool `json:"publicIP,omitempty"`
	// IPv6 gives it an IPv6 address.
	// +api=createVnicDetails.assignIpv6Ip +terraform=create_vnic_details.assign_ipv6ip
	IPv6 *bool `json:"ipv6,omitempty"`
	// IPv6Addresses say where its IPv6 addresses come from.
	// +api=createVnicDetails.ipv6AddressIpv6SubnetCidrPairDetails
	// +terraform=create_vnic_details.ipv6address_ipv6subnet_cidr_pair_details
	IPv6Addresses []OCIIPv6Address `json:"ipv6Addresses,omitempty"`
	// NSGs are the OCIDs of its network security groups.
	// +api=createVnicDetails.nsgIds +check=ocid(networksecuritygroup) +maxItems=5
	// +terraform=create_vnic_details.nsg_ids
	NSGs []string `json:"nsgs,omitzero"`
	// SkipSourceDestCheck lets it forward traffic.
	// +api=createVnicDetails.skipSourceDestCheck +terraform=create_vnic_details.skip_source_dest_check
	SkipSourceDestCheck *bool `json:"skipSourceDestCheck,omitempty"`
	// ApplicationResources are the names by which pods ask for it.
	// +api=createVnicDetails.applicationResources +terraform=create_vnic_details.application_resources
	ApplicationResources []string `json:"applicationResources,omitempty"`
	// Tags are its free-form tags.
	// +api=createVnicDetails.freeformTags +maxItems=10 +terraform=create_vnic_details.freeform_tags
	Tags map[string]string `json:"tags,omitempty"`
	// DefinedTags are its defined tags, by namespace and then by key.
	// +api=createVnicDetails.definedTags +terraform=create_vnic_details.defined_tags
	DefinedTags map[string]map[string]string `json:"definedTags,omitempty"`
	// SecurityAttributes are written as the endpoint's are.
	// +api=createVnicDetails.securityAttributes +terraform=create_vnic_details.security_attributes
	SecurityAttributes map[string]map[string]map[string]string `json:"securityAttributes,omitempty"`
}

// OCIIPv6Address is one IPv6 address of a VNIC.
type OCIIPv6Address struct {
	// Address is the address itself.
	// +api=ipv6Address +terraform=ipv6address
	Address string `json:"address,omitempty"`
	// Prefix is the prefix of the subnet that Oracle picks one from.
	// +api=ipv6SubnetCidr +check=cidr +terraform=ipv6subnet_cidr
	Prefix string `json:"prefix,omitempty"`
}

// OCIZone is the oci block of a zone.
type OCIZone struct {
	// FaultDomains confines the zone's nodes.
	// +api=faultDomains +enum=FAULT-DOMAIN-1,FAULT-DOMAIN-2,FAULT-DOMAIN-3 +unique
	// +terraform=fault_domains +example=[FAULT-DOMAIN-1],[FAULT-DOMAIN-2]
	FaultDomains []string `json:"faultDomains,omitempty"`
	// CapacityReservation is the OCID of the reservation that the zone's nodes draw on.
	// +api=capacityReservationId +check=ocid(capacityreservation) +terraform=capacity_reservation_id
	// +example=ocid1.capacityreservation.oc1..a,ocid1.capacityreservation.oc1..b
	CapacityReservation string `json:"capacityReservation,omitempty"`
	// HostGroup is the OCID of the host group that the zone's nodes run in.
	// +api=hostGroupId +check=ocid +terraform=host_group_id
	// +example=ocid1.computehostgroup.oc1..a,ocid1.computehostgroup.oc1..b
	HostGroup string `json:"hostGroup,omitempty"`
	// +api=preemptibleNodeConfig.preemptionAction +with={preemptibleNodeConfig.preemptionAction.type: TERMINATE}
	// +terraform=preemptible_node_config.preemption_action +group=image
	Preemptible *OCIPreemptible `json:"preemptible,omitempty"`
}

// OCIPreemptible makes the zone's nodes cheaper ones, which Oracle may take back at any time.
type OCIPreemptible struct {
	// PreserveBootVolume keeps the boot volume of a node that is taken back.
	// +api=isPreserveBootVolume +required +terraform=is_preserve_boot_volume +example=false,true
	PreserveBootVolume *bool `json:"preserveBootVolume,omitempty"`
}
