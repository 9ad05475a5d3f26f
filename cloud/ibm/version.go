package ibm

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// release is a version without its patch, which IBM chooses.
type release struct {
	Major int `json:"major"`
	Minor int `json:"minor"`
}

func releaseOf(version string) release {
	major, minor, _ := spec.Minor(version)
	return release{major, minor}
}

func (r release) openShift() bool { return r.Major > 1 }

// String spells the release as IBM's requests do.
func (r release) String() string {
	if r.openShift() {
		return fmt.Sprintf("%d.%d_openshift", r.Major, r.Minor)
	}
	return fmt.Sprintf("%d.%d", r.Major, r.Minor)
}

var versionNumber = regexp.MustCompile(`\d+\.\d+(\.\d+)?`)

// running returns the first version in text such as "1.35.9_1550 --> 1.36.5_1537 (pending)".
func running(version string) string { return versionNumber.FindString(version) }

var buildNumber = regexp.MustCompile(`\d+\.\d+\.\d+(_\d+)?`)

// buildOf is running, with the fix pack.
func buildOf(version string) string { return buildNumber.FindString(version) }

func pending(version string) bool { return strings.Contains(version, "pending") }

type offeredReleases struct {
	Kubernetes []release `json:"kubernetes"`
	OpenShift  []release `json:"openshift"`
}

func (p *provider) readReleases(ctx context.Context) (offeredReleases, error) {
	offered, err := read[offeredReleases](ctx, p, get(at("/v1/versions")))
	if err == nil && len(offered.Kubernetes) == 0 {
		err = cloud.Errorf(cloud.Transient, "IBM listed no Kubernetes version")
	}
	return offered, err
}

// UpgradeCluster skips IBM's warning that workers trail the master, which they do by design.
func (p *provider) UpgradeCluster(ctx context.Context, have cloud.Cluster) error {
	next, wanted := releaseOf(have.Version), releaseOf(p.spec.Version)
	if next.Major != wanted.Major || next.Minor >= wanted.Minor {
		return cloud.Errorf(cloud.Invalid, "IBM cannot take a cluster from %s to %s", next, wanted)
	}
	next.Minor++
	return p.call(ctx, put(at("/v1/clusters/{}", have.ID),
		clusterAction{Action: "update", Force: true, Version: next.String()}), nil)
}
