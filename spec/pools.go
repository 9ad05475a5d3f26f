package spec

import (
	"fmt"
	"strings"
)

// maxNodes is Kubernetes' own limit on the nodes of a cluster.
const maxNodes = 5000

var taintEffects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}

func (c *checker) poolList(cluster Cluster) {
	pools := cluster.Spec.Pools
	// Only CCE has clusters without a pool. Such a spec says so, lest a pool be forgotten.
	if len(pools) == 0 && (pools == nil || cluster.Spec.CCE == nil) {
		c.problem("spec.pools", "add a pool with a name, a flavor, a size and zones", "a cluster needs at least one pool")
	}
	if len(pools) > maxPools {
		c.problem("spec.pools", "merge pools, or split the cluster",
			"there are %d pools, and the limit is %d", len(pools), maxPools)
	}
	rules, known := rulesOf(cluster.Spec.Cloud)
	declared, inCloud := map[string]bool{}, map[string]string{}
	for i, pool := range pools {
		path := poolPath(i)
		named := c.requiredText(path+".name", "pool name", pool.Name, dnsLabelRule)
		if named && declared[pool.Name] {
			c.problem(path+".name", "rename one of them", "pool %q is declared twice", pool.Name)
			named = false
		}
		declared[pool.Name] = true
		if pool.Flavor == "" {
			c.problem(path+".flavor", "name the cloud's machine type for these nodes", "flavor is required")
		}
		c.optionalText(path+".flavor", "flavor", pool.Flavor, printableRule)
		c.optionalText(path+".cloudName", "cloudName", pool.CloudName, printableRule)
		c.poolVersion(path+".version", pool.Version, cluster.Spec.Version)
		c.poolSizing(path, pool)
		c.upgradeBlock(path+".upgrade", pool.Upgrade)
		c.labelMap(path+".labels", pool.Labels)
		c.taintList(path, pool.Taints)
		c.freeFormMap(path+".extra", pool.Extra)
		zonesNamed := c.zoneList(i, pool.Zones)
		if known {
			c.poolPlacement(i, pool, rules)
		}
		if known && named && zonesNamed {
			c.claimCloudNames(cluster, i, rules, inCloud)
		}
	}
}

func (c *checker) poolVersion(path, version, controlPlane string) {
	if version == "" || !c.optionalText(path, "version", version, versionRule) {
		return
	}
	major, minor, _ := Minor(version)
	planeMajor, planeMinor, known := Minor(controlPlane)
	if known && (major != planeMajor || minor > planeMinor) {
		c.problem(path, "write spec.version or an earlier one, or leave it out",
			"nodes cannot run %s under a control plane at %s", version, controlPlane)
	}
}

func (c *checker) poolSizing(path string, pool Pool) {
	var given []string
	count := func(key string, nodes int) bool {
		if nodes < 0 || nodes > maxNodes {
			c.problem(path+"."+key, fmt.Sprintf("write a number of nodes from 0 to %d", maxNodes),
				"%s is out of range: %d", key, nodes)
			return false
		}
		return true
	}
	if pool.SizePerZone != nil {
		given = append(given, "sizePerZone")
		count("sizePerZone", *pool.SizePerZone)
	}
	if pool.Size != nil {
		given = append(given, "size")
		count("size", *pool.Size)
	}
	if bounds := pool.Autoscale; bounds != nil {
		given = append(given, "autoscale")
		minOK, maxOK := count("autoscale.min", bounds.Min), count("autoscale.max", bounds.Max)
		if minOK && maxOK && bounds.Max < bounds.Min {
			c.problem(path+".autoscale.max", "raise max, or lower min",
				"autoscale.max (%d) is below min (%d)", bounds.Max, bounds.Min)
		}
	}
	const hint = "set exactly one of sizePerZone, size and autoscale"
	if len(given) == 0 {
		c.problem(path+".sizePerZone", hint, "the pool has no size")
	} else if len(given) > 1 {
		c.problem(path+"."+given[1], hint, "%s cannot be set together", strings.Join(given, " and "))
	}
}

func (c *checker) taintList(pool string, taints []Taint) {
	keys := map[string]bool{}
	for i, taint := range taints {
		path := fmt.Sprintf("%s.taints[%d]", pool, i)
		if c.requiredText(path+".key", "taint key", taint.Key, labelKeyRule) && keys[taint.Key] {
			c.problem(path+".key", "keep one taint for each key", "taint key %q is used twice", taint.Key)
		}
		keys[taint.Key] = true
		c.optionalText(path+".value", "taint value", taint.Value, labelValueRule)
		c.requiredChoice(path+".effect", "taint effect", taint.Effect, taintEffects...)
	}
}

// zoneList reports whether each zone has a good name of its own.
func (c *checker) zoneList(pool int, zones []Zone) (named bool) {
	if len(zones) == 0 {
		c.problem(poolPath(pool)+".zones", "add zones: [{name: ZONE}]", "a pool needs at least one zone")
	}
	named = true
	listed := map[string]bool{}
	for i, zone := range zones {
		path, folded := zonePath(pool, i), strings.ToLower(zone.Name)
		if !c.requiredText(path+".name", "zone name", zone.Name, zoneRule) {
			named = false
		} else if listed[folded] {
			c.problem(path+".name", "keep one of them", "zone %q is listed twice in this pool", zone.Name)
			named = false
		}
		listed[folded] = true
		c.optionalText(path+".cloudName", "cloudName", zone.CloudName, printableRule)
		c.optionalText(path+".subnet", "subnet", zone.Subnet, printableRule)
	}
	return named
}

// poolPlacement refuses the blocks and names that have no meaning on this cloud.
func (c *checker) poolPlacement(index int, pool Pool, rules cloudRules) {
	c.foreignBlocks(poolPath(index), &pool, rules)
	if rules.poolPerZone && pool.CloudName != "" {
		c.problem(poolPath(index)+".cloudName", "set cloudName on each zone instead",
			"a pool has no cloudName on %s, where each of its zones is a cloud pool", rules.cloud)
	}
	for i, zone := range pool.Zones {
		c.foreignBlocks(zonePath(index, i), &zone, rules)
		if !rules.poolPerZone && zone.CloudName != "" {
			c.problem(zonePath(index, i)+".cloudName", "set cloudName on the pool instead",
				"a zone has no cloudName on %s, where one cloud pool spans the zones", rules.cloud)
		}
	}
}

// claimCloudNames refuses two cloud pools of one name. owners gives the pool that has each.
func (c *checker) claimCloudNames(cluster Cluster, index int, rules cloudRules, owners map[string]string) {
	pool := cluster.Spec.Pools[index]
	claim := func(path, name string) {
		if owner, taken := owners[name]; taken {
			c.problem(path+".cloudName", "give one of them another name or cloudName",
				"pool %q already has the name %.80q in the cloud", owner, name)
			return
		}
		owners[name] = pool.Name
	}
	if !rules.poolPerZone {
		claim(poolPath(index), cluster.PoolNameInCloud(pool, ""))
		return
	}
	for i, zone := range pool.Zones {
		claim(zonePath(index, i), cluster.PoolNameInCloud(Pool{Name: pool.Name, Zones: []Zone{zone}}, zone.Name))
	}
}
