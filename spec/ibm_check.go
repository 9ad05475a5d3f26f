package spec

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	ibmClusterName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,34}$`)
	ibmClassicZone = regexp.MustCompile(`^[a-z]{3}[0-9]{2}$`)
	ibmKeyCRN      = regexp.MustCompile(`^crn(:[^:]*){5}:a/[^:]+:[^:]+:key:[^:]+$`)
	ibmTag         = regexp.MustCompile(
		`^[a-z0-9_.-]([a-z0-9_. -]*[a-z0-9_.-])?:([a-z0-9_.:-]([a-z0-9_.: -]*[a-z0-9_.:-])?)?$`)
	ibmVPCZone = regexp.MustCompile(`^(.+)-[0-9]$`)
)

func checkIBM(c *checker, cluster Cluster) {
	const mostWorkers = 500

	if name := cluster.NameInCloud(); name != "" && !ibmClusterName.MatchString(name) {
		c.problem(cluster.namePath(),
			"start with a letter and use at most 35 letters, digits and hyphens; spec.cloudName may differ from metadata.name",
			"IBM does not take %q as a cluster's name", name)
	}
	if plane := cluster.Spec.ControlPlane; plane != nil && plane.HighAvailability != nil && !*plane.HighAvailability {
		c.problem("spec.controlPlane.highAvailability", "set it to true, or leave it out",
			"IBM's control planes are always highly available")
	}
	block := cmp.Or(cluster.Spec.IBM, &IBMCluster{})
	c.ibmCluster(block)
	c.ibmOpenShift(cluster.Spec)
	c.ibmTags(cluster.Spec.Tags)
	c.ibmKey("spec.encryption.secretsKey", valueOrZero(cluster.Spec.Encryption).SecretsKey)

	workers, allSized := 0, true
	for i, pool := range cluster.Spec.Pools {
		c.ibmPool(poolPath(i), pool, cluster.Spec.Addons)
		for j, zone := range pool.Zones {
			c.ibmZone(zonePath(i, j), zone, block, cluster.Spec.Region)
		}
		if pool.SizePerZone == nil || *pool.SizePerZone < 0 || len(pool.Zones) == 0 {
			allSized = false
			continue
		}
		workers += min(*pool.SizePerZone, mostWorkers+1) * len(pool.Zones)
	}
	switch {
	case workers > mostWorkers:
		c.problem("spec.pools", "sizePerZone counts once for each zone", "an IBM cluster holds at most %d workers",
			mostWorkers)
	case workers == 0 && allSized && len(cluster.Spec.Pools) > 0:
		c.problem("spec.pools", "give one pool a sizePerZone of 1 or more",
			"an IBM cluster must keep at least one worker")
	}
}

func (c *checker) ibmCluster(block *IBMCluster) {
	if block.VPC == "" && !block.Classic {
		c.problem("spec.ibm", "write ibm: {vpc: ID}, or ibm: {classic: true}",
			"an IBM cluster needs a VPC or classic infrastructure")
	}
	c.ibmRange("spec.ibm.podSubnet", block.PodSubnet, 23)
	c.ibmRange("spec.ibm.serviceSubnet", block.ServiceSubnet, 24)

	private := block.PrivateEndpoint
	if block.VPC != "" && private != nil && !*private {
		c.problem("spec.ibm.privateEndpoint", "leave it out", "a VPC cluster always has a private endpoint")
	}
	if public := block.PublicEndpoint; block.Classic && public != nil && !*public && (private == nil || !*private) {
		c.problem("spec.ibm.publicEndpoint", "add privateEndpoint: true", "the cluster would have no endpoint")
	}

	if secure, protected := block.SecureByDefault, block.OutboundTrafficProtection; secure != nil && !*secure &&
		valueOrZero(protected) {
		c.problem("spec.ibm.outboundTrafficProtection", "set secureByDefault: true",
			"only a cluster that is secure by default has it")
	}

	seen := map[[2]string]bool{}
	for i, hook := range block.Webhooks {
		path := fmt.Sprintf("spec.ibm.webhooks[%d]", i)
		level := cmp.Or(hook.Level, "Warning")
		if hook.URL == nil || hook.URL.Name == "" {
			c.problem(path+".url", "write url: {$secret: NAME}", "a webhook needs the secret that holds its address")
			continue
		}
		key := [2]string{hook.URL.Name, level}
		if seen[key] {
			c.problem(path, "remove one of the two", "this webhook is listed twice")
		}
		seen[key] = true
	}
}

func (c *checker) ibmRange(path, cidr string, longestPrefix int) {
	if cidr == "" {
		return
	}
	switch prefix, ok := parseIPv4Range(cidr); {
	case !ok:
		c.problem(path, "write it like 172.17.0.0/18", "%q is not an IPv4 range", cidr)
	case prefix.Bits() > longestPrefix:
		c.problem(path, fmt.Sprintf("use /%d or a larger range", longestPrefix), "%s is too small", cidr)
	}
}

func (c *checker) ibmPool(path string, pool Pool, addons []Addon) {
	if pool.Size != nil {
		c.problem(path+".size", "use sizePerZone", "IBM sizes a pool per zone")
	}
	_, scaled := findAddon(addons, "cluster-autoscaler")
	if pool.Autoscale != nil && !pool.Autoscale.External && !scaled {
		c.problem(path+".autoscale",
			"add {name: cluster-autoscaler} to addons, or set external: true if another tool runs one",
			"nothing would scale this pool without the cluster-autoscaler addon")
	}
	for _, key := range slices.Sorted(maps.Keys(pool.Labels)) {
		domain, name, _ := strings.Cut(key, "/")
		reserved := slices.Contains([]string{"ibm-cloud.kubernetes.io", "kubernetes.io", "k8s.io"}, domain)
		if reserved && name != "" && name != "node-local-dns-enabled" {
			c.problem(path+".labels."+key, "use a prefix of your own", "IBM manages the labels under %s/", domain)
		}
	}
	c.ibmKey(path+".encryption.diskKey", valueOrZero(pool.Encryption).DiskKey)
	encrypted := valueOrZero(pool.IBM).DiskEncryption
	if encrypted != nil && !*encrypted && strings.HasSuffix(pool.Flavor, ".encrypted") {
		c.problem(path+".ibm.diskEncryption", "drop .encrypted from the flavor",
			"flavor %s has encrypted disks", pool.Flavor)
	}
}

func (c *checker) ibmKey(path, crn string) {
	if crn != "" && !ibmKeyCRN.MatchString(crn) {
		c.problem(path, "copy the CRN of the root key, which ends in :key:ID, and not that of its instance",
			"%.80q names no key", crn)
	}
}

func (c *checker) ibmTags(tags map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if tag := key + ":" + tags[key]; strings.Contains(key, ":") || !ibmTag.MatchString(tag) || len(tag) > 128 {
			c.problem("spec.tags."+key,
				"use lower-case letters, digits, spaces and _ . -, no colon in the key, and at most 127 for both",
				"IBM does not keep the tag %.80q as it is written", tag)
		}
	}
}

// ibmOpenShift refuses what goes with one platform alone.
func (c *checker) ibmOpenShift(s Spec) {
	block := valueOrZero(s.IBM)
	if major, _, known := Minor(s.Version); !known || major > 1 {
		if public := block.PublicEndpoint; known && block.Classic && public != nil && !*public {
			c.problem("spec.ibm.publicEndpoint", "leave it out, or use a VPC",
				"classic OpenShift needs its public endpoint")
		}
		return
	}
	only := func(path string, set bool) {
		if set {
			c.problem(path, "leave it out, or use a version such as 4.20_openshift", "this is for OpenShift only")
		}
	}
	only("spec.ibm.cosInstance", block.COSInstance != "")
	only("spec.ibm.networkPlugin", block.NetworkPlugin == "OVNKubernetes")
	only("spec.ibm.offering", strings.HasPrefix(block.Offering, "openshift"))
	for i, pool := range s.Pools {
		only(poolPath(i)+".ibm.entitlement", valueOrZero(pool.IBM).Entitlement != "")
	}
}

func (c *checker) ibmZone(path string, zone Zone, cluster *IBMCluster, region string) {
	switch {
	case cluster.Classic && cluster.VPC == "":
		if zone.Name != "" && !ibmClassicZone.MatchString(zone.Name) {
			c.problem(path+".name", "name a data centre, such as dal10", "%q is not a classic zone", zone.Name)
		}
		if zone.Subnet != "" {
			c.problem(path+".subnet", "use ibm: {privateVlan: ID, publicVlan: ID}",
				"a classic zone has VLANs, not a subnet")
		}
		if zone.IBM == nil || zone.IBM.PrivateVLAN == "" {
			c.problem(path+".ibm.privateVlan", "ibmcloud ks vlan ls --zone ZONE lists them",
				"a classic zone needs a private VLAN")
		}
	case cluster.VPC != "" && !cluster.Classic:
		if parts := ibmVPCZone.FindStringSubmatch(zone.Name); zone.Name != "" && region != "" &&
			(parts == nil || parts[1] != region) {
			c.problem(path+".name", fmt.Sprintf("use a zone such as %s-1", region),
				"%q is not a VPC zone of %s", zone.Name,
				region)
		}
		if zone.Subnet == "" {
			c.problem(path+".subnet", "ibmcloud ks subnets --provider vpc-gen2 --vpc-id VPC --zone ZONE lists them",
				"a VPC zone needs a subnet")
		}
	}
}
