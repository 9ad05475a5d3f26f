package cce

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) Drift(now time.Time, d frame.Drift) error {
	if d.Action == "create-cluster" {
		return s.plantCluster(now, d)
	}
	found := s.living(now, func(cl *cluster) bool {
		return cl.Name == d.Cluster && s.project(firstTenant, reference{ID: cl.Project}) != nil
	})
	if len(found) == 0 {
		return fmt.Errorf("there is no cluster %q", d.Cluster)
	}
	cl := found[0]
	var err error
	switch d.Action {
	case "delete-cluster":
		s.clusters.Delete(cl.ID)
		return nil
	case "stop-cluster":
		cl.Hibernating = true
	case "new-patch": // a newer image under the same name, which no read shows
		for _, p := range cl.Pools {
			p.Retired = append(p.Retired, p.Spec.Template)
		}
	case "set-owner":
		cl.setOwner(d.Owner)
	case "move-addon":
		err = errors.New("CCE chooses where an addon is installed")
	case "add-pool":
		err = s.plantPool(cl, d.Pool, d.Zone, d.Size, now)
	case "remove-addon", "set-addon-value":
		err = driftAddon(cl, d)
	default:
		err = driftPool(cl, d, now)
	}
	if err == nil {
		s.save(cl)
	}
	return err
}

// setOwner writes the marker into the description, and into the tag if there is one.
func (cl *cluster) setOwner(owner string) {
	spec, marker := &cl.Spec, tag{frame.OwnerKey, owner}
	tagged := ownerTag(spec.Tags) != ""
	spec.Description, spec.Tags = strings.TrimSpace(markerPattern.ReplaceAllString(spec.Description, "")), withoutTags(spec.Tags, marker)
	if owner == "" {
		return
	}
	spec.Description = strings.TrimSpace(spec.Description + " " + frame.OwnerKey + "=" + owner)
	if tagged {
		spec.Tags = append(spec.Tags, marker)
	}
}

func driftPool(cl *cluster, d frame.Drift, now time.Time) error {
	i := slices.IndexFunc(cl.Pools, func(p *pool) bool { return p.Name == d.Pool || p.ID == d.Pool })
	if i < 0 {
		return fmt.Errorf("cluster %s has no pool %q", cl.Name, d.Pool)
	}
	p := cl.Pools[i]
	switch t := &p.Spec.Template; d.Action {
	case "resize", "autoscale":
		p.force(d.Size, now)
	case "delete-pool", "detach-zone": // a pool is all there is of a zone
		if d.Action == "detach-zone" && d.Zone != t.Zone {
			return fmt.Errorf("pool %s is in %s, not in %q", p.Name, t.Zone, d.Zone)
		}
		cl.Pools = slices.Delete(cl.Pools, i, i+1)
	case "set-label":
		t.Labels = frame.WithLabel(t.Labels, d.Key, d.Text())
	case "customize-pool":
		t.customize()
	case "fail-node":
		if !p.Nodes.BreakOne(now) {
			return fmt.Errorf("pool %s has no ready node", p.Name)
		}
	default:
		return fmt.Errorf("CCE has no drift action %q", d.Action)
	}
	return nil
}

// unknownParam stands for a key that the service has gained since its SDK was written.
const unknownParam = "alpha.cce/nodeProfile"

func (t *nodeTemplate) customize() {
	encrypted := volumeMetadata{"1", exampleKMSKey}
	t.RootVolume.Metadata, t.DataVolumes = encrypted, slices.Clone(t.DataVolumes)
	for i := range t.DataVolumes {
		t.DataVolumes[i].Metadata = encrypted
	}
	team := tag{"team", "payments"}
	t.UserTags = append(withoutTags(t.UserTags, team), team)
	script := base64.StdEncoding.EncodeToString([]byte("#!/bin/sh\nsysctl -w vm.max_map_count=262144\n"))
	t.ExtendParam["alpha.cce/postInstall"], t.ExtendParam[unknownParam] = fmt.Appendf(nil, "%q", script), []byte(`"tuned"`)
}

// settings returns what customize can set.
func (t nodeTemplate) settings() values {
	all := values{}
	if key := t.RootVolume.Metadata.Key; key != "" {
		all["rootVolume.metadata.__system__cmkid"] = key
	}
	for i, v := range t.DataVolumes {
		if v.Metadata.Key != "" {
			all[fmt.Sprintf("dataVolumes[%d].metadata.__system__cmkid", i)] = v.Metadata.Key
		}
	}
	for _, tag := range t.UserTags {
		all["userTags."+tag.Key] = tag.Value
	}
	for _, key := range []string{"alpha.cce/postInstall", unknownParam} {
		if value := textParam(t.ExtendParam, key); value != "" {
			all["extendParam."+key] = value
		}
	}
	return all
}

// driftAddon takes a key in the layout of an instance (custom.logLevel) or, for short, one inside custom.
func driftAddon(cl *cluster, d frame.Drift) error {
	a := cl.addonNamed(d.Addon)
	if a == nil {
		return fmt.Errorf("cluster %s has no addon %q", cl.Name, d.Addon)
	}
	if d.Action == "remove-addon" {
		cl.Addons = slices.DeleteFunc(cl.Addons, func(other *addon) bool { return other == a })
		return nil
	}
	key := d.Key
	if first, _, _ := strings.Cut(key, "."); section(a.Values, first) == nil {
		key = "custom." + key
	}
	a.StaleUntil = time.Time{}
	return frame.SetPath(a.Values, key, d.Value)
}

// plantCluster makes a ready cluster as another tool would have.
func (s *service) plantCluster(now time.Time, d frame.Drift) error {
	p := s.project(firstTenant, reference{Name: cmp.Or(d.Region, s.regions[0].name)})
	if p == nil || d.Variant != "" {
		return fmt.Errorf("%s has no region %q, or no variant %q", s.name, d.Region, d.Variant)
	}
	spec := clusterSpec{
		Type: "VirtualMachine", Flavor: "cce.s1.small", Version: "v" + strings.TrimPrefix(cmp.Or(d.Version, minor(exampleMinor).String()), "v"),
		HostNetwork: hostNetwork{VPC: exampleVPC, Subnet: exampleSubnets[0]}, ContainerNetwork: containerNetwork{Mode: "overlay_l2"},
	}
	if err := s.checkCluster(p.region, d.Cluster, spec); err != nil {
		return err
	}
	past := now.Add(-s.world.Scale(time.Hour))
	cl := newCluster(p, d.Cluster, spec, past)
	cl.Alias = cl.Name
	cl.setOwner(d.Owner)
	cl.preinstall(p, past, past)
	if err := s.furnish(p, cl, d, past); err != nil {
		return err
	}
	s.save(cl)
	return nil
}

// furnish adds pools and addons. A pool in several zones becomes one for each, named POOL-ZONE.
func (s *service) furnish(p *project, cl *cluster, d frame.Drift, now time.Time) error {
	if d.Pools == nil {
		d.Pools = []frame.DriftPool{{Name: "default", Size: 1}}
	}
	for _, wanted := range d.Pools {
		zones := wanted.Zones
		if len(zones) == 0 {
			zones = p.region.zones[:1]
		}
		for _, zone := range zones {
			name := wanted.Name
			if len(zones) > 1 {
				name += "-" + zone
			}
			if err := s.plantPool(cl, name, zone, wanted.Size, now); err != nil {
				return err
			}
			if bounds := wanted.Autoscale; bounds != nil {
				cl.Pools[len(cl.Pools)-1].Spec.Autoscaling = autoscaling{Enable: true, Min: bounds.Min, Max: bounds.Max}
				d.Addons = append(d.Addons, "autoscaler")
			}
		}
	}
	for _, name := range d.Addons {
		t, ok := findTemplate(name)
		if !ok {
			return fmt.Errorf("there is no addon template %q", name)
		}
		if cl.addonNamed(name) == nil {
			cl.addAddon(name, t.stock(p, cl), now, now)
		}
	}
	return nil
}

func (s *service) plantPool(cl *cluster, name, zone string, size int, now time.Time) error {
	r := s.regionOf(cl)
	t := nodeTemplate{
		Flavor: s.nodeFamilies[0] + ".large.2", Zone: cmp.Or(zone, r.zones[0]), OS: s.systems[0], Login: login{SSHKey: exampleKeyPair},
		RootVolume: volume{Type: "SSD", Size: 50}, DataVolumes: []volume{{Type: "SSD", Size: 100}},
	}
	if !poolNamePattern.MatchString(name) || !slices.Contains(r.zones, t.Zone) {
		return fmt.Errorf("a pool needs a valid name and a zone among %v, not %q in %q", r.zones, name, zone)
	}
	cl.addPool(name, poolSpec{Template: t}, now.Add(-s.world.Scale(time.Hour))).force(size, now)
	return nil
}
