package oci

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	defaultRegion      = "us-ashburn-1"
	exampleCompartment = "ocid1.compartment.oc1..example"
	secondCompartment  = "ocid1.compartment.oc1..second"

	flannel   = "FLANNEL_OVERLAY"
	vcnNative = "OCI_VCN_IP_NATIVE"
)

type region struct {
	key       string // as in service labels and OCIDs
	zoneStem  string
	zoneCount int
}

var regions = map[string]region{
	"us-ashburn-1":   {"iad", "US-ASHBURN", 3},
	"us-phoenix-1":   {"phx", "PHX", 3},
	"eu-frankfurt-1": {"fra", "EU-FRANKFURT-1", 3},
	"uk-london-1":    {"lhr", "UK-LONDON-1", 3},
	"eu-zurich-1":    {"zrh", "EU-ZURICH-1", 1},
}

func (r region) zones() []string {
	zones := make([]string, r.zoneCount)
	for i := range zones {
		zones[i] = fmt.Sprintf("Uocm:%s-AD-%d", r.zoneStem, i+1)
	}
	return zones
}

// versions is in ascending order.
var versions = []string{
	"v1.32.1", "v1.32.10", "v1.33.1", "v1.33.10", "v1.34.1", "v1.34.2", "v1.35.0", "v1.35.2", "v1.36.0", "v1.36.1",
}

// minorsApart says by how many minor versions a leads b.
func minorsApart(a, b string) int { return frame.Minor(a) - frame.Minor(b) }

func newer(a, b string) bool { return slices.Index(versions, a) > slices.Index(versions, b) }

// lastPatches keeps the last of each minor version in an ascending list.
func lastPatches(ascending []string) []string {
	last := []string{}
	for i, v := range ascending {
		if i+1 == len(ascending) || minorsApart(ascending[i+1], v) > 0 {
			last = append(last, v)
		}
	}
	return last
}

func upgradesFrom(version string) []string {
	return frame.Where(versions, func(v string) bool { return newer(v, version) && minorsApart(v, version) <= 1 })
}

// poolCanRun reports whether nodes of one version may join a control plane of another.
func poolCanRun(pool, controlPlane string) bool {
	return !newer(pool, controlPlane) && minorsApart(controlPlane, pool) <= 3
}

// hardware is what a shape and an image must agree on, spelled as in image names.
type hardware string

const (
	x86 hardware = ""
	arm hardware = "-aarch64"
	gpu hardware = "-Gen2-GPU"
)

var shapes = map[string]hardware{
	"VM.Standard.E4.Flex": x86,
	"VM.Standard.E5.Flex": x86,
	"VM.Standard3.Flex":   x86,
	"VM.Standard2.2":      x86,
	"VM.Standard.A1.Flex": arm,
	"VM.Standard.A2.Flex": arm,
	"VM.GPU.A10.1":        gpu,
}

func flexible(shape string) bool { return strings.HasSuffix(shape, ".Flex") }

type image struct {
	id, name string
	hardware hardware
	version  string // empty on a plain image, which has no kubelet
}

// images is ordered by id, a hash, so that a client has to sort by meaning.
var images = func() []image {
	var all []image
	add := func(name string, on hardware, version string) {
		id := fmt.Sprintf("ocid1.image.oc1..%.15x", sha256.Sum256([]byte(name)))
		all = append(all, image{id, name, on, version})
	}
	for _, on := range []hardware{x86, arm, gpu} {
		add(fmt.Sprintf("Oracle-Linux-8.10%s-2026.09.18-0", on), on, "")
		for _, v := range versions {
			add(fmt.Sprintf("Oracle-Linux-8.10%s-2026.05.22-0-OKE-%s-998", on, v[1:]), on, v)
			add(fmt.Sprintf("Oracle-Linux-8.10%s-2026.08.14-0-OKE-%s-1410", on, v[1:]), on, v)
		}
	}
	slices.SortFunc(all, func(a, b image) int { return strings.Compare(a.id, b.id) })
	return all
}()

// customImage, and any whose id starts alike, is the tenancy's own, so no options list it.
// It is named after its base, and runs any version.
var customImage = image{id: "ocid1.image.oc1..custom", name: "Oracle-Linux-8.10-2026.08.14-0-OKE-1.34.2-1410-hardened"}

func imageByID(id string) (image, bool) {
	if strings.HasPrefix(id, customImage.id) {
		return image{id: id, name: customImage.name}, true
	}
	id, suffix, rebuilt := strings.Cut(id, rebuiltMark)
	found, ok := frame.Find(images, func(i image) bool { return i.id == id })
	if !rebuilt {
		return found, ok
	}
	times, err := strconv.Atoi(suffix)
	return found.rebuilt(times), ok && err == nil
}

type addonKind struct {
	name      string
	essential bool
	versions  []string // ascending
	keys      []string // beyond commonAddonKeys
}

func (k addonKind) latest() string { return k.versions[len(k.versions)-1] }

var commonAddonKeys = []string{"numOfReplicas", "nodeSelectors", "tolerations", "rollingUpdate", "affinity"}

var addonKinds = []addonKind{
	{"CoreDNS", true, []string{"v1.11.3", "v1.12.1"},
		[]string{"minReplica", "nodesPerReplica", "customizeCoreDNSConfigMap"}},
	{"KubeProxy", true, []string{"v1.0.0", "v1.1.0"}, []string{"customizeKubeProxyConfigMap"}},
	{"Flannel", true, []string{"v0.26.1", "v0.27.0"}, nil},
	{"OciVcnIpNative", true, []string{"v2.2.2", "v2.3.0"}, nil},
	{"CertManager", false, []string{"v1.16.3", "v1.17.1"}, nil},
	{"KubernetesDashboard", false, []string{"v2.6.1", "v2.7.0"}, nil},
	{"KubernetesMetricsServer", false, []string{"v0.7.2", "v0.8.0"}, []string{"skipAddonDependenciesCheck"}},
	{"ClusterAutoscaler", false, []string{"v1.33.0", "v1.34.0"}, []string{
		"nodes", "nodeGroupAutoDiscovery", "authType", "expander", "scaleDownUnneededTime", "maxNodeProvisionTime",
	}},
	{"NativeIngressController", false, []string{"v1.4.1", "v1.4.2"},
		[]string{"compartmentId", "loadBalancerSubnetId", "authType"}},
	{"Istio", false, []string{"v1.25.2", "v1.26.0"}, []string{"enableIngressGateway", "profile"}},
	{"NvidiaGpuPlugin", false, []string{"v0.16.2", "v0.17.1"}, nil},
}

// addonCeilings gives the last Kubernetes version for the addon versions that have one.
var addonCeilings = map[[2]string]string{{"Istio", "v1.25.2"}: "v1.34"}

func addonRunsOn(name, version, kubernetes string) bool {
	ceiling, limited := addonCeilings[[2]string{name, version}]
	return !limited || minorsApart(kubernetes, ceiling) <= 0
}

func addonKindNamed(name string) (addonKind, bool) {
	return frame.Find(addonKinds, func(k addonKind) bool { return k.name == name })
}
