package vkcs

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// gen2Reply is a success, which in gen 2 is always a 200.
func (s *service) gen2Reply(body any) frame.Reply {
	if !s.world.On(omitZero) {
		return frame.JSON(http.StatusOK, body)
	}
	var tree any
	encoded, _ := json.Marshal(body) // plain wire types
	_ = json.Unmarshal(encoded, &tree)
	dropZeros(tree)
	return frame.JSON(http.StatusOK, tree)
}

// dropZeros does what protobuf's JSON does: it leaves out fields that hold
// their zero, but keeps messages that are set and the entries of maps.
func dropZeros(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			dropZeros(item)
		}
	case map[string]any:
		for key, value := range tree {
			if isZero(key, value) {
				delete(tree, key)
			} else if key != "labels" {
				dropZeros(value)
			}
		}
	}
}

func isZero(key string, value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return key == "labels" && len(value) == 0
	}
	return slices.Contains([]any{nil, "", false, 0.0}, value)
}

// done is the reply to a write that returns nothing.
var done = frame.JSON(http.StatusOK, struct{}{})

func created(field, id string) frame.Reply {
	return frame.JSON(http.StatusOK, map[string]string{field: id})
}

// checkProject refuses a project id that is given and is not the token's.
func checkProject(c *frame.Call, id string) error {
	if id != "" && id != c.Scope {
		return frame.Errorf(http.StatusForbidden, "", "Access to project %s is denied.", id)
	}
	return nil
}

func (s *service) gen2CatalogRoutes() []frame.Route {
	return []frame.Route{
		{Pattern: "GET /clusters/k8s_versions", Handle: s.listVersions, Empty: versionList{[]versionView{}}},
		{Pattern: "GET /clusters/target_flavor", Handle: s.listMasterFlavors},
		{Pattern: "GET /available-resources/storage-classes", Handle: s.listDiskTypes, Empty: diskTypeList{[]diskTypeView{}}},
		{Pattern: "GET /quota-sets/{project}", Handle: s.getQuota},
		{Pattern: "GET /pvc-volumes/{project}", Handle: s.listVolumes, Empty: volumeList{[]volume{}}},
	}
}

type versionView struct {
	Version string `json:"version"`
}

type versionList struct {
	Versions []versionView `json:"k8s_versions"`
}

var gen2Releases = frame.Where(releases, func(r release) bool { return !r.deprecated })

func gen2Release(version string) (release, error) {
	r, ok := frame.Find(gen2Releases, func(r release) bool { return r.full == version })
	return r, unless(ok, "Kubernetes version %q is not offered.", version)
}

func (s *service) listVersions(c *frame.Call) (frame.Reply, error) {
	asked := frame.Where(releases, func(r release) bool { return r.deprecated == (c.Query("deprecated") == "true") })
	return s.gen2Reply(versionList{frame.Map(asked, func(r release) versionView { return versionView{r.full} })}), nil
}

func (s *service) listMasterFlavors(c *frame.Call) (frame.Reply, error) {
	type flavorIDs struct {
		IDs []string `json:"flavor_ids"`
	}
	byZone := map[string]flavorIDs{}
	for _, zone := range zonesOf[regionOf(c)] {
		fit := frame.Where(flavors, func(f flavor) bool { return f.RAM >= minMasterRAM && f.runsIn(zone) })
		byZone[zone] = flavorIDs{frame.Map(fit, func(f flavor) string { return f.ID })}
	}
	advice := defaultMasterFlavor.ID
	if s.world.On(oldMasterFlavor) {
		advice = stableID("flavor", "STD2-2-8")
	}
	return s.gen2Reply(struct {
		Default string               `json:"flavor_id"`
		ByZone  map[string]flavorIDs `json:"flavor_ids_by_zone"`
	}{advice, byZone}), nil
}

type diskTypeView struct {
	Name  string   `json:"name"`
	Zones []string `json:"zones"`
}

type diskTypeList struct {
	Types []diskTypeView `json:"storage_classes"`
}

func (s *service) listDiskTypes(c *frame.Call) (frame.Reply, error) {
	return s.gen2Reply(diskTypeList{frame.Map(diskTypes, func(name string) diskTypeView {
		return diskTypeView{name, zonesOf[regionOf(c)]}
	})}), nil
}

type quota struct {
	Limit int `json:"limit"`
	InUse int `json:"in_use"`
}

func (s *service) getQuota(c *frame.Call) (frame.Reply, error) {
	if err := checkProject(c, c.Var("project")); err != nil {
		return frame.Reply{}, err
	}
	var groups, nodes, vcpus, ram, gigabytes int
	clusters := s.own(c, s.clusters.All())
	for _, cl := range clusters {
		for _, g := range cl.Groups {
			f, _ := flavorByID(g.Flavor)
			groups++
			nodes += g.Count.New
			vcpus += g.Count.New * f.VCPUs
			ram += g.Count.New * f.RAM
			gigabytes += g.Count.New * g.DiskSize
		}
	}
	room := 1 << 30
	if s.world.On(frame.NoQuota) {
		room = 0
	}
	used := func(n int) quota { return quota{max(n, room), n} }
	return s.gen2Reply(struct {
		ProjectID string           `json:"project_id"`
		Quota     map[string]quota `json:"quota"`
	}{c.Scope, map[string]quota{
		"clusters": used(len(clusters)), "instance_groups": used(groups), "instances": used(nodes),
		"vcpu": used(vcpus), "ram": used(ram), "disk_count": used(nodes), "disk_gigabytes": used(gigabytes),
	}}), nil
}
