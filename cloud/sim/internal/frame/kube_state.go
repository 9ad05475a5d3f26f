package frame

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// The operations of Kubernetes whose durations /_sim/durations can override.
const (
	podStart, podStartTime = "pod-start", 20 * time.Second
	podStop, podStopTime   = "pod-stop", 10 * time.Second
)

// kubeState is what a cluster's Kubernetes holds beyond what its cloud knows.
type kubeState struct {
	ClusterID string `json:"clusterId"`
	// Edits are by the machine's id, so that a later node of the same name inherits none.
	Edits     map[string]nodeEdit `json:"edits"`
	Workloads []*workload         `json:"workloads"`
	// Next is when a node or a pod next changes by itself, if one will.
	Next time.Time `json:"next,omitzero"`
}

// nodeEdit is what clients have written to a Node.
type nodeEdit struct {
	Revision    int               `json:"revision"`
	Cordoned    time.Time         `json:"cordoned,omitzero"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// workload is a Deployment and, unless MinAvailable is 0, its disruption budget.
type workload struct {
	Name         string `json:"name"`
	Replicas     int    `json:"replicas"`
	MinAvailable int    `json:"minAvailable"`
	LowestReady  int    `json:"lowestReady"`
	Killed       int    `json:"killed"`
	Pods         []*pod `json:"pods"`
}

type pod struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	// Machine is empty while no node can take the pod.
	Machine string    `json:"machine,omitempty"`
	Placed  time.Time `json:"placed,omitzero"`
	ReadyAt time.Time `json:"readyAt,omitzero"`
	// GoneAt is set once the pod is terminating.
	GoneAt time.Time `json:"goneAt,omitzero"`
}

func (p *pod) terminating() bool { return !p.GoneAt.IsZero() }

func (p *pod) ready(now time.Time) bool { return Passed(p.ReadyAt, now) && !p.terminating() }

func (w *workload) ready(now time.Time) int {
	return len(Where(w.Pods, func(p *pod) bool { return p.ready(now) }))
}

func (w *workload) disruptionsAllowed(now time.Time) int { return max(w.ready(now)-w.MinAvailable, 0) }

// kubernetes plays the Kubernetes of one cloud's clusters, under that cloud's lock.
type kubernetes struct {
	world  *World
	cloud  KubeService
	states *Store[kubeState]
}

// stateOf returns a cluster's state, which is stored only once somebody saves it.
func (k *kubernetes) stateOf(clusterID string) *kubeState {
	if state, ok := k.states.Get(clusterID); ok {
		return state
	}
	return &kubeState{ClusterID: clusterID, Edits: map[string]nodeEdit{}}
}

// save also forgets the clusters that are gone.
func (k *kubernetes) save(state *kubeState) {
	k.states.Put(state.ClusterID, state)
	servers := k.cloud.KubeServers()
	for _, other := range k.states.All() {
		if _, exists := servers[other.ClusterID]; !exists && len(other.Workloads) == 0 {
			k.states.Delete(other.ClusterID)
		}
	}
}

// catchUp plays each moment up to now at which something was due, in order. So what
// workloads suffer is the same however seldom anybody looks.
func (k *kubernetes) catchUp(now time.Time) {
	if k == nil {
		return
	}
	for _, state := range k.states.All() {
		for Passed(state.Next, now) {
			k.play(state, state.Next)
		}
	}
}

// react lets the workloads feel what a call has done.
func (k *kubernetes) react(now time.Time) {
	if k == nil {
		return
	}
	k.catchUp(now)
	for _, state := range k.states.All() {
		if len(state.Workloads) > 0 {
			k.play(state, now)
		}
	}
}

// play does at one moment what the controllers, the scheduler and the kubelets would.
func (k *kubernetes) play(state *kubeState, now time.Time) {
	cluster, exists := k.cloud.KubeCluster(now, state.ClusterID)
	if !exists {
		state.Next = time.Time{}
		k.states.Delete(state.ClusterID)
		return
	}
	working := map[string]*Node{}
	var open []*Node
	due := []time.Time{cluster.Next}
	for _, node := range cluster.Nodes {
		machine := node.Machine
		due = append(due, machine.Settles, machine.GoneAt)
		if machine.State(now) != Ready {
			continue
		}
		working[machine.ID] = machine
		if state.Edits[machine.ID].Cordoned.IsZero() {
			open = append(open, machine)
		}
	}

	changed := false
	for _, w := range state.Workloads {
		before := slices.Clone(w.Pods)
		w.dropEnded(working, now)
		w.LowestReady = min(w.LowestReady, w.ready(now))
		w.replenish(now)
		for _, p := range w.Pods {
			if p.Machine == "" && len(open) > 0 {
				w.place(p, open, now)
				p.ReadyAt = now.Add(k.world.Takes(podStart, podStartTime))
				changed = true
			}
			due = append(due, p.ReadyAt, p.GoneAt)
		}
		changed = changed || !slices.Equal(before, w.Pods)
	}

	var next time.Time
	if due = Where(due, now.Before); len(due) > 0 {
		next = slices.MinFunc(due, time.Time.Compare)
	}
	if changed || !next.Equal(state.Next) {
		state.Next = next
		k.states.Put(state.ClusterID, state)
	}
}

// dropEnded removes the pods that have terminated, and those whose machine has stopped or has booted since.
func (w *workload) dropEnded(working map[string]*Node, now time.Time) {
	w.Pods = slices.DeleteFunc(w.Pods, func(p *pod) bool {
		machine := working[p.Machine]
		lost := p.Machine != "" && (machine == nil || machine.Settles.After(p.Placed))
		if lost && !p.terminating() {
			w.Killed++
		}
		return lost || Passed(p.GoneAt, now)
	})
}

// replenish makes a successor for each pod that is gone or terminating.
func (w *workload) replenish(now time.Time) {
	for range w.Replicas - len(Where(w.Pods, func(p *pod) bool { return !p.terminating() })) {
		w.Pods = append(w.Pods, &pod{Name: fmt.Sprintf("%s-%s", w.Name, RandomID(Alphanum, 10)), Created: now})
	}
}

// place puts a pod on the machine that has the fewest of its workload.
func (w *workload) place(p *pod, machines []*Node, now time.Time) {
	load := map[string]int{}
	for _, other := range w.Pods {
		load[other.Machine]++
	}
	emptiest := slices.MinFunc(machines, func(a, b *Node) int { return cmp.Compare(load[a.ID], load[b.ID]) })
	p.Machine, p.Placed = emptiest.ID, now
}
