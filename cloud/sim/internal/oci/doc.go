// Package oci simulates Oracle's container engine (OKE), the networking reads
// that diagnose it, and identity's lists of availability domains and compartments.
//
// # Hosts and credentials
//
// The hosts are containerengine.REGION.oci.oraclecloud.com,
// iaas.REGION.oraclecloud.com and identity.REGION.oci.oraclecloud.com. A
// service answers 404 for another's routes, and a region for another's
// resources. Any other host serves all three services for us-ashburn-1.
//
// Every request is signed with the key in OCI_CLI_KEY_CONTENT, as OCI_CLI_USER
// (ocid1.user.oc1..example) of OCI_CLI_TENANCY (ocid1.tenancy.oc1..example),
// with OCI_CLI_FINGERPRINT. The tenancy ocid1.tenancy.oc1..example-other takes
// the same user and key, has the same network and compartment ids, and sees
// none of the first one's clusters. The compartments are
// ocid1.compartment.oc1..example, ocid1.compartment.oc1..second and the tenancy
// itself.
//
// # Regions and zones
//
//	us-ashburn-1    Uocm:US-ASHBURN-AD-1 to -3
//	us-phoenix-1    Uocm:PHX-AD-1 to -3
//	eu-frankfurt-1  Uocm:EU-FRANKFURT-1-AD-1 to -3
//	uk-london-1     Uocm:UK-LONDON-1-AD-1 to -3
//	eu-zurich-1     Uocm:EU-ZURICH-1-AD-1
//
// Zones are listed out of order. Placements take full names in any case, and
// read back in reverse order.
//
// # Network
//
// Every region has ocid1.vcn.oc1..example (10.0.0.0/16), with a NAT, a service
// and an internet gateway. It holds two set-ups, each sound for both CNIs.
// Subnets are ocid1.subnet.oc1..NAME, regional, and private unless marked.
//
//	With NSGs            Subnet                     ocid1.networksecuritygroup.oc1..NAME
//	  endpoint           endpoint, endpoint-public  endpoint
//	  workers            workers, workers-b         workers
//	  pods               pods                       pods
//	With security lists
//	  endpoint           listed-endpoint            none
//	  workers            listed-workers             none
//	  pods               listed-pods                none
//	Others
//	  load balancers     lb (public)
//	  no routes at all   isolated
//
// The first set-up's subnets have only the default security list, so without
// the NSGs nodes fail to register. The API checks no rule, but a node registers
// only if it reaches the endpoint on TCP 6443 and 12250, and Oracle's services
// on 443. VCN-native pods need all but 12250, or the pod network times out. An
// endpoint in endpoint-public is cut off without isPublicIpEnabled; with it in
// a private subnet, the cluster ends up FAILED.
//
// # Catalogue
//
// Kubernetes: v1.32.1, v1.32.10, v1.33.1, v1.33.10, v1.34.1, v1.34.2, v1.35.0,
// v1.35.2, v1.36.0 and v1.36.1. Options list each minor's last patch unless
// asked for all; requests need the full form.
//
// Shapes: VM.Standard.E4.Flex, VM.Standard.E5.Flex, VM.Standard3.Flex,
// VM.Standard.A1.Flex and VM.Standard.A2.Flex (both Arm), VM.Standard2.2 and
// VM.GPU.A10.1. Flex shapes need nodeShapeConfig, and the others refuse it.
//
// Images: for each version an x86, an aarch64 and a GPU image, in an older and
// a newer build, named like Oracle-Linux-8.10-aarch64-2026.08.14-0-OKE-1.34.2-1410.
// new-patch rebuilds the latest image of every version, for all clusters.
// The list is unsorted and has plain images too, on which nodes never register.
// ocid1.image.oc1..custom is not in it, is named like those that are, and runs
// any version. Keys, reservations, host groups and compute clusters are any
// OCID of the right kind. A pool and a placement also keep laterSetting, a key
// that no SDK knows.
//
// Addons need an enhanced cluster. All take the keys numOfReplicas,
// nodeSelectors, tolerations, rollingUpdate and affinity; other keys are refused
// unless listed here. The first four are essential, and CoreDNS, KubeProxy and
// the cluster's CNI are preinstalled.
//
//	CoreDNS                  v1.11.3 v1.12.1  minReplica nodesPerReplica customizeCoreDNSConfigMap
//	KubeProxy                v1.0.0  v1.1.0   customizeKubeProxyConfigMap
//	Flannel                  v0.26.1 v0.27.0
//	OciVcnIpNative           v2.2.2  v2.3.0
//	CertManager              v1.16.3 v1.17.1
//	KubernetesDashboard      v2.6.1  v2.7.0
//	KubernetesMetricsServer  v0.7.2  v0.8.0   skipAddonDependenciesCheck
//	ClusterAutoscaler        v1.33.0 v1.34.0  nodes (MIN:MAX:POOL-ID,...) nodeGroupAutoDiscovery authType
//	                                          expander scaleDownUnneededTime maxNodeProvisionTime
//	NativeIngressController  v1.4.1  v1.4.2   compartmentId loadBalancerSubnetId authType
//	Istio                    v1.25.2 v1.26.0  enableIngressGateway profile
//	NvidiaGpuPlugin          v0.16.2 v0.17.1
//
// KubernetesMetricsServer needs attention unless CertManager was active first
// or the check is skipped. ClusterAutoscaler needs nodes or
// nodeGroupAutoDiscovery. Istio v1.25.2 ends with Kubernetes 1.34. An update
// that sends no version unpins an addon.
//
// # Behaviour
//
// In real time a cluster takes 10 minutes, a node 4, an addon 2, a launch
// failure 24 seconds and a register timeout 25 minutes. Lists give 100 items a
// page, or limit (up to 1,000). Names may repeat. Deleted clusters, pools and
// nodes stay visible as DELETED for an hour. For 24 hours a retry token replays
// its work request, even a failed one; with another body, or once its resource is
// deleted, it gets 409 InvalidatedRetryToken. A resource with an open work
// request answers 409 IncorrectState. The rate-limit fault allows 20 calls a
// second.
//
// Nothing mends itself. A node that timed out stays UPDATING, with a note and
// no nodeError, until it is deleted; before the timeout it registers once the
// network is fixed. A node that failed to launch has a nodeError and an empty
// id, and is launched again by the pool's next update or node deletion. Either
// leaves the pool in NEEDS_ATTENTION. A version or any other node setting
// reaches existing nodes only by cycling, or by deleting them. Changing
// placements replaces the nodes that sit in a dropped or overfull zone.
//
// Always on: cycling together with placements gets 409 Conflict, even if they
// are unchanged; so do a pool version that differs from its image's and
// installing an addon that exists ("addon CoreDNS exists"); and nodes whose
// user_data does not mention oke_init_script never register.
//
// # Named faults
//
// These hold until they are turned off, unless they say once.
//
//	oci-register-timeout       one node times out registering, once (as node-failure does)
//	oci-pod-network-timeout    one node's pod network times out, once
//	oci-port-6443-closed       no rule admits TCP 6443 to the endpoint, in reads and in effect
//	oci-port-12250-closed      the same for TCP 12250
//	oci-routes-missing         private subnets have no route to Oracle's services or the NAT gateway
//	oci-network-unreadable     networking reads answer 404; the network is sound
//	oci-rules-hidden           6443 is closed and networking reads answer 404
//	oci-launch-failure         the work request says only "N node(s) launch failure"; logs and nodes name a limit
//	oci-drain-blocked          pods refuse eviction; removal needs force or a zero grace period
//	oci-cluster-limit          creating a cluster gets 400 LimitExceeded
//	oci-cluster-failure        one cluster ends up FAILED, once
//	oci-active-node-error      one working node of each pool is ACTIVE and carries a nodeError
//	oci-empty-replies          a resource reads as {}, and a list of resources as []
//	oci-null-replies           resources and lists read as null
//	oci-endless-pages          every page is empty, and names another
//	oci-other-resources        each cluster has a virtual node pool and a workload mapping
//	no-capacity, no-quota      nodes fail to launch with Out of host capacity, or LimitExceeded
//
// These play the other side of what Oracle does not document.
//
//	oci-timeout-pool-active    a pool with a failed node is ACTIVE; likewise
//	                           oci-timeout-pool-updating, -creating and -failed
//	oci-timeout-node-error     a node that timed out carries a nodeError
//	oci-self-healing           failed nodes recover by themselves once the cause is gone
//	oci-busy-conflict          busy is 409 Conflict
//	oci-cluster-wide-lock      a cluster's work blocks its pools, and addons block each other
//	oci-reconcile-request      a pool update or node deletion succeeds before its new nodes
//	                           boot, and they come under a NODEPOOL_RECONCILE work request
//	oci-sticky-cycling         a stored cycling flag cycles on later updates too
//	oci-placements-replace-all any change of placements replaces every node
//	oci-addon-keeps-pin        an addon update that sends no version keeps the pinned one
//	oci-addon-needs-node       an addon needs attention if the cluster has no ready node
//	oci-work-requests-expire   finished work requests answer 404
//	oci-deleted-404            deleted clusters and pools vanish at once
//	oci-tiny-pages             pages hold one item whatever the limit, and the first is empty
//	oci-pods-6443-only         no rule admits pods to the endpoint on TCP 12250, as in Oracle's module
//	oci-token-outlives         the retry token of a deleted cluster or pool still replays its work request
//	oci-options-replaced       a cluster update with some options drops the others
package oci
