package step

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/spec"
)

// Name names a cluster after what its cloud calls it, with a name that is not taken yet, and takes that.
func Name(cluster *spec.Cluster, inCloud string, taken map[string]bool) {
	cluster.Metadata.Name, cluster.Spec.CloudName = label(inCloud, taken), ""
	if cluster.Metadata.Name != inCloud {
		cluster.Spec.CloudName = inCloud
	}
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// label turns any name into a DNS label that is not taken yet, and takes it.
func label(name string, taken map[string]bool) string {
	const longest = 56 // leaves room for a prefix and a number
	base := notInLabel.ReplaceAllString(strings.ToLower(name), "-")
	base = strings.Trim(base[:min(len(base), longest)], "-")
	if base == "" || base[0] < 'a' {
		base = strings.TrimSuffix("x-"+base, "-")
	}
	unique := base
	for n := 2; taken[unique]; n++ {
		unique = fmt.Sprintf("%s-%d", base, n)
	}
	taken[unique] = true
	return unique
}

// FoldZones makes one pool of those that differ only in their zone and in the end of their name. It is only for a cloud
// on which each zone is a cloud pool of its own, and changes the name of nothing in the cloud.
func FoldZones(cluster *spec.Cluster) {
	type group struct {
		stem  string
		pools []spec.Pool
	}
	var groups []group
	taken := map[string]bool{}
	for _, pool := range cluster.Spec.Pools {
		zone := pool.Zones[0]
		zone.CloudName = cluster.PoolNameInCloud(pool, zone.Name)
		pool.Zones = []spec.Zone{zone}
		i := slices.IndexFunc(groups, func(g group) bool { return g.stem == stem(zone) && joins(pool, g.pools) })
		if i < 0 {
			i, groups = len(groups), append(groups, group{stem: stem(zone)})
		}
		groups[i].pools = append(groups[i].pools, pool)
	}
	for _, g := range groups {
		taken[g.pools[0].Name] = taken[g.pools[0].Name] || len(g.pools) == 1
	}

	cluster.Spec.Pools = []spec.Pool{}
	for _, g := range groups {
		folded := g.pools[0]
		if len(g.pools) > 1 {
			folded.Name = label(g.stem, taken)
		}
		folded.Zones = nil
		for _, pool := range g.pools {
			zone := pool.Zones[0]
			if cluster.PoolNameInCloud(spec.Pool{Name: folded.Name}, zone.Name) == zone.CloudName {
				zone.CloudName = ""
			}
			folded.Zones = append(folded.Zones, zone)
		}
		slices.SortFunc(folded.Zones, func(a, b spec.Zone) int { return strings.Compare(a.Name, b.Name) })
		cluster.Spec.Pools = append(cluster.Spec.Pools, folded)
	}
}

// zoneSuffix is how people tell a pool's zones apart, as in web-a, web-01 or web-az2.
var zoneSuffix = regexp.MustCompile(`[-_](?:az)?(?:\d{1,2}|\d?[a-z])$`)

// stem is the name of a zone's cloud pool, without the end that stands for the zone.
func stem(zone spec.Zone) string {
	name := strings.ToLower(zone.CloudName)
	if rest, found := strings.CutSuffix(name, "-"+strings.ToLower(zone.Name)); found {
		return rest
	}
	return zoneSuffix.ReplaceAllString(name, "")
}

// joins reports whether a pool is like the others, in a zone that none of them has.
func joins(pool spec.Pool, others []spec.Pool) bool {
	if slices.ContainsFunc(others, func(other spec.Pool) bool { return other.Zones[0].Name == pool.Zones[0].Name }) {
		return false
	}
	pool.Name, pool.Zones = others[0].Name, others[0].Zones
	return reflect.DeepEqual(pool, others[0])
}
