package spec

// +field=cluster.tags +only=gen2 +api=labels +check=label +terraform=labels
// They are the cluster's labels, so keys and values have the syntax of a Kubernetes label.

// +field=cluster.encryption.secretsKey +refuse=the service takes no key of the customer's

// +field=pool.encryption.diskKey +refuse=the service takes no key of the customer's

// +field=pool.tags +refuse=a node group has only the labels that its nodes get

// +field=pool.version +refuse=the cloud upgrades all nodes with the control plane

// +field=pool.autoscale.external +steers

// VKCSCluster is the vkcs block of a cluster.
type VKCSCluster struct {
	// Generation is the API that holds the cluster: 2, the default, or 1.
	// +enum=1,2 +hint=write 2, or 1 for the older API +example:gen1=1 +example:gen2=2 +declaredOnly
	Generation int `json:"generation,omitempty"`
	// Description is shown in the console.
	// +only=gen2 +api=description +maxLength=256 +terraform=description +example=The shop's cluster,Another
	Description string `json:"description,omitempty"`
	// UUID is the cluster's second id. The default is one that Slipway derives for each create.
	// +only=gen2 +api=uuid +check=uuid +declaredOnly +terraform=uuid +example=0b7a9c52-0000-4000-8000-00000000000a
	UUID string `json:"uuid,omitempty"`

	// Network is the id of the nodes' network. Generation 2 needs a Sprut network.
	// +required +check=name +hint=give its id, as openstack network list shows it +terraform=network_id
	// +api:gen2=network_config.engine.sprut_engine.network_id
	// +api:gen1=network_id +read:gen1=network_id,labels.fixed_network
	Network string `json:"network"`
	// Subnet is the id of the nodes' subnet, which is attached to a router.
	// +required +check=name +hint=give its id, as openstack subnet list shows it +terraform=subnet_id
	// +api:gen2=network_config.engine.sprut_engine.subnet_id
	// +api:gen1=subnet_id +read:gen1=subnet_id,labels.fixed_subnet
	Subnet string `json:"subnet"`
	// LoadBalancerSubnet is the id of the subnet for load balancers. The default is the nodes'.
	// +api:gen2=load_balancer_config.octavia_engine.loadbalancer_subnet_id +api:gen1=loadbalancer_subnet_id
	// +check=name +terraform=loadbalancer_subnet_id +example=7d3c1a52-0000-4000-8000-000000000003
	LoadBalancerSubnet string `json:"loadBalancerSubnet,omitempty"`
	// ExternalNetwork is the id of the network that public addresses come from.
	// +api:gen2=network_config.engine.sprut_engine.external_network_id +api:gen1=external_network_id
	// +check=name +terraform=external_network_id +example=7d3c1a52-0000-4000-8000-000000000005
	ExternalNetwork string `json:"externalNetwork,omitempty"`
	// PublicEndpoint gives the Kubernetes API a public address. Generation 2 then needs externalNetwork.
	// +api:gen2=load_balancer_config.octavia_engine.enable_public_ip +api:gen1=floating_ip_enabled +default=false
	// +terraform:gen2=public_ip +terraform:gen1=floating_ip_enabled +example=true
	PublicEndpoint *bool `json:"publicEndpoint,omitempty"`
	// PublicAddress is a floating IP of the project for the public endpoint. The default is a new one.
	// +only=gen1 +api=api_lb_fip +check=ipv4 +terraform=api_lb_fip +example=203.0.113.7,203.0.113.8
	PublicAddress string `json:"publicAddress,omitempty"`
	// AllowedCIDRs are the only ranges that may reach the Kubernetes API. An empty list lifts the limit.
	// +only=gen2 +api=load_balancer_config.octavia_engine.allowed_cidrs +update=allowed_cidrs +call=listener
	// +change=in-place +check=ipv4Range +unique +terraform=loadbalancer_allowed_cidrs
	// +example=[192.0.2.0/24, 198.51.100.0/24],[]
	AllowedCIDRs []string `json:"allowedCIDRs,omitzero"`
	// PodCIDR is the pods' address range. The default is 10.100.0.0/16.
	// +read:gen2=network_config.plugin.calico.pods_ipv4_cidr,network_config.plugin.cilium.pods_ipv4_cidr
	// +api:gen1=pods_network_cidr +check=ipv4Range +example=10.64.0.0/16,10.65.0.0/16
	// +terraform:gen2=pods_ipv4_cidr +terraform:gen1=pods_network_cidr
	PodCIDR string `json:"podCIDR,omitempty"`
	// CNI is the network plugin.
	// +only=gen2 +enum=calico,cilium +default=calico +terraform=network_plugin +example=cilium,calico
	CNI string `json:"cni,omitempty"`
	// DNSDomain replaces cluster.local.
	// +only=gen1 +api=dns_domain +check=name +terraform=dns_domain +example=shop.local,other.local
	DNSDomain string `json:"dnsDomain,omitempty"`
	// InsecureRegistries are reached without verifying their certificates.
	// +api=insecure_registries +check=printable +unique +terraform=insecure_registries
	// +example=[registry.example],[other.example]
	InsecureRegistries []string `json:"insecureRegistries,omitempty"`
	// RegistryPassword is that of the cluster's own Docker registry.
	// +only=gen1 +api=registry_auth_password +read=registry_auth_password +terraform=registry_auth_password
	// +example={$secret: registry}
	RegistryPassword *Secret `json:"registryPassword,omitempty"`
	// SyncSecurityPolicies turns on the service's synchronisation of the cluster's security policies.
	// +only=gen1 +api=security_policy_sync_enabled +change=in-place +default=false
	// +terraform=sync_security_policy +example=true,false
	SyncSecurityPolicies *bool `json:"syncSecurityPolicies,omitempty"`

	// MasterZones has one zone for a zonal cluster, or three for a regional one.
	// The default is the first zone of the first pool.
	// +terraform=availability_zone,availability_zones +example=[PA2, MS1, ME1]
	MasterZones []string `json:"masterZones,omitempty"`
	// MasterCount is the number of masters. The default is 3 for a regional or highly available cluster, and else 1.
	// +api:gen2=master_spec.replicas +read:gen2=master.replicas +api:gen1=master_count
	// +enum=1,3,5 +terraform=master_count +example=3,5
	MasterCount int `json:"masterCount,omitempty"`
	// MasterFlavor is a flavor's name or id. A larger one that the cloud has moved to is not drift.
	// +read:gen2=master.vm_engine.nova_engine.flavor_id +read:gen1=master_flavor_id +check=printable
	// +change=restarts +note=the cloud restarts the masters +terraform=master_flavor +example=STD3-2-8,STD3-4-16
	MasterFlavor string `json:"masterFlavor,omitempty"`

	// Labels are the service's settings in generation 1, and in generation 2 the labels that tags also sets.
	// One that is dropped stays.
	// +api=labels +change=in-place +note:gen1=most settings act only when nodes are next rebuilt
	// +check:gen2=label +declaredOnly:gen2 +group:gen2=labels +terraform:gen1=labels
	// +example={kube_log_level: "2"},{kube_log_level: "4"}
	Labels map[string]string `json:"labels,omitempty"`
	// AddonNamespaces says, by an addon's name, where it goes at its next install.
	// The default is where it was before, or else a namespace named after the addon.
	// +steers +example={ingress-nginx: front}
	AddonNamespaces map[string]string `json:"addonNamespaces,omitempty"`
	// AddonReleases names, by an addon's name, the Helm release that stands for it. Any other release of that addon
	// is left alone. The default is the only one that is installed, or else the addon's name.
	// +steers +example={ingress-nginx: edge}
	AddonReleases map[string]string `json:"addonReleases,omitempty"`
}

// VKCSPool is the vkcs block of a pool.
type VKCSPool struct {
	// VolumeType is the type of each node's disk, such as high-iops. The default is ceph-ssd.
	// +api:gen2=node_group_spec.disk_type.cinder_volume_type.type +api:gen1=volume_type +check=name
	// +terraform:gen2=disk_type +terraform:gen1=volume_type +example=high-iops
	VolumeType string `json:"volumeType,omitempty"`
	// VolumeGB is the size of each node's disk. The default is 50, and in generation 1 the cloud's.
	// +api:gen2=node_group_spec.disk_type.cinder_volume_type.size +api:gen1=volume_size +range=1..65536
	// +terraform:gen2=disk_size +terraform:gen1=volume_size +example=80
	VolumeGB *int `json:"volumeGB,omitempty"`
	// MaxUnavailablePercent is the share of a zone's nodes that the cloud restarts at once. The default is 25.
	// +api:gen2=node_group_spec.parallel_upgrade_chunk +api:gen1=max_node_unavailable +change=in-place +range=1..100
	// +terraform:gen2=parallel_upgrade_chunk +terraform:gen1=max_node_unavailable +example=50,10
	MaxUnavailablePercent *int `json:"maxUnavailablePercent,omitempty"`
	// SecurityGroups are the project's own, which the nodes get beside the service's.
	// +only=gen2 +api=node_group_spec.extra_security_groups +change=in-place +check=printable +unique
	// +example=[7d3c1a52-0000-4000-8000-000000000006],[]
	SecurityGroups *[]string `json:"securityGroups,omitempty"`
}
