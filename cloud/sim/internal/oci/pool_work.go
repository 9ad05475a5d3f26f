package oci

import (
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// A pool's work request runs in waves. Each wave removes or launches nodes, and
// the next begins when they have all settled.

const evictionMessage = "Pods could not be evicted within the grace period: default/ledger-0 would " +
	"violate its disruption budget."

type drainPolicy struct {
	Grace time.Duration
	Force bool
	// Blocked says that the wave in hand is waiting out the grace period.
	Blocked bool `json:",omitempty"`
}

func (s *service) beginPoolWork(cl *cluster, p *pool, operation string, drain drainPolicy, now time.Time) *work {
	w := cl.begin(operation, p.ID, now, 0)
	w.Compartment, w.Drain = p.Settings.CompartmentID, drain
	// Dropping the nodes that never launched makes this work try them again.
	p.Nodes = slices.DeleteFunc(p.Nodes, func(n *node) bool { return !n.launched() || s.longGone(n, now) })
	if !s.startWave(cl, p, w, now) {
		w.Due = now.Add(s.world.Takes("pool-update", 30*time.Second))
	}
	return w
}

// advancePool plays out the pool's work up to now, and reports whether anything changed.
func (s *service) advancePool(cl *cluster, p *pool, now time.Time) bool {
	changed := s.unblock(cl, p, now)
	for w := cl.openWork(p.ID, ""); w != nil; w = cl.openWork(p.ID, "") {
		end := p.waveEnd(w)
		if end.After(now) {
			break
		}
		s.endWave(cl, p, w, end)
		changed = true
	}
	return changed
}

// unblock lets through what waits on an obstacle that has since been removed.
func (s *service) unblock(cl *cluster, p *pool, now time.Time) (changed bool) {
	w := cl.openWork(p.ID, "")
	if w != nil && w.Drain.Blocked && w.Due.After(now) && !s.world.On(faultDrainBlocked) {
		w.Drain.Blocked, w.Due, changed = false, now, true
	}
	for _, n := range p.Nodes {
		if n.Failure == "" || !n.Deleted.IsZero() {
			continue
		}
		heals := s.world.On(variantSelfHealing)
		switch {
		case n.Failure == cutOff || n.Failure == podsCutOff:
			if (heals || n.State(now) == frame.Booting) && s.network(cl.Region).obstacle(cl, n) == "" {
				n.Failure, n.Settles, changed = "", frame.Latest(n.Booted, now), true
			}
		case !n.launched() && heals && w == nil &&
			!slices.ContainsFunc([]string{frame.NoCapacity, frame.NoQuota, faultLaunchFailure}, s.world.On):
			s.beginPoolWork(cl, p, opPoolReconcile, drainPolicy{}, now)
			return true
		}
	}
	return changed
}

func (p *pool) waveEnd(w *work) time.Time {
	end := w.Due
	for _, n := range p.Nodes {
		if n.Deleted.IsZero() {
			end = frame.Latest(end, n.Settles)
		} else {
			end = frame.Latest(end, n.GoneAt)
		}
	}
	return end
}

func (s *service) endWave(cl *cluster, p *pool, w *work, at time.Time) {
	w.Due = at
	if w.Drain.Blocked {
		p.endBlockedDrain(w, at)
	}
	p.reportFailedNodes(w, at)
	if len(w.Errors) == 0 && s.startWave(cl, p, w, at) {
		return
	}
	w.Finished = at
	switch {
	case len(w.Errors) > 0:
	case w.Operation == opPoolDelete:
		p.remove(at)
	case len(p.keptNodes()) < p.size():
		s.beginPoolWork(cl, p, opPoolReconcile, w.Drain, at)
	}
}

// startWave starts the next thing that the work has to do, if there is one.
func (s *service) startWave(cl *cluster, p *pool, w *work, at time.Time) bool {
	for _, n := range p.keptNodes() {
		n.Condemned = slices.Contains(w.Superseded, n.ID)
	}
	w.Superseded = nil
	p.condemnSurplus()
	if s.drain(cl, p, w, at) {
		return true
	}
	if w.Operation == opPoolDelete || w.Operation == opPoolUpdate && s.world.On(variantReconcile) {
		return false
	}
	if lacking := p.size() - len(p.keptNodes()); lacking > 0 {
		s.launch(cl, p, w, lacking, at)
		return true
	}
	return w.Operation == opPoolCycle && s.cycle(cl, p, w, at)
}

// cycle launches successors for some outdated nodes, which the next wave
// removes, and removes at once as many more as may be unavailable.
func (s *service) cycle(cl *cluster, p *pool, w *work, at time.Time) bool {
	template := p.Settings.template()
	outdated := frame.Where(p.keptNodes(), func(n *node) bool { return n.Template != template })
	if len(outdated) == 0 {
		return false
	}
	surge := min(share(p.Settings.Cycling.MaximumSurge, p.size()), len(outdated))
	unavailable := min(share(p.Settings.Cycling.MaximumUnavailable, p.size()), len(outdated)-surge)
	for i, n := range s.launch(cl, p, w, surge, at) {
		n.Zone, n.Subnet = outdated[i].Zone, outdated[i].Subnet
		w.Superseded = append(w.Superseded, outdated[i].ID)
	}
	for _, n := range outdated[surge:][:unavailable] {
		n.Condemned = true
	}
	s.drain(cl, p, w, at)
	return true
}

// drain starts to remove the condemned nodes, and reports whether there are any.
func (s *service) drain(cl *cluster, p *pool, w *work, at time.Time) bool {
	condemned := frame.Where(p.liveNodes(), func(n *node) bool { return n.Condemned })
	if len(condemned) == 0 {
		return false
	}
	takes := s.world.Takes("node-delete", 2*time.Minute)
	for _, n := range condemned {
		if n.State(at) == frame.Ready && w.Drain.Grace > 0 && s.world.Fire(faultDrainBlocked, cl.Settings.Name) {
			w.Drain.Blocked, w.Due = true, at.Add(s.world.Scale(w.Drain.Grace))
		} else {
			n.Delete(at, takes)
		}
	}
	return true
}

// endBlockedDrain deals with the nodes whose pods outstayed the grace period.
// Without force they stay condemned, for the pool's next work to try again.
func (p *pool) endBlockedDrain(w *work, at time.Time) {
	w.Drain.Blocked = false
	if w.Drain.Force {
		w.Drain.Grace = 0
		return
	}
	stuck := frame.Where(p.liveNodes(), func(n *node) bool { return n.Condemned })
	for _, n := range stuck {
		n.EvictionFailed = true
		w.log(at, "Node "+n.ID+": "+evictionMessage)
	}
	w.fail(at, genericWorkError, fmt.Sprintf("%d node(s) pod eviction failure", len(stuck)))
}

// reportFailedNodes fails the work if nodes that it launched have failed.
func (p *pool) reportFailedNodes(w *work, at time.Time) {
	var kinds []workEntry
	count := map[workEntry]int{}
	for _, n := range p.nodesThatAre(frame.Failed, at) {
		if n.LaunchedBy != w.ID || n.Failure == frame.Broke {
			continue
		}
		w.log(at, n.failureLine())
		kind := n.workError()
		if count[kind]++; count[kind] == 1 {
			kinds = append(kinds, kind)
		}
	}
	for _, kind := range kinds {
		w.fail(at, kind.Code, fmt.Sprintf("%d %s", count[kind], kind.Message))
	}
}
