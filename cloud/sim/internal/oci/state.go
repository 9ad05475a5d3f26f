package oci

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	stateActive         = "ACTIVE"
	stateCreating       = "CREATING"
	stateUpdating       = "UPDATING"
	stateDeleting       = "DELETING"
	stateDeleted        = "DELETED"
	stateFailed         = "FAILED"
	stateNeedsAttention = "NEEDS_ATTENTION"

	// retention is how long retry tokens and work requests last. It is not
	// scaled, so a slow client is not punished for a fast simulator.
	retention = 24 * time.Hour
	// afterlife is how long something deleted still shows, in the cloud's time.
	afterlife = time.Hour
)

// lifetime is when a cluster or a pool began and ended.
type lifetime struct {
	Created time.Time
	Deleted time.Time `json:",omitzero"`
}

func (l lifetime) live() bool { return l.Deleted.IsZero() }

func (l lifetime) forgotten(now time.Time) bool { return !l.live() && now.Sub(l.Deleted) > retention }

func (s *service) shows(l lifetime, now time.Time) bool {
	if l.live() {
		return s.world.Visible(l.Created, now)
	}
	return !s.world.On(variantDeleted404) && now.Sub(l.Deleted) < s.world.Scale(afterlife)
}

// Every id starts with the key of its cluster, which is the only index needed.
const (
	idFiller  = ".aaaaaaaa"
	keyLength = 16
)

func (cl *cluster) newID(kind string) string {
	return "ocid1." + kind + ".oc1." + regions[cl.Region].key + idFiller + cl.Key + frame.RandomID(frame.Alphanum, 20)
}

func keyOf(id string) string {
	_, opaque, _ := strings.Cut(id, idFiller)
	return opaque[:min(len(opaque), keyLength)]
}

func (s *service) save(cl *cluster) { s.clusters.Put(cl.Key, cl) }

// holder returns the cluster that an id belongs to, brought up to date.
func (s *service) holder(c *frame.Call, id string) (*cluster, error) {
	if !strings.HasPrefix(id, "ocid1.") {
		return nil, frame.Errorf(http.StatusNotFound, "InvalidParameter", "Invalid OCID.")
	}
	cl, ok := s.clusters.Get(keyOf(id))
	if !ok || cl.Tenancy != c.Tenant || cl.Region != regionOf(c) {
		return nil, notFound()
	}
	s.advance(cl, c.Now)
	return cl, nil
}

// holders returns the clusters that a list draws on, brought up to date: the
// one that id belongs to or, without an id, all that the caller has in the region.
func (s *service) holders(c *frame.Call, id string) []*cluster {
	if id != "" {
		if cl, err := s.holder(c, id); err == nil {
			return []*cluster{cl}
		}
		return nil
	}
	all := frame.Where(s.clusters.All(),
		func(cl *cluster) bool { return cl.Tenancy == c.Tenant && cl.Region == regionOf(c) })
	for _, cl := range all {
		s.advance(cl, c.Now)
	}
	return all
}

// advance plays out all that has happened to a cluster up to now.
func (s *service) advance(cl *cluster, now time.Time) {
	if cl.forgotten(now) {
		s.clusters.Delete(cl.Key)
		return
	}
	changed := false
	for _, p := range cl.Pools {
		changed = s.advancePool(cl, p, now) || changed
	}
	for _, w := range cl.Work {
		if !w.open() || w.Due.After(now) || w.onPool() {
			continue
		}
		if changed = true; w.Addon != "" {
			cl.finishAddonWork(w)
		} else {
			cl.finishWork(w)
		}
	}
	if changed {
		cl.Pools = slices.DeleteFunc(cl.Pools, func(p *pool) bool { return p.forgotten(now) })
		cl.Work = slices.DeleteFunc(cl.Work, func(w *work) bool { return !w.open() && now.Sub(w.Finished) > retention })
		s.save(cl)
	}
}
