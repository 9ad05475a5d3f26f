package oci

import (
	"context"
	"fmt"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"
)

// otherResources names what belongs to a cluster and is out of Slipway's scope. It is only ever a warning.
func (p *provider) otherResources(ctx context.Context, cluster liveCluster) (names []string) {
	if cluster.Type != ce.ClusterTypeEnhancedCluster {
		return nil
	}
	type resource struct{ ID, DisplayName, Namespace, LifecycleState string }
	name := func(what, format string, request outgoing) {
		found, err := list(ctx, what, request, func(r resource) string { return r.ID })
		if err != nil && !forbidden(err) {
			names = append(names, fmt.Sprintf("perhaps %s, which could not be listed: %v", what, err))
		}
		for _, r := range found {
			if r.LifecycleState != stateDeleted {
				names = append(names, fmt.Sprintf(format, r.DisplayName+r.Namespace))
			}
		}
	}
	name("virtual node pools", "the virtual node pool %q", p.fromEngine(ctx, "/virtualNodePools",
		ce.ListVirtualNodePoolsRequest{CompartmentId: &cluster.CompartmentID, ClusterId: &cluster.ID}))
	name("workload mappings", "the workload mapping of namespace %q",
		p.fromEngine(ctx, clusterRoute+"/workloadMappings",
			ce.ListWorkloadMappingsRequest{ClusterId: &cluster.ID}))
	return names
}
