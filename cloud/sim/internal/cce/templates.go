package cce

import (
	"encoding/json"
	"slices"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// values are an addon's free-form settings.
type values = map[string]any

type template struct {
	name         string
	description  string
	preinstalled bool
	older, newer string
	custom       string // the defaults, as JSON
}

// ingress is the one template that a cluster may have several instances of.
const ingress = "nginx-ingress"

var templates = []template{
	{"coredns", "Cluster DNS", true, "1.29.4", "1.30.6",
		`{"stub_domains":{},"upstream_nameservers":[],"parameterSyncStrategy":"ensureConsistent"}`},
	{"everest", "Container storage", true, "2.4.75", "2.4.134",
		`{"cluster_id":"","cluster_name":"","project_id":"","default_vpc_id":"",
		"disable_auto_mount_secret":false,"csi_attacher_worker_threads":"60"}`},
	{"autoscaler", "Sizes node pools to fit their pods", false, "1.32.5", "1.34.2",
		`{"cluster_id":"","tenant_id":"","coresTotal":32000,"maxNodesTotal":1000,"memoryTotal":128000,"maxEmptyBulkDeleteFlag":10,
		"expander":"priority","logLevel":4,"scaleDownEnabled":false,"scaleDownUnneededTime":10,"scaleDownDelayAfterAdd":10,
		"scaleDownUtilizationThreshold":0.5,"scaleUpUnscheduledPodEnabled":true}`},
	{"metrics-server", "Resource metrics", false, "1.3.68", "1.3.90",
		`{"multiAZEnabled":false,"multiAZBalance":false,"tolerations":[]}`},
	{"npd", "Node problem detector", false, "1.19.11", "1.19.20",
		`{"multiAZEnabled":false,"feature_gates":"","npc":{"maxTaintedNode":"10%"}}`},
	{ingress, "Ingress controller", false, "2.6.5", "3.0.34", `{"ingressClass":"nginx","config":{}}`},
}

func findTemplate(name string) (template, bool) {
	return frame.Find(templates, func(t template) bool { return t.name == name })
}

// versionsFor lists the versions that run on a Kubernetes version, oldest first.
func (s *service) versionsFor(t template, m minor) []string {
	switch {
	case m < exampleMinor:
		return []string{t.older}
	case m > exampleMinor && s.on(addonSupportEnds):
		return []string{t.newer}
	}
	return []string{t.older, t.newer}
}

func (t template) basic(r *region, version string) values {
	basic := values{"swr_addr": "swr." + r.domain, "swr_user": "hwofficial", "image_version": version, "platform": "linux-amd64"}
	if t.name == "autoscaler" || t.name == "everest" {
		basic["region"], basic["cceEndpoint"], basic["ecsEndpoint"] = r.name, "https://"+r.host(), "https://ecs."+r.domain
	}
	if t.name == "coredns" {
		basic["cluster_ip"] = "10.247.3.10" // whatever the cluster's service range
	}
	return basic
}

func (t template) customDefaults() values {
	var custom values
	_ = json.Unmarshal([]byte(t.custom), &custom) // constants, which a test decodes
	return custom
}

func (t template) flavor(name string, replicas float64) values {
	return values{"name": name, "replicas": replicas, "resources": []any{
		values{"name": t.name, "limitsCpu": "1000m", "limitsMem": "1000Mi", "requestsCpu": "500m", "requestsMem": "500Mi"},
	}}
}

// parameters are the template's own layout. The default flavor of an essential addon is not its first.
func (t template) parameters() values {
	single, pair := t.flavor("Single", 1), t.flavor("HA", 2)
	parameters := values{"custom": t.customDefaults(), "flavor1": single, "flavor2": pair}
	if t.preinstalled {
		large := t.flavor("Large", 4)
		pair["is_default"], pair["recommend_cluster_flavor_types"] = true, []any{"small", "medium"}
		large["recommend_cluster_flavor_types"] = []any{"large", "xlarge"}
		parameters["flavor3"] = large
	}
	return parameters
}

// defaults are in the layout of an instance, which is not the template's own.
func (t template) defaults(r *region, version string) values {
	return values{"basic": t.basic(r, version), "custom": t.customDefaults(), "flavor": t.flavor("Single", 1)}
}

type templateVersion struct {
	Version           string           `json:"version"`
	Input             values           `json:"input"`
	Stable            bool             `json:"stable"`
	Translate         struct{}         `json:"translate"`
	SupportVersions   []supportVersion `json:"supportVersions"`
	CreationTimestamp string           `json:"creationTimestamp"`
	UpdateTimestamp   string           `json:"updateTimestamp"`
}

type supportVersion struct {
	ClusterType    string   `json:"clusterType"`
	ClusterVersion []string `json:"clusterVersion"`
}

type templateSpec struct {
	Type        string            `json:"type"`
	Require     bool              `json:"require,omitempty"`
	Labels      []string          `json:"labels"`
	Description string            `json:"description"`
	Versions    []templateVersion `json:"versions"`
}

func (s *service) viewVersion(t template, r *region, version string) templateVersion {
	supported := []string{"v1.(32|33).*", "v1.34.*", "v1.(35|36).*"}
	if version == t.newer {
		supported = supported[1:]
	} else if s.on(addonSupportEnds) {
		supported = supported[:2]
	}
	return templateVersion{
		Version:           version,
		Input:             values{"basic": t.basic(r, version), "parameters": t.parameters()},
		Stable:            true,
		SupportVersions:   []supportVersion{{"VirtualMachine", supported}},
		CreationTimestamp: "2026-01-15T08:00:00Z",
		UpdateTimestamp:   "2026-01-15T08:00:00Z",
	}
}

// viewTemplate lists the versions in no dependable order, so that a client has to sort them.
func (s *service) viewTemplate(t template, r *region) object[templateSpec, struct{}] {
	versions := []templateVersion{s.viewVersion(t, r, t.older), s.viewVersion(t, r, t.newer)}
	if len(t.name)%2 == 1 {
		slices.Reverse(versions)
	}
	return object[templateSpec, struct{}]{
		Kind: "Addon", APIVersion: "v3", Metadata: metadata{Name: t.name, UID: t.name},
		Spec: templateSpec{Type: "helm", Require: t.preinstalled, Labels: []string{"Basic"}, Description: t.description, Versions: versions},
	}
}
