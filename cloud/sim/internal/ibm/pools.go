package ibm

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const maxWorkers = 500

var (
	errPoolExists = frame.Errorf(http.StatusConflict, "E0d39",
		"A worker pool with the same name already exists in the cluster.")
	errAutoscaled = frame.Errorf(http.StatusForbidden, unknownCode,
		"The worker pool is autoscaled. The request will not be permitted.")
)

func tooFewWorkers(cl *cluster) error {
	return frame.Errorf(http.StatusBadRequest, "E1437",
		"The request would leave the cluster with fewer workers than its minimum of %d.", cl.platform().minWorkers)
}

type classicPoolRequest struct {
	poolSettings
	Name, MachineType, Isolation, OperatingSystem string
	SizePerZone                                   int
	DiskEncryption                                *bool
	Labels                                        map[string]string
	Zones                                         []attachment
}

func (req classicPoolRequest) pool() *pool {
	return &pool{
		Name: req.Name, Flavor: req.MachineType, Isolation: req.Isolation, OS: req.OperatingSystem, Size: req.SizePerZone,
		Encrypted: req.DiskEncryption == nil || *req.DiskEncryption, Labels: req.Labels, Zones: req.Zones,
		poolSettings: req.poolSettings,
	}
}

type vpcPoolRequest struct {
	poolSettings
	Name, Flavor, VPCID, OperatingSystem string
	WorkerCount                          int
	Labels                               map[string]string
	Zones                                []attachment
}

func (req vpcPoolRequest) pool() *pool {
	return &pool{
		Name: req.Name, Flavor: req.Flavor, OS: req.OperatingSystem, Size: req.WorkerCount,
		Labels: req.Labels, Zones: req.Zones, poolSettings: req.poolSettings,
	}
}

func (s *service) createClassicPool(r *request) (frame.Reply, error) {
	req, err := frame.Decode[classicPoolRequest](r.Call)
	if err != nil {
		return frame.Reply{}, err
	}
	p := req.pool()
	if err := s.createPool(r, p); err != nil {
		return frame.Reply{}, err
	}
	return frame.JSON(http.StatusCreated, r.poolV1(p)), nil
}

func (s *service) createVPCPool(r *request) (frame.Reply, error) {
	req, err := frame.Decode[vpcPoolRequest](r.Call)
	switch {
	case err != nil:
		return frame.Reply{}, err
	case req.VPCID == "":
		return frame.Reply{}, missing("vpcID")
	case req.VPCID != r.cluster.VPC:
		return frame.Reply{}, invalid("A worker pool must be in its cluster's VPC.")
	}
	p := req.pool()
	if err := s.createPool(r, p); err != nil {
		return frame.Reply{}, err
	}
	return frame.JSON(http.StatusCreated, map[string]string{"workerPoolID": p.ID}), nil
}

func (s *service) createPool(r *request, p *pool) error {
	cl := r.cluster
	if err := s.checkPool(cl, p); err != nil {
		return err
	}
	nameFreeBy := r.Now
	if s.world.On(poolNameHeld) {
		nameFreeBy = r.Now.Add(-s.world.Scale(poolNameTime))
	}
	switch previous := cl.Pools[len(cl.Pools)-1]; {
	case cl.pool(p.Name, nameFreeBy) != nil:
		return errPoolExists
	case !cl.masterUp(r.Now), s.world.On(poolCreateBusy) && r.Now.Sub(previous.Created) < s.world.Scale(poolCreateTime):
		return frame.Errorf(http.StatusConflict, unknownCode, "A create is already in progress for the cluster. Try again later.")
	}
	if err := s.checkGrowth(cl, p.Size*len(p.Zones)); err != nil {
		return err
	}
	cl.addPool(p, r.Now)
	s.fill(cl, p, r.Now)
	s.hideWorkers(cl)
	r.record(p, frame.Event{Action: "create"})
	if s.world.Fire(poolClash, cl.Name) {
		return errPoolExists
	}
	return nil
}

func (cl *cluster) addPool(p *pool, now time.Time) {
	p.ID, p.Created = cl.ID+"-"+frame.RandomID(frame.Hex, 7), now
	p.OS, p.Isolation = cmp.Or(p.OS, cl.platform().systems[0]), cmp.Or(p.Isolation, "public")
	cl.Pools = append(cl.Pools, p)
}

var poolName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,62}$`)

func (s *service) checkPool(cl *cluster, p *pool) error {
	switch {
	case p.Name == "":
		return missing("name")
	case p.Flavor == "":
		return missing("flavor")
	case !poolName.MatchString(p.Name):
		return invalid("The worker pool's name %q is not valid.", p.Name)
	case !slices.Contains([]string{"", "public", "private"}, p.Isolation):
		return invalid("Isolation must be public or private.")
	case p.Flavor == deprecatedFlavor:
		return frame.Errorf(http.StatusBadRequest, "E0146", "The flavor %s is deprecated.", p.Flavor)
	case !slices.ContainsFunc(zones, func(z zone) bool { return z.classic == cl.Classic && slices.Contains(z.flavors(), p.Flavor) }):
		return noSuchFlavor(p.Flavor, cl.Region)
	}
	for i, a := range p.Zones {
		if err := checkAttachment(cl, p, a); err != nil {
			return err
		}
		if slices.Index(p.zoneNames(), a.ID) < i {
			return errZoneExists
		}
	}
	system := cmp.Or(p.OS, cl.platform().systems[0])
	return cmp.Or(s.checkSize(p.Size), checkLabels(p.Labels), checkOS(cl, system), p.check(cl))
}

func (s *service) checkSize(size int) error {
	if size < 0 || size > maxWorkers || size == 0 && s.world.On(noEmptyPools) {
		return invalid("A worker pool cannot have %d workers per zone.", size)
	}
	return nil
}

func (s *service) checkGrowth(cl *cluster, more int) error {
	switch {
	case more <= 0:
		return nil
	case len(cl.workers().Live())+more > maxWorkers:
		return invalid("A cluster has at most %d workers.", maxWorkers)
	case s.world.Fire(frame.NoQuota, cl.Name):
		return invalid("The request would exceed the account's worker quota in %s.", cl.Region)
	}
	return nil
}

func checkLabels(labels map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !frame.IsLabel(key, labels[key]) {
			return invalid("The label %q is not a valid Kubernetes label.", key)
		}
	}
	return nil
}

func checkOS(cl *cluster, os string) error {
	if !slices.Contains(cl.platform().systems, os) {
		return invalid("The operating system %q is not supported.", os)
	}
	return nil
}

// poolChange is the body of every change to a pool, v1 and v2.
type poolChange struct {
	State, OperatingSystem string
	SizePerZone, Size      *int
	Labels, Taints         map[string]string
}

func (s *service) patchPool(r *request, p *pool) error {
	req, err := frame.Decode[poolChange](r.Call)
	switch {
	case err != nil:
		return err
	case req.State == "labels":
		return setLabels(r, p)
	case req.State == "resizing":
		return s.resize(r, p, req.SizePerZone)
	}
	return invalid("The state must be resizing or labels.")
}

func (s *service) resizePoolV2(r *request, p *pool) error {
	req, err := frame.Decode[poolChange](r.Call)
	if err != nil {
		return err
	}
	return s.resize(r, p, req.Size)
}

func (s *service) rebalancePool(r *request, p *pool) error { return s.resize(r, p, &p.Size) }

func (s *service) resize(r *request, p *pool, size *int) error {
	switch {
	case size == nil:
		return missing("size")
	case p.Autoscaled:
		return errAutoscaled
	}
	if err := cmp.Or(s.checkSize(*size), s.checkGrowth(r.cluster, *size*len(p.Zones)-len(p.Workers.Live()))); err != nil {
		return err
	}
	disruptive, err := s.retire(r, p.surplus(*size, r.Now))
	if err != nil {
		return err
	}
	p.Size, p.Unbalanced = *size, false
	s.fill(r.cluster, p, r.Now)
	r.record(p, frame.Event{Action: "resize", Disruptive: disruptive})
	return nil
}

// setLabels replaces all of a pool's labels, the owner marker included.
func setLabels(r *request, p *pool) error {
	req, err := frame.Decode[poolChange](r.Call)
	if err := cmp.Or(err, checkLabels(req.Labels)); err != nil {
		return err
	}
	action := "update"
	if req.Labels[frame.OwnerKey] != p.Labels[frame.OwnerKey] {
		action = "mark"
	}
	r.record(p, frame.Event{Action: action})
	p.Labels = req.Labels
	return nil
}

func setTaints(r *request, p *pool) error {
	req, err := frame.Decode[poolChange](r.Call)
	if err != nil {
		return err
	}
	if req.Taints == nil {
		return missing("taints")
	}
	for key, taint := range req.Taints {
		value, effect, _ := strings.Cut(taint, ":")
		if !frame.IsTaint(key, value, effect) {
			return invalid("The taint %q must have the form value:effect.", key)
		}
	}
	if p.Taints = req.Taints; len(p.Taints) == 0 {
		p.Taints = nil
	}
	r.record(p, frame.Event{Action: "update"})
	return nil
}

func setOS(r *request, p *pool) error {
	req, err := frame.Decode[poolChange](r.Call)
	if err := cmp.Or(err, checkOS(r.cluster, req.OperatingSystem)); err != nil {
		return err
	}
	p.OS = req.OperatingSystem
	r.record(p, frame.Event{Action: "update"})
	return nil
}

func (s *service) deletePool(r *request, p *pool) error {
	if p.Autoscaled {
		return errAutoscaled
	}
	disruptive, err := s.retire(r, p.Workers.Live())
	if err != nil {
		return err
	}
	r.record(p, frame.Event{Action: "delete", Disruptive: disruptive})
	p.Gone = r.Now
	for _, n := range p.Workers {
		p.Gone = frame.Latest(p.Gone, n.GoneAt)
	}
	return nil
}
