package ibm

import (
	"fmt"
	"strings"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// platform is Kubernetes or OpenShift.
type platform struct {
	name, suffix string
	major        int
	// oldest, preferred and newest are minor versions.
	oldest, preferred, newest int
	// skew is how many minor versions workers may trail their master by.
	skew       int
	minWorkers int
	// systems has the default operating system first.
	systems []string
}

var (
	kubernetes = platform{
		name: "kubernetes", major: 1, oldest: 32, preferred: 35, newest: 36, skew: 2, minWorkers: 1,
		systems: []string{"UBUNTU_24_64", "UBUNTU_20_64"},
	}
	openShift = platform{
		name: "openshift", suffix: "_openshift", major: 4, oldest: 17, preferred: 20, newest: 21, skew: 1, minWorkers: 2,
		systems: []string{"RHEL_9_64", "RHCOS"},
	}
)

func (cl *cluster) platform() platform {
	if cl.OpenShift {
		return openShift
	}
	return kubernetes
}

func (p platform) patch(minor int) int { return 5 + 3*(p.newest-minor) }

func (p platform) masterBuild(minor int) string {
	return fmt.Sprintf("%d.%d.%d_1537%s", p.major, minor, p.patch(minor), p.suffix)
}

// workerBuild runs ahead of the master's, as IBM's do.
func (p platform) workerBuild(minor, fixPacks int) string {
	return fmt.Sprintf("%d.%d.%d_%d%s", p.major, minor, p.patch(minor), 1540+fixPacks, p.suffix)
}

// minorOf returns 0 for a version of another platform.
func (p platform) minorOf(version string) int {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major != p.major {
		return 0
	}
	return minor
}

// offered reads "1.34", "1.34.11" or "4.20_openshift"; nothing means the default.
func (p platform) offered(version string) (int, error) {
	if version == "" {
		return p.preferred, nil
	}
	number, suffixed := strings.CutSuffix(version, p.suffix)
	minor := p.minorOf(number)
	if !suffixed || minor < p.oldest || minor > p.newest || !strings.HasPrefix(p.masterBuild(minor), number) {
		return 0, invalid("The version %q is not supported.", version)
	}
	return minor, nil
}

type versionView struct {
	Major        int    `json:"major"`
	Minor        int    `json:"minor"`
	Patch        int    `json:"patch"`
	Default      bool   `json:"default"`
	EndOfService string `json:"end_of_service"`
}

func listVersions(*frame.Call) (frame.Reply, error) {
	versions := map[string][]versionView{}
	for _, p := range []platform{kubernetes, openShift} {
		for minor := p.oldest; minor <= p.newest; minor++ {
			view := versionView{Major: p.major, Minor: minor, Patch: p.patch(minor), Default: minor == p.preferred}
			versions[p.name] = append(versions[p.name], view)
		}
	}
	return ok(versions)
}
