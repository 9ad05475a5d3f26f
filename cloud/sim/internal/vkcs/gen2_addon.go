package vkcs

import (
	"cmp"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) gen2AddonRoutes() []frame.Route {
	return []frame.Route{
		{Pattern: "GET /addons", Handle: s.listGen2Charts, Empty: gen2Catalog{[]gen2CatalogEntry{}}},
		{Pattern: "GET /addons/{addon}/versions/{version}", Handle: s.getGen2Chart},
		{Pattern: "GET /addon_versions/{version}", Handle: s.getGen2Chart},
		{Pattern: "GET /clusters/{cluster}/addons", Handle: on(s.findCluster, s.listGen2Addons), Empty: gen2AddonList{[]gen2AddonSummary{}}},
		{Pattern: "POST /clusters/{cluster}/addons", Handle: onBody(s.findCluster, s.installGen2Addon)},
		{Pattern: "GET /cluster_addons/{installed}", Handle: on(s.findAddon, s.getGen2Addon)},
		{Pattern: "GET /clusters/{cluster}/addons/{installed}", Handle: on(s.findAddon, s.getGen2Addon)},
		{Pattern: "PATCH /clusters/{cluster}/addons/{installed}", Handle: onBody(s.findAddon, s.updateGen2Addon)},
		{Pattern: "DELETE /clusters/{cluster}/addons/{installed}", Handle: on(s.findAddon, s.deleteGen2Addon)},
	}
}

type gen2Catalog struct {
	Addons []gen2CatalogEntry `json:"addons"`
}

type gen2CatalogEntry struct {
	ID       string             `json:"id"`
	Name     string             `json:"name"`
	Versions []gen2ChartSummary `json:"versions"`
}

type gen2ChartSummary struct {
	ID           string `json:"id"`
	Version      string `json:"version"`
	IsDeprecated bool   `json:"is_deprecated"`
}

type gen2Chart struct {
	gen2ChartSummary
	AddonID        string     `json:"addon_id"`
	Name           string     `json:"name"`
	ValuesTemplate string     `json:"values_template"`
	KubeVersions   []string   `json:"supported_kube_versions"`
	Dependencies   []struct{} `json:"dependencies"`
}

func (s *service) gen2ChartSummary(c chart) gen2ChartSummary {
	return gen2ChartSummary{ID: c.id(), Version: c.Version, IsDeprecated: s.withdrawn(c)}
}

func (s *service) gen2Values(text string) string {
	if s.world.On(plainValues) {
		return text
	}
	return encodeValues(text)
}

func (s *service) listGen2Charts(c *frame.Call) (frame.Reply, error) {
	offered := frame.Where(charts, func(ch chart) bool { return ch.Latest })
	if version := c.Query("versions_supported_kube_version"); version != "" {
		if _, err := gen2Release(version); err != nil {
			offered = nil
		}
	}
	deprecated := c.Query("versions_is_deprecated") == "true"
	return s.gen2Reply(gen2Catalog{frame.Map(offered, func(latest chart) gen2CatalogEntry {
		versions := frame.Where(charts, func(ch chart) bool {
			return ch.Name == latest.Name && s.withdrawn(ch) == deprecated
		})
		return gen2CatalogEntry{latest.addonID(), latest.Name, frame.Map(versions, s.gen2ChartSummary)}
	})}), nil
}

func (s *service) getGen2Chart(c *frame.Call) (frame.Reply, error) {
	name, version := c.Var("addon"), c.Var("version")
	found, ok := frame.Find(charts, func(ch chart) bool {
		if name == "" {
			return version == ch.id()
		}
		return (name == ch.Name || name == ch.addonID()) && (version == ch.Version || version == ch.id())
	})
	if !ok {
		return frame.Reply{}, notFound("Addon version", version)
	}
	return s.gen2Reply(gen2Chart{
		gen2ChartSummary: s.gen2ChartSummary(found), AddonID: found.addonID(), Name: found.Name,
		ValuesTemplate: s.gen2Values(found.template(c.Now)),
		KubeVersions:   frame.Map(s.supported(found), func(r release) string { return r.full }), Dependencies: []struct{}{},
	}), nil
}

type gen2AddonRef struct {
	AddonID   string `json:"addon_id"`
	VersionID string `json:"addon_version_id"`
	Name      string `json:"addon_name"`
	Namespace string `json:"namespace"`
}

type gen2AddonRequest struct {
	gen2AddonRef
	Values string `json:"values"`
}

type gen2AddonSummary struct {
	ID string `json:"id"`
	gen2AddonRef
	Status    string `json:"status"`
	CreatedAt string `json:"created_at"`
	UpdatedAt string `json:"updated_at"`
}

type gen2AddonList struct {
	Addons []gen2AddonSummary `json:"cluster_addons"`
}

type gen2AddonView struct {
	gen2AddonSummary
	ClusterID   string       `json:"cluster_id"`
	Values      string       `json:"values"`
	GoodValues  string       `json:"last_success_values"`
	BaseName    string       `json:"base_addon_name"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type diagnostic struct {
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

func (a *addon) gen2Summary(now time.Time) gen2AddonSummary {
	return gen2AddonSummary{
		ID: a.ID, gen2AddonRef: gen2AddonRef{a.Chart.addonID(), a.Chart.id(), a.Name, a.Namespace},
		Status: a.status(now), CreatedAt: timestamp(a.Created), UpdatedAt: timestamp(a.Phases.at(now).From),
	}
}

func (s *service) listGen2Addons(c *frame.Call, cl *cluster) (frame.Reply, error) {
	return s.gen2Reply(gen2AddonList{frame.Map(s.visibleAddons(cl, c.Now), func(a *addon) gen2AddonSummary { return a.gen2Summary(c.Now) })}), nil
}

func (s *service) getGen2Addon(c *frame.Call, a addonIn) (frame.Reply, error) {
	view := gen2AddonView{
		gen2AddonSummary: a.gen2Summary(c.Now), ClusterID: a.cluster.ID, BaseName: a.Chart.Name,
		Values: s.gen2Values(a.Values), GoodValues: s.gen2Values(a.GoodValues.at(c.Now)), Diagnostics: []diagnostic{},
	}
	if view.Status == errored {
		view.Diagnostics = []diagnostic{{errored, "The pods of " + a.Name + " did not become ready in time."}}
	}
	return s.gen2Reply(view), nil
}

func (s *service) installGen2Addon(c *frame.Call, cl *cluster, req gen2AddonRequest) (frame.Reply, error) {
	found, err := chartByID(req.VersionID)
	if err != nil || found.addonID() != req.AddonID {
		return frame.Reply{}, invalid("addon_version_id %q is not a version of addon_id %q.", req.VersionID, req.AddonID)
	}
	a := addonIn{&addon{Chart: found, Name: req.Name, Namespace: req.Namespace}, cl}
	err = s.installAddon(c, a, req.Values)
	return created("id", a.ID), err
}

func (s *service) updateGen2Addon(c *frame.Call, a addonIn, req gen2AddonRequest) (frame.Reply, error) {
	to, err := chartByID(cmp.Or(req.VersionID, a.Chart.id()))
	if err != nil {
		return frame.Reply{}, invalid("addon_version_id: %v", err)
	}
	_, err = s.updateAddon(c, a, to, cmp.Or(req.Values, encodeValues(a.Values)))
	return done, err
}

func (s *service) deleteGen2Addon(c *frame.Call, a addonIn) (frame.Reply, error) {
	return done, s.deleteAddon(c, a)
}
