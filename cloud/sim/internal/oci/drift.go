package oci

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) Drift(now time.Time, d frame.Drift) error {
	if d.Action == "create-cluster" {
		return s.conjureCluster(d, now)
	}
	cl, ok := frame.Find(s.liveClusters(now),
		func(cl *cluster) bool { return cl.Tenancy == firstTenancy && cl.Settings.Name == d.Cluster })
	if !ok {
		return fmt.Errorf("no cluster %q", d.Cluster)
	}
	if d.Action == "new-patch" {
		cl.Rebuilds = s.rebuilds() + 1
	} else if err := cl.drift(d, now); err != nil {
		return err
	}
	s.save(cl)
	return nil
}

func (cl *cluster) drift(d frame.Drift, now time.Time) error {
	switch d.Action {
	case "delete-cluster":
		cl.remove(now)
	case "set-owner":
		cl.Settings.setOwner(d.Owner)
	case "add-pool":
		return cl.conjurePool(frame.DriftPool{Name: d.Pool, Zones: strings.Fields(d.Zone), Size: d.Size}, "", now)
	case "remove-addon", "set-addon-value":
		return cl.driftAddon(d, now)
	case "move-addon":
		return errors.New("an OKE addon has no release or namespace to choose")
	case "stop-cluster":
		return errors.New("an OKE cluster cannot be stopped")
	default:
		return cl.driftPool(d, now)
	}
	return nil
}

func (cl *cluster) driftAddon(d frame.Drift, now time.Time) error {
	a := cl.addon(d.Addon)
	switch {
	case a == nil:
		return fmt.Errorf("no addon %q", d.Addon)
	case d.Action == "remove-addon":
		cl.removeAddon(a.Name)
		cl.abandonWork(now, func(w *work) bool { return w.Addon == a.Name })
	default:
		a.Settings.Configurations = withValue(a.Settings.Configurations, d.Key, d.Text())
	}
	return nil
}

// withValue sets a key or, with an empty value, removes it.
func withValue(pairs []keyValue, key, value string) []keyValue {
	pairs = frame.Where(pairs, func(pair keyValue) bool { return pair.Key != key })
	if value != "" {
		pairs = append(pairs, keyValue{key, value})
	}
	return pairs
}

func (cl *cluster) driftPool(d frame.Drift, now time.Time) error {
	p, ok := frame.Find(cl.livePools(), func(p *pool) bool { return p.ID == d.Pool || p.Settings.Name == d.Pool })
	if !ok {
		return fmt.Errorf("no pool %q", d.Pool)
	}
	config := p.Settings.Config
	switch d.Action {
	case "resize", "autoscale":
		config.Size = new(d.Size)
		p.settle(cl, now)
	case "delete-pool":
		p.remove(now)
		cl.abandonWork(now, func(w *work) bool { return w.Resource == p.ID })
	case "detach-zone":
		zone := fullZoneName(cl.Region, d.Zone)
		others := frame.Where(config.Placements, func(place placement) bool { return place.AvailabilityDomain != zone })
		if len(others) == 0 || len(others) == len(config.Placements) {
			return fmt.Errorf("zone %q is not one of several in pool %q", d.Zone, d.Pool)
		}
		config.Placements = others
		p.condemnMisplaced(false)
		p.settle(cl, now)
	case "set-label":
		p.Settings.Labels = withValue(p.Settings.Labels, d.Key, d.Text())
	case "customize-pool":
		p.customize()
	case "fail-node":
		ready := p.nodesThatAre(frame.Ready, now)
		if len(ready) == 0 {
			return fmt.Errorf("pool %q has no ready node", d.Pool)
		}
		ready[0].Break(now)
	default:
		return fmt.Errorf("oci has no action %q", d.Action)
	}
	return nil
}

// customize gives the pool what another tool may have set.
func (p *pool) customize() {
	const script = "#!/bin/bash\nsysctl -w vm.max_map_count=262144\nbash /var/run/oke_init_script\n"
	settings := &p.Settings
	settings.Config.KmsKeyID = new("ocid1.key.oc1..theirs")
	settings.FreeformTags = frame.WithLabel(settings.FreeformTags, "team", "theirs")
	settings.NodeMetadata = map[string]string{"user_data": base64.StdEncoding.EncodeToString([]byte(script))}
	settings.Later = json.RawMessage(`"theirs"`)
	settings.Config.Placements[0].Later = settings.Later
}

// settle brings the pool to its size at once.
func (p *pool) settle(cl *cluster, now time.Time) {
	p.condemnSurplus()
	for _, n := range p.liveNodes() {
		if n.Condemned {
			n.Delete(now, 0)
		}
	}
	p.addNodes(cl, p.size()-len(p.keptNodes()), now)
}

// fullZoneName completes a name such as AD-1, and returns an unknown one as it is.
func fullZoneName(region, name string) string {
	full, _ := frame.Find(regions[region].zones(), func(zone string) bool {
		return strings.HasSuffix(strings.ToLower(zone), strings.ToLower(name))
	})
	return cmp.Or(full, name)
}

// conjureCluster makes a ready cluster, in the set-up that relies on NSGs.
func (s *service) conjureCluster(d frame.Drift, now time.Time) error {
	region := cmp.Or(d.Region, defaultRegion)
	if _, ok := regions[region]; !ok {
		return fmt.Errorf("no region %q", region)
	}
	version := "v" + strings.TrimPrefix(cmp.Or(d.Version, "1.34"), "v")
	isPatch := func(v string) bool { return strings.HasPrefix(v, version+".") }
	if patch, ok := frame.Find(lastPatches(versions), isPatch); ok {
		version = patch
	}
	settings := clusterSettings{
		Name: d.Cluster, CompartmentID: exampleCompartment, VcnID: vcnID, KubernetesVersion: version, Type: enhanced,
		EndpointConfig: &endpointConfig{SubnetID: subnetPrefix + "endpoint",
			NsgIDs: []string{groupPrefix + "endpoint"}},
	}
	settings.setOwner(d.Owner)
	if err := settings.complete(); err != nil {
		return err
	}
	cl := newCluster(firstTenancy, region, settings, now)
	if d.Pools == nil {
		d.Pools = []frame.DriftPool{{}}
	}
	for _, wanted := range d.Pools {
		wanted.Size = cmp.Or(wanted.Size, max(len(wanted.Zones), 1))
		if err := cl.conjurePool(wanted, d.Owner, now); err != nil {
			return err
		}
	}
	for _, name := range d.Addons {
		if _, ok := addonKindNamed(name); !ok {
			return fmt.Errorf("no addon %q", name)
		}
		cl.conjureAddon(name, now)
	}
	s.save(cl)
	return nil
}

// conjureAddon returns an addon of the catalogue, and installs it unless it is there.
func (cl *cluster) conjureAddon(name string, now time.Time) *addon {
	if cl.addon(name) == nil {
		kind, _ := addonKindNamed(name)
		cl.Addons = append(cl.Addons, &addon{Name: name, Installed: kind.latest(), Created: now})
	}
	return cl.addon(name)
}

func (cl *cluster) conjurePool(wanted frame.DriftPool, owner string, now time.Time) error {
	if len(wanted.Zones) == 0 {
		wanted.Zones = []string{"AD-1"}
	}
	image, _ := frame.Find(images, func(i image) bool {
		return i.hardware == x86 && i.version == cl.Settings.KubernetesVersion
	})
	settings := poolSettings{
		Name: cmp.Or(wanted.Name, "default"), CompartmentID: cl.Settings.CompartmentID, ClusterID: cl.ID,
		NodeShape: "VM.Standard.E4.Flex", ShapeConfig: &shapeConfig{Ocpus: 2, MemoryInGBs: 16},
		Source: &nodeSource{SourceType: "IMAGE", ImageID: image.id},
		Config: &nodeConfig{
			Size: new(wanted.Size), NsgIDs: []string{groupPrefix + "workers"},
			PodNetwork: &podNetwork{CniType: cl.cni()},
			Placements: frame.Map(wanted.Zones, func(zone string) placement {
				return placement{AvailabilityDomain: fullZoneName(cl.Region, zone), SubnetID: subnetPrefix + "workers"}
			}),
		},
	}
	if pods := settings.Config.PodNetwork; pods.CniType == vcnNative {
		pods.PodSubnetIDs, pods.PodNsgIDs = []string{subnetPrefix + "pods"}, []string{groupPrefix + "pods"}
	}
	settings.setOwner(owner)
	if err := settings.complete(cl); err != nil {
		return err
	}
	p := newPool(cl, settings, now)
	p.settle(cl, now)
	if wanted.Autoscale != nil {
		cl.handToAutoscaler(p, *wanted.Autoscale, now)
	}
	return nil
}
