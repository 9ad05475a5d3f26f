package oci

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

type addon struct {
	Name         string
	Settings     addonSettings
	Installed    string // the version that runs
	Created      time.Time
	Preinstalled bool   `json:",omitempty"`
	Problem      string `json:",omitempty"` // why its last work fails
}

func (cl *cluster) addon(name string) *addon {
	a, _ := frame.Find(cl.Addons, func(a *addon) bool { return a.Name == name })
	return a
}

func (cl *cluster) removeAddon(name string) {
	cl.Addons = slices.DeleteFunc(cl.Addons, func(a *addon) bool { return a.Name == name })
}

func (cl *cluster) addonState(a *addon) string {
	if w := cl.openWork(cl.ID, a.Name); w != nil {
		state, _ := w.stages()
		return state
	}
	if a.Problem != "" {
		return stateNeedsAttention
	}
	return stateActive
}

func (cl *cluster) addonView(a *addon) addonReply {
	view := addonReply{
		Name: a.Name, addonSettings: a.Settings, LifecycleState: cl.addonState(a),
		InstalledVersion: a.Installed, TimeCreated: stamp(a.Created),
	}
	view.Configurations = append([]keyValue{}, view.Configurations...)
	slices.Reverse(view.Configurations)
	if view.LifecycleState == stateNeedsAttention {
		view.AddonError = &stateProblem{Code: "AddonNotReady", Message: a.Problem}
	}
	return view
}

func (cl *cluster) addonEvent(a *addon, action string) frame.Event {
	event := cl.event(action)
	event.Kind, event.Name, event.ID, event.Disruptive = "addon", a.Name, cl.addonID(a), action == "delete"
	return event
}

// addonID is for the simulator's own routes: Oracle gives addons no id.
func (cl *cluster) addonID(a *addon) string { return cl.ID + "/" + a.Name }

func (s *service) addonCluster(c *frame.Call) (*cluster, error) {
	cl, err := s.findCluster(c, c.Var("id"))
	switch {
	case err != nil:
		return nil, err
	case !cl.live():
		return nil, notFound()
	case cl.Settings.Type != enhanced:
		return nil, invalid("Addon management is only supported on enhanced clusters.")
	}
	return cl, nil
}

func (s *service) findAddon(c *frame.Call) (*cluster, *addon, error) {
	cl, err := s.addonCluster(c)
	if err != nil {
		return nil, nil, err
	}
	a := cl.addon(c.Var("name"))
	if a == nil || !s.world.Visible(a.Created, c.Now) {
		return nil, nil, notFound()
	}
	return cl, a, nil
}

func (s *service) admitsAddonWork(cl *cluster, name string) error {
	all := s.world.On(variantClusterWideLock)
	blocks := func(w *work) bool { return w.open() && (w.Addon == name || all && w.Addon != "") }
	if w, ok := frame.Find(cl.Work, blocks); ok {
		return s.busy(w)
	}
	return s.admitsChild(cl)
}

// idleAddon returns the call's addon if a write to it may start.
func (s *service) idleAddon(c *frame.Call) (*cluster, *addon, error) {
	cl, a, err := s.findAddon(c)
	if err != nil {
		return nil, nil, err
	}
	return cl, a, cmp.Or(s.admitsAddonWork(cl, a.Name), checkEtag(c, cl.addonView(a)))
}

func (s *service) getAddon(c *frame.Call) (frame.Reply, error) {
	cl, a, err := s.findAddon(c)
	if err != nil {
		return frame.Reply{}, err
	}
	return s.answerTagged(c, cl.addonView(a))
}

func (s *service) listAddons(c *frame.Call) (frame.Reply, error) {
	cl, err := s.addonCluster(c)
	if err != nil {
		return frame.Reply{}, err
	}
	visible := frame.Where(cl.Addons, func(a *addon) bool { return s.world.Visible(a.Created, c.Now) })
	return answerPage(s, c, visible, func(a *addon) addonReply {
		summary := cl.addonView(a)
		summary.Configurations = nil
		return summary
	})
}

func (s *service) installAddon(c *frame.Call) (frame.Reply, error) {
	cl, err := s.addonCluster(c)
	if err != nil {
		return frame.Reply{}, err
	}
	if w, err := s.replay(c, cl); err != nil {
		return frame.Reply{}, err
	} else if w != nil {
		return accepted(c, w)
	}
	sent, err := frame.Decode[struct {
		AddonName          string
		IsOverrideExisting bool
		addonSettings
	}](c)
	if err != nil {
		return frame.Reply{}, err
	}
	if err := sent.check(cl, sent.AddonName); err != nil {
		return frame.Reply{}, err
	}
	a := cl.addon(sent.AddonName)
	if a != nil && !sent.IsOverrideExisting {
		return frame.Reply{}, conflict("addon %s exists", a.Name)
	}
	if err := s.admitsAddonWork(cl, sent.AddonName); err != nil {
		return frame.Reply{}, err
	}

	operation, action := opAddonUpdate, "update"
	if a == nil {
		operation, action = opAddonEnable, "create"
		a = &addon{Name: sent.AddonName, Created: c.Now}
		cl.Addons = append(cl.Addons, a)
	}
	w := s.deploy(cl, a, sent.addonSettings, operation, c.Now)
	w.remember(c)
	s.save(cl)
	c.Record(cl.addonEvent(a, action))
	return accepted(c, w)
}

func (s *service) updateAddon(c *frame.Call) (frame.Reply, error) {
	cl, a, err := s.idleAddon(c)
	if err != nil {
		return frame.Reply{}, err
	}
	sent, err := frame.Decode[addonSettings](c)
	if err != nil {
		return frame.Reply{}, err
	}
	next := a.Settings
	replace(&next.Configurations, sent.Configurations)
	if sent.Version != nil || !s.world.On(variantAddonKeepsPin) {
		next.Version = sent.Version
	}
	if err := next.check(cl, a.Name); err != nil {
		return frame.Reply{}, err
	}
	w := s.deploy(cl, a, next, opAddonUpdate, c.Now)
	s.save(cl)
	action := "update"
	if a.Installed != "" && a.wantedVersion() != a.Installed {
		action = "upgrade"
	}
	c.Record(cl.addonEvent(a, action))
	return accepted(c, w)
}

// deploy starts to install or update an addon, and decides how that will end.
func (s *service) deploy(cl *cluster, a *addon, settings addonSettings, operation string, now time.Time) *work {
	certManager := cl.addon("CertManager")
	a.Settings, a.Problem = settings, ""
	switch {
	case operation == opAddonEnable && s.world.Fire(frame.AddonFailure, cl.Settings.Name):
		a.Problem = "The addon's pods did not become ready in time."
	case s.world.On(variantAddonNeedsNode) && cl.readyNodes(now) == 0:
		a.Problem = "The addon's pods could not be scheduled: the cluster has no ready node."
	case a.Name == "KubernetesMetricsServer" && settings.value("skipAddonDependenciesCheck") != "true" &&
		(certManager == nil || cl.addonState(certManager) != stateActive):
		a.Problem = "The addon depends on CertManager, which is not active."
	}
	w := cl.begin(operation, cl.ID, now, s.world.Takes(frame.AddonInstall, 2*time.Minute))
	w.Addon = a.Name
	return w
}

func (s *service) disableAddon(c *frame.Call) (frame.Reply, error) {
	cl, a, err := s.idleAddon(c)
	if err != nil {
		return frame.Reply{}, err
	}
	if c.Query("isRemoveExistingAddOn") == "" {
		return frame.Reply{}, missing("isRemoveExistingAddOn")
	}
	w := cl.begin(opAddonDisable, cl.ID, c.Now, s.world.Takes("addon-delete", time.Minute))
	w.Addon = a.Name
	s.save(cl)
	c.Record(cl.addonEvent(a, "delete"))
	return accepted(c, w)
}

func (cl *cluster) finishAddonWork(w *work) {
	w.Finished = w.Due
	switch a := cl.addon(w.Addon); {
	case w.Operation == opAddonDisable:
		cl.removeAddon(a.Name)
	case a.Problem != "":
		w.fail(w.Due, genericWorkError, a.Problem)
	default:
		a.Installed = a.wantedVersion()
	}
}

func (a *addon) wantedVersion() string {
	if a.Settings.Version != nil {
		return *a.Settings.Version
	}
	kind, _ := addonKindNamed(a.Name)
	return kind.latest()
}

func (as addonSettings) value(key string) string {
	pair, _ := frame.Find(as.Configurations, func(pair keyValue) bool { return pair.Key == key })
	return pair.Value
}

var autoscaledPools = regexp.MustCompile(`^(\d+:\d+:ocid1\.nodepool\.[\w.]+(, ?|$))+$`)

func (as addonSettings) check(cl *cluster, name string) error {
	kind, ok := addonKindNamed(name)
	switch {
	case name == "":
		return missing("addonName")
	case !ok:
		return invalid("Invalid addonName: %s is not supported.", name)
	case as.Version != nil && !slices.Contains(kind.versions, *as.Version):
		return invalid("Invalid version: %s is not a version of %s.", *as.Version, name)
	case as.Version != nil && !addonRunsOn(name, *as.Version, cl.Settings.KubernetesVersion):
		return invalid("Invalid version: %s does not support Kubernetes %s.", *as.Version,
			cl.Settings.KubernetesVersion)
	}
	for _, pair := range as.Configurations {
		if !slices.Contains(commonAddonKeys, pair.Key) && !slices.Contains(kind.keys, pair.Key) {
			return invalid("Invalid configurations: %s does not support the key %s.", name, pair.Key)
		}
	}
	if name == autoscaler && as.value("nodeGroupAutoDiscovery") == "" &&
		!autoscaledPools.MatchString(as.value("nodes")) {
		return invalid("Invalid configurations: %s needs nodes, as min:max:nodePoolId, or nodeGroupAutoDiscovery.",
			name)
	}
	return nil
}
