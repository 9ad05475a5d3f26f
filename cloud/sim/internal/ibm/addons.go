package ibm

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	autoscalerAddon   = "cluster-autoscaler"
	blockStorageAddon = "vpc-block-csi-driver"
	storageOperator   = "ibm-storage-operator"
)

// offer is an addon of the catalogue.
type offer struct {
	name        string
	versions    []string // oldest first
	preferred   string
	needs       string
	template    string
	vpcOnly     bool
	noUpdate    bool
	noOpenShift bool
	// oldestUntil is the last Kubernetes minor that the oldest version runs on, or 0.
	oldestUntil int
}

const autoscalerTemplate = `apiVersion: v1
kind: ConfigMap
metadata:
  name: iks-ca-configmap
  namespace: kube-system
data:
  expander: random
  scaleDownUnneededTime: 10m
  scanInterval: 1m
`

var catalogue = []offer{
	{name: autoscalerAddon, versions: []string{"1.2.3", "1.2.4", "2.0.0"}, preferred: "1.2.4", template: autoscalerTemplate},
	{name: "istio", versions: []string{"1.23", "1.24", "1.25"}, preferred: "1.24", oldestUntil: 34, noOpenShift: true},
	{name: "istio-extras", versions: []string{"1.24", "1.25"}, preferred: "1.24", needs: "istio", noOpenShift: true},
	{name: "alb-oauth-proxy", versions: []string{"2.0.0"}, preferred: "2.0.0"},
	{name: "debug-tool", versions: []string{"2.0.0"}, preferred: "2.0.0"},
	{name: "static-route", versions: []string{"1.0.0", "2.0.0"}, preferred: "1.0.0", noUpdate: true},
	{name: blockStorageAddon, versions: []string{"5.1", "5.2"}, preferred: "5.2", vpcOnly: true},
	{name: "vpc-file-csi-driver", versions: []string{"2.0"}, preferred: "2.0", vpcOnly: true, needs: storageOperator},
	{name: storageOperator, versions: []string{"1.0"}, preferred: "1.0", vpcOnly: true},
}

// offerOf returns the zero offer for a name that is not in the catalogue.
func offerOf(name string) offer {
	o, _ := frame.Find(catalogue, func(o offer) bool { return o.name == name })
	return o
}

func (o offer) lastMinor(version string) int {
	if version == o.versions[0] && o.oldestUntil != 0 {
		return o.oldestUntil
	}
	return kubernetes.newest
}

func (o offer) runsOn(cl *cluster, version string) bool {
	if cl.OpenShift {
		return !o.noOpenShift
	}
	return cl.Minor <= o.lastMinor(version)
}

func (o offer) ranges(version string) rangesView {
	v := rangesView{Kubernetes: fmt.Sprintf(">=1.%d.0 <1.%d.0", kubernetes.oldest, o.lastMinor(version)+1)}
	if !o.noOpenShift {
		v.OpenShift = fmt.Sprintf(">=4.%d.0 <4.%d.0", openShift.oldest, openShift.newest+1)
	}
	return v
}

type rangesView struct {
	Kubernetes string `json:"supportedKubeRange"`
	OpenShift  string `json:"supportedOCPRange,omitempty"`
}

func (o offer) upgrades(version string) []string {
	next := slices.Index(o.versions, version) + 1
	if o.noUpdate || next == len(o.versions) {
		return []string{}
	}
	return o.versions[next : next+1]
}

// target is where IBM would have a version go: to the default, unless it is
// there or past it, or to the newest where only a reinstall leads on.
func (o offer) target(version string) string {
	if o.noUpdate {
		return o.versions[len(o.versions)-1]
	}
	return o.versions[max(slices.Index(o.versions, version), slices.Index(o.versions, o.preferred))]
}

type addon struct {
	Name, Version, Options        string
	Created, Settles              time.Time
	Preinstalled, Updated, Broken bool
}

// values returns the data of the addon's options.
func (a *addon) values() map[string]any {
	var options struct{ Data map[string]any }
	_ = yaml.Unmarshal([]byte(a.Options), &options) // they were checked as they came
	return options.Data
}

func (cl *cluster) addon(name string) *addon {
	a, _ := frame.Find(cl.Addons, func(a *addon) bool { return a.Name == name })
	return a
}

func (cl *cluster) preinstall() {
	if cl.Classic {
		return
	}
	cl.Addons = each([]string{blockStorageAddon, storageOperator}, func(name string) *addon {
		return &addon{Name: name, Version: offerOf(name).preferred, Created: cl.Created, Settles: cl.Deployed,
			Preinstalled: true}
	})
}

// removeAddon leaves autoscaled pools locked, as IBM does.
func (cl *cluster) removeAddon(name string) {
	if name == autoscalerAddon {
		cl.AutoscalerData = nil
	}
	cl.Addons = frame.Where(cl.Addons, func(a *addon) bool { return a.Name != name })
}

func (s *service) addonHealth(a *addon, cl *cluster, now time.Time) (state, status string) {
	switch {
	case now.Before(a.Settles) && a.Updated:
		return "updating", ""
	case now.Before(a.Settles):
		return "", ""
	case !offerOf(a.Name).runsOn(cl, a.Version):
		return "critical", "Addon Unsupported. Update it to a version that runs on this cluster. (H1509)"
	case a.Broken, !a.Updated && s.world.On(addonsCritical):
		return "critical", "Addon Not Ready. Its pods did not start."
	case s.world.On(addonsWarning):
		return "warning", "Addon Partially Ready. Some of its pods are not running."
	}
	return "normal", "Addon Ready"
}

// addonRef names an addon in requests, and in the reasons for refusing one.
type addonRef struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Options string `json:"options,omitempty"`
}

type offerView struct {
	addonRef
	TargetVersion string `json:"targetVersion"`
	rangesView
	MinKubeVersion string        `json:"minKubeVersion"`
	Template       *templateView `json:"installOptionsTemplate,omitempty"`
}

type templateView struct {
	Content   string `json:"content"`
	Immutable bool   `json:"immutable"`
}

func listCatalogue(*frame.Call) (frame.Reply, error) {
	var views []offerView
	for _, o := range catalogue {
		for _, version := range o.versions {
			v := offerView{
				addonRef: addonRef{Name: o.name, Version: version}, TargetVersion: o.target(version),
				rangesView:     o.ranges(version),
				MinKubeVersion: fmt.Sprintf("1.%d.0", kubernetes.oldest),
			}
			if o.template != "" {
				v.Template = &templateView{Content: o.template}
			}
			views = append(views, v)
		}
	}
	return ok(views)
}

type addonView struct {
	addonRef
	rangesView
	TargetVersion string   `json:"targetVersion"`
	HealthState   string   `json:"healthState"`
	HealthStatus  string   `json:"healthStatus"`
	Upgrades      []string `json:"allowed_upgrade_versions"`
	Deprecated    bool     `json:"deprecated"`
}

func (s *service) shownAddons(r *request) []*addon {
	return frame.Where(r.cluster.Addons, func(a *addon) bool { return s.world.Visible(a.Created, r.Now) })
}

func (s *service) listAddons(r *request) (frame.Reply, error) {
	if s.world.Fire(nullAddons, r.cluster.Name) {
		return ok([]addonView(nil))
	}
	return ok(each(s.shownAddons(r), func(a *addon) addonView {
		o := offerOf(a.Name)
		v := addonView{addonRef: addonRef{a.Name, a.Version, a.Options}, TargetVersion: o.target(a.Version), Upgrades: o.upgrades(a.Version)}
		v.rangesView = o.ranges(a.Version)
		v.HealthState, v.HealthStatus = s.addonHealth(a, r.cluster, r.Now)
		return v
	}))
}

// addonRequest with neither flag is a disable.
type addonRequest struct {
	Addons         []addonRef
	Enable, Update bool
}

type addonReply struct {
	MissingDeps []addonRef            `json:"missingDeps,omitempty"`
	Orphaned    map[string][]addonRef `json:"orphanedAddons,omitempty"`
}

func (s *service) changeAddons(r *request) (frame.Reply, error) {
	req, err := frame.Decode[addonRequest](r.Call)
	cl := r.cluster
	switch {
	case err != nil:
		return frame.Reply{}, err
	case len(req.Addons) == 0:
		return frame.Reply{}, missing("addons")
	case req.Enable && req.Update:
		return frame.Reply{}, invalid("A request either enables or updates addons.")
	case !cl.masterUp(r.Now), len(cl.workers().Are(r.Now, frame.Ready)) == 0, s.world.Fire(addonNotReady, cl.Name):
		return frame.Reply{}, frame.Errorf(http.StatusBadRequest, "E7b85", "The cluster is not fully deployed. Wait a few minutes, then try again.")
	}
	for _, ref := range req.Addons {
		if err := s.checkAddon(cl, req, ref); err != nil {
			return frame.Reply{}, err
		}
	}
	if reply := brokenDependencies(cl, req); len(reply.MissingDeps)+len(reply.Orphaned) > 0 {
		if s.world.On(addonDeps400) {
			return frame.JSON(http.StatusBadRequest, reply), nil
		}
		return ok(reply)
	}
	for _, ref := range req.Addons {
		s.changeAddon(r, req, ref)
	}
	return ok(addonReply{})
}

func (s *service) checkAddon(cl *cluster, req addonRequest, ref addonRef) error {
	o, installed := offerOf(ref.Name), cl.addon(ref.Name)
	switch {
	case o.name == "":
		return invalid("The addon %q is not in the catalogue.", ref.Name)
	case req.Update && installed == nil, !req.Enable && installed == nil && s.world.On(addonNoRepeat):
		return invalid("The addon %s is not enabled.", ref.Name)
	case req.Enable && installed != nil && s.world.On(addonNoRepeat):
		return invalid("The addon %s is already enabled.", ref.Name)
	case !req.Enable && !req.Update:
		return nil
	}
	version := cmp.Or(ref.Version, o.preferred)
	switch {
	case o.vpcOnly && cl.Classic:
		return frame.Errorf(http.StatusBadRequest, "Ec98d", "The addon %s is not supported on this cluster's provider.", ref.Name)
	case !slices.Contains(o.versions, version) || !o.runsOn(cl, version):
		return invalid("The addon %s has no version %q for %s.", ref.Name, version, cl.platform().masterBuild(cl.Minor))
	case req.Update && version != installed.Version && !slices.Contains(o.upgrades(installed.Version), version):
		return frame.Errorf(http.StatusBadRequest, "Ec98d", "The addon %s cannot be updated from %s to %s.", ref.Name, installed.Version, version)
	case ref.Options == "":
		return nil
	case o.template == "":
		return invalid("The addon %s takes no options.", ref.Name)
	}
	var options struct {
		Kind string `yaml:"kind"`
	}
	if yaml.Unmarshal([]byte(ref.Options), &options) != nil || options.Kind != "ConfigMap" {
		return invalid("The options of %s must be a ConfigMap in YAML.", ref.Name)
	}
	return nil
}

func brokenDependencies(cl *cluster, req addonRequest) addonReply {
	asked := func(name string) bool {
		return slices.ContainsFunc(req.Addons, func(ref addonRef) bool { return ref.Name == name })
	}
	reply := addonReply{Orphaned: map[string][]addonRef{}}
	for _, ref := range req.Addons {
		if needs := offerOf(ref.Name).needs; req.Enable && needs != "" && cl.addon(needs) == nil && !asked(needs) {
			reply.MissingDeps = append(reply.MissingDeps, addonRef{Name: needs, Version: offerOf(needs).preferred})
		}
	}
	for _, a := range cl.Addons {
		if needs := offerOf(a.Name).needs; !req.Enable && !req.Update && asked(needs) && !asked(a.Name) {
			reply.Orphaned[needs] = append(reply.Orphaned[needs], addonRef{Name: a.Name, Version: a.Version})
		}
	}
	return reply
}

// changeAddon does nothing when asked to enable what is there, or to disable what is not.
func (s *service) changeAddon(r *request, req addonRequest, ref addonRef) {
	cl, version := r.cluster, cmp.Or(ref.Version, offerOf(ref.Name).preferred)
	a := cl.addon(ref.Name)
	event := frame.Event{Kind: "addon", Name: ref.Name, ID: cl.ID + "/" + ref.Name}
	switch {
	case req.Enable && a == nil:
		event.Action = "create"
		cl.Addons = append(cl.Addons, &addon{
			Name: ref.Name, Version: version, Options: ref.Options, Created: r.Now,
			Settles: r.Now.Add(s.world.Takes(frame.AddonInstall, addonTime)), Broken: s.world.Fire(frame.AddonFailure, cl.Name),
		})
	case req.Update:
		if event.Action = "update"; version != a.Version {
			event.Action = "upgrade"
		}
		a.Version, a.Options, a.Updated, a.Broken = version, cmp.Or(ref.Options, a.Options), true, false
		a.Settles = r.Now.Add(s.world.Takes("addon-update", addonTime))
	case !req.Enable && a != nil:
		event.Action, event.Disruptive = "delete", true
		cl.removeAddon(ref.Name)
	default:
		return
	}
	r.record(nil, event)
}
