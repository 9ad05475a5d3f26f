package step

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/kube"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Cordon is a node that a step has cordoned.
type Cordon struct {
	// Spent is how long it has been draining while an engine ran.
	Spent time.Duration `json:"spent,omitempty"`
	// Taken means that the cloud was, or may have been, asked to take it, so that no pod should go back to it.
	Taken bool `json:"taken,omitempty"`
}

// next is plan.Next, with one round of whatever the move asks of Kubernetes.
func (s *Session) next(ctx context.Context, task *Task) (plan.Move, error) {
	progress := &task.Progress
	move := plan.Next(s.in, task.Step, progress.Past)
	if move.Drain == nil {
		return move, nil
	}
	progress.trackCordons(*move.Drain)
	for _, node := range move.Drain.Uncordon {
		if err := s.kube.Uncordon(ctx, node); err != nil {
			return move, s.fromKubernetes(ctx, err)
		}
	}
	if len(move.Drain.Evict) == 0 {
		s.evicted = time.Time{}
		return move, nil
	}

	left, err := s.evict(ctx, task, *move.Drain)
	if err != nil {
		return move, err
	}
	s.in.Kube.Empty = map[string]bool{}
	for _, node := range move.Drain.Evict {
		s.in.Kube.Empty[node] = !slices.ContainsFunc(left, func(drain kube.Drain) bool { return drain.Node == node })
	}
	move = plan.Next(s.in, task.Step, progress.Past)
	if move.Write == nil && len(left) > 0 {
		// The drain has a timeout of its own.
		progress.advance()
		move.Wait = describeDrains(left)
	}
	return move, nil
}

// trackCordons keeps the nodes that are cordoned for the step, or are about to be.
func (p *Progress) trackCordons(drain plan.Drain) {
	cordons := map[string]Cordon{}
	for _, node := range slices.Concat(drain.Cordoned, drain.Evict) {
		cordon, known := p.Cordons[node]
		// Of one that an earlier job cordoned, nothing says that it was not taken.
		cordon.Taken = cordon.Taken || !known && !slices.Contains(drain.Evict, node)
		cordons[node] = cordon
	}
	p.Cordons = cordons
}

// took notes the nodes that a write has, or may have, asked the cloud to take.
func (p *Progress) took(drain *plan.Drain) {
	if drain == nil {
		return
	}
	p.Cordons = maps.Clone(p.Cordons)
	for _, node := range drain.Taken {
		p.Cordons[node] = Cordon{Taken: true}
	}
}

// evict cordons nodes and asks once for their pods to go. It returns the nodes that are not yet empty.
func (s *Session) evict(ctx context.Context, task *Task, drain plan.Drain) (left []kube.Drain, err error) {
	settings := *task.Spec.Spec.UpgradeOf(record.SubjectOf(task.Step.ID).Pool).Drain
	timeout, cordons := time.Duration(settings.Timeout), task.Progress.Cordons
	var patient, forced []string
	for _, node := range drain.Evict {
		// Also one that has our note: somebody may have uncordoned it since.
		if !slices.Contains(drain.Cordoned, node) || s.uncordoned[node] {
			if err := s.kube.Cordon(ctx, node, task.Step.ID); err != nil {
				return nil, s.fromKubernetes(ctx, err)
			}
		}
		if settings.Force && cordons[node].Spent >= timeout {
			forced = append(forced, node)
		} else {
			patient = append(patient, node)
		}
	}
	for force, nodes := range map[bool][]string{false: patient, true: forced} {
		if len(nodes) == 0 {
			continue
		}
		drains, err := s.kube.Evict(ctx, nodes, force)
		if err != nil {
			return nil, s.fromKubernetes(ctx, err)
		}
		left = append(left, drains...)
	}

	left = slices.DeleteFunc(left, func(drain kube.Drain) bool {
		// A pod that was deleted gets as long again to end.
		return len(drain.Pods) == 0 || settings.Force && cordons[drain.Node].Spent >= 2*timeout
	})
	slices.SortFunc(left, func(a, b kube.Drain) int { return strings.Compare(a.Node, b.Node) })
	return left, s.bookDrains(cordons, left, settings)
}

// bookDrains charges the time since the last round to the nodes that still have pods, and fails one whose time is up.
func (s *Session) bookDrains(cordons map[string]Cordon, left []kube.Drain, settings spec.Drain) error {
	var ran time.Duration
	if !s.evicted.IsZero() {
		ran = time.Since(s.evicted)
	}
	s.evicted = time.Now()
	for _, drain := range left {
		cordon := cordons[drain.Node]
		if timeout := time.Duration(settings.Timeout); cordon.Spent >= timeout && !settings.Force {
			return s.conn.Scrub(cloud.Errorf(cloud.Timeout, "after %s, still waiting for %s",
				timeout, describeDrains([]kube.Drain{drain})).WithHint(
				"the node is kept, and uncordoned: give the pod room to move, raise upgrade.drain.timeout " +
					"or set upgrade.drain.force, then run the same command again"))
		}
		cordon.Spent += ran
		cordons[drain.Node] = cordon
	}
	return nil
}

// describeDrains words a wait, by the first eviction that is blocked if any is.
func describeDrains(left []kube.Drain) string {
	drain := left[max(0, slices.IndexFunc(left, func(drain kube.Drain) bool { return len(drain.Blocked) > 0 }))]
	what := "node " + drain.Node
	if len(left) > 1 {
		what += fmt.Sprintf(" and %d more", len(left)-1)
	}
	return fmt.Sprintf("%s%s, on %s", drainWait, obstacleTo(drain), what)
}

func obstacleTo(drain kube.Drain) string {
	if len(drain.Blocked) == 0 {
		return fmt.Sprintf("pod %s has yet to end", drain.Pods[0])
	}
	blocked := drain.Blocked[0]
	if blocked.Budget == "" {
		return fmt.Sprintf("pod %s cannot be evicted (%s)", blocked.Pod, blocked.Reason)
	}
	return fmt.Sprintf("the disruption budget %s holds pod %s", blocked.Budget, blocked.Pod)
}

const drainWait = "a drain: "

// AwaitsDrain reports whether the step is waiting for pods to leave a node.
func (p Progress) AwaitsDrain() bool { return strings.HasPrefix(p.Waiting, drainWait) }

// Uncordon gives back the nodes that a step was draining, for when it has failed or is stopped.
// Any that it cannot stay in the progress, and the next apply finds them.
func (s *Session) Uncordon(ctx context.Context, progress *Progress) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), kubeTimeout)
	defer cancel()
	cordons := maps.Clone(progress.Cordons)
	maps.DeleteFunc(cordons, func(node string, cordon Cordon) bool {
		return !cordon.Taken && s.connectKubernetes(ctx) == nil && s.kube.Uncordon(ctx, node) == nil
	})
	progress.Cordons = cordons
}

// forgetRebuilds stops doubting the reads of a node that is rebuilt in place, once they show that or have had time to.
func (s *Session) forgetRebuilds(progress *Progress) {
	progress.Past.Rebuilding = slices.DeleteFunc(slices.Clone(progress.Past.Rebuilding), func(id string) bool {
		for _, pool := range s.in.Pools {
			if pool.Found != nil && slices.ContainsFunc(pool.Found.Nodes, func(node cloud.Node) bool {
				return node.ID == id && node.State != cloud.Ready
			}) {
				return true
			}
		}
		return !progress.wroteWithin(s.Timing().Settle)
	})
}
