package ibm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) Drift(now time.Time, d frame.Drift) error {
	if d.Action == "create-cluster" {
		return s.plant(now, d)
	}
	cl := s.lookup(firstAccount, d.Region, d.Cluster, now)
	if cl == nil {
		return fmt.Errorf("there is no cluster %q", d.Cluster)
	}
	if d.Action == "delete-cluster" {
		s.clusters.Delete(cl.ID)
		return nil
	}
	defer s.clusters.Put(cl.ID, cl)
	switch d.Action {
	case "stop-cluster":
		return errors.New("an IBM cluster cannot be stopped")
	case "move-addon":
		return errors.New("IBM chooses where an addon is installed")
	case "new-patch":
		cl.FixPacks++
		return nil
	case "set-owner":
		cl.setOwner(d.Owner, now)
		return nil
	case "add-pool":
		p := cl.examplePool(frame.DriftPool{Name: d.Pool, Zones: []string{d.Zone}, Size: d.Size})
		p.Stray = true
		return s.plantPool(cl, p, now)
	case "remove-addon", "set-addon-value":
		return driftAddon(cl, d)
	}
	return driftPool(cl, now, d)
}

// setOwner changes the marker wherever it stands. An empty owner removes it.
func (cl *cluster) setOwner(owner string, now time.Time) {
	if cl.Tags = frame.Where(cl.Tags, func(t tag) bool { return !t.marksOwner() }); owner != "" {
		cl.Tags = append(cl.Tags, tag{Name: ownerTag + owner, Shows: now})
	}
	for _, p := range cl.Pools {
		if p.Labels[frame.OwnerKey] != "" {
			p.Labels = frame.WithLabel(p.Labels, frame.OwnerKey, owner)
		}
	}
}

func driftAddon(cl *cluster, d frame.Drift) error {
	a := cl.addon(d.Addon)
	switch {
	case a == nil:
		return fmt.Errorf("%s has no addon %q", cl.Name, d.Addon)
	case d.Action == "remove-addon":
		cl.removeAddon(a.Name)
		return nil
	case offerOf(a.Name).template == "":
		return fmt.Errorf("the addon %s has no options", a.Name)
	}
	var options map[string]any
	if err := yaml.Unmarshal([]byte(cmp.Or(a.Options, offerOf(a.Name).template)), &options); err != nil {
		return err
	}
	if err := frame.SetPath(options, "data."+d.Key, d.Value); err != nil {
		return err
	}
	text, err := yaml.Marshal(options)
	if err == nil {
		a.Options = string(text)
	}
	return err
}

func driftPool(cl *cluster, now time.Time, d frame.Drift) error {
	p := cl.pool(d.Pool, now)
	if p == nil || !p.Gone.IsZero() {
		return fmt.Errorf("%s has no pool %q", cl.Name, d.Pool)
	}
	switch d.Action {
	case "resize":
		resizeAtOnce(cl, p, d.Size, now)
	case "autoscale":
		return autoscale(cl, p, d, now)
	case "customize-pool":
		p.customize(cl)
	case "delete-pool":
		p.Gone = now
		p.Workers.Shrink(0, now, 0)
	case "detach-zone":
		if p.zone(d.Zone) == nil {
			return fmt.Errorf("the pool %s has no zone %q", p.Name, d.Zone)
		}
		p.detach(d.Zone)
		p.Workers.In(d.Zone).Shrink(0, now, 0)
	case "set-label":
		p.Labels = frame.WithLabel(p.Labels, d.Key, d.Text())
	case "fail-node":
		if !p.Workers.BreakOne(now) {
			return fmt.Errorf("the pool %s has no ready node", p.Name)
		}
	}
	return nil
}

// autoscale plays the autoscaler, in one zone or in all. The key enabled switches it, and scales nothing.
func autoscale(cl *cluster, p *pool, d frame.Drift, now time.Time) error {
	zone := p.zone(d.Zone)
	switch {
	case d.Key == "enabled":
		cl.editAutoscaler(p, func(entry *scaledPool) { entry.Enabled = d.Text() != "false" })
		return nil
	case d.Zone == "":
		resizeAtOnce(cl, p, d.Size, now)
	case zone == nil:
		return fmt.Errorf("the pool %s has no zone %q", p.Name, d.Zone)
	default:
		p.Workers.In(zone.ID).Shrink(d.Size, now, 0)
		for range d.Size - p.count(zone.ID) {
			newWorker(cl, p, *zone, now)
		}
	}
	cl.editAutoscaler(p, func(entry *scaledPool) { entry.Enabled = true })
	return nil
}

func resizeAtOnce(cl *cluster, p *pool, size int, now time.Time) {
	p.Size, p.Unbalanced = size, false
	p.surplus(size, now).Shrink(0, now, 0)
	fillAtOnce(cl, p, now)
}

func fillAtOnce(cl *cluster, p *pool, now time.Time) {
	for _, a := range p.Zones {
		for range p.Size - p.count(a.ID) {
			newWorker(cl, p, a, now)
		}
	}
}

// plant makes a ready cluster, as another tool would have.
func (s *service) plant(now time.Time, d frame.Drift) error {
	if d.Variant != "" && d.Variant != "classic" {
		return fmt.Errorf("unknown variant %q; IBM has classic", d.Variant)
	}
	home, found := frame.Find(zones, func(z zone) bool {
		return z.name == cmp.Or(d.Region, usSouth.name) && z.classic == (d.Variant == "classic")
	})
	if !found {
		return fmt.Errorf("unknown region %q", d.Region)
	}
	cl := &cluster{
		Name: d.Cluster, Account: firstAccount, Group: groups(firstAccount)[0].ID, Classic: home.classic, DataCenter: home.id,
		Public: true, Private: !home.classic, Created: now.Add(-24 * time.Hour), Deployed: now, Healthy: now,
	}
	if !cl.Classic {
		cl.VPC = home.vpc
	}
	version := cmp.Or(d.Version, "1.34")
	if openShift.minorOf(version) != 0 {
		version, cl.OpenShift = strings.TrimSuffix(version, openShift.suffix)+openShift.suffix, true
	}
	if cl.OpenShift && !cl.Classic {
		cl.COSInstance = "crn:v1:bluemix:public:cloud-object-storage:global:a/" + cl.Account + ":example::"
	}
	cl.InsecureByDefault = !cl.Classic && s.world.On(oldSecurityGroups)
	if len(d.Pools) == 0 {
		d.Pools = []frame.DriftPool{{Size: cl.platform().minWorkers}}
	}
	pools := each(d.Pools, cl.examplePool)
	if err := s.prepare(cl, version, pools[0]); err != nil {
		return err
	}
	if other := s.lookup(cl.Account, cl.Region, cl.Name, now); other != nil && other.Region == cl.Region {
		return fmt.Errorf("%s already has a cluster %q", cl.Region, cl.Name)
	}
	for i, p := range pools {
		if err := s.plantPool(cl, p, now); err != nil {
			return err
		}
		if bounds := d.Pools[i].Autoscale; bounds != nil {
			cl.editAutoscaler(p, func(entry *scaledPool) { *entry = scaledPool{p.Name, bounds.Min, bounds.Max, true} })
		}
	}
	cl.preinstall()
	if slices.ContainsFunc(pools, func(p *pool) bool { return p.Autoscaled }) {
		d.Addons = append(slices.Clip(d.Addons), autoscalerAddon)
	}
	for _, name := range d.Addons {
		if cl.addon(name) != nil {
			continue
		}
		if err := s.checkAddon(cl, addonRequest{Enable: true}, addonRef{Name: name}); err != nil {
			return err
		}
		cl.Addons = append(cl.Addons, &addon{Name: name, Version: offerOf(name).preferred, Created: cl.Created, Settles: now})
	}
	cl.setOwner(d.Owner, now)
	s.clusters.Put(cl.ID, cl)
	return nil
}

// examplePool returns a pool on the example networks.
func (cl *cluster) examplePool(asked frame.DriftPool) *pool {
	p := &pool{Name: cmp.Or(asked.Name, "default"), Flavor: "bx2.4x16", Size: cmp.Or(asked.Size, 1)}
	p.Autoscaled = asked.Autoscale != nil
	if cl.Classic {
		p.Flavor, p.Encrypted = "b3c.4x16", true
	}
	if len(asked.Zones) == 0 {
		asked.Zones = []string{cl.DataCenter}
	}
	p.Zones = each(asked.Zones, func(id string) attachment {
		id = cmp.Or(id, cl.DataCenter)
		z, _ := zoneNamed(id, cl.Classic) // checkPool reports an unknown one
		if cl.Classic {
			return attachment{ID: id, PrivateVLAN: z.privateVLANs()[0], PublicVLAN: z.publicVLANs()[0]}
		}
		return attachment{ID: id, Subnet: z.subnets()[0]}
	})
	return p
}

func (s *service) plantPool(cl *cluster, p *pool, now time.Time) error {
	if cl.pool(p.Name, now) != nil {
		return errPoolExists
	}
	if err := s.checkPool(cl, p); err != nil {
		return err
	}
	cl.addPool(p, now)
	fillAtOnce(cl, p, now)
	return nil
}
