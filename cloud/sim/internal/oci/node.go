package oci

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// The ways in which a node fails here, beyond the frame's.
const (
	cutOff        frame.Failure = "cut-off"      // the network keeps it from registering
	podsCutOff    frame.Failure = "pods-cut-off" // the network keeps its pods from the endpoint
	podsTimedOut  frame.Failure = "pods-timed-out"
	overLimit     frame.Failure = "over-limit"
	quietlyDenied frame.Failure = "quietly-denied" // over a limit that the work request's error does not name
)

const (
	registerTimeout = 25 * time.Minute
	launchFailure   = 24 * time.Second

	noCapacityMessage = "Out of host capacity."
	limitMessage      = "The following service limits were exceeded: standard-e4-core-count. " +
		"Request a service limit increase from the service limits page in the console."
	registerAdvice = "First, confirm that network prerequisites have been met. If they have, troubleshoot the " +
		"problem by running the Node Doctor script on the node(s) experiencing the issue. The " +
		"prerequisites cover the route tables, gateways and security rules of the subnets of the " +
		"worker nodes and of the Kubernetes API endpoint, and are set out in the documentation under " +
		"Network Resource Configuration for Cluster Creation and Deployment. The Node Doctor script " +
		"is installed on every managed node. It can be run over SSH or with the Run Command feature, " +
		"and can gather a support bundle. If the problem remains, open a service request, and attach " +
		"that bundle together with the identifier of this work request."
)

type node struct {
	frame.Node
	Serial     int
	Subnet     string
	Groups     []string    `json:",omitempty"`
	Pods       *podNetwork `json:",omitempty"`
	Template   string      // of the pool's settings at launch
	Machine    *machine    `json:",omitempty"`
	LaunchedBy string      `json:",omitempty"` // a work request
	Booted     time.Time   // when it starts trying to register
	Rebooted   time.Time   `json:",omitzero"` // when its last reboot ends

	// Condemned marks a node that the pool's current or next work removes.
	Condemned      bool `json:",omitempty"`
	EvictionFailed bool `json:",omitempty"`
}

// launched reports whether there is, or is going to be, an instance behind the node.
func (n *node) launched() bool {
	return n.Failure != frame.SoldOut && n.Failure != overLimit && n.Failure != quietlyDenied
}

func (p *pool) liveNodes() []*node {
	return frame.Where(p.Nodes, func(n *node) bool { return n.Deleted.IsZero() })
}

// keptNodes returns the nodes that count towards the pool's size.
func (p *pool) keptNodes() []*node {
	return frame.Where(p.Nodes, func(n *node) bool { return n.Deleted.IsZero() && !n.Condemned })
}

func (p *pool) nodesThatAre(state frame.NodeState, now time.Time) []*node {
	return frame.Where(p.Nodes, func(n *node) bool { return n.State(now) == state })
}

func (p *pool) instance(id string, now time.Time) *node {
	n, _ := frame.Find(p.Nodes, func(n *node) bool { return n.ID == id && n.launched() && n.State(now) != frame.Gone })
	return n
}

func (s *service) longGone(n *node, now time.Time) bool {
	return n.State(now) == frame.Gone && (!n.launched() || now.Sub(n.GoneAt) > s.world.Scale(afterlife))
}

func (p *pool) nodesPerZone() map[string]int {
	count := map[string]int{}
	for _, n := range p.keptNodes() {
		count[n.Zone]++
	}
	return count
}

// addNodes adds ready nodes, each to the zone that has the fewest.
func (p *pool) addNodes(cl *cluster, count int, at time.Time) []*node {
	config, template, perZone := p.Settings.Config, p.Settings.template(), p.nodesPerZone()
	added := make([]*node, count)
	for i := range added {
		place := slices.MinFunc(config.Placements, func(a, b placement) int {
			return cmp.Compare(perZone[a.AvailabilityDomain], perZone[b.AvailabilityDomain])
		})
		perZone[place.AvailabilityDomain]++
		added[i] = &node{
			Node:   *frame.ReadyNode(cl.newID("instance"), place.AvailabilityDomain, p.Settings.KubernetesVersion, at),
			Serial: p.Launches, Subnet: place.SubnetID, Groups: config.NsgIDs, Pods: config.PodNetwork,
			Template: template, Machine: p.Settings.machine(),
		}
		p.Launches++
	}
	p.Nodes = append(p.Nodes, added...)
	return added
}

// condemnSurplus condemns nodes beyond the pool's size: failed ones first, then
// outdated ones, then from the fullest zone.
func (p *pool) condemnSurplus() {
	template, perZone := p.Settings.template(), p.nodesPerZone()
	expendability := func(n *node) int {
		switch {
		case !n.launched():
			return 3
		case n.Failure != "":
			return 2
		case n.Template != template:
			return 1
		}
		return 0
	}
	for kept := p.keptNodes(); len(kept) > p.size(); kept = p.keptNodes() {
		n := slices.MaxFunc(kept, func(a, b *node) int {
			return cmp.Or(expendability(a)-expendability(b), perZone[a.Zone]-perZone[b.Zone], a.Serial-b.Serial)
		})
		n.Condemned = true
		perZone[n.Zone]--
	}
}

// condemnMisplaced condemns the nodes that an even spread over the pool's
// placements has no room for.
func (p *pool) condemnMisplaced(all bool) {
	placements, perZone := slices.Clone(p.Settings.Config.Placements), p.nodesPerZone()
	slices.SortStableFunc(placements,
		func(a, b placement) int { return perZone[b.AvailabilityDomain] - perZone[a.AvailabilityDomain] })
	room := map[[2]string]int{}
	for i := range p.size() {
		place := placements[i%len(placements)]
		room[[2]string{place.AvailabilityDomain, place.SubnetID}]++
	}
	for _, n := range p.keptNodes() {
		where := [2]string{n.Zone, n.Subnet}
		room[where]--
		n.Condemned = all || room[where] < 0
	}
}

// launch starts nodes, and decides how each will end.
func (s *service) launch(cl *cluster, p *pool, w *work, count int, at time.Time) []*node {
	name, takes := cl.Settings.Name, s.world.Takes(frame.PoolCreate, 4*time.Minute)
	network, startsKubelet := s.network(cl.Region), p.Settings.startsKubelet()
	nodes := p.addNodes(cl, count, at)
	for _, n := range nodes {
		n.LaunchedBy, n.Booted = w.ID, at.Add(takes)
		switch {
		case s.world.Fire(frame.NoQuota, name):
			n.Failure = overLimit
		case s.world.Fire(faultLaunchFailure, name):
			n.Failure = quietlyDenied
		case s.world.Boot(name, &n.Node, at, takes).Failure != "":
		case !startsKubelet, s.world.Fire(faultRegisterTimeout, name):
			n.Failure = frame.NeverJoined
		case s.world.Fire(faultPodNetworkTimeout, name):
			n.Failure = podsTimedOut
		default:
			n.Failure = network.obstacle(cl, n)
		}
		if !n.launched() {
			n.Settles = at.Add(s.world.Scale(launchFailure))
		} else if n.Failure != "" {
			n.Settles = at.Add(max(s.world.Scale(registerTimeout), takes))
		}
	}
	return nodes
}

// obstacle says how the network fails a node, or "" if it does not.
func (n *network) obstacle(cl *cluster, worker *node) frame.Failure {
	config := cl.Settings.EndpointConfig
	endpoint := party{config.SubnetID, config.NsgIDs, *config.IsPublicIPEnabled}
	switch pods := worker.Pods; {
	case !n.joins(party{worker.Subnet, worker.Groups, subnets[worker.Subnet].public}, endpoint, portAPI, portRegister):
		return cutOff
	case pods.CniType == vcnNative && !n.joins(party{pods.PodSubnetIDs[0], pods.PodNsgIDs, false}, endpoint, portAPI):
		return podsCutOff
	}
	return ""
}

// launchProblem is the compute service's refusal to launch the node.
func (n *node) launchProblem() *stateProblem {
	if n.Failure == frame.SoldOut {
		return &stateProblem{"InternalError", noCapacityMessage, new("500")}
	}
	return &stateProblem{"LimitExceeded", limitMessage, new("400")}
}

func (s *service) nodeView(p *pool, n *node, now time.Time) nodeReply {
	view := nodeReply{
		Name: fmt.Sprintf("oke-%s-%d", p.ID[len(p.ID)-11:], n.Serial), NodePoolID: p.ID, KubernetesVersion: n.Version,
		AvailabilityDomain: n.Zone, FaultDomain: fmt.Sprintf("FAULT-DOMAIN-%d", n.Serial%3+1), SubnetID: n.Subnet,
	}
	if n.launched() {
		view.ID, view.PrivateIP = n.ID, n.Address()
	}
	switch state := n.State(now); {
	case state == frame.Gone:
		view.LifecycleState = stateDeleted
	case state == frame.Deleting:
		view.LifecycleState = stateDeleting
	case state == frame.Booting && now.Before(n.Booted):
		view.LifecycleState = stateCreating
	case state == frame.Booting:
		view.LifecycleState, view.LifecycleDetails = stateUpdating, "Waiting for the node to register."
	case now.Before(n.Rebooted):
		view.LifecycleState = stateUpdating
	case n.EvictionFailed:
		view.LifecycleState, view.NodeError = stateActive, &stateProblem{Code: "PodEvictionFailureError",
			Message: evictionMessage}
	case state == frame.Ready:
		view.LifecycleState = stateActive
	case !n.launched():
		view.LifecycleState, view.NodeError = stateCreating, n.launchProblem()
	case n.Failure == frame.Broke:
		view.LifecycleState, view.LifecycleDetails = "INACTIVE", "The instance is stopped."
	default:
		view.LifecycleState = stateUpdating
		view.LifecycleDetails = "The node has not been seen in Kubernetes for more than 20 minutes. " +
			"Check the network configuration."
		if s.world.On(variantNodeError) {
			view.NodeError = &stateProblem{Code: "RegisterTimeOut", Message: n.failureLine()}
		}
	}
	return view
}

// failureLine is what a work request's log says of a failed node.
func (n *node) failureLine() string {
	switch {
	case !n.launched():
		return "Node launch failed: " + n.launchProblem().quoted()
	case n.Failure == podsCutOff, n.Failure == podsTimedOut:
		return "Node " + n.ID + " pod network configuration timeout"
	}
	return "Node " + n.ID + " register timeout"
}

// workError is what a work request's errors say of failed nodes, after their count.
func (n *node) workError() workEntry {
	switch n.Failure {
	case quietlyDenied:
		return workEntry{Code: genericWorkError, Message: "node(s) launch failure"}
	case frame.SoldOut, overLimit:
		return workEntry{Code: genericWorkError, Message: "node(s) launch failure. " + n.launchProblem().quoted()}
	case podsCutOff, podsTimedOut:
		return workEntry{Code: "PodNetworkTimeOut", Message: "node(s) pod network configuration timeout"}
	}
	// The misspelling is Oracle's.
	return workEntry{Code: genericWorkError, Message: "nodes(s) register timeout. " + registerAdvice}
}

func (p *stateProblem) quoted() string {
	return fmt.Sprintf("(%s, %s, false) %s", *p.Status, p.Code, p.Message)
}
