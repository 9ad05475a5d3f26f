package spec

// +field=cluster.tags +api=freeformTags +maxItems=9 +maxLength=256 +terraform=freeform_tags
// +field=cluster.encryption.secretsKey +api=kmsKeyId +check=ocid(key) +terraform=kms_key_id
// +example=ocid1.key.oc1..a,ocid1.key.oc1..b

// OCICluster is the oci block of a cluster.
type OCICluster struct {
	// Compartment is the OCID of the compartment that holds the cluster and its pools.
	// +api=compartmentId +required +check=ocid(compartment,tenancy) +terraform=compartment_id
	Compartment string `json:"compartment"`
	// VCN is the OCID of an existing virtual cloud network.
	// +api=vcnId +required +check=ocid(vcn) +terraform=vcn_id
	VCN string `json:"vcn"`
	// Type is enhanced, the default, or basic. Addons need enhanced.
	// +api=type +enum=basic,enhanced +values={basic: BASIC_CLUSTER, enhanced: ENHANCED_CLUSTER}
	// +change=in-place +ladder +note=an enhanced cluster can never become basic again
	// +terraform=type +group=basic +example=basic,enhanced
	Type string `json:"type,omitempty"`
	// CNI is flannel, the default, or vcn-native, which gives pods addresses in the VCN.
	// +api=clusterPodNetworkOptions[0].cniType +enum=flannel,vcn-native
	// +values={flannel: FLANNEL_OVERLAY, vcn-native: OCI_VCN_IP_NATIVE}
	// +terraform=cluster_pod_network_options.cni_type +group=native +example=vcn-native
	CNI string `json:"cni,omitempty"`
	// Endpoint places the Kubernetes API in the VCN. Only a basic cluster may go without.
	// +api=endpointConfig +update=. +call=endpoint +whole +terraform=endpoint_config
	Endpoint *OCIEndpoint `json:"endpoint,omitempty"`
	// LoadBalancerSubnets are the OCIDs of the subnets for Services of type LoadBalancer.
	// +api=options.serviceLbSubnetIds +check=ocid(subnet) +terraform=options.service_lb_subnet_ids
	LoadBalancerSubnets []string `json:"loadBalancerSubnets,omitempty"`
	// PodCIDR is the range of flannel's pods. Oracle's default is 10.244.0.0/16.
	// +api=options.kubernetesNetworkConfig.podsCidr +check=cidr
	// +terraform=options.kubernetes_network_config.pods_cidr +example=10.200.0.0/16,10.201.0.0/16
	PodCIDR string `json:"podCIDR,omitempty"`
	// ServiceCIDR is the range of Services. Oracle's default is 10.96.0.0/16.
	// +api=options.kubernetesNetworkConfig.servicesCidr +check=cidr
	// +terraform=options.kubernetes_network_config.services_cidr +example=10.100.0.0/16,10.101.0.0/16
	ServiceCIDR string `json:"serviceCIDR,omitempty"`
	// IPFamilies are the families of the addresses of pods and Services, the primary one first.
	// +api=options.ipFamilies +enum=IPv4,IPv6 +unique +default=[IPv4]
	// +terraform=options.ip_families +group=native +example=[IPv4, IPv6]
	IPFamilies []string `json:"ipFamilies,omitempty"`
	// DefinedTags are the cluster's defined tags, by namespace and then by key.
	// +api=definedTags +change=in-place +terraform=defined_tags +example={ops: {tier: a}},{ops: {tier: b}}
	DefinedTags map[string]map[string]string `json:"definedTags,omitempty"`
	// +api=options.serviceLbConfig +whole=options +change=in-place +terraform=options.service_lb_config
	LoadBalancers *OCILoadBalancers `json:"loadBalancers,omitempty"`
	// +api=options.persistentVolumeConfig +whole=options +change=in-place +terraform=options.persistent_volume_config
	Volumes *OCIVolumes `json:"volumes,omitempty"`
	// +api=imagePolicyConfig +whole +change=in-place +terraform=image_policy_config
	ImagePolicy *OCIImagePolicy `json:"imagePolicy,omitempty"`
	// +api=options.openIdConnectTokenAuthenticationConfig +whole=options +change=in-place
	// +terraform=options.open_id_connect_token_authentication_config
	OIDC *OCIOIDC `json:"oidc,omitempty"`
	// OIDCDiscovery publishes the keys with which others can verify the cluster's service account tokens.
	// +api=options.openIdConnectDiscovery.isOpenIdConnectDiscoveryEnabled +whole=options +change=in-place
	// +default=false +terraform=options.open_id_connect_discovery.is_open_id_connect_discovery_enabled
	// +example=true,false
	OIDCDiscovery *bool `json:"oidcDiscovery,omitempty"`
	// NetworkCheck is enforce, the default, or warn, which lets a job go on although nodes seem unable to join.
	// +steers +change=in-place +enum=enforce,warn +example=enforce,warn
	NetworkCheck string `json:"networkCheck,omitempty"`
}

// OCIEndpoint is where an Oracle cluster's Kubernetes API listens.
type OCIEndpoint struct {
	// Subnet is the OCID of a regional subnet.
	// +api=subnetId +required +check=ocid(subnet) +terraform=subnet_id
	Subnet string `json:"subnet"`
	// NSGs are the OCIDs of the endpoint's network security groups.
	// +api=nsgIds +change=in-place +check=ocid(networksecuritygroup) +maxItems=5 +terraform=nsg_ids
	// +example=[ocid1.networksecuritygroup.oc1..endpoint],[ocid1.networksecuritygroup.oc1..endpoint, ocid1.networksecuritygroup.oc1..pods]
	NSGs []string `json:"nsgs,omitzero"`
	// Public gives the endpoint a public address, which takes a public subnet.
	// +api=isPublicIpEnabled +change=in-place +terraform=is_public_ip_enabled +group=public +example=true,false
	Public *bool `json:"public,omitempty"`
	// SecurityAttributes are for Zero Trust Packet Routing: a value and a mode, by namespace and then by name.
	// +api=securityAttributes +change=in-place +terraform=security_attributes
	// +example={zpr: {app: {value: a, mode: enforce}}},{zpr: {app: {value: b, mode: enforce}}}
	SecurityAttributes map[string]map[string]map[string]string `json:"securityAttributes,omitempty"`
}

// OCILoadBalancers is what Oracle gives the load balancers that it makes for Services.
type OCILoadBalancers struct {
	// Tags are their free-form tags.
	// +api=freeformTags +maxItems=10 +terraform=freeform_tags +example={team: a},{team: b}
	Tags map[string]string `json:"tags,omitempty"`
	// DefinedTags are their defined tags, by namespace and then by key.
	// +api=definedTags +terraform=defined_tags +example={ops: {tier: a}},{ops: {tier: b}}
	DefinedTags map[string]map[string]string `json:"definedTags,omitempty"`
	// BackendNSGs are the OCIDs of the network security groups in which Oracle manages their backends' rules.
	// +api=backendNsgIds +check=ocid(networksecuritygroup) +maxItems=5 +terraform=backend_nsg_ids
	// +example=[ocid1.networksecuritygroup.oc1..workers],[ocid1.networksecuritygroup.oc1..pods]
	BackendNSGs []string `json:"backendNSGs,omitzero"`
}

// OCIVolumes is what Oracle gives the block volumes that it makes for persistent volume claims.
type OCIVolumes struct {
	// Tags are their free-form tags.
	// +api=freeformTags +maxItems=10 +terraform=freeform_tags +example={team: a},{team: b}
	Tags map[string]string `json:"tags,omitempty"`
	// DefinedTags are their defined tags, by namespace and then by key.
	// +api=definedTags +terraform=defined_tags +example={ops: {tier: a}},{ops: {tier: b}}
	DefinedTags map[string]map[string]string `json:"definedTags,omitempty"`
}

// OCIImagePolicy admits only signed container images.
type OCIImagePolicy struct {
	// Enabled turns the policy on.
	// +api=isPolicyEnabled +default=false +terraform=is_policy_enabled +example=true,false
	Enabled *bool `json:"enabled,omitempty"`
	// Keys are the OCIDs of the keys that may have signed an image.
	// +api=keyDetails +as=objects(kmsKeyId) +check=ocid(key) +terraform=key_details.kms_key_id
	// +example=[ocid1.key.oc1..a],[ocid1.key.oc1..b]
	Keys []string `json:"keys,omitzero"`
}

// OCIOIDC lets users sign in to the Kubernetes API through an OpenID Connect provider.
type OCIOIDC struct {
	// Enabled turns it on.
	// +api=isOpenIdConnectAuthEnabled +required +terraform=is_open_id_connect_auth_enabled +example=true,false
	Enabled *bool `json:"enabled,omitempty"`
	// IssuerURL is the provider's address.
	// +api=issuerUrl +check=https +terraform=issuer_url +example="https://a.example","https://b.example"
	IssuerURL string `json:"issuerURL,omitempty"`
	// ClientID is the client that tokens must be issued for.
	// +api=clientId +terraform=client_id +example=a,b
	ClientID string `json:"clientID,omitempty"`
	// UsernameClaim is the claim that names the user.
	// +api=usernameClaim +terraform=username_claim +example=sub,email
	UsernameClaim string `json:"usernameClaim,omitempty"`
	// UsernamePrefix is put before each user's name.
	// +api=usernamePrefix +terraform=username_prefix +example="oidc:","sso:"
	UsernamePrefix string `json:"usernamePrefix,omitempty"`
	// GroupsClaim is the claim that lists the user's groups.
	// +api=groupsClaim +terraform=groups_claim +example=groups,roles
	GroupsClaim string `json:"groupsClaim,omitempty"`
	// GroupsPrefix is put before each group's name.
	// +api=groupsPrefix +terraform=groups_prefix +example="oidc:","sso:"
	GroupsPrefix string `json:"groupsPrefix,omitempty"`
	// RequiredClaims must be in each token, with these values.
	// +api=requiredClaims +as=pairs(key,value) +terraform=required_claims.key,required_claims.value
	// +example={org: a},{org: b}
	RequiredClaims map[string]string `json:"requiredClaims,omitempty"`
	// CACertificate has signed the provider's certificate. It is PEM, as plain text.
	// +api=caCertificate +as=base64 +terraform=ca_certificate +example=one,two
	CACertificate string `json:"caCertificate,omitempty"`
	// SigningAlgorithms are those that a token may be signed with. Oracle's default is RS256.
	// +api=signingAlgorithms +unique +terraform=signing_algorithms +example=[RS256],[RS256, ES256]
	SigningAlgorithms []string `json:"signingAlgorithms,omitempty"`
	// ConfigurationFile is Kubernetes' AuthenticationConfiguration, as plain text, for several providers.
	// It takes the place of all the other settings here, as issuerURL takes its place.
	// +api=configurationFile +as=base64 +terraform=configuration_file +group=file +example="jwt: []","jwt: [{}]"
	ConfigurationFile string `json:"configurationFile,omitempty"`
}
