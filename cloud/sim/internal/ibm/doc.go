// Package ibm simulates IBM Cloud Kubernetes Service, VPC and classic, with
// IAM, resource groups, tagging and search.
//
// # The tenant
//
// The API key is "slipway-sim-ibm-key" (IC_API_KEY), and the token's
// account.bss claim is 5a1b0000000000000000000000000001. The same key with
// "-other" appended opens a second account, ending in 2, with the same networks
// and none of the first's clusters. A token may assume the trusted profile
// "Profile-example", whose name is "example". The named secret SLIPWAY_SECRET_SLACK_WEBHOOK holds a
// Slack URL.
//
// Resource groups are "Default" (the default one) and "platform". The header
// X-Auth-Resource-Group takes an id; with another group's id a cluster is not
// found.
//
//	Region    VPC           Zones and their subnets
//	us-south  r006-example  us-south-1 0717-example, us-south-2 0727-example, us-south-3 0737-example
//	us-east   r014-example  us-east-1 0757-example, us-east-2 0767-example, us-east-3 0777-example
//	eu-de     r010-example  eu-de-1 02b7-example, eu-de-2 02c7-example, eu-de-3 02d7-example
//
// Each zone has a second subnet, such as 0717-second.
//
//	Region    Classic zones, with their private, public and second private VLAN
//	us-south  dal10 1010 2010 3010, dal12 1012 2012 3012, dal13 1013 2013 3013
//	us-east   wdc04 1104 2104 3104, wdc06 1106 2106 3106, wdc07 1107 2107 3107
//	eu-de     fra02 1202 2202 3202, fra04 1204 2204 3204, fra05 1205 2205 3205
//
// Each has a second public VLAN too, such as 4010. Any number is a portable subnet.
// Since the account has VLANs, a classic zone must name its private one.
//
// VPC flavors are bx2.2x8, bx2.4x16, bx2.8x32, bx2.16x64, cx2.4x8, cx2.8x16,
// mx2.4x32 and, only in a region's first zone, gx3.16x80.l4. Classic flavors are
// u3c.2x4, b3c.4x16, b3c.8x32, b3c.16x64, c3c.16x16, m3c.4x32 and the deprecated
// b2c.4x16. Operating systems are UBUNTU_24_64 (the default) and UBUNTU_20_64.
//
// Kubernetes is offered from 1.32 to 1.36, and 1.35 is the default. OpenShift
// is offered from 4.17 to 4.21, on RHEL_9_64 (the default) or RHCOS. It keeps two
// workers, which trail by one minor version at most, and in a VPC it needs the CRN
// of any Cloud Object Storage instance. Any key, host pool and security group
// (cluster, or an id like r006-example) exists. Secondary storage is 300gb.5iops-tier,
// 600gb.10iops-tier or 900gb.5iops-tier.
//
//	Addon                 Versions (* default)  Notes
//	cluster-autoscaler    1.2.3, 1.2.4*, 2.0.0  options: scanInterval, expander, scaleDownUnneededTime
//	istio                 1.23, 1.24*, 1.25     1.23 needs Kubernetes 1.34 or older; not on OpenShift
//	istio-extras          1.24*, 1.25           needs istio
//	alb-oauth-proxy       2.0.0*
//	debug-tool            2.0.0*
//	static-route          1.0.0*, 2.0.0         no update in place: disable, then enable
//	vpc-block-csi-driver  5.1, 5.2*             VPC only, and installed by IBM
//	vpc-file-csi-driver   2.0*                  VPC only; needs ibm-storage-operator
//	ibm-storage-operator  1.0*                  VPC only, and installed by IBM
//
// An addon updates in place to its next version alone. Options are a ConfigMap
// in YAML with those keys under data, and an update may change them.
//
// # Behaviour
//
// The owner marker is the user tag "slipway-owner:ID" on the cluster's CRN, or
// the pool label slipway-owner. Tags show after 30 seconds of cloud time, and
// are paged. Workers show a little after they were ordered. A pool create is
// refused with 409 until the master is deployed, and an addon with 400 E7b85
// until a worker is ready too. The last working workers cannot be removed (400
// E1437), and a zone cannot be attached twice (409 Ede7d). A webhook sent twice
// exists twice. An error with no known code has the code SIM01.
//
// A shrink takes the workers that IBM documents, in its order. new-patch releases
// a fix pack, which any new, reloaded or updated worker gets.
//
// Pools follow workerPoolsConfig.json in the autoscaler's ConfigMap at once. The
// drift action autoscale edits it and so sets autoscaleEnabled, after which a resize or a
// delete of that pool is refused with 403, even without the addon. With a zone it
// scales that zone alone; with the key enabled and the value false it turns the
// pool's autoscaling off. Removing a worker turns rebalancing off: until the next
// resize or rebalance, a replaced worker has no successor. A classic worker that was
// not reloaded, after the private endpoint was enabled and the master refreshed,
// fails when the public endpoint is disabled.
//
// There is no stop-cluster. Under no-quota, a write that needs more workers is
// refused with 400. Under no-capacity, workers end in provision_failed, and are
// ordered again once it is off. Other failed workers stay so until replaced.
//
// # Named faults
//
//	ibm-false-404           after a pool create or a zone attach, the cluster's next five worker lists answer 404 G0004
//	ibm-create-500          the next cluster create is accepted, yet answers 500 G0002
//	ibm-create-409          the next cluster create is accepted, yet answers 409 E0007
//	ibm-master-warning      healthy masters carry a lasting warning of high memory use
//	ibm-addons-warning      working addons are in the state warning
//	ibm-addons-critical     addons are critical until they are updated
//	ibm-null-addons         a cluster's addon list is null, whatever is installed
//	ibm-old-security-groups a VPC cluster that drift creates is not secure by default
//	ibm-pool-clash          the next pool create is accepted, yet answers 409 E0d39
//	ibm-addon-not-ready     the next three addon changes answer 400 E7b85 on a finished cluster
//	ibm-html-502            the next two worker lists answer 502 with a page of HTML
//	ibm-deploy-failed       the next cluster ends in deploy_failed
//	ibm-upgrade-rollback    the next master upgrade returns to deployed on the old version
//	ibm-tag-error           the next tag change answers 200 with is_error
//	ibm-api-key-refused     a cluster create answers 403 A0656
//	ibm-classic-closed      a classic create answers E501e in a region with no classic cluster
//
// Variants, where IBM's behaviour is not known:
//
//	ibm-pending-short       an upgrading master shows only "NEW (pending)"
//	ibm-zones-nested        the VPC zone list is an array of arrays
//	ibm-deleted-pools-show  deleted pools stay in lists, and classic ones answer by id
//	ibm-pool-name-held      a deleted pool's name stays taken for 15 minutes
//	ibm-pool-create-busy    a pool create answers 409 for 90 seconds after another one
//	ibm-default-pool-name   a classic cluster's first pool is called default, whatever was asked
//	ibm-no-empty-pools      a size of 0 is refused
//	ibm-no-classic-taints   the v2 read of a classic pool leaves its taints out
//	ibm-name-per-group      a cluster's name need only be unique in its resource group
//	ibm-second-delete-404   deleting a cluster that is being deleted answers 404
//	ibm-no-v1-reload        the v1 reload is refused; GraphQL's works
//	ibm-addon-deps-400      missingDeps and orphanedAddons come with 400, not 200
//	ibm-addon-no-repeat     enabling an addon twice, or disabling an absent one, answers 400
//	ibm-no-vpc-webhooks     webhooks are refused on VPC clusters
package ibm
