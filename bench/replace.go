//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
)

const replacedCluster = `apiVersion: slipway/v1
kind: Cluster
metadata: {name: replace}
spec:
  cloud: ibm
  account: %s
  region: us-south
  version: "1.34"
  ibm: {vpc: r006-example}
  upgrade: {maxSurge: 10, drain: {mode: required}}
  pools:
    - {name: web, flavor: %s, sizePerZone: %d, zones: [{name: us-south-1, subnet: 0717-example}]}
`

// replaceNodes changes the flavor of a pool of 100 nodes, ten at a time, under a workload with a pod on each.
func replaceNodes(ctx context.Context, b *bench, l *line) error {
	const (
		surge = 10
		// A batch boots, and then its old nodes' pods stop while their successors start.
		boot, podStop, podStart, poolDelete = 60 * time.Second, 10 * time.Second, 5 * time.Second, 10 * time.Second
	)
	nodes := b.size(100)
	cloud, err := newSimulator(sim.Options{Seed: b.seed})
	if err != nil {
		return err
	}
	declare := func(flavor string) string { return fmt.Sprintf(replacedCluster, unbudgeted, flavor, nodes) }
	s, err := b.slipway(cloud, []string{declare("bx2.4x16")})
	if err != nil {
		return err
	}
	if _, err := s.apply(ctx).wait(); err != nil {
		return err
	}

	// The budget leaves room for a whole batch.
	deploy, _ := json.Marshal(simclient.Drift{ // it has only strings and numbers
		Cloud: "ibm", Cluster: "replace", Action: "deploy", Pool: "web",
		Replicas: nodes, MinAvailable: max(nodes-surge, 0),
	})
	if _, err := cloud.control(http.MethodPost, "drift", deploy); err != nil {
		return err
	}
	err = cloud.takes(map[string]time.Duration{
		"pool-create": boot, "pod-stop": podStop, "pod-start": podStart, "node-delete": poolDelete,
	})
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, clustersFile), []byte(declare("bx2.8x32")), 0o600); err != nil {
		return err
	}
	took, err := s.apply(ctx, "--allow-disruption").wait()
	if err != nil {
		return err
	}

	workloads, err := list[simclient.Workload](cloud, "workloads?cluster=replace")
	if err != nil {
		return err
	}
	batches := (nodes + surge - 1) / surge
	needed := time.Duration(batches)*(boot+podStop) + poolDelete
	ratio := took.wall.Seconds() / needed.Seconds()
	l.add("nodes=%d slipway=%s needed=%s ratio=%.2f", nodes, seconds(took.wall), seconds(needed), ratio)
	l.want(ratio <= 1.15, "at most 1.15 times what the cloud and the pods need")
	l.want(workloads[0].Killed == 0 && workloads[0].LowestReady >= nodes-surge, "the budget holds")
	return s.checkFleet()
}
