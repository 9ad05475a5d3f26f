package spec

// +field=cluster.tags +create:huawei=spec.clusterTags +as=pairs(key,value) +afterCreate:otc
// +maxItems=19 +maxLength=255 +terraform=tags

// +field=cluster.encryption.secretsKey +api=spec.encryptionConfig.kmsKeyID +with={spec.encryptionConfig.mode: KMS}
// +only=huawei +check=uuid +note=CCE chooses the key only when it creates a cluster
// +terraform=encryption_config.kms_key_id,encryption_config.mode +example=7c1e9a52-3b4d-4f60-8a7b-5c6d7e8f9a0b

// CCECluster is the cce block of a cluster, on Huawei Cloud and Open Telekom Cloud.
type CCECluster struct {
	// VPC is the id of the VPC that holds the cluster.
	// +api=spec.hostNetwork.vpc +required +check=uuid +terraform=vpc_id
	VPC string `json:"vpc"`
	// Subnet is the network id of the subnet for the masters, and for zones that name none.
	// +api=spec.hostNetwork.subnet +required +check=uuid +terraform=subnet_id
	Subnet string `json:"subnet"`
	// Size caps the cluster at 50, 200, 1000 or 2000 nodes. The default is small.
	// +enum=small,medium,large,xlarge +ladder +change=in-place +note=a control plane can grow, but never shrink
	// +terraform=flavor_id +example=small,medium
	Size string `json:"size,omitempty"`
	// MasterZones places each master: one zone, or three with high availability.
	// By default the cloud spreads them.
	// +api=spec.masters +as=objects(availabilityZone) +check=zone +note=CCE cannot move masters
	// +terraform=masters.availability_zone,extend_params.cluster_az
	// +example:huawei=[ap-southeast-3a, ap-southeast-3b, ap-southeast-3c] +example:otc=[eu-de-01, eu-de-02, eu-de-03]
	MasterZones []string `json:"masterZones,omitempty"`
	// +api=spec.authentication +note=CCE sets up authentication only when it creates a cluster +group=proxy
	Authentication *CCEAuthentication `json:"authentication,omitempty"`
	// NetworkMode is overlay_l2 by default. eni makes a Turbo cluster.
	// +api=spec.containerNetwork.mode +enum=overlay_l2,vpc-router,eni +terraform=container_network_type
	NetworkMode string `json:"networkMode,omitempty"`
	// PodCIDR is the pods' address range. With eni on Open Telekom Cloud it is that of the pod subnet.
	// +check=ipv4Range +terraform=container_network_cidr,eni_subnet_cidr +group=routed +example=172.20.0.0/16
	PodCIDR string `json:"podCIDR,omitempty"`
	// PodSubnets are the IPv4 subnet ids, not the network ids, that pods take addresses from with eni.
	// +api:huawei=spec.eniNetwork.subnets +read=- +as=objects(subnetID) +check=uuid +terraform=eni_subnet_id
	// +change:huawei=in-place +grows:huawei +note:huawei=a pod subnet can be added, but never removed +group=turbo
	// +example:otc=[2b3c4d5e-6f70-4a81-92a3-b4c5d6e7f809]
	// +example:huawei=[2b3c4d5e-6f70-4a81-92a3-b4c5d6e7f809],[2b3c4d5e-6f70-4a81-92a3-b4c5d6e7f809, 3c4d5e6f-7081-4b92-a3b4-c5d6e7f8091a]
	PodSubnets []string `json:"podSubnets,omitempty"`
	// ServiceCIDR is the services' address range.
	// +create=spec.kubernetesSvcIpRange +read=spec.serviceNetwork.IPv4CIDR,spec.kubernetesSvcIpRange +check=ipv4Range
	// +terraform=service_network_cidr,kubernetes_svc_ip_range +example=10.96.0.0/16
	ServiceCIDR string `json:"serviceCIDR,omitempty"`
	// KubeProxyMode is how services are forwarded. From Kubernetes 1.35, Huawei Cloud has nftables, as its default.
	// +api=spec.kubeProxyMode +enum=iptables,ipvs +enum:huawei=iptables,ipvs,nftables
	// +terraform=kube_proxy_mode +example=ipvs,iptables
	KubeProxyMode string `json:"kubeProxyMode,omitempty"`
	// PublicIP is the address of an existing elastic IP, at which the Kubernetes API is served.
	// +create=spec.extendParam.clusterExternalIP +check=ipv4 +hint=write the elastic IP's address, not its id
	// +change=restarts +note=restarts the API server, and no node +terraform=eip +example=203.0.113.10,203.0.113.11
	PublicIP string `json:"publicIP,omitempty"`
	// CustomSANs are further names and addresses for the API server's certificate.
	// +api=spec.customSan +change=in-place +unique +maxLength=253 +pattern=^[A-Za-z0-9*:][A-Za-z0-9.:-]*$
	// +hint=use a host name or an IP address +terraform=custom_san +example=[api.example.com],[]
	CustomSANs []string `json:"customSANs,omitzero"`
	// Description is shown in the console, followed by the owner marker.
	// +change=in-place +terraform=description +example=the shop,the new shop
	Description string `json:"description,omitempty"`

	// MorePodCIDRs are address ranges that pods use once podCIDR is full, with vpc-router.
	// +change=in-place +grows +note=a range can be added, but never removed +check=ipv4Range +unique +maxItems=19
	// +group=routed +example=[172.21.0.0/16],[172.21.0.0/16, 172.22.0.0/16]
	MorePodCIDRs []string `json:"morePodCIDRs,omitempty"`
	// NodeMaskSize is the prefix length of the pod range that each node gets, with vpc-router.
	// +api=spec.extendParam["alpha.cce/fixPoolMask"] +as=string +range=24..28
	// +terraform=extend_params.fix_pool_mask +group=routed +example=25
	NodeMaskSize int `json:"nodeMaskSize,omitempty"`
	// IPv6 gives the cluster IPv6 addresses too.
	// +api=spec.ipv6enable +terraform=ipv6_enable +example=true,false
	IPv6 *bool `json:"ipv6,omitempty"`
	// APIAccessCIDRs are the only ranges from which the Kubernetes API may be reached. Include the VPC's and the pods'.
	// +api=spec.publicAccess.cidrs +check=cidr +default=[0.0.0.0/0] +example=[192.168.0.0/16, 198.51.100.0/24]
	APIAccessCIDRs []string `json:"apiAccessCIDRs,omitempty"`
	// SecurityGroup is the id of the nodes' default security group. Without one, CCE makes its own.
	// +api=spec.hostNetwork.SecurityGroup +check=uuid +change:huawei=new-nodes
	// +terraform=security_group_id +example=00000001-0000-4000-8000-000000000001,00000002-0000-4000-8000-000000000002
	SecurityGroup string `json:"securityGroup,omitempty"`
	// EncryptMasterVolumes encrypts the masters' disks.
	// +api=spec.enableMasterVolumeEncryption +terraform=enable_volume_encryption +example=true,false
	EncryptMasterVolumes *bool `json:"encryptMasterVolumes,omitempty"`
	// DeletionProtection makes CCE refuse to delete the cluster, whoever asks.
	// +api=spec.deletionProtection +change:huawei=in-place +example=true,false
	DeletionProtection *bool `json:"deletionProtection,omitempty"`
	// Agency is the IAM agency as which the cluster's components act.
	// +api=spec.agencyName +only=huawei +change=in-place +check=printable +terraform=agency_name +example=shop,shop-2
	Agency string `json:"agency,omitempty"`
	// EnterpriseProject is the id of the enterprise project that the cluster belongs to.
	// +api=spec.extendParam.enterpriseProjectId +only=huawei +default=0 +check=printable
	// +note=move it in the console, then declare it +terraform=enterprise_project_id +example=00000003-0000-4000-8000-000000000003
	EnterpriseProject string `json:"enterpriseProject,omitempty"`
	// Alias is the name that the console shows.
	// +api=metadata.alias +only=huawei +change=in-place +check=printable +terraform=alias +example=shop,the-shop
	Alias string `json:"alias,omitempty"`
	// TimeZone is the cluster's, by its IANA name.
	// +api=metadata.timezone +check=printable +terraform=timezone +example=Europe/Zurich
	TimeZone string `json:"timeZone,omitempty"`
	// Annotations go with the create request, and are not stored. One of them has CCE install its log agent.
	// +create=metadata.annotations +writeOnly +terraform=annotations
	// +example={cluster.install.addons.external/install: '[{"addonTemplateName":"icagent"}]'}
	Annotations map[string]string `json:"annotations,omitempty"`
	// Components gives settings by component of the control plane. One that is dropped stays as it was.
	// +writeOnly +change:huawei=in-place +note:huawei=restarts the component
	// +terraform=component_configurations.name,component_configurations.configurations
	// +example={kube-apiserver: {max-requests-inflight: 800}},{kube-apiserver: {max-requests-inflight: 900}}
	Components Values `json:"components,omitempty"`
	// CPUManagerPolicy is the kubelet's: static gives pods cores of their own.
	// +api=spec.extendParam["kubernetes.io/cpuManagerPolicy"] +enum=none,static +default=none
	// +terraform=extend_params.cpu_manager_policy +example=static,none
	CPUManagerPolicy string `json:"cpuManagerPolicy,omitempty"`
	// DockerUmaskMode is the umask of containers under Docker.
	// +api=spec.extendParam.dockerUmaskMode +enum=normal,secure +default=normal
	// +terraform=extend_params.docker_umask_mode +example=secure
	DockerUmaskMode string `json:"dockerUmaskMode,omitempty"`
	// MasterType is the masters' architecture. VirtualMachine is x86.
	// +api=spec.type +only=huawei +enum=VirtualMachine,ARM64 +default=VirtualMachine
	// +terraform=cluster_type +example=ARM64
	MasterType string `json:"masterType,omitempty"`
	// DedicatedMasterFlavor is the masters' flavor in a dedicated cloud.
	// +api=spec.extendParam.decMasterFlavor +check=printable
	// +terraform=extend_params.dec_master_flavor +example=c7.xlarge.2
	DedicatedMasterFlavor string `json:"dedicatedMasterFlavor,omitempty"`
	// DedicatedMasterVolumes puts the masters' disks in dedicated storage: POOL.TYPE;POOL.TYPE, for system and data.
	// +api=spec.extendParam.dssMasterVolumes +check=printable +terraform=extend_params.dss_master_volumes
	// +example=00000004-0000-4000-8000-000000000004.ssd;00000004-0000-4000-8000-000000000004.ssd
	DedicatedMasterVolumes string `json:"dedicatedMasterVolumes,omitempty"`
	// Distributed lets a Turbo cluster have nodes at edge sites.
	// +api=spec.enableDistMgt +only=huawei +terraform=enable_distribute_management +group=turbo +example=true
	Distributed *bool `json:"distributed,omitempty"`
	// Istio prepares the cluster for the service mesh.
	// +api=spec.supportIstio +only=huawei +terraform=support_istio +example=true
	Istio *bool `json:"istio,omitempty"`
	// Subscription buys the cluster in advance, and pays at once. Only the billing service can end or change it.
	// +create=spec.extendParam +writeOnly +with={spec.billingMode: 1, spec.extendParam.isAutoPay: "true"}
	// +only=huawei +note=change it in the billing center +group=prepaid
	Subscription *CCESubscription `json:"subscription,omitempty"`
	// +steers
	OnDestroy *CCEOnDestroy `json:"onDestroy,omitempty"`
}

// CCEAuthentication is how the Kubernetes API knows its callers. It is fixed when the cluster is made.
type CCEAuthentication struct {
	// Mode is rbac for a cluster without this block.
	// +api=mode +required +enum=rbac,x509,authenticating_proxy +default=rbac +terraform=authentication_mode
	Mode string `json:"mode"`
	// Proxy goes with authenticating_proxy.
	// +create=authenticatingProxy +writeOnly
	Proxy *CCEProxy `json:"proxy,omitempty"`
}

// CCEProxy names the secrets, each in PEM, of an authenticating proxy.
type CCEProxy struct {
	// CA signed the proxy's client certificate.
	// +create=ca +as=base64 +terraform:huawei=authenticating_proxy_ca +terraform:otc=authenticating_proxy.ca
	CA *Secret `json:"ca"`
	// Cert is a client certificate that CA signed.
	// +create=cert +as=base64 +terraform=authenticating_proxy_cert,authenticating_proxy.cert
	Cert *Secret `json:"cert"`
	// PrivateKey is that certificate's key, unencrypted.
	// +create=privateKey +as=base64 +terraform=authenticating_proxy_private_key,authenticating_proxy.private_key
	PrivateKey *Secret `json:"privateKey"`
}

// CCESubscription is payment in advance, in place of payment by use.
type CCESubscription struct {
	// Unit is what the term is counted in.
	// +api=periodType +required +enum=month,year +terraform=period_unit,charging_mode +example=month
	Unit string `json:"unit"`
	// Term is up to 9 months, or 3 years.
	// +api=periodNum +required +range=1..9 +terraform=period +example=2
	Term int `json:"term" jsonschema:"required"`
	// AutoRenew buys another term when one ends.
	// +api=isAutoRenew +as=string +terraform=auto_renew +example=true
	AutoRenew *bool `json:"autoRenew,omitempty"`
}

// CCEOnDestroy says what becomes of the resources that workloads made. With try, a failure does not stop the deletion.
type CCEOnDestroy struct {
	// Volumes are the disks (EVS).
	// +enum=keep,delete,try +default=keep +terraform=delete_evs,delete_all,delete_all_storage +example=keep,try
	Volumes string `json:"volumes,omitempty"`
	// Buckets are the object stores (OBS).
	// +enum=keep,delete,try +default=keep +terraform=delete_obs +example=keep
	Buckets string `json:"buckets,omitempty"`
	// FileSystems are those of SFS.
	// +enum=keep,delete,try +default=keep +terraform=delete_sfs +example=keep
	FileSystems string `json:"fileSystems,omitempty"`
	// TurboFileSystems are those of SFS Turbo.
	// +enum=keep,delete,try +default=keep +terraform=delete_efs +example=keep
	TurboFileSystems string `json:"turboFileSystems,omitempty"`
	// NetworkInterfaces are the pods'.
	// +enum=keep,delete,try +default=delete +terraform=delete_eni +example=delete
	NetworkInterfaces string `json:"networkInterfaces,omitempty"`
	// LoadBalancers are those of services and ingresses.
	// +enum=keep,delete,try +default=delete +terraform=delete_net,delete_all_network +example=keep
	LoadBalancers string `json:"loadBalancers,omitempty"`
	// Logs is, in the cloud's words, what becomes of the cluster's logs.
	// +only=huawei +enum=Retain,Delete_Master_Log_Stream,Delete_Log_Group +default=Delete_Master_Log_Stream
	// +terraform=lts_reclaim_policy +example=Retain
	Logs string `json:"logs,omitempty"`
}
