package ibm

import (
	"net/http"
	"slices"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

var errZoneExists = frame.Errorf(http.StatusConflict, "Ede7d", "The zone is already a part of the worker pool.")

func noSuchFlavor(flavor, place string) error {
	return frame.Errorf(http.StatusBadRequest, "E4e5b", "The flavor %q is not available in %s.", flavor, place)
}

func checkAttachment(cl *cluster, p *pool, a attachment) error {
	if a.ID == "" {
		return missing("id")
	}
	z, err := zoneNamed(a.ID, cl.Classic)
	switch {
	case err != nil:
		return err
	case z.name != cl.Region:
		return invalid("The zone %s is not in the cluster's region, %s.", a.ID, cl.Region)
	case !slices.Contains(z.flavors(), p.Flavor):
		return noSuchFlavor(p.Flavor, a.ID)
	case cl.Classic:
		return checkVLANs(z, a)
	case a.Subnet == "":
		return missing("subnetID")
	case !slices.Contains(z.subnets(), a.Subnet):
		return frame.Errorf(http.StatusBadRequest, "P4102", "The subnet %q could not be found in %s.", a.Subnet, a.ID)
	}
	return nil
}

func checkVLANs(z zone, a attachment) error {
	switch {
	case a.PrivateVLAN == "":
		return missing("privateVlan")
	case !slices.Contains(z.privateVLANs(), a.PrivateVLAN):
		return invalid("The private VLAN %q could not be found in %s.", a.PrivateVLAN, z.id)
	case a.PublicVLAN != "" && !slices.Contains(z.publicVLANs(), a.PublicVLAN):
		return invalid("The public VLAN %q could not be found in %s.", a.PublicVLAN, z.id)
	}
	return nil
}

func (s *service) attachZone(r *request, p *pool) error {
	a, err := frame.Decode[attachment](r.Call)
	if err != nil {
		return err
	}
	if err := checkAttachment(r.cluster, p, a); err != nil {
		return err
	}
	if p.zone(a.ID) != nil {
		return errZoneExists
	}
	if err := s.checkGrowth(r.cluster, p.Size); err != nil {
		return err
	}
	p.Zones = append(p.Zones, a)
	s.fillZone(r.cluster, p, a, r.Now)
	s.hideWorkers(r.cluster)
	r.record(p, frame.Event{Kind: "zone", Name: a.ID, Action: "create"})
	return nil
}

// changeVLANs reaches only the workers that are ordered later.
func changeVLANs(r *request, p *pool) error {
	a, err := frame.Decode[attachment](r.Call)
	if err != nil {
		return err
	}
	a.ID = r.Var("zone")
	current := p.zone(a.ID)
	if current == nil {
		return notFound("zone")
	}
	if err := checkAttachment(r.cluster, p, a); err != nil {
		return err
	}
	*current = a
	r.record(p, frame.Event{Kind: "zone", Name: a.ID, Action: "update"})
	return nil
}

func (s *service) detachZone(r *request, p *pool) error {
	id := r.Var("zone")
	if p.zone(id) == nil {
		return notFound("zone")
	}
	disruptive, err := s.retire(r, p.Workers.In(id).Live())
	if err != nil {
		return err
	}
	p.detach(id)
	r.record(p, frame.Event{Kind: "zone", Name: id, Action: "delete", Disruptive: disruptive})
	return nil
}

func (p *pool) detach(zone string) {
	p.Zones = frame.Where(p.Zones, func(a attachment) bool { return a.ID != zone })
}
