package oci

import (
	"context"
	"fmt"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

const soundNetworkFinding = "the network check found no cause: nothing that it could read keeps nodes from the cluster"

func (p *provider) Diagnose(ctx context.Context, clusterID string, pool cloud.Pool) ([]string, error) {
	cluster, err := p.findCluster(ctx, clusterID)
	if err != nil {
		return nil, err
	}
	live, err := p.getPool(ctx, pool.ID)
	if err != nil {
		return nil, err
	}
	var findings []string
	if pool.Problem != nil {
		findings = append(findings, "Oracle reports: "+pool.Problem.Error())
	}
	settings := p.observePool(live, cluster.CompartmentID).Config
	doubts, err := p.checkNetwork(ctx, layoutOf(*p.observeCluster(cluster).Settings.OCI, settings))
	if err != nil {
		return findings, err
	}
	if !slices.ContainsFunc(doubts, overruled) {
		findings = append(findings, soundNetworkFinding)
	}
	findings = append(findings, doubts...)

	options, err := p.nodeOptions(ctx, adapt.Deref(live.CompartmentId))
	if _, isStock := options.stock(live.image().id); err == nil && !isStock {
		findings = append(findings, fmt.Sprintf("the pool boots %s, which Oracle does not list as an OKE image",
			live.image().name))
	}
	// A script may reach the boot step in a way that cannot be seen here, which a ready node would prove.
	joined := slices.ContainsFunc(pool.Nodes, func(node cloud.Node) bool { return node.State == cloud.Ready })
	if displacesBoot(scriptIn(live.raw)) {
		if !joined {
			return findings, cloud.Errorf(cloud.Invalid, bootProblem, pool.Name).WithHint(
				"add that step to oci.userData, and apply again")
		}
		findings = append(findings, fmt.Sprintf(bootProblem, pool.Name))
	}
	return findings, nil
}
