package oci

import (
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// otherResource is a virtual node pool or a workload mapping. Only a fault makes any, and they can only be listed.
type otherResource struct {
	ID             string `json:"id"`
	ClusterID      string `json:"clusterId"`
	DisplayName    string `json:"displayName,omitempty"`
	Namespace      string `json:"namespace,omitempty"`
	LifecycleState string `json:"lifecycleState"`
}

func (s *service) listVirtualPools(c *frame.Call) (frame.Reply, error) {
	compartment, err := compartmentAsked(c)
	if err != nil {
		return frame.Reply{}, err
	}
	holders := frame.Where(s.holders(c, c.Query("clusterId")), func(cl *cluster) bool {
		return s.world.On(faultOtherResources) && cl.live() && cl.Settings.CompartmentID == compartment
	})
	return answerPage(s, c, holders, func(cl *cluster) otherResource {
		id := "ocid1.virtualnodepool.oc1." + idFiller + cl.Key
		return otherResource{ID: id, ClusterID: cl.ID, DisplayName: "virtual", LifecycleState: stateActive}
	})
}

func (s *service) listWorkloadMappings(c *frame.Call) (frame.Reply, error) {
	cl, err := s.findCluster(c, c.Var("id"))
	if err != nil {
		return frame.Reply{}, err
	}
	var mappings []otherResource
	if s.world.On(faultOtherResources) {
		id := "ocid1.workloadmapping.oc1." + idFiller + cl.Key
		mappings = []otherResource{{ID: id, ClusterID: cl.ID, Namespace: "billing", LifecycleState: stateActive}}
	}
	return answerPage(s, c, mappings, itself)
}

// rebootNode starts work that names the cluster and a node, and no pool.
func (s *service) rebootNode(c *frame.Call) (frame.Reply, error) {
	cl, err := s.findCluster(c, c.Var("id"))
	if err != nil {
		return frame.Reply{}, err
	}
	n, found := s.findInstance(c, c.Var("node"))
	if !found {
		return frame.Reply{}, notFound()
	}
	if w := cl.openWork(n.ID, ""); w != nil {
		return frame.Reply{}, s.busy(w)
	}
	w := cl.begin(opNodeReboot, n.ID, c.Now, s.world.Takes("node-reboot", 5*time.Minute))
	n.Rebooted = w.Due
	s.save(cl)
	event := cl.event("update")
	event.Kind, event.ID, event.Disruptive = "node", n.ID, true
	c.Record(event)
	return accepted(c, w)
}
