package ibm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// worker is a node of either kind of cluster.
type worker struct {
	cloud.Node
	poolID string
	// system is the operating system that it runs, where IBM says.
	system string
	// build is the version with its fix pack, and target the one that an update would bring.
	build, target string
	// ailing is set for one that works, with a warning.
	ailing bool
	// noMachine is set for a worker whose machine IBM could not order.
	noMachine, reloading bool
}

type classicWorker struct {
	ID            string `json:"id"`
	PoolID        string `json:"poolid"`
	Location      string `json:"location"`
	State         string `json:"state"`
	Status        string `json:"status"`
	StatusDetails string `json:"statusDetails"`
	ErrorMessage  string `json:"errorMessage"`
	KubeVersion   string `json:"kubeVersion"`
	TargetVersion string `json:"targetVersion"`
	PrivateIP     string `json:"privateIP"`
	Pending       string `json:"pendingOperation"`
}

type vpcWorker struct {
	ID          string                          `json:"id"`
	PoolID      string                          `json:"poolID"`
	Location    string                          `json:"location"`
	Health      struct{ State, Message string } `json:"health"`
	Lifecycle   lifecycle                       `json:"lifecycle"`
	KubeVersion struct{ Actual, Target string } `json:"kubeVersion"`
}

// workerStates are the words of a worker's life that both kinds share. One that
// is short of memory or disk, in warning, works; one that IBM cannot reach, in unknown, may.
var workerStates = map[string]cloud.State{
	"provision_pending": cloud.Creating,
	"provisioning":      cloud.Creating,
	"provisioned":       cloud.Creating,
	"deploying":         cloud.Creating,
	"deployed":          cloud.Creating,
	"deleting":          cloud.Deleting,
	provisionFailed:     cloud.Failed,
	"deploy_failed":     cloud.Failed,
	"reloading_failed":  cloud.Failed,
	"reload_failed":     cloud.Failed,
	"critical":          cloud.Failed,
	"warning":           cloud.Ready,
	"normal":            cloud.Ready,
}

func (w classicWorker) id() string { return w.ID }
func (w vpcWorker) id() string     { return w.ID }

func (w classicWorker) worker() worker {
	health := cloud.Health{
		State:  cmp.Or(workerStates[w.State], cloud.Updating),
		Detail: adapt.Words(w.State, w.Status, w.StatusDetails, w.ErrorMessage),
	}
	reloading := w.State == "reloading" || w.State == "reload_pending" || adapt.Mentions(w.Pending, "reload", "updat")
	starting := w.State == "normal" && !strings.HasPrefix(w.Status, "Ready")
	if reloading || starting || health.State == cloud.Ready && pending(w.KubeVersion) {
		health.State = cloud.Updating
	}
	return worker{
		Node: cloud.Node{
			ID: w.ID, Zone: w.Location, Version: running(w.KubeVersion), Health: leaving(health, w.Pending),
			Kube: cloud.KubeIdentity{ProviderID: w.ID, Address: w.PrivateIP},
		},
		poolID: w.PoolID, noMachine: w.State == provisionFailed, reloading: reloading,
		build: buildOf(w.KubeVersion), target: buildOf(w.TargetVersion), ailing: w.State == "warning",
	}
}

const provisionFailed = "provision_failed"

func (w vpcWorker) worker() worker {
	life := w.Lifecycle
	health := cloud.Health{
		State:  cmp.Or(workerStates[life.ActualState], cloud.Updating),
		Detail: adapt.Words(life.ActualState, life.Message, life.MessageDetails, w.Health.State, w.Health.Message),
	}
	switch {
	case life.DesiredState == "deleted":
		health.State = cloud.Deleting
	case life.ActualState == "deployed" && w.Health.State != "" && w.Health.State != "pending":
		health.State = cmp.Or(workerStates[w.Health.State], cloud.Updating)
	}
	return worker{
		Node: cloud.Node{ID: w.ID, Zone: w.Location, Version: running(w.KubeVersion.Actual),
			Health: leaving(health, life.Pending), Kube: cloud.KubeIdentity{ProviderID: w.ID}},
		poolID: w.PoolID, system: life.System,
		build: buildOf(w.KubeVersion.Actual), target: buildOf(w.KubeVersion.Target), ailing: w.Health.State == "warning",
	}
}

// leaving counts a worker as gone once IBM has queued its removal, so that it is not replaced twice.
func leaving(health cloud.Health, pendingOperation string) cloud.Health {
	if strings.HasPrefix(pendingOperation, "delet") || strings.HasPrefix(pendingOperation, "replac") {
		health.State = cloud.Deleting
	}
	return health
}

// listWorkers reads all of a cluster's workers, so that its pools share the call.
func (p *provider) listWorkers(ctx context.Context, clusterID string) ([]worker, error) {
	var workers []worker
	if p.ibm.Classic {
		entries, err := shared[classicWorker](ctx, p,
			get(at("/v1/clusters/{}/workers", clusterID), "showDeleted", "false"))
		for _, entry := range entries {
			if entry.State != "deleted" {
				workers = append(workers, entry.worker())
			}
		}
		return workers, err
	}
	entries, err := shared[vpcWorker](ctx, p,
		get(at("/v2/vpc/getWorkers"), "cluster", clusterID, "showDeleted", "false"))
	for _, entry := range entries {
		if entry.Lifecycle.ActualState != "deleted" {
			workers = append(workers, entry.worker())
		}
	}
	return workers, err
}

func (p *provider) observeWorkers(ctx context.Context, clusterID string, pool *cloud.Pool) error {
	workers, err := p.listWorkers(ctx, clusterID)
	workers = slices.DeleteFunc(workers, func(w worker) bool { return w.poolID != pool.ID })
	pool.ShrinkOrder = shrinkOrder(workers)
	for _, w := range workers {
		w.Outdated = w.lacks(optionsOf(pool.Config).OperatingSystem)
		if w.State == cloud.Failed {
			w.Problem = cloud.Errorf(cloud.Unhealthy, "%s", w.Detail)
		}
		if lack := shortage(w.Node); lack != nil {
			w.Problem, pool.Problem = lack, lack
		}
		pool.Nodes = append(pool.Nodes, w.Node)
		outdated := w.Version != "" && releaseOf(w.Version).Minor < releaseOf(p.spec.Version).Minor
		if system := optionsOf(pool.Config).OperatingSystem; outdated && w.system != "" && w.system != system {
			pool.Upgrade = []cloud.SideEffect{{Field: fieldOperatingSystem, From: w.system, To: system}}
		}
	}
	return err
}

// lacks says what the worker would get if it were replaced or updated.
func (w worker) lacks(system string) string {
	var lacks []string
	if w.unpatched() {
		lacks = append(lacks, "patch "+w.target)
	}
	if w.system != "" && system != "" && w.system != system {
		lacks = append(lacks, "system "+system)
	}
	return strings.Join(lacks, ", ")
}

func (w worker) unpatched() bool {
	return w.build != "" && adapt.CompareVersions(w.build, w.target) < 0
}

// shrinkOrder follows IBM's documentation: in each zone, a shrink takes workers that failed or are unfinished,
// then unhealthy ones, then those of older versions, and then those with the lowest ids.
func shrinkOrder(workers []worker) (ids []string) {
	soundness := func(w worker) int {
		switch {
		case w.State == cloud.Creating, w.reloading, w.State == cloud.Failed && !adapt.Mentions(w.Detail, "critical"):
			return 0
		case w.State != cloud.Ready || w.ailing:
			return 1
		}
		return 2
	}
	sorted := slices.SortedFunc(slices.Values(workers), func(a, b worker) int {
		return cmp.Or(soundness(a)-soundness(b), adapt.CompareVersions(a.build, b.build), strings.Compare(a.ID, b.ID))
	})
	for _, w := range sorted {
		if w.State != cloud.Deleting {
			ids = append(ids, w.ID)
		}
	}
	return ids
}

// shortage reads why IBM cannot order a worker's machine. It gives no code for that, only words.
func shortage(node cloud.Node) *cloud.Error {
	switch {
	case node.State != cloud.Failed && node.State != cloud.Creating:
		return nil
	case adapt.Mentions(node.Detail, "quota"):
		return cloud.Errorf(cloud.Quota, "%s", node.Detail).WithHint(quotaHint)
	case adapt.Mentions(node.Detail, "capacity"):
		return cloud.Errorf(cloud.Capacity, "%s", node.Detail).
			WithHint("wait for IBM to free machines in %s, or choose another flavor or zone", node.Zone)
	}
	return nil
}

// ReplaceNode rebuilds a classic worker in place, if it has a machine. A new one
// would have other addresses, and bare metal is billed by the month.
func (p *provider) ReplaceNode(
	ctx context.Context, clusterID string, _ cloud.Pool, node cloud.Node, upgrade bool,
) error {
	switch {
	case !p.ibm.Classic:
		return p.replace(ctx, "/v2/vpc/replaceWorker", clusterID, node, upgrade)
	case strings.HasPrefix(node.Detail, provisionFailed):
		return p.replace(ctx, "/v2/replaceWorker", clusterID, node, upgrade)
	case upgrade && (releaseOf(node.Version) != releaseOf(p.spec.Version) || node.Outdated != ""):
		return p.call(ctx, put(at("/v1/clusters/{}/workers/{}", clusterID, node.ID),
			clusterAction{Action: "update"}), nil)
	}
	return p.reload(ctx, node.ID)
}

// reload reads the reply, because GraphQL refuses inside a 200.
func (p *provider) reload(ctx context.Context, workerID string) error {
	var mutation struct {
		Query     string `json:"query"`
		Variables struct {
			Input struct {
				ID string `json:"id"`
			} `json:"input"`
		} `json:"variables"`
	}
	mutation.Query = "mutation($input: ReinitializeKubernetesNodeInput!) " +
		"{ reinitializeKubernetesNode(input: $input) { node { id } } }"
	mutation.Variables.Input.ID = workerID
	var reply struct{ Errors []struct{ Message string } }
	if err := p.call(ctx, post(at(graphQL), mutation), &reply); err != nil || len(reply.Errors) == 0 {
		return err
	}
	return cloud.Errorf(cloud.Invalid, "IBM did not reload a worker: %s (worker %s)", reply.Errors[0].Message, workerID)
}

func (p *provider) replace(ctx context.Context, path, clusterID string, node cloud.Node, upgrade bool) error {
	return p.call(ctx, post(at(path), struct {
		Cluster  string `json:"cluster"`
		WorkerID string `json:"workerID"`
		Update   bool   `json:"update"`
	}{clusterID, node.ID, upgrade}), nil)
}

// Diagnose checks the network of each zone with a failed worker, since a new one would land in it too.
func (p *provider) Diagnose(ctx context.Context, _ string, pool cloud.Pool) ([]string, error) {
	var findings, zones []string
	for _, node := range pool.Nodes {
		if node.State == cloud.Failed {
			findings = append(findings, fmt.Sprintf("%s (worker %s in %s)", node.Detail, node.ID, node.Zone))
			zones = append(zones, node.Zone)
		}
	}
	check := checklist{provider: p}
	for _, zone := range pool.Config.Zones {
		if slices.Contains(zones, zone.Name) {
			check.network(ctx, pool.Name, zone)
		}
	}
	doubts, err := check.result()
	return append(findings, doubts...), err
}
