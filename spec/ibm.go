package spec

// +field=cluster.tags +terraform=tags
// They are IBM's user tags, KEY:VALUE, or KEY alone for an empty value. Write them in lower case.

// +field=cluster.encryption.secretsKey +change=in-place +once +afterCreate +writeOnly +check=crn(kms,hs-crypto)
// +note=IBM shows only that there is a key, and it cannot be turned off again
// +terraform=kms_config.instance_id,kms_config.crk_id,kms_config.account_id
// +example="crn:v1:bluemix:public:kms:us-south:a/1:vault:key:one","crn:v1:bluemix:public:kms:us-south:a/1:vault:key:two"
// On IBM it is the CRN of a root key, in Key Protect or Hyper Protect Crypto Services.

// +field=pool.encryption.diskKey +only=vpc +check=crn(kms,hs-crypto) +terraform=kms_instance_id,crk,kms_account_id
// +example="crn:v1:bluemix:public:kms:us-south:a/1:vault:key:disks"
// On IBM it is the CRN of a root key.

// +field=pool.tags +refuse=IBM tags the cluster alone
// +field=pool.version +refuse=every new worker gets the master's version

// +field=pool.autoscale.external +steers
// With it, Slipway leaves the ConfigMap of IBM's cluster-autoscaler addon to you.

// +field=zone.subnet +only=vpc +change=reattach +note=IBM cannot move workers to another subnet
// +terraform=zones.subnet_id +example=0717-example,0717-second

// IBMCluster is the ibm block of a cluster. Exactly one of VPC and Classic is set.
type IBMCluster struct {
	// VPC is the id of the VPC that holds the workers.
	// +only=vpc +create=workerPool.vpcID +read=vpcs[0] +terraform=vpc_id
	VPC string `json:"vpc,omitempty"`
	// Classic puts the workers on classic infrastructure, in VLANs.
	// +only=classic
	Classic bool `json:"classic,omitempty"`
	// ResourceGroup is a group's name or id. The default is the account's.
	// +terraform=resource_group_id +example=platform
	ResourceGroup string `json:"resourceGroup,omitempty"`
	// PodSubnet is the pods' address range, /23 or larger.
	// +api=podSubnet +terraform=pod_subnet +example=172.18.0.0/18,172.19.0.0/18
	PodSubnet string `json:"podSubnet,omitempty"`
	// ServiceSubnet is the services' address range, /24 or larger.
	// +api=serviceSubnet +terraform=service_subnet +example=172.22.0.0/16,172.23.0.0/16
	ServiceSubnet string `json:"serviceSubnet,omitempty"`
	// PublicEndpoint serves the Kubernetes API on the internet. It starts on. OpenShift cannot turn it off later.
	// +create:vpc=disablePublicServiceEndpoint +as:vpc=not +create:classic=publicServiceEndpoint
	// +change:vpc=in-place +change:classic=restarts
	// +note:classic=the master is refreshed, and then each worker is reloaded in turn, without a drain, which erases its disks
	// +terraform=disable_public_service_endpoint,public_service_endpoint +example=true,false
	PublicEndpoint *bool `json:"publicEndpoint,omitempty"`
	// PrivateEndpoint serves the Kubernetes API on IBM's private network. It is
	// always on in a VPC, and once on it stays on.
	// +create:classic=privateSeviceEndpoint +change:classic=restarts
	// +note:classic=the master is refreshed, and then each worker is reloaded in turn, without a drain, which erases its disks
	// +terraform=private_service_endpoint +example:vpc=true +example:classic=false,true
	PrivateEndpoint *bool `json:"privateEndpoint,omitempty"`
	// Webhooks post the cluster's events to Slack.
	// +change=in-place +once +afterCreate +note=IBM can neither change nor remove a webhook +terraform=webhook
	// +example=[{url: {$secret: slack-webhook}, level: Warning}],[{url: {$secret: other-webhook}, level: Warning}]
	Webhooks []IBMWebhook `json:"webhooks,omitempty"`

	// KMSPrivateEndpoint has the master reach encryption.secretsKey over IBM's private network.
	// It counts when that key is set.
	// +steers +terraform=kms_config.private_endpoint +example=true
	KMSPrivateEndpoint bool `json:"kmsPrivateEndpoint,omitempty"`
	// ImageSecurity runs Portieris, which admits only the images that its policies allow.
	// +read=imageSecurityEnabled +default=false +change=in-place +afterCreate
	// +terraform=image_security_enforcement +example=true,false
	ImageSecurity *bool `json:"imageSecurity,omitempty"`
	// DeleteStorage has destroy delete the cluster's volumes too and, on classic, its subnets and VLANs.
	// +steers +terraform=force_delete_storage +example=true
	DeleteStorage bool `json:"deleteStorage,omitempty"`

	// OutboundTrafficProtection keeps the workers from reaching the internet. It starts on.
	// +only=vpc +create=disableOutboundTrafficProtection +as=not +default=true +change=in-place
	// +terraform=disable_outbound_traffic_protection +example=false,true
	OutboundTrafficProtection *bool `json:"outboundTrafficProtection,omitempty"`
	// SecureByDefault gives an older cluster the security groups that every new one has.
	// +only=vpc +read=secureByDefault +default=true +change=new-nodes +afterCreate +group=old
	// +note=it cannot be undone, and IBM asks that every worker is replaced afterwards
	// +terraform=enable_secure_by_default +example=false,true
	SecureByDefault *bool `json:"secureByDefault,omitempty"`
	// SecurityGroups are the ids of the workers' security groups. The word cluster stands for IBM's own.
	// +only=vpc +create=securityGroupIDs +writeOnly +unique +check=printable
	// +terraform=security_groups +example=[cluster, r006-workers]
	SecurityGroups []string `json:"securityGroups,omitempty"`
	// NetworkPlugin is Calico or, from OpenShift 4.20, OVNKubernetes.
	// +only=vpc +api=networkPlugin +default=Calico +enum=Calico,OVNKubernetes +group=openshift
	// +terraform=network_plugin +example=OVNKubernetes,Calico
	NetworkPlugin string `json:"networkPlugin,omitempty"`
	// Offering is kubernetes, openshift, or openshift-vs for the virtualization service. It follows the version.
	// +only=vpc +api=offering +enum=kubernetes,openshift,openshift-vs +group=openshift
	// +terraform=offering +example=openshift-vs
	Offering string `json:"offering,omitempty"`
	// COSInstance is the CRN of the Cloud Object Storage instance that backs OpenShift's image registry.
	// +only=vpc +create=cosInstanceCRN +writeOnly +check=crn(cloud-object-storage) +group=openshift
	// +terraform=cos_instance_crn +example="crn:v1:bluemix:public:cloud-object-storage:global:a/1:registry::"
	COSInstance string `json:"cosInstance,omitempty"`

	// PortableSubnet has IBM order the addresses that load balancers and Ingress need. It starts on.
	// +only=classic +create=noSubnet +as=not +writeOnly +terraform=no_subnet +example=false
	PortableSubnet *bool `json:"portableSubnet,omitempty"`
	// Subnets are the ids of portable subnets of your own, for load balancers.
	// +only=classic +change=in-place +afterCreate +writeOnly +unique +pattern=^[0-9]+$
	// +note=a subnet that is dropped stays with the cluster +terraform=subnet_id +example=[4001],[4001, 4002]
	Subnets []string `json:"subnets,omitempty"`
}

// IBMWebhook posts a cluster's events to Slack.
type IBMWebhook struct {
	// URL names the secret that holds Slack's address.
	// +terraform=url
	URL *Secret `json:"url"`
	// Level is the least severe event to post.
	// +enum=Warning,Normal +default=Warning +terraform=level
	Level string `json:"level,omitempty"`
}

// IBMPool is the ibm block of a pool.
type IBMPool struct {
	// OperatingSystem is what new workers run, such as UBUNTU_24_64.
	// +api=operatingSystem +call=system +change=new-nodes +note=workers keep their system until they are rebuilt
	// +terraform=operating_system +example=UBUNTU_20_64,UBUNTU_24_64
	OperatingSystem string `json:"operatingSystem,omitempty"`
	// Dedicated keeps other tenants off the workers' hosts.
	// +only=classic +api=isolation +values={true: private, false: public} +default=false +terraform=hardware +example=true
	Dedicated *bool `json:"dedicated,omitempty"`
	// DiskEncryption encrypts the workers' data disks.
	// +only=classic +create=diskEncryption +default=true +terraform=disk_encryption +example=false
	DiskEncryption *bool `json:"diskEncryption,omitempty"`
	// SecondaryStorage names a second disk for each worker, such as 300gb.5iops-tier.
	// +only=vpc +create=secondaryStorageOption +read=secondaryStorageOption.name +check=printable
	// +terraform=secondary_storage +example=600gb.10iops-tier
	SecondaryStorage string `json:"secondaryStorage,omitempty"`
	// HostPool is the id of the dedicated hosts that the workers run on.
	// +only=vpc +create=hostPool +read=dedicatedHostPoolId +check=printable +terraform=host_pool_id +example=dh-example
	HostPool string `json:"hostPool,omitempty"`
	// SecurityGroups are the ids of further security groups for this pool's workers.
	// +only=vpc +create=securityGroupIDs +writeOnly +unique +check=printable +terraform=security_groups
	// +example=[r006-web]
	SecurityGroups *[]string `json:"securityGroups,omitempty"`
	// Entitlement names an OpenShift licence that you already own, such as ocp_entitled, so that IBM
	// does not charge for one.
	// +create=entitlement +writeOnly +check=printable +group=openshift +terraform=entitlement +example=ocp_entitled
	Entitlement string `json:"entitlement,omitempty"`
}

// IBMZone is the ibm block of a zone, on classic infrastructure.
type IBMZone struct {
	// PrivateVLAN is the id of the workers' private VLAN in this zone.
	// +only=classic +change=new-nodes +terraform=private_vlan_id +example=1010,3010
	PrivateVLAN string `json:"privateVlan"`
	// PublicVLAN is the id of their public VLAN. Without one they have no public address.
	// +only=classic +change=new-nodes +terraform=public_vlan_id +example=2010,4010
	PublicVLAN string `json:"publicVlan,omitempty"`
}
