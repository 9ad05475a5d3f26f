package cce

import (
	"cmp"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

type addonView = object[addonSpec, addonStatus]

func (cl *cluster) preinstall(p *project, appear, ready time.Time) {
	for _, t := range templates {
		if t.preinstalled {
			a := cl.addAddon(t.name, t.stock(p, cl), appear, ready)
			a.Preinstalled = true
		}
	}
}

// stock is the older version of an addon as the console would install it.
func (t template) stock(p *project, cl *cluster) release {
	custom := t.customDefaults()
	for key, id := range map[string]string{
		"cluster_id": cl.ID, "cluster_name": cl.Name, "project_id": p.ID, "tenant_id": p.ID, "default_vpc_id": exampleVPC,
	} {
		if _, wanted := custom[key]; wanted {
			custom[key] = id
		}
	}
	given := values{"custom": custom}
	if t.name == "coredns" {
		given["basic"] = values{"cluster_ip": cl.dnsAddress().String()}
	}
	return release{t.older, t.complete(p.region, cl, t.older, given)}
}

func (cl *cluster) serviceRange() netip.Prefix {
	services, _ := netip.ParsePrefix(cl.Spec.ServiceCIDR) // checked when the cluster was made
	return services.Masked()
}

// dnsAddress is where the cluster's nodes look for CoreDNS: 10.247.3.10 in the default range.
func (cl *cluster) dnsAddress() netip.Addr {
	address := cl.serviceRange().Addr()
	for range min(3<<8+10, 1<<(32-min(cl.serviceRange().Bits(), 32))-2) {
		address = address.Next()
	}
	return address
}

// complete lays the given values over the template's, one level deep, and adds the service's own.
func (t template) complete(r *region, cl *cluster, version string, given values) values {
	all := withDefaults(given, values{})
	for name, defaults := range t.defaults(r, version) {
		all[name] = withDefaults(section(given, name), defaults.(values))
	}
	maps.Copy(section(all, "basic"), values{"rbac_enabled": true, "cluster_version": cl.Minor.String()})
	all["systemAutoInject"] = values{"cluster": values{"clusterID": cl.ID, "clusterNetworkMode": cl.Spec.ContainerNetwork.Mode}}
	return all
}

func section(all values, name string) values {
	s, _ := all[name].(values)
	return s
}

func (cl *cluster) addAddon(name string, r release, now, ready time.Time) *addon {
	a := &addon{ID: frame.UUID(), Template: name, release: r, Created: now, Phase: "installing", Ends: ready}
	cl.Addons = append(cl.Addons, a)
	return a
}

func (a *addon) name() string { return cmp.Or(a.Instance, a.Template) }

func (cl *cluster) addonNamed(name string) *addon {
	a, _ := frame.Find(cl.Addons, func(a *addon) bool { return a.name() == name })
	return a
}

func (a *addon) status(cl *cluster, now time.Time) string {
	switch {
	case now.Before(a.Ends) && !now.Before(a.StaleUntil):
		return a.Phase
	case a.Fails:
		return "installFailed"
	case cl.count(now, frame.Ready) == 0:
		return "abnormal"
	}
	return "running"
}

func (s *service) viewAddon(c *call, a *addon) addonView {
	shown := a.release
	if c.Now.Before(a.StaleUntil) {
		shown = a.Previous
	}
	t, _ := findTemplate(a.Template)
	versions := s.versionsFor(t, c.cluster.Minor)
	status := addonStatus{
		Status: a.status(c.cluster, c.Now), CurrentVersion: s.viewVersion(t, c.project.region, shown.Version),
		TargetVersions: versions[slices.Index(versions, shown.Version)+1:],
	}
	switch status.Status {
	case "installFailed":
		status.Reason, status.Message = "Install failed", "release "+t.name+" failed: timed out waiting for the condition"
	case "abnormal":
		status.Reason, status.Message = "Pods are pending", "no nodes available to schedule pods"
	}
	return addonView{
		Kind: "Addon", APIVersion: "v3", Status: status,
		Metadata: metadata{Name: t.name, UID: a.ID, Alias: t.name, CreationTimestamp: a.Created.UTC().Format(time.RFC3339)},
		Spec:     addonSpec{c.cluster.ID, shown.Version, t.name, "helm", t.description, shown.Values},
	}
}

func (s *service) listTemplates(c *call) (any, error) {
	var views []object[templateSpec, struct{}]
	for _, t := range templates {
		if cmp.Or(c.Query("addon_template_name"), t.name) == t.name {
			views = append(views, s.viewTemplate(t, c.project.region))
		}
	}
	return listOf("Addon", views), nil
}

// addonClusterID returns the cluster that an addon call is about, however it is told.
func (s *service) addonClusterID(c *frame.Call, inBody string) string {
	if id := cmp.Or(inBody, c.Query("cluster_id"), clusterInHost(c)); id != "" || c.Var("id") == "" {
		return id
	}
	for _, cl := range s.clusters.All() {
		if slices.ContainsFunc(cl.Addons, func(a *addon) bool { return a.ID == c.Var("id") }) {
			return cl.ID
		}
	}
	return ""
}

func (s *service) resolveAddonCluster(c *call, inBody string) error {
	if inBody == "" && c.Query("cluster_id") == "" && (s.name == otc || c.Var("id") == "") {
		return invalidAddon("cluster_id is required")
	}
	id := s.addonClusterID(c.Call, inBody)
	if c.cluster = s.find(c, id); c.cluster == nil || cmp.Or(clusterInHost(c.Call), id) != id {
		return refuse("CCE.03404001", "the cluster or the addon instance was not found")
	}
	return nil
}

func (s *service) shows(a *addon, now time.Time) bool {
	return !now.Before(a.Created) && s.world.Visible(a.Created, now)
}

func (s *service) findAddon(c *call, clusterInBody string) (*addon, error) {
	if err := s.resolveAddonCluster(c, clusterInBody); err != nil {
		return nil, err
	}
	for _, a := range c.cluster.Addons {
		if a.ID == c.Var("id") && s.shows(a, c.Now) {
			return a, nil
		}
	}
	return nil, refuse("CCE.03404001", "addon instance %s not found", c.Var("id"))
}

// idleAddon finds an addon that may be updated or removed.
func (s *service) idleAddon(c *call, clusterInBody string) (*addon, error) {
	a, err := s.findAddon(c, clusterInBody)
	if err != nil {
		return nil, err
	}
	if c.Now.Before(a.Ends) {
		return nil, refuse("CCE.03403001", "addon instance %s is %s", a.Template, a.Phase)
	}
	return a, s.usable(c, "CCE.03403001")
}

func (s *service) listAddons(c *call) (any, error) {
	if err := s.resolveAddonCluster(c, ""); err != nil {
		return nil, err
	}
	var views []addonView
	for _, a := range c.cluster.Addons {
		if s.shows(a, c.Now) && cmp.Or(c.Query("addon_template_name"), a.Template) == a.Template {
			views = append(views, s.viewAddon(c, a))
		}
	}
	return listOf("Addon", views), nil
}

func (s *service) showAddon(c *call) (any, error) {
	a, err := s.findAddon(c, "")
	if err != nil {
		return nil, err
	}
	return s.viewAddon(c, a), nil
}

// decodeAddon reads an install or an upgrade, which has to say in an annotation which of the two it is.
func decodeAddon(c *call, action string) (addonSpec, error) {
	req, err := decode[addonSpec](c, "Addon")
	switch key := "addon." + action + "/type"; {
	case err != nil:
		return addonSpec{}, err
	case req.Metadata.Annotations[key] != action:
		return addonSpec{}, invalidAddon("annotation %s must be %s", key, action)
	case req.Spec.ClusterID == "":
		return addonSpec{}, invalidAddon("spec.clusterID is required")
	}
	return req.Spec, nil
}

// checkRelease checks a version and its values. What the values leave out falls back to the template.
func (s *service) checkRelease(c *call, t template, spec addonSpec) (release, error) {
	r, cl := c.project.region, c.cluster
	if !slices.Contains(s.versionsFor(t, cl.Minor), spec.Version) {
		return release{}, invalidAddon("version %q of addon %s is not supported on cluster version %s", spec.Version, t.name, cl.Minor)
	}
	for name, defaults := range t.defaults(r, spec.Version) {
		if given := spec.Values[name]; given != nil && section(spec.Values, name) == nil {
			return release{}, invalidAddon("values.%s must be an object", name)
		}
		for key, given := range section(spec.Values, name) {
			if want, known := defaults.(values)[key]; known && reflect.TypeOf(given) != reflect.TypeOf(want) {
				return release{}, invalidAddon("values.%s.%s has the wrong type", name, key)
			}
		}
	}
	basic, custom := section(spec.Values, "basic"), section(spec.Values, "custom")
	if basic["swr_addr"] != t.basic(r, spec.Version)["swr_addr"] {
		return release{}, invalidAddon("values.basic.swr_addr must be the image registry of region %s", r.name)
	}
	if t.name == "autoscaler" {
		for _, key := range []string{"tenant_id", "cluster_id"} {
			if id, _ := custom[key].(string); id == "" || s.fires(autoscalerRefused, cl.Name) {
				return release{}, invalidAddon("the value of %s is empty or not a string", key)
			}
		}
	}
	if name, _ := custom["cluster_name"].(string); t.name == "everest" && name == "" {
		return release{}, invalidAddon("the value of cluster_name is empty or not a string")
	}
	all := t.complete(r, cl, spec.Version, spec.Values)
	if text, ok := section(all, "basic")["cluster_ip"].(string); ok {
		if address, _ := netip.ParseAddr(text); !cl.serviceRange().Contains(address) {
			return release{}, invalidAddon("the address %s is not in the service range %s", text, cl.Spec.ServiceCIDR)
		}
	}
	return release{spec.Version, all}, nil
}

func (s *service) installAddon(c *call) (any, error) {
	spec, err := decodeAddon(c, "install")
	if err != nil {
		return nil, err
	}
	if err := s.resolveAddonCluster(c, spec.ClusterID); err != nil {
		return nil, err
	}
	t, known := findTemplate(spec.Template)
	name := t.name
	class, _ := section(spec.Values, "custom")["ingressClass"].(string)
	if name == ingress && class != "" && class != "nginx" {
		name += "-" + class
	}
	switch err := s.usable(c, "CCE.03403001"); {
	case err != nil:
		return nil, err
	case !known:
		return nil, invalidAddon("addon template %q not found", spec.Template)
	case c.cluster.addonNamed(name) != nil:
		return nil, refuse("CCE.03409001", "addon instance %s already exists", name)
	}
	if versions := s.versionsFor(t, c.cluster.Minor); s.name == huawei {
		spec.Version = cmp.Or(spec.Version, versions[len(versions)-1])
	}
	r, err := s.checkRelease(c, t, spec)
	if err != nil {
		return nil, err
	}
	a := c.cluster.addAddon(t.name, r, c.Now, c.Now.Add(s.world.Takes(frame.AddonInstall, addonTime)))
	a.Instance = name
	a.Fails = s.world.Fire(frame.AddonFailure, c.cluster.Name)
	c.record("addon", a.name(), a.ID, "create", false)
	return s.viewAddon(c, a), nil
}

func (s *service) updateAddon(c *call) (any, error) {
	spec, err := decodeAddon(c, "upgrade")
	if err != nil {
		return nil, err
	}
	a, err := s.idleAddon(c, spec.ClusterID)
	if err != nil {
		return nil, err
	}
	t, _ := findTemplate(a.Template)
	switch {
	case spec.Template != t.name:
		return nil, invalidAddon("addonTemplateName must be %s", t.name)
	case a.Fails:
		return nil, invalidAddon("addon instance %s failed to install and has to be uninstalled", t.name)
	case a.Version == t.newer && spec.Version == t.older:
		return nil, invalidAddon("addon %s cannot be downgraded to %s", t.name, spec.Version)
	}
	r, err := s.checkRelease(c, t, spec)
	if err != nil {
		return nil, err
	}
	action := "update"
	if r.Version != a.Version {
		action = "upgrade"
	}
	a.Previous, a.release, a.Phase = a.release, r, "upgrading"
	a.StaleUntil = c.Now.Add(s.world.Scale(staleStatus / 2))
	a.Ends = a.StaleUntil.Add(s.world.Takes("addon-update", addonTime))
	c.record("addon", a.name(), a.ID, action, false)
	return s.viewAddon(c, a), nil
}

func (s *service) deleteAddon(c *call) (any, error) {
	a, err := s.idleAddon(c, "")
	if err != nil {
		return nil, err
	}
	if !s.fires(addonDeleteLost, c.cluster.Name) {
		a.Phase, a.Ends = "deleting", c.Now.Add(s.world.Takes("addon-delete", addonTime/2))
		c.record("addon", a.name(), a.ID, "delete", true)
	}
	return plainText("success"), nil
}
