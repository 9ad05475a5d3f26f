package vkcs

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

var dnsLabel = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

func (a *addon) status(now time.Time) string { return a.Phases.at(now).Status }

// live tells an addon from the rows that deleted and replaced ones leave.
func (a *addon) live(now time.Time) bool {
	return a.status(now) != deleted && a.status(now) != replaced
}

func (a addonIn) event(action string, disruptive bool) frame.Event {
	e := a.cluster.event(action, disruptive)
	e.Kind, e.Name, e.ID = "addon", a.Chart.Name, a.ID
	return e
}

// storedValues returns submitted values as the cluster's generation keeps them.
func (s *service) storedValues(c *frame.Call, cl *cluster, encoded string) (string, error) {
	if encoded == "" {
		return "", invalid("values is required.")
	}
	text, err := decodeValues(encoded)
	if err == nil && cl.Generation == gen1 {
		text, err = rewriteValues(text, c.Now, s.world.Fire(addonRewrite, cl.Name))
	}
	if err != nil {
		return "", invalid("%v", err)
	}
	return text, nil
}

// holdForAddon keeps the cluster busy for a while after the addon has settled.
func (s *service) holdForAddon(a addonIn, now time.Time) {
	tail := s.world.Scale(time.Minute) + s.prolong(addonReconciling, a.cluster, 15*time.Minute)
	s.reconcile(a.cluster, now, a.Phases.final().From.Add(tail))
}

// supported lists the Kubernetes versions that a chart runs on.
func (s *service) supported(ch chart) []release {
	return frame.Where(gen2Releases, func(r release) bool {
		return ch.Latest || !s.world.On(addonRange) || frame.Minor(r.minor) <= 34
	})
}

func (s *service) checkSupport(cl *cluster, ch chart) error {
	return unless(cl.Generation == gen1 || slices.Contains(s.supported(ch), cl.release()),
		"%s %s does not support Kubernetes %s.", ch.Name, ch.Version, cl.Minor.New)
}

func (s *service) withdrawn(ch chart) bool { return !ch.Latest && s.world.On(addonWithdrawn) }

// installAddon takes an addon with its chart and names.
func (s *service) installAddon(c *frame.Call, a addonIn, encodedValues string) error {
	cl := a.cluster
	values, err := s.storedValues(c, cl, encodedValues)
	err = cmp.Or(err,
		unless(dnsLabel.MatchString(a.Name), "The addon's name %q is not a DNS label.", a.Name),
		unless(dnsLabel.MatchString(a.Namespace), "The namespace %q is not a DNS label.", a.Namespace),
		s.checkSupport(cl, a.Chart),
		s.admit(c, cl))
	if err != nil {
		return err
	}
	for _, other := range cl.Addons {
		if other.live(c.Now) && other.Name == a.Name {
			return duplicate("addon", other.Name)
		}
	}
	if !cl.hasWorkers() {
		return invalid("Cluster %s has no worker nodes to run an addon on.", cl.Name)
	}
	outcome := phase{From: s.after(c, frame.AddonInstall, 10*time.Minute), Status: installed}
	switch {
	case !s.world.Fire(frame.AddonFailure, cl.Name):
		a.GoodValues.set(values, outcome.From)
	case cl.Generation == gen1:
		outcome.Status = failed
	default:
		outcome.Status = errored
	}
	a.ID, a.Values, a.Created = cl.Generation.newID(), values, c.Now
	a.Phases = timeline{{From: c.Now, Status: installing}, outcome}
	if cl.Generation == gen1 {
		a.Phases = timeline{{From: c.Now, Status: "NEW"}, {From: c.Now.Add(outcome.From.Sub(c.Now) / 10), Status: installing}, outcome}
	}
	cl.Addons = append(cl.Addons, a.addon)
	c.Record(a.event("create", false))
	s.holdForAddon(a, c.Now)
	return nil
}

// updateAddon returns the addon as it goes on, which after a gen 1 version
// change is a new row.
func (s *service) updateAddon(c *frame.Call, a addonIn, to chart, encodedValues string) (addonIn, error) {
	cl := a.cluster
	if !a.live(c.Now) {
		return a, notFound("Cluster addon", a.ID)
	}
	values, err := s.storedValues(c, cl, encodedValues)
	err = cmp.Or(err,
		unless(to == a.Chart || to.Name == a.Chart.Name && to.Latest, "Cannot change %s %s to %s %s. An addon only moves to a newer version of itself.",
			a.Chart.Name, a.Chart.Version, to.Name, to.Version),
		unless(to == a.Chart || to.Name != monitoring, "The version of %s cannot be changed. Remove it first.", to.Name),
		s.admit(c, cl))
	if err != nil {
		return a, err
	}
	action, during := "update", "UPDATING"
	if cl.Generation == gen1 {
		during = installing
	}
	if to != a.Chart {
		action = "upgrade"
		if cl.Generation == gen1 {
			successor := *a.addon
			successor.ID, successor.Created = gen1.newID(), c.Now
			a.Phases = timeline{{From: c.Now, Status: replaced}}
			a.addon, cl.Addons = &successor, append(cl.Addons, &successor)
		}
	}
	end := s.after(c, "addon-update", 3*time.Minute)
	a.Chart, a.Values = to, values
	a.GoodValues.set(values, end)
	a.Phases = timeline{{From: c.Now, Status: during}, {From: end, Status: installed}}
	c.Record(a.event(action, false))
	s.holdForAddon(a, c.Now)
	return a, nil
}

// deleteAddon leaves a row that reads DELETED for a while.
func (s *service) deleteAddon(c *frame.Call, a addonIn) error {
	if !a.live(c.Now) {
		return notFound("Cluster addon", a.ID)
	}
	if err := s.admit(c, a.cluster); err != nil {
		return err
	}
	end := s.after(c, "addon-delete", 2*time.Minute)
	a.Phases = timeline{{From: c.Now, Status: deleting}, {From: end, Status: deleted}}
	a.GoneAt = end.Add(s.world.Scale(30 * time.Minute))
	c.Record(a.event("delete", true))
	s.holdForAddon(a, c.Now)
	return nil
}
