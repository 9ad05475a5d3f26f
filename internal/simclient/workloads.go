package simclient

import (
	"net/url"
	"slices"

	"github.com/stretchr/testify/require"
)

// Workload is how a deployed workload has fared.
type Workload struct {
	Cluster                              string
	Replicas, Ready, LowestReady, Killed int
}

// Deploy runs a workload on a pool, given by the cloud's own name or id. With a minAvailable of 0 it has no budget.
func (c Client) Deploy(cluster, pool string, replicas, minAvailable int) {
	c.T.Helper()
	c.Drift(Drift{
		Cloud: c.cloudOf(cluster), Cluster: cluster, Action: "deploy",
		Pool: pool, Replicas: replicas, MinAvailable: minAvailable,
	})
}

// Workloads lists those of a cluster, oldest first.
func (c Client) Workloads(cluster string) []Workload {
	c.T.Helper()
	return get[Workload](c, "workloads?cluster="+url.QueryEscape(cluster))
}

// NewPatch puts a cluster's nodes out of date.
func (c Client) NewPatch(cluster string) {
	c.T.Helper()
	c.Drift(Drift{Cloud: c.cloudOf(cluster), Cluster: cluster, Action: "new-patch"})
}

func (c Client) cloudOf(cluster string) string {
	c.T.Helper()
	clusters := c.Resources("cluster")
	i := slices.IndexFunc(clusters, func(r Resource) bool { return r.Name == cluster })
	require.GreaterOrEqual(c.T, i, 0, "no cloud has a cluster %s", cluster)
	return clusters[i].Cloud
}
