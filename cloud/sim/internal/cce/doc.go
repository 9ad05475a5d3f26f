// Package cce simulates the Cloud Container Engine, with the parts of IAM, ECS and VPC that lead to it, in two
// dialects: Huawei Cloud ("huawei") and Open Telekom Cloud ("otc").
//
// # Regions and hosts
//
//	huawei  cn-north-4, ap-southeast-1, ap-southeast-3   cce.REGION.myhuaweicloud.com    iam[.REGION].myhuaweicloud.com
//	huawei  eu-west-101                                  cce.REGION.myhuaweicloud.eu     iam[.REGION].myhuaweicloud.eu
//	otc     eu-de, eu-nl                                 cce.REGION.otc.t-systems.com    iam.REGION.otc.t-systems.com
//	otc     eu-ch2                                       cce.eu-ch2.sc.otc.t-systems.com iam-pub.eu-ch2.sc.otc.t-systems.com
//
// Huawei's zones are the region plus a, b or c (ap-southeast-3a). OTC's are eu-de-01 to 03, eu-nl-01 to 03, eu-ch2a and
// eu-ch2b. Addon calls are served on the regional host and on CLUSTERID.<regional host>; nothing else is served on the
// latter, and it exists only while its cluster does. An unknown region answers APIGW.0101. When the cloud is served
// alone, any other host (an endpoint override) serves every route, in the region of the project that the call names.
// Beside each CCE host, ecs. lists flavors and zones, and vpc. subnets and elastic IPs.
//
// # Credentials
//
//	access key  SIMCCEACCESSKEY with secret simulated-cce-secret-key (HW_ACCESS_KEY, HW_SECRET_KEY)
//	password    user slipway, password simulated-cce-password, domain slipway-sim (OS_USERNAME, OS_PASSWORD, OS_USER_DOMAIN_NAME)
//
// Both work on both clouds. "-other" after the access key or the user name selects a second tenant. Each tenant has two
// projects in a region, named REGION and REGION_team, with 32 hex digits as ids. IAM serves POST /v3/auth/tokens
// (methods password, token and assume_role; agency slipway-agency of domain slipway-sim-other leads to the second
// tenant), GET /v3/auth/tokens, GET /v3/projects?name=, GET /v3/auth/{projects,domains,catalog} and
// POST /v3.0/OS-CREDENTIAL/securitytokens for temporary keys. CCE wants a token that is scoped to the project in the path.
//
// # What a tenant holds, in every region
//
//	VPC                       5d3c1f0a-7b1e-4c55-9a60-1f2e3d4c5b6a
//	subnets (network ids)     8e7f6a5b-4c3d-4e2f-8a1b-0c9d8e7f6a5b, 9f8a7b6c-5d4e-4f3a-9b2c-1d0e9f8a7b6c
//	their IPv4 subnets        2b3c4d5e-6f70-4a81-92a3-b4c5d6e7f809, 3c4d5e6f-7081-4b92-a3b4-c5d6e7f8091a
//	key pairs                 slipway, slipway-2 (OTC logs in by key pair only; Huawei takes a salted password too)
//	elastic IPs               203.0.113.10, 203.0.113.11
//	versions                  v1.32 to v1.36; Huawei upgrades one minor at a time, OTC not at all
//	cluster flavors           cce.s1.{small,medium}, cce.s2.{small,medium,large,xlarge}; Huawei also cce.s1.large
//	node flavors, Huawei      {s6,c6,c7}.{large,xlarge,2xlarge,4xlarge}.{2,4}
//	node flavors, OTC         {s2,s3,c4}.{large,xlarge,2xlarge,4xlarge}.{2,4}
//	systems, Huawei           "Huawei Cloud EulerOS 2.0", "EulerOS 2.9", "Ubuntu 22.04"
//	systems, OTC              "HCE OS 2.0", "EulerOS 2.9", "Ubuntu 22.04"
//	disks                     SAS, SSD, GPSSD, ESSD, GPSSD2, ESSD2; data disks under 100 GB, or none, need storage
//
// "EulerOS 2.5" is accepted and reads back as "EulerOS 2.9". Any UUID passes for a key, an image or a group. Not
// simulated: loose nodes, the nodes of extension scale groups, pushing a pool's template to its nodes, and addon
// changes as part of an upgrade.
//
// # Addon templates
//
// The older version of each runs on every Kubernetes version, the newer from v1.34 on. Each has flavor1 (Single) and
// flavor2 (HA), and basic values with swr_addr, swr_user and image_version. An install must send basic, with the
// region's own swr_addr. A custom value must have the type of its default; unknown keys are kept. For coredns and
// everest, HA is the default and flavor3 (Large) suits large clusters. The cluster_ip of coredns must be in the service
// range, and everest needs a cluster_name.
//
//	coredns         1.29.4, 1.30.6   stub_domains {}, upstream_nameservers [], parameterSyncStrategy "ensureConsistent"
//	everest         2.4.75, 2.4.134  cluster_id, project_id, default_vpc_id, disable_auto_mount_secret false, csi_attacher_worker_threads "60"
//	autoscaler      1.32.5, 1.34.2   cluster_id and tenant_id (both must be filled in), coresTotal 32000, maxNodesTotal 1000,
//	                                 memoryTotal 128000, maxEmptyBulkDeleteFlag 10, expander "priority", logLevel 4,
//	                                 scaleDownEnabled false, scaleDownUnneededTime 10, scaleDownDelayAfterAdd 10,
//	                                 scaleDownUtilizationThreshold 0.5, scaleUpUnscheduledPodEnabled true
//	metrics-server  1.3.68, 1.3.90   multiAZEnabled false, multiAZBalance false, tolerations []
//	npd             1.19.11, 1.19.20 multiAZEnabled false, feature_gates "", npc {maxTaintedNode "10%"}
//	nginx-ingress   2.6.5, 3.0.34    ingressClass "nginx", config {}; installed once for each ingressClass
//
// The cloud installs the older coredns and everest shortly after a cluster becomes Available. An addon is abnormal
// while its cluster has no active node.
//
// # Busy
//
// A change to a cluster's pools or nodes within ten simulated seconds of the last gets 429 CCE.01429002. A cluster that
// is not Available, and a pool, node or addon that is in progress, refuse with 403. For a simulated minute after its
// size is set a pool still shows the empty phase, and an updated addon at first shows its old version as running.
//
// # Markers and drift
//
// The owner that /_sim/resources shows is slipway-owner=ID (or slipway-owner:ID) in the description or, failing that,
// the cluster tag slipway-owner; for a pool, the slipway-owner entry of k8sTags or userTags. A cluster's zones there
// are those of its masters.
//
// A drift that creates a cluster names a pool in several zones POOL-ZONE, and defaults to ap-southeast-3 or eu-de and
// to one pool of one node. One that sets an addon's value takes custom.logLevel, or logLevel for short.
//
// # Named faults
//
// For both clouds, with CLOUD standing for huawei or otc. The field reports:
//
//	CLOUD-status-conditions   cluster reads gain status.conditions and other members that no model knows
//	CLOUD-autoscaler-grows    once an autoscaled pool is ready, the autoscaler takes it to its maximum, once
//	CLOUD-sold-out            new nodes are sold out until the fault is turned off; the pool exists, in phase SoldOut
//	CLOUD-create-timeout      the next two creates of a cluster or a pool work, but answer 504
//	CLOUD-pool-forbidden      pool creates answer 403 CCE.01403001 although the cluster is Available
//	CLOUD-autoscaler-refused  the autoscaler is refused as if tenant_id were empty (it always is, if it is)
//
// Variants, where the clouds' behaviour has not been verified:
//
//	CLOUD-duplicate-names     a second cluster or pool of the same name is created instead of refused with 409
//	CLOUD-cidr-conflict       a second cluster of the same name is refused with 400 CCE_CM.0410
//	CLOUD-busy-cluster        the cluster is ScalingUp while nodes are installed, and refuses pool creates with 403
//	CLOUD-not-authorized      cluster creates fail because the account has not authorized CCE
//	CLOUD-delete-fails        the next cluster delete fails; only errorStatus and the job show it
//	CLOUD-addon-delete-lost   the first uninstall is accepted and ignored
//	CLOUD-keeps-autoscaling   a pool update without an autoscaling block keeps the settings instead of clearing them
//	CLOUD-pool-error          a growing pool is SoldOut, on Huawei with the condition UnexpectedError
//	CLOUD-newer-addons        a new cluster comes with the newer coredns and everest
//	CLOUD-addon-support-ends  the older version of each addon runs on nothing after v1.34
//	CLOUD-agency-needs-domain an access key assumes an agency only with X-Domain-Id
//
// For one cloud:
//
//	otc-addon-route           the per-cluster addon host answers APIGW.0101
//	otc-addon-routes-down     both addon hosts do
//	otc-addon-writes-per-cluster  the regional host answers addon writes with APIGW.0101
//	otc-endpoints-array       status.endpoints is an array of single-key objects with capitalised keys
//	otc-quotas-object         the quotas are under quotas.resources
//	otc-pool-type-required    a pool update without spec.type is refused
//	otc-reset-refuses-spec    a node's reset is refused with a spec, not without
//	huawei-patch-first        the next minor version is offered only after an upgrade to the latest patch
//	huawei-upgrade-lingers    a cluster whose upgrade task has failed goes on reading Upgrading
//	huawei-upgrade-restricted the calls about upgrade tasks answer 403
//	huawei-precheck-fails     the next upgrade pre-check fails
//	huawei-upgrade-fails      the next upgrade task fails, and succeeds when retried
//
// Of the generic faults, no-capacity puts a growing pool in phase SoldOut; no-quota does the same and also refuses
// cluster creates with CCE.01400007; node-failure leaves a node, and its pool, in phase Error until the node is
// deleted or reset; addon-failure ends in installFailed, which only an uninstall clears.
package cce
