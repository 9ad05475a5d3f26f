package spec

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValidateNamesThePath(t *testing.T) {
	for want, change := range map[string]func(*Spec){
		"spec.pools: a cluster needs at least one pool":       func(s *Spec) { s.Pools = nil },
		"spec.pools: there are 101 pools":                     func(s *Spec) { s.Pools = slices.Repeat(s.Pools, 101) },
		"spec.addons: there are 101 addons":                   func(s *Spec) { s.Addons = slices.Repeat(s.Addons, 101) },
		"spec.pools[0].zones: a pool needs at least one zone": func(s *Spec) { s.Pools[0].Zones = nil },
		`spec.pools[1].name: pool "web" is declared twice`:    func(s *Spec) { s.Pools = slices.Repeat(s.Pools, 2) },
		"autoscale.max (1) is below min (2)":                  func(s *Spec) { s.Pools[0].Autoscale = &Autoscale{Min: 2, Max: 1} },
		"spec.pools[0].cloudName: a pool has no cloudName":    func(s *Spec) { s.Cloud, s.Pools[0].CloudName = VKCS, "x" },
		`spec.pools[0].cloudName: cloudName "a\nb" is not`:    func(s *Spec) { s.Pools[0].CloudName = "a\nb" },
		"spec.ibm: the ibm block does not apply to cloud otc": func(s *Spec) { s.Cloud = OTC },
		"spec.pools[0].vkcs: the vkcs block does not apply":   func(s *Spec) { s.Pools[0].VKCS = &VKCSPool{} },
		"spec.cce: the cce block does not apply":              func(s *Spec) { s.CCE = &CCECluster{} },
		"spec: the cluster has no JSON form":                  func(s *Spec) { s.Extra = Values{"a": json.Number("x")} },
		"spec: the cluster is larger than 256 KiB":            func(s *Spec) { s.Extra = Values{"a": strings.Repeat("x", 256<<10)} },
		"spec.addons[0].values.a.$secret: the reference":      func(s *Spec) { s.Addons[0].Values = Values{"a": Values{"$secret": nil}} },
		`zones[1].cloudName: pool "web" already has the name`: func(s *Spec) { s.Cloud, s.Pools[0].Zones[1].CloudName = Huawei, "web-us-south-1" },
		`pools[1].cloudName: pool "web" already has the name`: func(s *Spec) { s.Pools = append(s.Pools, Pool{Name: "b", CloudName: "web"}) },
	} {
		shop := loadShop(t)
		change(&shop.Spec)
		assert.ErrorContains(t, shop.Validate(), want)
	}
}

func TestNamesThatCloudsUseAreAllowed(t *testing.T) {
	var c checker
	for _, zone := range []string{"us-south-1", "MS1", "AD-1", "Uocm:PHX-AD-1"} {
		c.requiredText("", "zone", zone, zoneRule)
	}
	c.requiredText("", "region", "RegionOne", regionRule)
	c.requiredText("", "addon", "CoreDNS", nameRule)
	c.requiredText("", "cloudName", "Пул узлов #1", printableRule)
	c.poolSizing("", Pool{SizePerZone: new(0)})
	c.poolSizing("", Pool{Autoscale: &Autoscale{Min: 0, Max: 3}})
	assert.Empty(t, c.violations)
}

func TestPoolNameInCloud(t *testing.T) {
	on := func(cloud Cloud) Cluster { return Cluster{Spec: Spec{Cloud: cloud}} }
	pool := Pool{Name: "web", Zones: []Zone{{Name: "MS1"}, {Name: "GZ1", CloudName: "Old Pool"}}}
	assert.Equal(t, "web", on(IBM).PoolNameInCloud(pool, "MS1"))
	assert.Equal(t, "Web", on(OCI).PoolNameInCloud(Pool{Name: "web", CloudName: "Web"}, ""))
	for _, cloud := range []Cloud{Huawei, OTC, VKCS} {
		assert.Equal(t, "web-ms1", on(cloud).PoolNameInCloud(pool, "MS1"))
		assert.Equal(t, "Old Pool", on(cloud).PoolNameInCloud(pool, "gz1"))
	}
}

func TestMinor(t *testing.T) {
	for version, want := range map[string][2]int{
		"1.34": {1, 34}, "v1.34.2": {1, 34}, "1.34.5_1537": {1, 34}, "4.21_openshift": {4, 21}, "v1.33.5-r2": {1, 33},
		"4.18.9_1540_openshift": {4, 18}, "": {}, "1": {}, "1.x": {}, "1.34x": {}, "1.34/..": {}, "1.34\n": {},
	} {
		major, minor, ok := Minor(version)
		assert.Equal(t, want, [2]int{major, minor}, version)
		assert.Equal(t, want != [2]int{}, ok, version)
	}
}
