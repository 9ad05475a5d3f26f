package frame

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// deploy starts a workload whose pods are ready at once, on the ready nodes of a pool.
func (r *running) deploy(now time.Time, d Drift) error {
	if d.Replicas < 1 || d.Replicas > maxDriftSize || d.MinAvailable < 0 || d.MinAvailable > maxDriftSize {
		return fmt.Errorf("replicas must be from 1 to %d, and minAvailable from 0 to as many", maxDriftSize)
	}
	if r.kube == nil {
		return errors.New("this cloud's clusters have no Kubernetes API")
	}
	r.kube.catchUp(now)
	named, found := Find(r.service.Resources(now), func(res Resource) bool {
		return res.Kind == "cluster" && res.Name == d.Cluster
	})
	if !found {
		return fmt.Errorf("there is no cluster %q", d.Cluster)
	}
	cluster, _ := r.kube.cloud.KubeCluster(now, named.ID)
	var machines []*Node
	for _, node := range cluster.Nodes {
		if (node.Pool == d.Pool || node.PoolID == d.Pool) && node.Machine.State(now) == Ready {
			machines = append(machines, node.Machine)
		}
	}
	if len(machines) == 0 {
		return fmt.Errorf("cluster %q has no pool %q with a ready node", d.Cluster, d.Pool)
	}

	state := r.kube.stateOf(named.ID)
	w := &workload{
		Name:     fmt.Sprintf("workload-%d", len(state.Workloads)+1),
		Replicas: d.Replicas, MinAvailable: d.MinAvailable, LowestReady: d.Replicas,
	}
	w.replenish(now)
	for i, p := range w.Pods {
		p.Machine, p.Placed, p.ReadyAt = machines[i%len(machines)].ID, now, now
	}
	state.Workloads = append(state.Workloads, w)
	r.kube.save(state)
	return nil
}

// workloadReport is one entry of /_sim/workloads.
type workloadReport struct {
	Cluster     string `json:"cluster"`
	Replicas    int    `json:"replicas"`
	Ready       int    `json:"ready"`
	LowestReady int    `json:"lowestReady"`
	Killed      int    `json:"killed"`
}

func (s *Server) getWorkloads(req *http.Request) (any, error) {
	only, reports := req.FormValue("cluster"), []workloadReport{}
	for _, cloud := range s.clouds {
		if cloud.kube == nil {
			continue
		}
		err := cloud.locked(func() error {
			now := time.Now()
			cloud.kube.react(now)
			for _, state := range cloud.kube.states.All() {
				cluster, _ := cloud.kube.cloud.KubeCluster(now, state.ClusterID)
				if only != "" && cluster.Name != only {
					continue
				}
				for _, w := range state.Workloads {
					reports = append(reports,
						workloadReport{cluster.Name, w.Replicas, w.ready(now), w.LowestReady, w.Killed})
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return reports, nil
}
