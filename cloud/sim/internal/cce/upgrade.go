package cce

import (
	"cmp"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// The parts of an upgrade, which only Huawei Cloud offers.
const (
	workflowTask  = "WorkFlowTask"
	precheckTask  = "PreCheckTask"
	snapshotTask  = "SnapshotTask"
	upgradeTask   = "UpgradeTask"
	postcheckTask = "PostCheckTask"
)

type task struct {
	ID, Kind      string
	From, To      minor
	FromPatched   bool // if From is To, the task leads to the latest patch
	Created, Ends time.Time
	Fails         bool
}

type taskSpec struct {
	ClusterID      string `json:"clusterID,omitempty"`
	ClusterVersion string `json:"clusterVersion,omitempty"`
	Version        string `json:"version,omitempty"` // an upgrade task's name for ClusterVersion
	TargetVersion  string `json:"targetVersion"`
}

type taskView = object[taskSpec, taskStatus]

func (cl *cluster) addTask(kind string, to minor, now time.Time, takes time.Duration) *task {
	t := &task{
		ID: frame.UUID(), Kind: kind, From: cl.Minor, FromPatched: cl.Patched, To: to, Created: now, Ends: now.Add(takes),
	}
	cl.Tasks = append(cl.Tasks, t)
	return t
}

func (t *task) source() string { return t.From.exact(t.FromPatched) }

func (t *task) target() string { return t.To.exact(t.To == t.From) }

func (t *task) leadsOn(cl *cluster) bool { return t.From == cl.Minor && t.FromPatched == cl.Patched }

// next is the minor version of the one upgrade that a cluster is offered.
func (s *service) next(cl *cluster) minor {
	if s.on(patchFirst) && !cl.Patched {
		return cl.Minor
	}
	return cl.Minor + 1
}

// granted guards the calls that Huawei Cloud opens to an account on request.
func (s *service) granted(handle handler) handler {
	return func(c *call) (any, error) {
		if s.on(upgradeRestricted) {
			return nil, refuse("CCE.01403001", "the API is not open to this account")
		}
		return handle(c)
	}
}

// latest returns the newest task of a kind that leads on from the present version, or nil.
func (cl *cluster) latest(kind string) *task {
	for _, t := range slices.Backward(cl.Tasks) {
		if t.Kind == kind && t.leadsOn(cl) {
			return t
		}
	}
	return nil
}

func (t *task) status(cl *cluster, now time.Time) taskStatus {
	switch open := t.Kind == workflowTask && t.leadsOn(cl); {
	case open && t != cl.latest(workflowTask):
		return taskStatus{Phase: "Cancel"}
	case open && cl.latest(precheckTask) == nil:
		return taskStatus{Phase: "Init"}
	case open && cl.Operation == nil:
		return taskStatus{Phase: "Pending"}
	case open, now.Before(t.Ends):
		return taskStatus{Phase: "Running"}
	case t.Fails && t.Kind == precheckTask:
		return failedPrecheck()
	case t.Fails:
		return taskStatus{Phase: "Failed", Progress: "60"}
	}
	return taskStatus{Phase: "Success"}
}

func failedPrecheck() taskStatus {
	passed := checkItem{Name: "NodeLimit", Level: "Info", Phase: "Success"}
	full := checkItem{"NodeDisk", "Fatal", "Failed", "less than 500 MB are free in /tmp"}
	unwell := checkItem{"AddonStatus", "Fatal", "Failed", "everest is not running"}
	node := checkStatus{Node: &metadata{Name: "192.168.0.17"}, Items: []checkItem{passed, full}}
	return taskStatus{
		Phase:   "Failed",
		Cluster: &checkStatus{Phase: "Success", Items: []checkItem{passed}},
		Addons:  &checkStatus{Phase: "Failed", Items: []checkItem{unwell}},
		Nodes:   &checkStatus{Phase: "Failed", Nodes: []checkStatus{node}},
	}
}

func viewTask(c *call, t *task) taskView {
	spec := taskSpec{ClusterID: c.cluster.ID, ClusterVersion: t.source(), TargetVersion: t.target()}
	if t.Kind == upgradeTask {
		spec = taskSpec{Version: t.source(), TargetVersion: t.target()}
	}
	return taskView{t.Kind, "v3", metadata{UID: t.ID, CreationTimestamp: stamp(t.Created)}, spec, t.status(c.cluster, c.Now)}
}

func listTasks(kind string) handler {
	return func(c *call) (any, error) {
		var views []taskView
		for _, t := range c.cluster.Tasks {
			if t.Kind == kind {
				views = append(views, viewTask(c, t))
			}
		}
		return listOf("List", views), nil
	}
}

func showTask(kind string) handler {
	return func(c *call) (any, error) {
		for _, t := range c.cluster.Tasks {
			if t.Kind == kind && t.ID == c.Var("task_id") {
				return viewTask(c, t), nil
			}
		}
		return nil, notFound("task", c.Var("task_id"))
	}
}

type upgradeInfo struct {
	VersionInfo versionInfo `json:"versionInfo"`
}

type versionInfo struct {
	Release        string   `json:"release"`
	Patch          string   `json:"patch"`
	TargetVersions []string `json:"targetVersions"`
}

func (s *service) showUpgradeInfo(c *call) (any, error) {
	info := versionInfo{c.cluster.Minor.release(), patchName(c.cluster.Patched), []string{}}
	if next := s.next(c.cluster); next <= newestMinor {
		info.TargetVersions = []string{next.exact(next == c.cluster.Minor)}
	}
	return request[upgradeInfo]{Kind: "UpgradeInfo", APIVersion: "v3", Spec: upgradeInfo{info}}, nil
}

func (s *service) checkTarget(cl *cluster, version string) error {
	if target, ok := parseVersion(version); !ok || target != s.next(cl) {
		return invalid("cluster version %s cannot be upgraded to %q", cl.Minor.exact(cl.Patched), version)
	}
	return nil
}

func (s *service) decodeTask(c *call, kind string) (taskSpec, error) {
	req, err := decode[taskSpec](c, kind)
	if err == nil && req.Spec.ClusterID != c.cluster.ID {
		err = invalid("spec.clusterID must be the id of the cluster")
	}
	return req.Spec, cmp.Or(err, s.usable(c, "CCE.01403004"))
}

func (s *service) createWorkflow(c *call) (any, error) {
	spec, err := s.decodeTask(c, workflowTask)
	if err := cmp.Or(err, s.checkTarget(c.cluster, spec.TargetVersion)); err != nil {
		return nil, err
	}
	return viewTask(c, c.cluster.addTask(workflowTask, s.next(c.cluster), c.Now, 0)), nil
}

func (s *service) createPrecheck(c *call) (any, error) {
	spec, err := s.decodeTask(c, precheckTask)
	if err != nil {
		return nil, err
	}
	cl := c.cluster
	if flow := cl.latest(workflowTask); flow == nil || spec.ClusterVersion != flow.source() ||
		spec.TargetVersion != flow.target() {
		return nil, refuse("CCE.01400001/CCE_CM.0101", "no upgrade workflow leads from %q to %q", spec.ClusterVersion, spec.TargetVersion)
	}
	if running := cl.latest(precheckTask); running != nil && c.Now.Before(running.Ends) {
		return nil, refuse("CCE.01429003", "a pre-check is already running")
	}
	t := cl.addTask(precheckTask, s.next(cl), c.Now, s.world.Takes("precheck", checkTime))
	t.Fails = s.fires(precheckFails, cl.Name)
	return viewTask(c, t), nil
}

func (s *service) createSnapshot(c *call) (any, error) {
	if err := s.usable(c, "CCE.01403004"); err != nil {
		return nil, err
	}
	t := c.cluster.addTask(snapshotTask, s.next(c.cluster), c.Now, s.world.Takes("snapshot", checkTime))
	return map[string]string{"uid": t.ID}, nil
}

type upgradeRequest struct {
	Metadata struct {
		Kind       string `json:"kind"`
		APIVersion string `json:"apiVersion"`
	} `json:"metadata"`
	Spec struct {
		Action struct {
			TargetVersion string `json:"targetVersion"`
			Strategy      struct {
				Type    string `json:"type"`
				Rolling struct {
					Step int `json:"userDefinedStep"`
				} `json:"inPlaceRollingUpdate"`
			} `json:"strategy"`
		} `json:"clusterUpgradeAction"`
	} `json:"spec"`
}

func (s *service) upgradeCluster(c *call) (any, error) {
	req, err := frame.Decode[upgradeRequest](c.Call)
	cl, action := c.cluster, req.Spec.Action
	if err := cmp.Or(err, s.usable(c, "CCE.01403004"), s.checkTarget(cl, action.TargetVersion)); err != nil {
		return nil, err
	}
	switch check, step := cl.latest(precheckTask), action.Strategy.Rolling.Step; {
	case req.Metadata.Kind != upgradeTask || req.Metadata.APIVersion != "v3":
		return nil, invalid("metadata.kind must be %s and metadata.apiVersion v3", upgradeTask)
	case action.Strategy.Type != "inPlaceRollingUpdate" || step < 1 || step > 120:
		return nil, invalid("the strategy must be inPlaceRollingUpdate with a userDefinedStep of 1 to 120")
	case cl.latest(upgradeTask) != nil:
		return nil, refuse("CCE.01400074", "the last upgrade task failed and has to be retried")
	case check == nil || check.status(cl, c.Now).Phase != "Success" || c.Now.Sub(check.Ends) > s.keeps(time.Hour):
		return nil, refuse("CCE.01400075", "the pre-check has not passed, or has expired")
	case cl.count(c.Now, frame.Booting, frame.Deleting) > 0:
		return nil, refuse("CCE.01403004", "the cluster has nodes that are being installed or deleted")
	}
	t := cl.addTask(upgradeTask, s.next(cl), c.Now, 0)
	s.runUpgrade(c, t)
	spec := map[string]taskSpec{"clusterUpgradeAction": viewTask(c, t).Spec}
	return request[map[string]taskSpec]{Kind: upgradeTask, APIVersion: "v3", Metadata: metadata{UID: t.ID}, Spec: spec}, nil
}

func (s *service) runUpgrade(c *call, t *task) {
	t.Ends, t.Fails = c.Now.Add(s.world.Takes("cluster-upgrade", upgradeTime)), s.fires(upgradeFails, c.cluster.Name)
	c.cluster.Operation = &operation{
		Phase: "Upgrading", Ends: t.Ends, Fails: t.Fails, Lingers: s.on(upgradeLingers), Minor: t.To, Patched: t.To == t.From,
	}
	c.recordCluster("upgrade", c.cluster.count(c.Now, frame.Ready) > 0)
}

func (s *service) retryUpgrade(c *call) (any, error) {
	op := c.cluster.Operation
	failed := op != nil && op.Lingers && !c.Now.Before(op.Ends)
	if err := s.usable(c, "CCE.01403004"); err != nil && !failed {
		return nil, err
	}
	t := c.cluster.latest(upgradeTask)
	if t == nil {
		return nil, invalid("the cluster has no failed upgrade task")
	}
	s.runUpgrade(c, t)
	return nil, nil
}

func (s *service) createPostcheck(c *call) (any, error) {
	spec, err := s.decodeTask(c, postcheckTask)
	if err != nil {
		return nil, err
	}
	if runs := c.cluster.Minor.exact(c.cluster.Patched); spec.TargetVersion != runs {
		return nil, invalid("the cluster is at %s, not at %q", runs, spec.TargetVersion)
	}
	return taskView{postcheckTask, "v3", metadata{UID: frame.UUID()}, spec, taskStatus{Phase: "Success"}}, nil
}
