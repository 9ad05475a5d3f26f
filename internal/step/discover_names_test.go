package step

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/spec"
)

func TestFoldZonesJoinsOnlyLikePoolsAndRenamesNothingInTheCloud(t *testing.T) {
	// Each cloud pool is NAME/ZONE/FLAVOR.
	for given, want := range map[string][]string{
		"web-ms1/MS1/s web-me1/ME1/s":           {"web"},
		"web-a/MS1/s web-b/ME1/s db-az1/MS1/s":  {"web", "db-az1"},
		"web-a/MS1/s web-b/ME1/l":               {"web-a", "web-b"},
		"web-1/MS1/s web-2/MS1/s":               {"web-1", "web-2"},
		"web/MS1/s batch/ME1/s":                 {"web", "batch"},
		"web-a/MS1/s web-b/ME1/s web/MS1/other": {"web-2", "web"},
	} {
		cluster := spec.Cluster{Spec: spec.Spec{Cloud: spec.VKCS}}
		var before, after, names []string
		for _, pool := range strings.Fields(given) {
			parts := strings.Split(pool, "/")
			zones := []spec.Zone{{Name: parts[1], CloudName: parts[0]}}
			cluster.Spec.Pools = append(cluster.Spec.Pools, spec.Pool{Name: parts[0], Flavor: parts[2], Zones: zones})
			before = append(before, pool)
		}
		FoldZones(&cluster)
		for _, pool := range cluster.Spec.Pools {
			names = append(names, pool.Name)
			for _, zone := range pool.Zones {
				after = append(after, cluster.PoolNameInCloud(pool, zone.Name)+"/"+zone.Name+"/"+pool.Flavor)
			}
		}
		assert.Equal(t, want, names, given)
		assert.ElementsMatch(t, before, after, given)
	}
}
