package spec

import (
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/bootscript"
)

var (
	ociRegionRule = patternRule(`^[a-z]+(-[a-z0-9]+)+-\d+$`, 63, "use the region's identifier, such as us-ashburn-1")
	ociTagKeyRule = patternRule(`^[!-\-/-~]+$`, 100, "use up to 100 ASCII characters, with no space and no period")
	ociZoneSyntax = regexp.MustCompile(`(?i)(?:^|[-:])AD-(\d+)$`)
)

func checkOCI(c *checker, cluster Cluster) {
	s := cluster.Spec
	c.optionalText("spec.region", "region", s.Region, ociRegionRule)
	if s.ControlPlane != nil {
		c.problem("spec.controlPlane", "remove it; Oracle always runs several masters",
			"controlPlane cannot be set on oci")
	}
	c.ociTags("spec.tags", s.Tags)
	block := valueOrZero(s.OCI)
	if s.OCI == nil {
		c.problem("spec.oci", "add oci: {compartment: OCID, vcn: OCID, endpoint: {subnet: OCID}}",
			"the oci block is required")
	} else {
		c.ociCluster(block)
	}
	if block.Type == "basic" && len(s.Addons) > 0 {
		c.problem("spec.addons", "set oci.type to enhanced, or remove the addons", "a basic cluster cannot have addons")
	}
	for i, pool := range s.Pools {
		c.ociPool(poolPath(i), pool, block.CNI == "vcn-native")
		c.ociZones(i, pool.Zones, block.LoadBalancerSubnets)
		if pool.Autoscale != nil && !pool.Autoscale.External {
			c.ociAutoscaler(poolPath(i), pool, block, s.Addons)
		}
	}
}

func (c *checker) ociTags(path string, tags map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		c.optionalText(path+"."+key, "the key", key, ociTagKeyRule)
	}
}

func (c *checker) ociCluster(block OCICluster) {
	const path = "spec.oci"
	if block.Endpoint == nil && (block.Type != "basic" || block.CNI == "vcn-native") {
		c.problem(path+".endpoint", "add endpoint: {subnet: OCID}", "endpoint is required")
	}
	// One that does not parse overlaps nothing, and its own marker reports it.
	pods, _ := netip.ParsePrefix(block.PodCIDR)
	services, _ := netip.ParsePrefix(block.ServiceCIDR)
	if pods.Overlaps(services) {
		c.problem(path+".serviceCIDR", "give pods and services ranges of their own", "serviceCIDR overlaps podCIDR")
	}
	if policy := valueOrZero(block.ImagePolicy); valueOrZero(policy.Enabled) && len(policy.Keys) == 0 {
		c.problem(path+".imagePolicy.keys", "add the OCID of a signing key", "an image policy needs keys")
	}
	oidc := valueOrZero(block.OIDC)
	if valueOrZero(oidc.Enabled) && oidc.ConfigurationFile == "" && (oidc.IssuerURL == "" || oidc.ClientID == "") {
		c.problem(path+".oidc", "add issuerURL and clientID, or a configurationFile", "oidc names no provider")
	}
	if oidc.ConfigurationFile != "" && oidc.IssuerURL+oidc.ClientID != "" {
		c.problem(path+".oidc.configurationFile", "keep the file, or issuerURL and clientID",
			"oidc is declared in two ways")
	}
}

func (c *checker) ociPool(path string, pool Pool, native bool) {
	const mostNodes = 1000
	for _, size := range []struct {
		key   string
		total int
	}{
		{"size", valueOrZero(pool.Size)},
		{"sizePerZone", valueOrZero(pool.SizePerZone) * len(pool.Zones)},
		{"autoscale.max", valueOrZero(pool.Autoscale).Max * len(pool.Zones)},
	} {
		if size.total > mostNodes {
			c.problem(path+"."+size.key, "split the pool",
				"the pool would have %d nodes, and Oracle's limit is %d", size.total, mostNodes)
		}
	}
	c.ociTags(path+".tags", pool.Tags)
	c.ociScript(path, pool)

	block := valueOrZero(pool.OCI)
	path += ".oci"
	c.ociShape(path, pool.Flavor, block)
	c.ociPods(path, block, native)
	for _, key := range slices.Sorted(maps.Keys(block.Metadata)) {
		_, isText := block.Metadata[key].(string)
		if _, isSecret := SecretIn(block.Metadata[key]); !isText && !isSecret {
			c.problem(path+".metadata."+key, "put it in quotes", "Oracle's metadata holds only text")
		}
	}
	if strings.Contains(block.SSHPublicKey, "PRIVATE KEY") {
		c.problem(path+".sshPublicKey", "use the contents of the .pub file", "sshPublicKey holds a private key")
	}
	grace := time.Duration(valueOrZero(valueOrZero(block.Drain).GracePeriod))
	if grace < 0 || grace > time.Hour || grace%time.Second != 0 {
		c.problem(path+".drain.gracePeriod", "write whole seconds from 0s to 60m", "gracePeriod cannot be %s", grace)
	}
}

// ociScript checks that a pool has one boot script, and that its taints find a place in it.
func (c *checker) ociScript(path string, pool Pool) {
	block := valueOrZero(pool.OCI)
	_, encoded := block.Metadata["user_data"]
	switch {
	case encoded && block.UserData != "":
		c.problem(path+".oci.metadata.user_data", "keep one of them", "user_data is what oci.userData declares")
	case len(pool.Taints) == 0:
	case encoded:
		c.problem(path+".taints", "write the script as oci.userData, or register the taints in it",
			"taints cannot be added to the script in oci.metadata")
	case bootscript.MentionsTaints(block.UserData):
		c.problem(path+".taints", "remove --register-with-taints from the script", "oci.userData registers taints too")
	case !bootscript.TakesTaints(block.UserData):
		c.problem(path+".taints", bootscript.Hint, "oci.userData has no place for the kubelet's arguments")
	}
}

func (c *checker) ociShape(path, shape string, block OCIPool) {
	if strings.HasSuffix(shape, ".Flex") {
		if block.OCPUs == nil {
			c.problem(path+".ocpus", "add oci: {ocpus: 2, memoryGB: 16} to the pool",
				"the flex shape %.80q needs ocpus", shape)
		}
		return
	}
	refuse := func(key string, value *float32) {
		if value != nil {
			c.problem(path+"."+key, "remove it, or use a shape that ends in .Flex", "%s is fixed by the shape %.80q",
				key, shape)
		}
	}
	refuse("ocpus", block.OCPUs)
	refuse("memoryGB", block.MemoryGB)
}

func (c *checker) ociPods(path string, block OCIPool, native bool) {
	if native {
		if len(block.PodSubnets) == 0 {
			c.problem(path+".podSubnets", "add the OCID of a private regional subnet",
				"the vcn-native CNI needs podSubnets")
		}
		return
	}
	refuse := func(key string, set bool) {
		if set {
			c.problem(path+"."+key, "remove it, or set the cluster's oci.cni to vcn-native",
				"%s has no meaning with flannel", key)
		}
	}
	refuse("podSubnets", len(block.PodSubnets) > 0)
	refuse("podNSGs", block.PodNSGs != nil)
	refuse("maxPodsPerNode", block.MaxPodsPerNode != nil)
}

func (c *checker) ociZones(pool int, zones []Zone, loadBalancerSubnets []string) {
	listed := map[string]string{}
	for i, zone := range zones {
		path := zonePath(pool, i)
		if number := ociZoneSyntax.FindStringSubmatch(zone.Name); number == nil {
			c.problem(path+".name", "write AD-1, US-ASHBURN-AD-1, or the full name with its prefix",
				"%.80q is not an availability domain", zone.Name)
		} else if first, twice := listed[number[1]]; twice {
			c.problem(path+".name", "keep one of them", "%q and %q are the same availability domain", first, zone.Name)
		} else {
			listed[number[1]] = zone.Name
		}
		if slices.Contains(loadBalancerSubnets, zone.Subnet) {
			c.problem(path+".subnet", "give nodes and load balancers a subnet each",
				"Oracle refuses nodes in one of the loadBalancerSubnets")
		}
	}
}

// ociAutoscaler checks that something will act on a pool's bounds, and that there is room for the tags that hold them.
func (c *checker) ociAutoscaler(path string, pool Pool, cluster OCICluster, addons []Addon) {
	const mostTags = 6
	if len(pool.Tags) > mostTags || pool.Tags["minSize"]+pool.Tags["maxSize"] != "" {
		c.problem(path+".tags", "keep six at most, and neither minSize nor maxSize",
			"autoscale and Slipway's marker need four of a pool's ten tags")
	}
	path += ".autoscale"
	if own := valueOrZero(pool.OCI).Compartment; own != "" && own != cluster.Compartment {
		c.problem(path, "set autoscale.external, and name the pool in the addon's nodes",
			"the autoscaler is pointed at the cluster's compartment only")
	}
	autoscaler, declared := findAddon(addons, "ClusterAutoscaler")
	if !declared {
		c.problem(path, "add {name: ClusterAutoscaler} to addons", "autoscale needs the ClusterAutoscaler addon")
		return
	}
	for _, key := range []string{"nodes", "nodeGroupAutoDiscovery"} {
		if _, set := autoscaler.Values[key]; set {
			c.problem(path, "remove "+key+" from the addon's values, or set autoscale.external",
				"autoscale would be ignored, because the ClusterAutoscaler addon sets %s", key)
		}
	}
}
