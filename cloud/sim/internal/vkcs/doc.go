// Package vkcs simulates VK Cloud's managed Kubernetes: Keystone, compute's
// flavors and zones, the list of subnets, gen 1 with its addons service, and gen 2. The two
// generations share a login and see none of each other's clusters.
//
// # Credentials
//
//	OS_AUTH_URL    https://infra.mail.ru:5000/v3/
//	OS_USERNAME    slipway@example.com (domain "users")
//	OS_PASSWORD    throwaway-password
//	OS_PROJECT_ID  5a1f0c9e7b3d4e62a8c4d1f09b7e3a01
//
// The user slipway@example.com-other is a second tenant. Its tokens are for
// project 5a1f0c9e7b3d4e62a8c4d1f09b7e3a02, whichever of the two ids it asks
// for. Tokens last an hour. Keystone also answers on kz.infra.mail.ru:5000, on
// port 35357 of both, and under /infra/identity/v3/ of msk.cloud.vk.com and
// cloud.vk.ru. Every catalog lists both regions. Under any other host, the
// catalog and all links name that host, and the one region is RegionOne.
//
// # The tenant
//
//	Regions     RegionOne (zones MS1, ME1, PA2, GZ1) and kz (QAZ, KTP)
//	Network     7d3c1a52-0000-4000-8000-000000000001
//	Subnets     7d3c1a52-0000-4000-8000-000000000002
//	            7d3c1a52-0000-4000-8000-000000000003 (for load balancers, say)
//	            7d3c1a52-0000-4000-8000-000000000004 (no router, so refused)
//	External    7d3c1a52-0000-4000-8000-000000000005 (network for public IPs)
//	Security    7d3c1a52-0000-4000-8000-000000000006 and ...007 (groups)
//	Flavors     STD2-2-4, STD2-2-8, STD2-4-8, STD3-2-4, STD3-2-6, STD3-2-8,
//	            STD3-4-8, STD3-4-12, STD3-4-16, STD3-6-12, STD3-8-16
//	Disk types  ceph-ssd, high-iops
//	Versions    gen 1: templates 1.32 to 1.36, and 1.31, which is deprecated
//	            gen 2: v1.32.1, v1.33.3, v1.34.2, v1.35.1, v1.36.0
//
// Requests name flavors by id. PA2 takes only STD3 flavors. Masters need 6 GiB
// or more, and default to STD3-2-6. Upgrades go up one minor version at a time.
//
// # Addons
//
// Both generations offer these, once the cluster has a node. None is
// preinstalled.
//
//	ingress-nginx          4.7.1, 4.12.1
//	    controller.replicaCount (2.0), controller.config.use-proxy-protocol ("True"),
//	    controller.metrics.enabled, controller.resources.requests.cpu,
//	    controller.service.annotations, controller.tolerations,
//	    controller.podAnnotations.timestamp, defaultBackend.enabled,
//	    defaultBackend.replicaCount, defaultBackend.podAnnotations.timestamp;
//	    4.12.1 adds controller.allowSnippetAnnotations
//	cert-manager           1.12.3, 1.16.3
//	    installCRDs, replicaCount, prometheus.enabled, extraArgs,
//	    podAnnotations.timestamp, webhook.replicaCount, webhook.timeoutSeconds,
//	    webhook.podAnnotations.timestamp; 1.16.3 adds enableCertificateOwnerRef
//	kube-prometheus-stack  54.2.2, 68.3.0
//	    grafana.enabled, grafana.adminPassword, alertmanager.enabled,
//	    prometheus.prometheusSpec.retention, prometheus.prometheusSpec.replicas;
//	    68.3.0 adds prometheus.prometheusSpec.scrapeInterval
//
// Templates carry a timestamp that moves with the clock. Gen 1 always re-indents
// submitted values and renews each podAnnotations.timestamp; gen 2 echoes them.
// A gen 1 version change leaves a REPLACED row and yields a new id. Neither
// generation changes the version of kube-prometheus-stack, which claims two
// volumes. An addon may be installed twice, as two releases.
//
// # Behaviour that is always on
//
// A cluster takes one operation at a time and answers busy to a second: 409 to
// gen 1's node group writes, 400 to everything else. Only these overlap: group
// creates, gen 2's writes to different groups, and its resize of the masters
// with an upgrade. The three busy faults forbid that too. A cluster's status shows an
// operation a little after accepting it, and it stays RECONCILING a little
// after an addon has settled. Gen 1's scaling is relative, so a replay scales
// twice. A new gen 1 node group answers 404 at first, and a deleted gen 1
// cluster reads DELETED, and holds its name, before it answers 404. Gen 1
// accepts a second node group of the same name. Lists come in short pages.
// A failed node stays until it is deleted, recreated (gen 1), or rolled by a
// flavor change or an upgrade. Gen 2 accepts the upgrade of a cluster without
// workers, and does nothing.
//
// Only a gen 1 patch of a group's labels, taints or bounds is over at once.
// Gen 1's clusters and groups demand "MCS-API-Version: container-infra 1.33".
//
// Under no-quota, creates and scale-ups get 403 (gen 1) or 429 (gen 2) with
// "Quota exceeded". Under no-capacity, new nodes fail, a gen 1 cluster's
// status_reason says why, and they boot again once the fault is off. The addons
// service of gen 1 sends its errors as plain text.
//
// # Named faults
//
// Variants, where the real behaviour is not known:
//
//	vkcs-count-on-completion  a group's count changes only when scaling ends
//	vkcs-no-group-labels      gen 1 groups do not return labels and taints
//	vkcs-drop-cluster-labels  gen 1 drops cluster labels that it does not know
//	vkcs-busy-400             busy is 400 on every route
//	vkcs-busy-409             busy is 409 on every route
//	vkcs-omit-zero            gen 2 leaves out zero and empty fields
//	vkcs-merge-labels         gen 2 merges cluster labels, so none can be removed
//	vkcs-duplicate-names      gen 1 accepts a second cluster of the same name
//	vkcs-wrapped-template     gen 1 wraps a single template in a list
//	vkcs-no-addon-update      gen 1 refuses to edit or upgrade an addon in place
//	vkcs-master-grows         the cloud grows the masters' flavor after a create
//	vkcs-cluster-error        a create ends in ERROR (gen 1) or FAILED (gen 2)
//	vkcs-group-listed-late    a gen 1 group's create is answered 504, and the group
//	                          shows only once a namesake is made or the fault is off
//	vkcs-group-without-zone   a gen 1 group in its cluster's zone shows no zone
//	vkcs-no-node-calls        a tenant may not remove or recreate a single node
//	vkcs-addon-range          gen 2's older addon versions end at Kubernetes 1.34
//	vkcs-addon-withdrawn      older addon versions are deprecated (gen 2) or gone
//	vkcs-plain-values         gen 2 returns values and templates as plain YAML
//	vkcs-old-master-flavor    gen 2 recommends STD2-2-8, which PA2 lacks
//	vkcs-other-resources      clusters have a security policy and (gen 2) bare metal
//
// Field reports. Each draws out something that is always on, or makes it
// certain to be met:
//
//	vkcs-addon-rewrite        the rewrite also adds timestamps that are missing
//	vkcs-group-404            a new gen 1 group answers 404, and is not listed,
//	                          until well after the cluster is RUNNING again
//	vkcs-deleted-lingers      a gen 1 cluster reads DELETED for half an hour
//	vkcs-addon-reconciling    RECONCILING outlasts an addon change by 15 minutes
//	vkcs-busy                 every group change holds the cluster 15 minutes more
//
// A gen 1 group whose node_count lies outside min_nodes and max_nodes is
// accepted and never appears, with or without a fault.
package vkcs
