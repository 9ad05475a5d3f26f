package starter

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/fleet"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/stored"
)

// waves is a rollout's file, applied to the clusters of one command.
type waves struct {
	file spec.Rollout
	// of gives the index of each cluster's wave.
	of map[string]int
	// digest tells the same command from another.
	digest string
}

func registerRollout(command *cobra.Command, path *string) {
	command.Flags().Var((*outFile)(path), "rollout", "change the clusters in the waves of this `file`")
	must(command.MarkFlagFilename("rollout", "yaml", "yml", "json"))
}

// wavesOf sorts clusters into the waves of the file at path, or else of a saved plan. With neither it returns nil.
func (a *app) wavesOf(ctx context.Context, path string, saved *spec.Rollout, goals []record.Goal) (*waves, error) {
	if path == "" && saved == nil {
		return nil, nil
	}
	data, err := json.Marshal(saved) // it is checked as a file would be
	if path != "" {
		data, err = a.readFile(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	file, err := spec.ParseRollout(cmp.Or(path, "the saved plan's rollout"), data)
	if err != nil {
		return nil, err
	}
	if saved != nil && digestOf(*saved, nil) != digestOf(file, nil) {
		return nil, usage("the plan was saved with other waves than those of %s", path).
			WithHint("leave --rollout out, or plan again")
	}

	w := &waves{file: file, of: map[string]int{}, digest: digestOf(file, goals)}
	left, labelled := slices.Clone(goals), labelsIn(goals)
	for i, wave := range file.Spec.Waves {
		selector, err := labels.Parse(wave.Selector)
		if err != nil {
			return nil, err
		}
		requirements, _ := selector.Requirements()
		if slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() == record.KeyState }) {
			return nil, usage("the wave %s selects by %s, which the rollout itself changes", wave.Name, record.KeyState).
				WithHint("give that to -l instead")
		}
		a.warnOfUnusedKeys("the wave "+wave.Name, requirements, labelled)
		before := len(left)
		left = slices.DeleteFunc(left, func(goal record.Goal) bool {
			w.of[goal.Name] = i
			return selector.Matches(labels.Set(labelsOf(*goal.Spec, "")))
		})
		if len(left) == before {
			a.log.Warn("the wave %s selects no cluster", wave.Name)
		}
	}
	if len(left) > 0 {
		who := left[0].Name
		if len(left) > 1 {
			who += fmt.Sprintf(" and %d more", len(left)-1)
		}
		return nil, usage("no wave of the rollout %s selects %s", file.Metadata.Name, who).
			WithHint("label them, leave them out with -l, or end the rollout with a wave that has no selector")
	}
	return w, nil
}

func digestOf(file spec.Rollout, goals []record.Goal) string {
	lines := make([]string, len(goals))
	for i, goal := range goals {
		lines[i] = goal.Asked() + " " + goal.Spec.Digest()
	}
	slices.Sort(lines)
	encoded, _ := json.Marshal([]any{file, lines}) // text and numbers always encode
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

func labelsIn(goals []record.Goal) []labels.Set {
	labelled := make([]labels.Set, len(goals))
	for i, goal := range goals {
		labelled[i] = goal.Spec.Metadata.Labels
	}
	return labelled
}

func goalsIn(entries []stored.Entry) []record.Goal {
	goals := make([]record.Goal, len(entries))
	for i, entry := range entries {
		goals[i] = entry.Goal
	}
	return goals
}

// rolloutOf returns the rollout of the clusters that have anything to change, before it has begun.
func (w *waves) rolloutOf(entries []stored.Entry, parallel limit) (rollout.Rollout, []record.Request) {
	r := rollout.Rollout{Name: w.file.Metadata.Name, Digest: w.digest, MaxFailures: w.file.Spec.MaxFailures}
	for _, wave := range w.file.Spec.Waves {
		r.Waves = append(r.Waves, rollout.Wave{Wave: wave})
	}
	var requests []record.Request
	accounts := map[record.Search]int{}
	for _, entry := range entries {
		goal, approval := entry.Goal, entry.Preview.Approval
		if entry.Preview.Current {
			continue
		}
		account := record.Search{Cloud: goal.Spec.Spec.Cloud, Account: goal.Spec.Spec.Account}
		if _, known := accounts[account]; !known {
			accounts[account] = len(accounts)
		}
		wave := &r.Waves[w.of[goal.Name]]
		wave.Clusters = append(wave.Clusters, rollout.Cluster{
			Name: goal.Name, Digest: rollout.ShortDigest(approval.Digest), Account: accounts[account],
		})
		requests = append(requests, record.Request{Goal: goal, Approval: approval})
	}
	r.Parallel = cmp.Or(int(parallel), fleet.Share(max(len(accounts), 1)))
	return r, requests
}

// planned is the waves as a plan shows them.
func (w *waves) planned(entries []stored.Entry) *result.Rollout {
	if w == nil {
		return nil
	}
	r, _ := w.rolloutOf(entries, 0)
	return result.PlannedRollout(&r)
}

// saved is what a saved plan keeps.
func (w *waves) saved() *spec.Rollout {
	if w == nil {
		return nil
	}
	return &w.file
}

// joinRollout follows the open rollout that the same command began, if there is one.
func (a *app) joinRollout(ctx context.Context, s *session, c *change) (joined bool, _ error) {
	if c.waves == nil {
		return false, nil
	}
	if c.maxFailures != nil {
		return false, usage("--max-failures does not go with a rollout").WithHint("set maxFailures in its file")
	}
	open, err := s.Rollout(ctx, c.waves.file.Metadata.Name)
	switch {
	case err != nil || open == nil || open.Over():
		return false, err
	case !open.Begun:
		return false, nil // its command was cut short, and this one takes its place once it is approved
	case open.Digest != c.waves.digest:
		return false, engine.RolloutBusy(open)
	}
	a.log.Say("Joining the rollout %s, which %s began.", open.Name, open.By)
	return true, a.runRollout(ctx, s, open, nil, c.following)
}

// reviewRollout shows the waves wherever the plan was shown, before anybody is asked to approve them.
func (a *app) reviewRollout(s *session, entries []stored.Entry, tasks []fleet.Task, c *change, ask bool) error {
	if c.waves == nil {
		return nil
	}
	planned := c.waves.planned(entries)
	if a.output != jsonOutput {
		a.out.Waves(planned)
		a.out.Say("")
	}
	if ask && (a.output == jsonOutput || !a.out.Terminal) {
		a.log.Waves(planned)
	}
	return a.refuseRollout(s, tasks)
}

// refuseRollout refuses the whole if any cluster cannot be in it, since that one may be the canary.
func (a *app) refuseRollout(s *session, tasks []fleet.Task) error {
	clusters := make([]result.Cluster, len(tasks))
	var unfit *result.Cluster
	for i, task := range tasks {
		cluster := task.Cluster
		if task.Job != nil {
			cluster = cluster.Failing(task.Job.Busy(cluster.Name))
		}
		clusters[i] = cluster
		if cluster.Standing >= result.Incomplete && (unfit == nil || cluster.Standing > unfit.Standing) {
			unfit = &clusters[i]
		}
	}
	if unfit == nil {
		return nil
	}
	a.report(s, clusters, func() {})
	refusal := cloud.Errorf(unfit.Error.Class, "the rollout was not begun, because of %s", unfit.Name)
	refusal.Code = unfit.Error.Code
	return refusal.WithHint("put that right, or leave the cluster out with -l; nothing was changed")
}

// startRollout takes the place of the jobs of an approved apply.
func (a *app) startRollout(
	ctx context.Context, s *session, entries []stored.Entry, tasks []fleet.Task, c *change,
) error {
	if err := a.refuseRollout(s, tasks); err != nil {
		return err
	}
	r, requests := c.waves.rolloutOf(entries, c.parallel)
	r.ID, r.By, r.Started = rand.Text(), s.by, a.out.Now().UTC()
	planned := make([]result.Cluster, len(tasks))
	for i, task := range tasks {
		planned[i] = task.Cluster
	}
	if len(requests) == 0 {
		r.Begun, r.Ended = true, r.Started
		a.reportRollout(s, &r, planned)
		return nil
	}
	if payload.Size(r) > payload.MaxRollout {
		return usage("%d clusters are too many for one rollout", len(requests)).WithHint("split them with -l")
	}

	open, err := s.Rollout(ctx, r.Name)
	if err == nil && open != nil && !open.Over() && !open.Begun {
		err = s.Steer(ctx, r.Name, rollout.Command{Verb: rollout.Abort, ID: open.ID, Reason: "its command was run again"})
	}
	if err != nil {
		return err
	}
	stop := a.log.Busy(func() string { return "Staging the specs" })
	refusals, err := s.StartRollout(ctx, r, requests)
	stop()
	if err != nil {
		return err
	}
	for i := range tasks {
		if refusal := refusals[tasks[i].Cluster.Name]; refusal != nil {
			tasks[i].Cluster = tasks[i].Cluster.Failing(refusal)
		}
	}
	if err := a.refuseRollout(s, tasks); err != nil {
		return err
	}
	r.Begun = true
	return a.runRollout(ctx, s, &r, planned, c.following)
}

// runRollout lets this command's engine work on a rollout, and follows it.
func (a *app) runRollout(
	ctx context.Context, s *session, r *rollout.Rollout, planned []result.Cluster, how following,
) error {
	names := []string{record.RolloutID(r.Name)}
	for _, wave := range r.Waves {
		for _, cluster := range wave.Clusters {
			names = append(names, cluster.Name)
		}
	}
	if err := s.Work(names...); err != nil {
		return err
	}
	if how.detach {
		a.reportRollout(s, r, planned)
		return nil
	}
	return a.followRollout(ctx, s, r, planned, how)
}
