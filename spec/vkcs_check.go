package spec

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const vkcsMostNodes = 500

var (
	vkcsName         = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)
	vkcsMinorVersion = regexp.MustCompile(`^v?\d+\.\d+$`)
	vkcsZoneRule     = textRule{
		func(s string) bool { return zoneRule.allows(s) && s == strings.ToUpper(s) },
		"write it in capitals, such as MS1, ME1 or PA2",
	}
)

// checkVKCS checks what no single field's markers can.
func checkVKCS(c *checker, cluster Cluster) {
	s, block := cluster.Spec, cmp.Or(cluster.Spec.VKCS, &VKCSCluster{})
	gen1 := block.Generation == 1
	switch name := cluster.Metadata.Name; {
	case s.CloudName != "" || name == "":
	case len(name) < 3 && !gen1:
		c.problem("metadata.name", "use 3 characters or more, here or in spec.cloudName",
			"the name %q is too short for VK Cloud", name)
	default:
		c.vkcsName("metadata.name", name, gen1)
	}
	if s.Upgrade != nil && s.Upgrade.MaxSurge == "" && s.Upgrade.Drain == nil {
		c.problem("spec.upgrade", "set vkcs.maxUnavailablePercent on each pool",
			"VK Cloud restarts nodes itself, a percentage at a time")
	}
	switch {
	case s.VKCS == nil:
		c.problem("spec.vkcs", "write vkcs: {network: ID, subnet: ID}", "a VK Cloud cluster needs a network and a subnet")
	case gen1:
		c.vkcsGen1(s)
	default:
		c.vkcsGen2(s)
	}
	c.vkcsMasters(block, valueOrZero(s.ControlPlane).HighAvailability)
	c.vkcsAddonNames("spec.vkcs.addonNamespaces", "namespace", block.AddonNamespaces, s.Addons)
	c.vkcsAddonNames("spec.vkcs.addonReleases", "release", block.AddonReleases, s.Addons)
	for i := range s.Pools {
		c.vkcsPool(cluster, i, gen1)
	}
}

// vkcsName checks a name that Slipway derives. A cloudName may be anything, since another tool may have chosen it.
func (c *checker) vkcsName(path, name string, gen1 bool) {
	longest := 25
	if gen1 {
		longest = 24
	}
	switch {
	case len(name) > longest:
		c.problem(path, "shorten it, or set a cloudName: a shorter one, or that of something which exists",
			"the name %.80q has %d characters, and VK Cloud allows %d", name, len(name), longest)
	case !vkcsName.MatchString(name):
		c.problem(path, "start with a letter and use no two dashes in a row, or set a cloudName",
			"VK Cloud does not take the name %q", name)
	}
}

func (c *checker) vkcsGen1(s Spec) {
	block := s.VKCS
	if s.Version != "" && !vkcsMinorVersion.MatchString(s.Version) {
		c.problem("spec.version", `write a minor release, such as "1.34"`, "generation 1 picks the patch version itself")
	}
	if block.PublicAddress != "" && !valueOrZero(block.PublicEndpoint) {
		c.problem("spec.vkcs.publicAddress", "set vkcs.publicEndpoint to true", "a public address needs a public endpoint")
	}
	// Settings hold ranges and the like, which a Kubernetes label could not.
	for _, key := range slices.Sorted(maps.Keys(block.Labels)) {
		c.labelMap("spec.vkcs.labels", map[string]string{key: ""})
		c.optionalText("spec.vkcs.labels."+key, "setting", block.Labels[key], printableRule)
	}
}

func (c *checker) vkcsGen2(s Spec) {
	block := s.VKCS
	if valueOrZero(block.PublicEndpoint) && block.ExternalNetwork == "" {
		c.problem("spec.vkcs.externalNetwork", "openstack network list --external shows its id",
			"a public endpoint needs an external network")
	}
	for _, key := range slices.Sorted(maps.Keys(block.Labels)) {
		if _, twice := s.Tags[key]; twice {
			c.problem("spec.vkcs.labels."+key, "keep it under tags",
				"%.80q is also a tag, and both are the cluster's labels", key)
		}
	}
}

func (c *checker) vkcsAddonNames(path, what string, names map[string]string, addons []Addon) {
	for _, addon := range slices.Sorted(maps.Keys(names)) {
		path := path + "." + addon
		if _, declared := findAddon(addons, addon); !declared {
			c.problem(path, "declare it under addons, or remove it here", "%.80q is not an addon of this cluster", addon)
		}
		c.requiredText(path, what, names[addon], dnsLabelRule)
	}
}

func (c *checker) vkcsMasters(block *VKCSCluster, highlyAvailable *bool) {
	c.textSet("spec.vkcs.masterZones", "zone", block.MasterZones, vkcsZoneRule)
	zones, count := len(block.MasterZones), block.MasterCount
	if zones == 2 || zones > 3 && block.Generation != 1 {
		c.problem("spec.vkcs.masterZones", "list one zone for a zonal cluster, or three for a regional one",
			"masters cannot run in %d zones", zones)
	}
	switch {
	case count == 1 && zones > 1:
		c.problem("spec.vkcs.masterCount", "use 3 or 5", "a regional cluster needs several masters")
	case highlyAvailable == nil:
	case *highlyAvailable && count == 1, !*highlyAvailable && (count > 1 || zones > 1):
		c.problem("spec.controlPlane.highAvailability", "it is true with several masters, and false with one",
			"highAvailability contradicts vkcs.masterCount or vkcs.masterZones")
	}
}

func (c *checker) vkcsPool(cluster Cluster, index int, gen1 bool) {
	pool, path := cluster.Spec.Pools[index], poolPath(index)
	nodes := func(key string, count *int, fewest int) {
		if count != nil && (*count < fewest || *count > vkcsMostNodes) {
			c.problem(path+"."+key, fmt.Sprintf("write a number from %d to %d", fewest, vkcsMostNodes),
				"VK Cloud does not take %d as %s", *count, key)
		}
	}
	if pool.Size != nil {
		c.problem(path+".size", "use sizePerZone", "VK Cloud sizes a pool per zone")
	}
	fewest := 0
	if gen1 {
		fewest = 1
	}
	nodes("sizePerZone", pool.SizePerZone, fewest)
	if pool.Autoscale != nil {
		nodes("autoscale.max", &pool.Autoscale.Max, 1)
	}
	for _, key := range []string{"min_nodes", "max_nodes"} {
		// Generation 1 accepts a group whose count lies outside its bounds, and then never makes it.
		if _, set := pool.Extra[key]; set && gen1 {
			c.problem(path+".extra."+key, "use autoscale", "%s could contradict the pool's size", key)
		}
	}

	// A pool's name is reported once, for the zone that makes it longest.
	derived := ""
	for i, zone := range pool.Zones {
		path := zonePath(index, i)
		if zone.Subnet != "" {
			c.problem(path+".subnet", "set vkcs.subnet on the cluster",
				"all the nodes of a VK Cloud cluster share one subnet")
		}
		named := c.requiredText(path+".name", "zone name", zone.Name, vkcsZoneRule)
		if name := cluster.PoolNameInCloud(pool, zone.Name); named && zone.CloudName == "" && len(name) > len(derived) {
			derived = name
		}
	}
	if derived != "" {
		c.vkcsName(path+".name", derived, gen1)
	}
}
