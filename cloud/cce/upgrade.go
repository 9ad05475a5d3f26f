package cce

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

const (
	workflowsPath = clusterPath + "/operation/upgradeworkflows"
	precheckPath  = clusterPath + "/operation/precheck"
	upgradePath   = clusterPath + "/operation/upgrade"
)

// stage is an upgrade's workflow, pre-check or task.
type stage struct {
	Metadata metadata
	Spec     struct {
		hop
		// Version is a task's name for From.
		Version string
	}
	Status struct {
		Phase, Message, Progress             string
		ClusterCheckStatus, AddonCheckStatus checks
		NodeCheckStatus                      struct{ NodeStageStatus []checks }
	}
}

func (s stage) id() string { return s.Metadata.UID }

// checks are a pre-check's items for the cluster, its addons or a node.
type checks struct {
	NodeInfo    struct{ Name string }
	ItemsStatus []struct{ Name, Phase, Message string }
}

// findings returns what a pre-check objects to.
func (s stage) findings() string {
	const most = 5
	var failed []string
	status := s.Status
	groups := []checks{status.ClusterCheckStatus, status.AddonCheckStatus}
	for _, group := range append(groups, status.NodeCheckStatus.NodeStageStatus...) {
		for _, item := range group.ItemsStatus {
			if item.Phase == "Failed" {
				failed = append(failed, adapt.Words(group.NodeInfo.Name, item.Name, item.Message))
			}
		}
	}
	if len(failed) > most {
		failed = append(failed[:most], fmt.Sprintf("%d more", len(failed)-most))
	}
	return adapt.Words(status.Message, strings.Join(failed, "; "))
}

// halt says that an upgrade's task has failed or is paused.
func (s stage) halt() string {
	how := map[string]string{"Failed": "has failed", "Pause": "is paused"}[s.Status.Phase]
	if how != "" && s.Status.Progress != "" {
		how += " at " + strings.TrimSuffix(s.Status.Progress, "%") + "%"
	}
	return adapt.Words(fmt.Sprintf("the upgrade to %s (task %s) %s", s.Spec.To, s.id(), how), s.Status.Message)
}

// hop is one step of an upgrade.
type hop struct {
	ClusterID string `json:"clusterID"`
	From      string `json:"clusterVersion"`
	To        string `json:"targetVersion"`
}

// includes reports whether a stage belongs to this hop, and not to the one that led to the same minor version.
func (h hop) includes(s stage) bool {
	return minorOf(s.Spec.To) == minorOf(h.To) && adapt.CompareVersions(s.Spec.To, h.From) > 0
}

func (h hop) onlyPatches() bool { return minorOf(h.From) == minorOf(h.To) }

type upgradeRequest struct {
	Metadata struct {
		Kind       string `json:"kind"`
		APIVersion string `json:"apiVersion"`
	} `json:"metadata"`
	Spec struct {
		Action struct {
			To       string `json:"targetVersion"`
			Strategy struct {
				Type    string `json:"type"`
				Rolling struct {
					Step int `json:"userDefinedStep"`
				} `json:"inPlaceRollingUpdate"`
			} `json:"strategy"`
		} `json:"clusterUpgradeAction"`
	} `json:"spec"`
}

func minorOf(version string) int {
	major, minor, _ := spec.Minor(version)
	return major*1000 + minor
}

// lastTask returns the newest upgrade that the cluster is in or has yet to finish, or nil.
func (p *provider) lastTask(ctx context.Context, cluster wireCluster) (*stage, error) {
	task, err := p.latest(ctx, upgradePath+"/tasks", cluster.id(), func(s stage) bool {
		return cluster.Status.Phase == phaseUpgrading || adapt.CompareVersions(s.Spec.To, cluster.exactVersion()) > 0
	})
	if refusal := cloud.AsError(err); err != nil && refusal.Status == http.StatusForbidden {
		return nil, refusal.WithHint(
			"Huawei Cloud opens its upgrade calls to an account on request: ask its support, or upgrade in the console")
	}
	return task, err
}

// noteHaltedUpgrade looks at the task, since no phase of a cluster says that its upgrade has stopped. Such a
// cluster is Ready, so that UpgradeCluster is called again. If the task cannot be read, the phase stands.
func (p *provider) noteHaltedUpgrade(ctx context.Context, cluster wireCluster, observed *cloud.Cluster) {
	task, err := p.lastTask(ctx, cluster)
	if err != nil || task == nil || task.Status.Phase != "Failed" && task.Status.Phase != "Pause" {
		return
	}
	observed.Version = cmp.Or(task.Spec.Version, observed.Version)
	observed.Health = cloud.Health{
		State: cloud.Ready, Detail: task.halt(), Problem: &cloud.Error{Class: cloud.Transient, Message: task.halt()},
	}
}

// UpgradeCluster finds how far the step has come, so that no stage is started twice.
func (p *provider) UpgradeCluster(ctx context.Context, have cloud.Cluster) error {
	cluster, err := p.findCluster(ctx, have.ID)
	if err != nil {
		return err
	}
	task, err := p.lastTask(ctx, cluster)
	switch {
	case err != nil:
		return err
	case task != nil && task.Status.Phase == "Failed":
		if err := p.change(ctx, have.ID, write(http.MethodPost, nil, upgradePath+"/retry", have.ID), nil); err != nil {
			return err
		}
		return cloud.Errorf(cloud.Busy, "%s, and has been resumed", task.halt()).WithHint(
			"if it fails again, the cluster's upgrade page in the console shows the step")
	case task != nil && task.Status.Phase == "Pause":
		return cloud.Errorf(cloud.Invalid, "%s", task.halt()).WithHint("continue it in the console, then apply again")
	case task != nil && task.running():
		return cloud.Errorf(cloud.Busy, "the upgrade to %s is %s", task.Spec.To, task.Status.Phase)
	}

	next, err := p.nextHop(ctx, have.ID)
	if err != nil {
		return err
	}
	workflow, err := p.latest(ctx, workflowsPath, have.ID, func(s stage) bool {
		return next.includes(s) && s.Status.Phase != "Success" && s.Status.Phase != "Cancel"
	})
	if err != nil {
		return err
	}
	if workflow == nil {
		return p.begin(ctx, workflowsPath, "WorkFlowTask", next, "preparing the upgrade")
	}
	// The later stages want the versions exactly as the workflow spells them.
	next.From, next.To = cmp.Or(workflow.Spec.From, next.From), workflow.Spec.To
	return p.upgradeIfChecked(ctx, next)
}

func (p *provider) upgradeIfChecked(ctx context.Context, next hop) error {
	id := next.ClusterID
	runCheck := func() error {
		return p.begin(ctx, precheckPath, "PreCheckTask", next, "checking the cluster for the upgrade")
	}
	check, err := p.latest(ctx, precheckPath+"/tasks", id, next.includes)
	switch settle := time.Duration(p.conn.Account.Timing.Settle); {
	case err != nil:
		return err
	case check == nil:
		return runCheck()
	case check.running():
		return cloud.Errorf(cloud.Busy, "the pre-check for %s is %s", next.To, check.Status.Phase)
	case check.Status.Phase != "Success" && !check.ended().IsZero() && time.Since(check.ended()) > settle:
		return runCheck()
	case check.Status.Phase != "Success":
		return cloud.Errorf(cloud.Invalid, "%s", adapt.Words(
			fmt.Sprintf("the pre-check for %s (task %s) failed", next.To, check.id()), check.findings())).WithHint(
			"the cluster's upgrade page in the console lists what to fix; an apply checks anew once this result is %s old",
			settle)
	}

	const mostAtOnce = 120
	var body upgradeRequest
	action := &body.Spec.Action
	body.Metadata.Kind, body.Metadata.APIVersion = "UpgradeTask", "v3"
	action.To, action.Strategy.Type = next.To, "inPlaceRollingUpdate"
	action.Strategy.Rolling.Step = min(max(adapt.Deref(p.cluster.Spec.Upgrade).MaxUnavailable, 1), mostAtOnce)
	err = p.change(ctx, id, write(http.MethodPost, body, upgradePath, id), nil)
	if err != nil && cloud.AsError(err).Code == codePrecheckExpired {
		return runCheck()
	}
	if err == nil && next.onlyPatches() {
		return adapt.Begun("CCE is patching the cluster to %s, which it asks for before the next minor version", next.To)
	}
	return err
}

func (p *provider) begin(ctx context.Context, path, kind string, next hop, doing string) error {
	body := object[hop]{Kind: kind, APIVersion: "v3", Spec: next}
	if err := p.change(ctx, next.ClusterID, write(http.MethodPost, body, path, next.ClusterID), nil); err != nil {
		return err
	}
	return adapt.Begun("CCE is %s to %s", doing, next.To)
}

func (s stage) running() bool {
	return !slices.Contains([]string{"Success", "Failed", "Error"}, s.Status.Phase)
}

func (s stage) ended() time.Time { return timeOf(cmp.Or(s.Metadata.Updated, s.Metadata.Created)) }

// latest returns the newest stage that counts, or nil.
func (p *provider) latest(
	ctx context.Context, path, clusterID string, counts func(stage) bool,
) (newest *stage, err error) {
	all, err := readList[stage](ctx, p, get(path, clusterID))
	for _, s := range all {
		if counts(s) && (newest == nil || !timeOf(s.Metadata.Created).Before(timeOf(newest.Metadata.Created))) {
			newest = &s
		}
	}
	return newest, err
}

// nextHop is the longest step that CCE offers without passing the spec's version. It may be only a patch.
func (p *provider) nextHop(ctx context.Context, clusterID string) (hop, error) {
	var info struct {
		Spec struct {
			VersionInfo struct {
				Release, Patch string
				TargetVersions []string
			}
		}
	}
	if err := p.call(ctx, get(clusterPath+"/upgradeinfo", clusterID), &info); err != nil {
		return hop{}, err
	}
	runs, want := info.Spec.VersionInfo, p.cluster.Spec.Version
	from := strings.TrimSuffix(fmt.Sprintf("%s-%s", runs.Release, runs.Patch), "-")
	useful := slices.DeleteFunc(slices.Clone(runs.TargetVersions), func(target string) bool {
		return adapt.CompareVersions(target, from) <= 0 || minorOf(target) > minorOf(want)
	})
	switch {
	case runs.Release == "":
		return hop{}, cloud.Errorf(cloud.Transient, "CCE did not say which version the cluster runs")
	case minorOf(runs.Release) >= minorOf(want):
		return hop{}, cloud.Errorf(cloud.Busy, "the cluster has reached %s, and does not show it yet", runs.Release)
	case len(useful) == 0:
		return hop{}, cloud.Errorf(cloud.Invalid, "CCE offers no upgrade from %s towards %s", runs.Release, want).WithHint(
			"it offers this cluster: %s", cmp.Or(strings.Join(runs.TargetVersions, ", "), "nothing at present"))
	}
	return hop{clusterID, from, slices.MaxFunc(useful, adapt.CompareVersions)}, nil
}
