package oci

import (
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// versionsAsked returns the versions that pass, by default only each minor's last.
func versionsAsked(c *frame.Call, pass func(version string) bool) []string {
	passed := frame.Where(versions, pass)
	if c.Query("shouldListAllPatchVersions") == "true" {
		return passed
	}
	return lastPatches(passed)
}

// controlPlaneAsked returns the version of the cluster that options are asked
// for, or "" if they are asked for all clusters.
func (s *service) controlPlaneAsked(c *frame.Call) (string, error) {
	if id := c.Query("compartmentId"); id != "" && !knownCompartment(c, id) {
		return "", notFound()
	}
	if c.Var("scope") == "all" {
		return "", nil
	}
	cl, err := s.findCluster(c, c.Var("scope"))
	if err != nil {
		return "", err
	}
	return cl.Settings.KubernetesVersion, nil
}

func (s *service) clusterOptions(c *frame.Call) (frame.Reply, error) {
	current, err := s.controlPlaneAsked(c)
	if err != nil {
		return frame.Reply{}, err
	}
	return answer(c, struct {
		Versions    []string     `json:"kubernetesVersions"`
		PodNetworks []podNetwork `json:"clusterPodNetworkOptions"`
	}{
		versionsAsked(c, func(v string) bool { return !newer(current, v) }),
		[]podNetwork{{CniType: vcnNative}, {CniType: flannel}},
	})
}

func (s *service) poolOptions(c *frame.Call) (frame.Reply, error) {
	current, err := s.controlPlaneAsked(c)
	if err != nil {
		return frame.Reply{}, err
	}
	usable := func(v string) bool { return current == "" || poolCanRun(v, current) }
	system, architecture := asked(c, "nodePoolOsType"), asked(c, "nodePoolOsArch")
	version := asked(c, "nodePoolK8sVersion")
	runsOn := func(h hardware) bool {
		return h == arm && architecture("AARCH64") || h != arm && architecture("X86_64")
	}
	offered := frame.Where(s.offeredImages(), func(i image) bool {
		return system("OL8") && runsOn(i.hardware) && (i.version == "" || usable(i.version) && version(i.version))
	})
	return answer(c, struct {
		Versions []string       `json:"kubernetesVersions"`
		Shapes   []string       `json:"shapes"`
		Sources  []sourceOption `json:"sources"`
	}{
		versionsAsked(c, usable),
		frame.Where(slices.Sorted(maps.Keys(shapes)), func(shape string) bool { return runsOn(shapes[shape]) }),
		frame.Map(offered, image.view),
	})
}

func (i image) view() sourceOption { return sourceOption{"IMAGE", i.name, i.id} }

type addonOption struct {
	Name           string         `json:"name"`
	LifecycleState string         `json:"lifecycleState"`
	IsEssential    bool           `json:"isEssential"`
	Versions       []addonVersion `json:"versions"`
}

type addonVersion struct {
	VersionNumber  string         `json:"versionNumber"`
	Status         string         `json:"status"`
	Configurations []addonKey     `json:"configurations"`
	Filters        versionFilters `json:"kubernetesVersionFilters"`
}

type versionFilters struct {
	Minimal string `json:"minimalVersion"`
	Maximum string `json:"maximumVersion,omitempty"`
}

type addonKey struct {
	Key        string `json:"key"`
	IsRequired bool   `json:"isRequired"`
}

func (s *service) addonOptions(c *frame.Call) (frame.Reply, error) {
	switch version := c.Query("kubernetesVersion"); {
	case version == "":
		return frame.Reply{}, missing("kubernetesVersion")
	case !slices.ContainsFunc(versions, func(v string) bool { return strings.HasPrefix(v+".", version+".") }):
		return frame.Reply{}, invalid("Invalid kubernetes version.")
	}
	name := asked(c, "addonName")
	return answerPage(s, c, frame.Where(addonKinds, func(k addonKind) bool { return name(k.name) }),
		func(k addonKind) addonOption {
			keys := frame.Map(slices.Concat(commonAddonKeys, k.keys),
				func(key string) addonKey { return addonKey{Key: key} })
			return addonOption{k.name, stateActive, k.essential, frame.Map(k.versions, func(v string) addonVersion {
				return addonVersion{v, stateActive, keys, versionFilters{"v1.32", addonCeilings[[2]string{k.name, v}]}}
			})}
		})
}
