package spec

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var (
	cceClusterNameRule = patternRule(`^[a-z][a-z0-9-]{2,}[a-z0-9]$`, 128,
		"use 4 to 128 lower-case letters, digits and dashes, starting with a letter; spec.cloudName may differ from metadata.name")
	ccePoolNameRule = patternRule(`^[a-z]([a-z0-9-]*[a-z0-9])?$`, 50,
		"use up to 50 lower-case letters, digits and dashes, starting with a letter: shorten the pool's name, or set the zone's cloudName")
	cceRegionRule = patternRule(`^[a-z]+(-[a-z0-9]+)+$`, 63, "use the region's id, such as ap-southeast-3 or eu-de")
	// The owner marker takes the rest of the cloud's 200 bytes.
	cceDescriptionRule = textRule{func(s string) bool {
		return len(s) <= 159 && printableRule.allows(s) && s == strings.TrimSpace(s) &&
			!strings.ContainsAny(s, `~$%^&*<>[]{}()'"#\`) && !strings.Contains(s, "slipway-owner")
	}, `use up to 159 bytes on one line, with no space at either end, no slipway-owner and none of ~$%^&*<>[]{}()'"#\`}
)

func checkCCE(c *checker, cluster Cluster) {
	c.optionalText(cluster.namePath(), "the CCE cluster's name", cluster.NameInCloud(), cceClusterNameRule)
	c.optionalText("spec.region", "region", cluster.Spec.Region, cceRegionRule)
	if block := cluster.Spec.CCE; block == nil {
		c.problem("spec.cce", "write cce: {vpc: ID, subnet: ID}", "a CCE cluster needs a VPC and a subnet")
	} else {
		c.cceMasters(cluster.Spec, *block)
		c.cceAuthentication(block.Authentication)
		c.cceNetwork(cluster.Spec.Cloud, *block)
		c.optionalText("spec.cce.description", "description", block.Description, cceDescriptionRule)
		c.cceSubscription("spec.cce.subscription", block.Subscription)
		c.cceComponents(block.Components)
		if major, minor, _ := Minor(cluster.Spec.Version); block.KubeProxyMode == "nftables" && major == 1 && minor < 35 {
			c.problem("spec.cce.kubeProxyMode", "use iptables or ipvs", "nftables needs Kubernetes 1.35")
		}
	}
	c.cceTags("spec.tags", cluster.Spec.Tags)

	for i, pool := range cluster.Spec.Pools {
		c.ccePool(poolPath(i), pool, cluster.Spec.Addons)
		c.cceNodes(poolPath(i)+".cce", valueOrZero(pool.CCE))
		c.cceTags(poolPath(i)+".tags", pool.Tags)
		c.cceZones(cluster, i)
	}
	for i, addon := range cluster.Spec.Addons {
		c.cceValues(addonPath(i)+".values", addon.Values)
	}
}

func (c *checker) cceMasters(s Spec, block CCECluster) {
	available := valueOrZero(valueOrZero(s.ControlPlane).HighAvailability)
	size := cmp.Or(block.Size, "small")
	if !available && (size == "xlarge" || size == "large" && s.Cloud == OTC) {
		c.problem("spec.cce.size", "add controlPlane: {highAvailability: true}",
			"one master cannot serve a cluster of size %s", size)
	}

	masters := 1
	if available {
		masters = 3
	}
	if zones := len(block.MasterZones); zones > 0 && zones != masters {
		c.problem("spec.cce.masterZones",
			"list one zone or, with controlPlane.highAvailability, three, which may repeat",
			"masterZones has %d entries, and the cluster's masters number %d", zones, masters)
	}
}

func (c *checker) cceAuthentication(auth *CCEAuthentication) {
	const path, proxied = "spec.cce.authentication", "authenticating_proxy"
	if auth == nil {
		return
	}
	proxy := valueOrZero(auth.Proxy)
	switch {
	case auth.Mode != proxied && auth.Proxy != nil:
		c.problem(path+".proxy", "remove it, or set mode: "+proxied, "mode %s takes no certificates", auth.Mode)
	case auth.Mode == proxied && (proxy.CA == nil || proxy.Cert == nil || proxy.PrivateKey == nil):
		c.problem(path+".proxy",
			"write proxy: {ca: {$secret: NAME}, cert: {$secret: NAME}, privateKey: {$secret: NAME}}",
			"%s needs all of a CA, a certificate and its key", proxied)
	}
}

func (c *checker) cceNetwork(cloud Cloud, block CCECluster) {
	services, _ := parseIPv4Range(block.ServiceCIDR)
	for _, text := range append([]string{block.PodCIDR}, block.MorePodCIDRs...) {
		if pods, _ := parseIPv4Range(text); pods.Overlaps(services) {
			c.problem("spec.cce.serviceCIDR", "choose ranges that are apart",
				"%s overlaps the pods' range %s", services, pods)
		}
	}
	if len(block.MorePodCIDRs) > 0 && (block.NetworkMode != "vpc-router" || block.PodCIDR == "") {
		c.problem("spec.cce.morePodCIDRs", "set both, or leave it out",
			"morePodCIDRs needs podCIDR and networkMode vpc-router")
	}
	if block.NodeMaskSize != 0 && block.NetworkMode != "vpc-router" {
		c.problem("spec.cce.nodeMaskSize", "leave it out", "nodeMaskSize needs networkMode vpc-router")
	}
	if valueOrZero(block.Distributed) && block.NetworkMode != "eni" {
		c.problem("spec.cce.distributed", "leave it out", "a distributed cluster needs networkMode eni")
	}

	switch turbo := block.NetworkMode == "eni"; {
	case turbo != (len(block.PodSubnets) > 0):
		c.problem("spec.cce.podSubnets", "set both networkMode: eni and podSubnets, or neither",
			"networkMode eni and podSubnets go together")
	case turbo && cloud == OTC && len(block.PodSubnets) > 1:
		c.problem("spec.cce.podSubnets", "keep one", "Open Telekom Cloud takes one pod subnet")
	case turbo && cloud == OTC && block.PodCIDR == "":
		c.problem("spec.cce.podCIDR", "write the range of the pod subnet",
			"Open Telekom Cloud needs podCIDR with networkMode eni")
	case turbo && cloud == Huawei && block.PodCIDR != "":
		c.problem("spec.cce.podCIDR", "leave it out", "with networkMode eni, pods take their addresses from podSubnets")
	}
}

func (c *checker) cceSubscription(path string, subscription *CCESubscription) {
	if subscription != nil && subscription.Unit == "year" && subscription.Term > 3 {
		c.problem(path+".term", "write 1, 2 or 3", "a subscription lasts at most 3 years")
	}
}

func (c *checker) cceComponents(components Values) {
	for _, name := range slices.Sorted(maps.Keys(components)) {
		settings, isMap := components[name].(map[string]any)
		if _, isSecret := SecretIn(settings); !isMap || isSecret {
			c.problem("spec.cce.components."+name,
				"write a mapping, such as kube-apiserver: {max-requests-inflight: 800}",
				"%.80q is a component, and holds settings", name)
		}
	}
}

func (c *checker) cceTags(path string, tags map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if strings.Contains(key, "/") || strings.HasPrefix(key, "_sys_") || strings.HasPrefix(key, "CCE-") {
			c.problem(path+"."+key, "use a key without a slash, that starts with neither _sys_ nor CCE-",
				"CCE does not take the tag %.80q", key)
		}
	}
}

func (c *checker) ccePool(path string, pool Pool, addons []Addon) {
	const mostLabels, mostTaints = 19, 20
	if pool.Size != nil {
		c.problem(path+".size", "use sizePerZone", "each zone of a CCE pool is sized by itself")
	}
	if _, scaled := findAddon(addons, "autoscaler"); pool.Autoscale != nil && !pool.Autoscale.External && !scaled {
		c.problem(path+".autoscale", "add {name: autoscaler} to addons, or set external: true if another tool runs one",
			"nothing would scale this pool without the autoscaler addon")
	}
	if len(pool.Labels) > mostLabels {
		c.problem(path+".labels", "remove some", "a CCE pool takes %d labels beside the owner marker", mostLabels)
	}
	for _, key := range slices.Sorted(maps.Keys(pool.Labels)) {
		if strings.Contains(key, "cce.cloud.com") {
			c.problem(path+".labels."+key, "use a prefix of your own", "CCE manages the labels under cce.cloud.com")
		}
	}
	if len(pool.Taints) > mostTaints {
		c.problem(path+".taints", "remove some", "a CCE pool takes %d taints", mostTaints)
	}
}

func (c *checker) cceNodes(path string, block CCEPool) {
	switch {
	case block.Password != nil && block.KeyPair != "":
		c.problem(path+".password", "keep either keyPair or password", "a node has one way to log in")
	case block.Password == nil && block.KeyPair == "":
		c.problem(path+".keyPair", "write cce: {keyPair: NAME}, with a key pair of this project",
			"CCE makes no node without a way to log in")
	}
	const longestScripts = 10240
	encoded := base64.StdEncoding.EncodedLen
	if encoded(len(block.PreInstall))+encoded(len(block.PostInstall)) > longestScripts {
		c.problem(path+".postInstall", "have a short script fetch the rest",
			"preInstall and postInstall are over %d characters together, in base64", longestScripts)
	}
	if block.MarketType != "" && block.Subscription != nil {
		c.problem(path+".marketType", "keep either marketType or subscription", "spot instances are paid by use")
	}
	c.cceSubscription(path+".subscription", block.Subscription)
	if block.RootVolume != nil {
		c.cceVolume(path+".rootVolume", *block.RootVolume)
	}
	for i, volume := range block.DataVolumes {
		path := fmt.Sprintf("%s.dataVolumes[%d]", path, i)
		c.cceVolume(path, volume)
		if volume.SizeGB < 100 && block.Storage == nil {
			c.problem(path+".sizeGB", "write 100 or more, or declare storage",
				"sizeGB is out of range: %d", volume.SizeGB)
		}
	}
}

func (c *checker) cceVolume(path string, volume CCEVolume) {
	if volume.IOPS != 0 && volume.Type != "GPSSD2" && volume.Type != "ESSD2" {
		c.problem(path+".iops", "leave it out", "only disks of type GPSSD2 and ESSD2 take iops")
	}
	if volume.Throughput != 0 && volume.Type != "GPSSD2" {
		c.problem(path+".throughput", "leave it out", "only disks of type GPSSD2 take throughput")
	}
}

func (c *checker) cceZones(cluster Cluster, index int) {
	pool := cluster.Spec.Pools[index]
	for i, zone := range pool.Zones {
		path := zonePath(index, i)
		c.optionalText(path+".subnet", "subnet", zone.Subnet, namedRules["uuid"])
		if !dnsLabelRule.allows(zone.Name) {
			c.problem(path+".name", "use the zone's id, such as ap-southeast-3a or eu-de-01", "%.80q is not a CCE zone",
				zone.Name)
		} else if dnsLabelRule.allows(pool.Name) {
			c.optionalText(path+".cloudName", "the CCE pool's name",
				cluster.PoolNameInCloud(pool, zone.Name), ccePoolNameRule)
		}
	}
}

func (c *checker) cceValues(path string, values Values) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		section, isMap := values[key].(map[string]any)
		_, isSecret := SecretIn(section)
		switch {
		case !slices.Contains([]string{"basic", "custom", "flavor"}, key):
			c.problem(path+"."+key, "most settings go under custom",
				"the values of a CCE addon have the sections basic, custom and flavor, not %.80q", key)
		case !isMap || isSecret:
			c.problem(path+"."+key, "write a mapping, such as custom: {logLevel: 2} or flavor: {name: HA}",
				"%s is a section of values", key)
		}
	}
}
