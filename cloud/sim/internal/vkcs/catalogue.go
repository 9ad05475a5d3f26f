package vkcs

import (
	"embed"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/google/uuid"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	networkID         = "7d3c1a52-0000-4000-8000-000000000001"
	subnetID          = "7d3c1a52-0000-4000-8000-000000000002"
	secondSubnetID    = "7d3c1a52-0000-4000-8000-000000000003"
	unroutedSubnetID  = "7d3c1a52-0000-4000-8000-000000000004"
	externalNetworkID = "7d3c1a52-0000-4000-8000-000000000005"

	securityGroupID       = "7d3c1a52-0000-4000-8000-000000000006"
	secondSecurityGroupID = "7d3c1a52-0000-4000-8000-000000000007"

	moscow     = "RegionOne"
	kazakhstan = "kz"

	minMasterRAM = 6 << 10
)

var (
	zonesOf = map[string][]string{
		moscow:     {"MS1", "ME1", "PA2", "GZ1"},
		kazakhstan: {"QAZ", "KTP"},
	}
	diskTypes = []string{"ceph-ssd", "high-iops"}
)

// stableID is the id of a catalog entry, the same in every process.
func stableID(parts ...string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte(strings.Join(parts, "/"))).String()
}

type flavor struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	VCPUs int    `json:"vcpus"`
	RAM   int    `json:"ram"`
	Disk  int    `json:"disk"`
}

func newFlavor(name string, vcpus, gib int) flavor {
	return flavor{ID: stableID("flavor", name), Name: name, VCPUs: vcpus, RAM: gib << 10}
}

var (
	defaultFlavor       = newFlavor("STD3-2-4", 2, 4)
	defaultMasterFlavor = newFlavor("STD3-2-6", 2, 6)
	grownMasterFlavor   = newFlavor("STD3-8-16", 8, 16)

	flavors = []flavor{
		newFlavor("STD2-2-4", 2, 4), newFlavor("STD2-2-8", 2, 8), newFlavor("STD2-4-8", 4, 8),
		defaultFlavor, defaultMasterFlavor, newFlavor("STD3-2-8", 2, 8), newFlavor("STD3-4-8", 4, 8),
		newFlavor("STD3-4-12", 4, 12), newFlavor("STD3-4-16", 4, 16), newFlavor("STD3-6-12", 6, 12),
		grownMasterFlavor,
	}
)

func flavorByID(id string) (flavor, bool) {
	return frame.Find(flavors, func(f flavor) bool { return f.ID == id })
}

func (f flavor) runsIn(zone string) bool { return zone != "PA2" || strings.HasPrefix(f.Name, "STD3-") }

// release is a Kubernetes version: a template in gen 1, a string in gen 2.
type release struct {
	minor      string
	full       string
	deprecated bool
}

var releases = []release{
	{"1.31", "v1.31.4", true},
	{"1.32", "v1.32.1", false},
	{"1.33", "v1.33.3", false},
	{"1.34", "v1.34.2", false},
	{"1.35", "v1.35.1", false},
	{"1.36", "v1.36.0", false},
}

func (r release) templateID() string   { return stableID("template", r.minor) }
func (r release) templateName() string { return "Kubernetes-" + r.full }

func releaseOf(minor string) (release, bool) {
	return frame.Find(releases, func(r release) bool { return r.minor == minor })
}

// follows reports whether r is the minor version right after the given one.
func (r release) follows(minor string) bool {
	i := slices.Index(releases, r)
	return i > 0 && releases[i-1].minor == minor
}

// chart is one version of an addon.
type chart struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Latest  bool   `json:"latest"`
}

const monitoring = "kube-prometheus-stack"

var charts = []chart{
	{"ingress-nginx", "4.7.1", false}, {"ingress-nginx", "4.12.1", true},
	{"cert-manager", "1.12.3", false}, {"cert-manager", "1.16.3", true},
	{monitoring, "54.2.2", false}, {monitoring, "68.3.0", true},
}

func (c chart) id() string      { return stableID("chart", c.Name, c.Version) }
func (c chart) addonID() string { return stableID("addon", c.Name) }

func chartByID(id string) (chart, error) {
	if c, ok := frame.Find(charts, func(c chart) bool { return c.id() == id }); ok {
		return c, nil
	}
	return chart{}, notFound("Addon", id)
}

//go:embed templates
var templateFiles embed.FS

var valuesTemplates = template.Must(template.ParseFS(templateFiles, "templates/*.yaml"))

// templateAge backdates a template's timestamp. On the real cloud time passes
// between fetching and installing, so the stored timestamp always differs.
const templateAge = 5 * time.Minute

// template renders the chart's default values.
func (c chart) template(now time.Time) string {
	var out strings.Builder
	err := valuesTemplates.ExecuteTemplate(&out, c.Name+".yaml", struct {
		Latest    bool
		Timestamp int64
	}{c.Latest, now.Add(-templateAge).Unix()})
	if err != nil {
		panic(err) // the templates are embedded, and tests render each
	}
	return out.String()
}
