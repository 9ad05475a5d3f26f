package vkcs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) Drift(now time.Time, d frame.Drift) error {
	namesakes := frame.Where(s.byKey[d.Cluster], func(cl *cluster) bool { return cl.Project == firstProject && s.refresh(cl, now) })
	switch {
	case d.Action == "create-cluster" && len(namesakes) == 0:
		return s.plantCluster(now, d)
	case d.Action == "create-cluster":
		return fmt.Errorf("cluster %s exists already", d.Cluster)
	case len(namesakes) == 0:
		return fmt.Errorf("no cluster is named %s", d.Cluster)
	}
	cl := namesakes[0]
	var err error
	switch d.Action {
	case "delete-cluster":
		cl.GoneAt = now
	case "stop-cluster":
		cl.Phases = timeline{{now, shutoff, "TURNED_OFF"}}
	case "new-patch":
		cl.releaseImage()
	case "set-owner":
		cl.Labels = frame.WithLabel(cl.Labels, frame.OwnerKey, d.Owner)
	case "add-pool":
		err = plantGroup(cl, now, d.Pool, cmp.Or(d.Zone, cl.Zones[0]), d.Size, nil)
	case "remove-addon", "move-addon", "set-addon-value":
		err = driftAddon(cl, now, d)
	default:
		err = driftGroup(cl, now, d)
	}
	s.save(cl)
	return err
}

func driftAddon(cl *cluster, now time.Time, d frame.Drift) error {
	a, ok := frame.Find(cl.Addons, func(a *addon) bool {
		return a.live(now) && slices.Contains([]string{a.ID, a.Name, a.Chart.Name}, d.Addon)
	})
	if !ok {
		return fmt.Errorf("cluster %s has no addon %q", cl.Name, d.Addon)
	}
	switch d.Action {
	case "remove-addon":
		a.GoneAt = now
		return nil
	case "move-addon":
		a.Name, a.Namespace = cmp.Or(d.Release, a.Name), cmp.Or(d.Namespace, a.Namespace)
		return nil
	}
	values, err := setValue(a.Values, d.Key, d.Value)
	if err == nil {
		a.Values, a.GoodValues = values, lagged[string]{New: values}
	}
	return err
}

func driftGroup(cl *cluster, now time.Time, d frame.Drift) error {
	g, ok := frame.Find(cl.Groups, func(g *group) bool { return d.Pool == g.Name || d.Pool == g.ID })
	if !ok {
		return fmt.Errorf("cluster %s has no node group %q", cl.Name, d.Pool)
	}
	switch d.Action {
	case "resize", "autoscale":
		groupIn{g, cl}.setCount(now, d.Size)
	case "delete-pool":
		g.GoneAt = now
	case "detach-zone":
		if !slices.Equal(g.Zones, []string{d.Zone}) {
			return fmt.Errorf("a zone is detached by deleting its node group, and %s is in %s", g.Name, strings.Join(g.Zones, ", "))
		}
		g.GoneAt = now
	case "set-label":
		g.Labels = frame.WithLabel(g.Labels, d.Key, d.Text())
	case "customize-pool":
		g.Tuning = tuning{"hugepages": "1Gi"}
		if cl.Generation == gen2 {
			g.SecurityGroups = []string{secondSecurityGroupID}
		}
	case "fail-node":
		if !g.Nodes.BreakOne(now) {
			return fmt.Errorf("node group %s has no ready node", g.Name)
		}
	}
	return nil
}

// setCount resizes the group at once.
func (g groupIn) setCount(now time.Time, count int) {
	g.Count = lagged[int]{New: count}
	g.fit(now, now, func(*frame.Node) {})
}

// plantedAge backdates what another tool made, so that no lag hides it.
const plantedAge = 24 * time.Hour

func plantGroup(cl *cluster, now time.Time, name, zone string, size int, autoscale *frame.Bounds) error {
	g := &group{
		ID: cl.Generation.newID(), UUID: frame.UUID(), Name: name, Zones: []string{zone}, Flavor: defaultFlavor.ID,
		DiskType: diskTypes[0], DiskSize: 50, Unavailable: 25, Created: now.Add(-plantedAge),
	}
	if autoscale != nil {
		g.Autoscaled, g.Min, g.Max = true, autoscale.Min, autoscale.Max
	}
	if err := cmp.Or(cl.Generation.checkName(name), g.check(cl.Region)); err != nil {
		return err
	}
	groupIn{g, cl}.setCount(now, size)
	cl.Groups = append(cl.Groups, g)
	return nil
}

// plantCluster makes a ready cluster. A pool in several zones becomes one node
// group in each, with the zone after its name.
func (s *service) plantCluster(now time.Time, d frame.Drift) error {
	cl, err := s.plainCluster(d)
	if err != nil {
		return err
	}
	cl.Project, cl.Created, cl.Labels = firstProject, now.Add(-plantedAge), frame.WithLabel(cl.Labels, frame.OwnerKey, d.Owner)
	cl.Phases = timeline{{cl.Created, running, "CREATE_COMPLETE"}}
	if d.Pools == nil {
		d.Pools = []frame.DriftPool{{Size: 1}}
	}
	for _, pool := range d.Pools {
		if len(pool.Zones) == 0 {
			pool.Zones = cl.Zones
		}
		for _, zone := range pool.Zones {
			name := cmp.Or(pool.Name, "default")
			if len(pool.Zones) > 1 {
				name += "-" + strings.ToLower(zone)
			}
			if err := plantGroup(cl, now, name, zone, cmp.Or(pool.Size, 1), pool.Autoscale); err != nil {
				return err
			}
		}
	}
	for _, name := range d.Addons {
		found, ok := frame.Find(charts, func(c chart) bool { return c.Name == name && c.Latest })
		if !ok {
			return fmt.Errorf("no addon is named %q", name)
		}
		values := found.template(now)
		cl.Addons = append(cl.Addons, &addon{
			ID: cl.Generation.newID(), Name: name, Namespace: name, Chart: found, Values: values, GoodValues: lagged[string]{New: values},
			Created: cl.Created, Phases: timeline{{From: cl.Created, Status: installed}},
		})
	}
	s.save(cl)
	return nil
}

// plainCluster returns what the smallest create request would make.
func (s *service) plainCluster(d frame.Drift) (*cluster, error) {
	region := cmp.Or(d.Region, moscow)
	if zonesOf[region] == nil {
		return nil, fmt.Errorf("region must be %s or %s", moscow, kazakhstan)
	}
	r, ok := releaseOf(fmt.Sprintf("1.%d", frame.Minor(cmp.Or(d.Version, "1.34"))))
	if !ok {
		return nil, fmt.Errorf("version %q is not offered", d.Version)
	}
	zone := zonesOf[region][0]
	switch d.Variant {
	case "gen1":
		set := gen1Settings{NetworkID: networkID, SubnetID: subnetID, FloatingIPEnabled: new(false), Zone: &zone}
		return s.newGen1Cluster(region, gen1ClusterRequest{gen1Settings: set, Name: d.Cluster, TemplateID: r.templateID()})
	case "", "gen2":
		req := gen2ClusterRequest{Master: masterSpec{vmEngine{flavorRef{defaultMasterFlavor.ID}}, 1}}
		req.Name, req.Version = d.Cluster, r.full
		req.Deployment.Zonal = &zonalDeployment{zone}
		req.Network.Plugin.Calico = &podNetwork{"10.100.0.0/16"}
		req.Network.Engine.Sprut = sprutEngine{NetworkID: networkID, SubnetID: subnetID}
		req.LoadBalancer.Octavia.SubnetID = subnetID
		return newGen2Cluster(region, req)
	}
	return nil, errors.New("variant must be gen1 or gen2")
}
