package vkcs

import (
	"net/http"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) gen1AddonRoutes() []frame.Route {
	empty := gen1AddonList[gen1Chart]{Addons: []gen1Chart{}}
	return []frame.Route{
		{Pattern: "GET /addons/clusters/{cluster}/available", Handle: on(s.findCluster, s.listGen1Charts), Empty: empty},
		{Pattern: "GET /addons/clusters/{cluster}/available/{addon}", Handle: on(s.findCluster, s.getGen1Chart)},
		{Pattern: "GET /addons/clusters/{cluster}", Handle: on(s.findCluster, s.listGen1Addons), Empty: empty},
		{Pattern: "POST /addons/{addon}/clusters/{cluster}", Handle: onBody(s.findCluster, s.installGen1Addon)},
		{Pattern: "GET /cluster_addons/{installed}", Handle: on(s.findAddon, getGen1Addon)},
		{Pattern: "PATCH /cluster_addons/{installed}", Handle: onBody(s.findAddon, s.updateGen1Addon)},
		{Pattern: "POST /cluster_addons/{installed}", Handle: onBody(s.findAddon, s.updateGen1Addon)},
		{Pattern: "DELETE /cluster_addons/{installed}", Handle: on(s.findAddon, s.deleteGen1Addon)},
	}
}

type gen1Chart struct {
	ID             string `json:"id"`
	Name           string `json:"name"`
	ChartName      string `json:"chart_name"`
	ChartVersion   string `json:"chart_version"`
	ValuesTemplate string `json:"values_template"` // only in the entry that is fetched alone
}

type gen1Payload struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

type gen1Addon struct {
	ID               string      `json:"cluster_addon_id"`
	Status           string      `json:"status"`
	Values           string      `json:"user_chart_values"`
	Payload          gen1Payload `json:"payload"`
	UpgradeAvailable bool        `json:"upgrade_available"`
	Migrated         bool        `json:"migrated"`
	CreatedAt        string      `json:"created_at"`
	Chart            gen1Chart   `json:"addon"`
}

type gen1AddonList[V any] struct {
	ClusterID string `json:"cluster_id"`
	Addons    []V    `json:"addons"`
}

func (c chart) gen1View() gen1Chart {
	return gen1Chart{ID: c.id(), Name: c.Name, ChartName: c.Name, ChartVersion: c.Version}
}

func (a *addon) gen1View(now time.Time) gen1Addon {
	return gen1Addon{
		ID: a.ID, Status: a.status(now), Values: encodeValues(a.Values), Payload: gen1Payload{a.Name, a.Namespace},
		UpgradeAvailable: !a.Chart.Latest, Chart: a.Chart.gen1View(),
		CreatedAt: a.Created.UTC().Format(time.DateTime), // the real format is unknown
	}
}

func (s *service) listGen1Charts(_ *frame.Call, cl *cluster) (frame.Reply, error) {
	offered := frame.Where(charts, func(ch chart) bool { return !s.withdrawn(ch) })
	return frame.JSON(http.StatusOK, gen1AddonList[gen1Chart]{cl.ID, frame.Map(offered, chart.gen1View)}), nil
}

func (s *service) offeredChart(id string) (chart, error) {
	found, err := chartByID(id)
	if err == nil && s.withdrawn(found) {
		return chart{}, notFound("Addon", id)
	}
	return found, err
}

func (s *service) getGen1Chart(c *frame.Call, cl *cluster) (frame.Reply, error) {
	found, err := s.offeredChart(c.Var("addon"))
	if err != nil {
		return frame.Reply{}, err
	}
	view := found.gen1View()
	view.ValuesTemplate = encodeValues(found.template(c.Now))
	return frame.JSON(http.StatusOK, struct {
		ClusterID string    `json:"cluster_id"`
		Chart     gen1Chart `json:"addon"`
	}{cl.ID, view}), nil
}

func (s *service) listGen1Addons(c *frame.Call, cl *cluster) (frame.Reply, error) {
	rows := frame.Map(s.visibleAddons(cl, c.Now), func(a *addon) gen1Addon { return a.gen1View(c.Now) })
	return frame.JSON(http.StatusOK, gen1AddonList[gen1Addon]{cl.ID, rows}), nil
}

func getGen1Addon(c *frame.Call, a addonIn) (frame.Reply, error) {
	return frame.JSON(http.StatusOK, map[string]gen1Addon{"addon": a.gen1View(c.Now)}), nil
}

type gen1AddonRequest struct {
	Values     string      `json:"values"`
	Payload    gen1Payload `json:"payload"`
	NewAddonID string      `json:"new_addon_id"`
}

func (s *service) installGen1Addon(c *frame.Call, cl *cluster, req gen1AddonRequest) (frame.Reply, error) {
	found, err := s.offeredChart(c.Var("addon"))
	if err != nil {
		return frame.Reply{}, err
	}
	a := addonIn{&addon{Chart: found, Name: req.Payload.Name, Namespace: req.Payload.Namespace}, cl}
	if err := s.installAddon(c, a, req.Values); err != nil {
		return frame.Reply{}, err
	}
	return getGen1Addon(c, a)
}

// updateGen1Addon edits the values on PATCH, and changes the version on POST.
func (s *service) updateGen1Addon(c *frame.Call, a addonIn, req gen1AddonRequest) (reply frame.Reply, err error) {
	if s.world.Fire(noAddonUpdate, a.cluster.Name) {
		return reply, frame.Errorf(http.StatusMethodNotAllowed, "", "An installed addon cannot be changed. Delete it and install it again.")
	}
	to := a.Chart
	if c.Request.Method == http.MethodPost {
		if to, err = chartByID(req.NewAddonID); err != nil {
			return reply, invalid("new_addon_id: %v", err)
		}
	}
	if a, err = s.updateAddon(c, a, to, req.Values); err != nil {
		return reply, err
	}
	return getGen1Addon(c, a)
}

func (s *service) deleteGen1Addon(c *frame.Call, a addonIn) (frame.Reply, error) {
	return frame.JSON(http.StatusOK, struct{}{}), s.deleteAddon(c, a)
}
