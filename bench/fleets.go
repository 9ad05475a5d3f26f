//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/internal/tofu"
)

var clouds = []string{"ibm", "oci", "huawei", "otc", "vkcs"}

// mix is a round of clouds, which a fleet repeats.
type mix []string

var (
	even = mix(clouds)
	// lightOnCCE gives Huawei and Open Telekom 2 clusters in 100 each, since they take ten writes a minute.
	lightOnCCE = mix(strings.Fields("huawei otc " + strings.Repeat("ibm oci vkcs ", 16)))
)

func (m mix) name(i int) string { return fmt.Sprintf("%s-%04d", m[i%len(m)], i) }

// fleet returns copies of the clouds' examples, each with two pools in three zones and one or two addons.
func (m mix) fleet(size int, on account) ([]string, error) {
	clusters := make([]string, size)
	for i := range clusters {
		cloud := m[i%len(m)]
		example, err := os.ReadFile(filepath.Join("examples", cloud+".yaml"))
		if err != nil {
			return nil, err
		}
		clusters[i] = strings.NewReplacer(
			"name: demo-"+cloud, "name: "+m.name(i),
			"account: sim", "account: "+string(on),
		).Replace(string(example))
	}
	return clusters, nil
}

const raceNodes = 3

// raceCluster is what tofu.Clusters declares.
const raceCluster = `apiVersion: slipway/v1
kind: Cluster
metadata: {name: %s}
spec:
  cloud: oci
  account: ` + string(unbudgeted) + `
  region: ` + tofu.Region + `
  version: "%s"
  oci:
    compartment: ` + tofu.Compartment + `
    vcn: ` + tofu.VCN + `
    endpoint: {subnet: ` + tofu.EndpointSubnet + `}
  pools:
    - name: ` + tofu.Pool + `
      flavor: ` + tofu.Shape + `
      size: %d
      oci: {ocpus: 2, memoryGB: 16}
      zones: [{name: "` + tofu.Zone + `", subnet: ` + tofu.WorkerSubnet + `}]
  addons: [{name: ` + tofu.Addon + `}]
`

func raceName(i int) string { return fmt.Sprintf("race-%04d", i) }

// raceFleet declares the same clusters to both tools.
func raceFleet(size int) (ours []string, theirs string) {
	names := make([]string, size)
	for i := range names {
		names[i] = raceName(i)
		ours = append(ours, fmt.Sprintf(raceCluster, names[i], strings.TrimPrefix(tofu.Version, "v"), raceNodes))
	}
	return ours, tofu.Clusters(raceNodes, names...)
}
