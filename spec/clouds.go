package spec

import (
	"cmp"
	"strings"
)

// cloudRules is what the cluster file knows of one cloud.
type cloudRules struct {
	cloud Cloud
	// block is the key of the cloud's typed blocks.
	block string
	check func(*checker, Cluster)
	// poolPerZone is set where each zone of a pool is a cloud pool of its own.
	poolPerZone bool
}

// clouds is a function because a check may consult it, which a variable's initialiser may not.
func clouds() []cloudRules {
	return []cloudRules{
		{IBM, "ibm", checkIBM, false},
		{OCI, "oci", checkOCI, false},
		{Huawei, "cce", checkCCE, true},
		{OTC, "cce", checkCCE, true},
		{VKCS, "vkcs", checkVKCS, true},
	}
}

func rulesOf(cloud Cloud) (cloudRules, bool) {
	for _, rules := range clouds() {
		if rules.cloud == cloud {
			return rules, true
		}
	}
	return cloudRules{}, false
}

// Variant names the API that holds the cluster: vpc or classic on IBM, gen1 or gen2 on VK Cloud, and else the cloud.
func (s Spec) Variant() string {
	switch {
	case s.Cloud == IBM && valueOrZero(s.IBM).Classic:
		return "classic"
	case s.Cloud == IBM:
		return "vpc"
	case s.Cloud == VKCS && valueOrZero(s.VKCS).Generation == 1:
		return "gen1"
	case s.Cloud == VKCS:
		return "gen2"
	}
	return string(s.Cloud)
}

// PoolNameInCloud is what the cloud calls the pool that holds p's nodes in a zone.
func (c Cluster) PoolNameInCloud(p Pool, zone string) string {
	if rules, _ := rulesOf(c.Spec.Cloud); !rules.poolPerZone {
		return cmp.Or(p.CloudName, p.Name)
	}
	for _, z := range p.Zones {
		if z.CloudName != "" && strings.EqualFold(z.Name, zone) {
			return z.CloudName
		}
	}
	return strings.ToLower(p.Name + "-" + zone)
}
