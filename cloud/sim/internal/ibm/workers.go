package ibm

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// newWorker adds a worker to a pool. It is ready until it is booted.
func newWorker(cl *cluster, p *pool, a attachment, now time.Time) *frame.Node {
	part := strings.NewReplacer("-", "", "_", "", ".", "").Replace
	cl.Ordered++
	id := fmt.Sprintf("kube-%s-%.10s-%.7s-%08x", cl.ID, part(cl.Name), part(p.Name), cl.Ordered)
	n := frame.ReadyNode(strings.ToLower(id), a.ID, cl.workerBuild(), now)
	n.Notes = map[string]string{noteOS: p.OS, noteSubnet: a.Subnet, notePrivateVLAN: a.PrivateVLAN, notePublicVLAN: a.PublicVLAN}
	p.Workers = append(p.Workers, n)
	return n
}

func (cl *cluster) workerBuild() string { return cl.platform().workerBuild(cl.Minor, cl.FixPacks) }

// patched is the build that a reload or a replacement brings without an update: the latest of the same minor version.
func (cl *cluster) patched(n *frame.Node) string {
	return cl.platform().workerBuild(cl.platform().minorOf(n.Version), cl.FixPacks)
}

func (cl *cluster) outdated(p *pool, now time.Time) int {
	return len(frame.Where(p.Workers.Are(now, frame.Ready), func(n *frame.Node) bool {
		return n.Version != cl.workerBuild() || n.Notes[noteOS] != p.OS
	}))
}

// fill orders the workers that a pool lacks.
func (s *service) fill(cl *cluster, p *pool, now time.Time) {
	for _, a := range p.Zones {
		s.fillZone(cl, p, a, now)
	}
}

// fillZone orders workers that show in lists a little later, and that boot
// once the master is there.
func (s *service) fillZone(cl *cluster, p *pool, a attachment, now time.Time) {
	takes := s.world.Takes(frame.PoolCreate, workerBootTime)
	for range p.Size - p.count(a.ID) {
		s.world.Boot(cl.Name, newWorker(cl, p, a, now.Add(takes/10)), frame.Latest(now, cl.Deployed), takes)
	}
}

// surplus returns the workers of each zone past a size. IBM takes first those that failed to start or are
// unfinished, then unhealthy ones, then those of older versions, and then the lowest ids.
func (p *pool) surplus(size int, now time.Time) frame.Nodes {
	rank := func(n *frame.Node) int {
		return slices.Index([]string{"", "critical", "normal"}, wordsFor(n, now).health)
	}
	var surplus frame.Nodes
	for _, a := range p.Zones {
		live := p.Workers.In(a.ID).Live()
		slices.SortFunc(live, func(a, b *frame.Node) int {
			return cmp.Or(rank(a)-rank(b), strings.Compare(a.Version, b.Version), strings.Compare(a.ID, b.ID))
		})
		surplus = append(surplus, live[:max(len(live)-size, 0)]...)
	}
	return surplus
}

// retire deletes workers, unless too few would be left, or too few that work.
func (s *service) retire(r *request, doomed frame.Nodes) (disruptive bool, err error) {
	live := r.cluster.workers().Live()
	least := r.cluster.platform().minWorkers
	leavesTooFew := func(of, taken frame.Nodes) bool { return len(taken) > 0 && len(of)-len(taken) < least }
	if leavesTooFew(live, doomed) || leavesTooFew(live.Are(r.Now, frame.Ready), doomed.Are(r.Now, frame.Ready)) {
		return false, tooFewWorkers(r.cluster)
	}
	return doomed.Shrink(0, r.Now, s.world.Takes("node-delete", workerDeleteTime)), nil
}

func (s *service) hideWorkers(cl *cluster) {
	if s.world.On(false404) {
		cl.hiddenLists = false404Answers
	}
}

func (s *service) listWorkers(r *request) (frame.Reply, error) {
	cl := r.cluster
	if cl.hiddenLists > 0 && s.world.Fire(false404, cl.Name) {
		cl.hiddenLists--
		return frame.Reply{}, errNoCluster
	}
	pools := cl.Pools
	if ref := r.Query("pool"); ref != "" {
		p := cl.pool(ref, r.Now)
		if p == nil || frame.Passed(p.Gone, r.Now) {
			return frame.Reply{}, notFound("worker pool")
		}
		pools = []*pool{p}
	}
	showDeleted, views := r.Query("showDeleted") == "true", []any{}
	for _, p := range pools {
		for _, n := range p.Workers {
			if frame.Passed(n.Created, r.Now) && s.world.Visible(n.Created, r.Now) && (showDeleted || n.State(r.Now) != frame.Gone) {
				views = append(views, r.workerView(p, n))
			}
		}
	}
	return ok(views)
}

func getWorker(r *request) (frame.Reply, error) {
	p, n, err := r.worker()
	if err != nil {
		return frame.Reply{}, err
	}
	return ok(r.workerView(p, n))
}

func (s *service) updateWorker(r *request, p *pool, n *frame.Node) error {
	req, err := frame.Decode[actionRequest](r.Call)
	switch {
	case err != nil:
		return err
	case req.Action == "update":
		return s.reload(r, p, n, "upgrade", r.cluster.workerBuild())
	case req.Action == "reload" && !s.world.On(noV1Reload):
		return s.reload(r, p, n, "replace", r.cluster.patched(n))
	}
	return invalid("The action %q is not supported.", req.Action)
}

func (s *service) reinitializeWorker(r *request) (frame.Reply, error) {
	req, err := frame.Decode[struct{ Query string }](r.Call)
	if err != nil || !strings.Contains(req.Query, "reinitializeKubernetesNode") {
		return frame.Reply{}, invalid("The query is not supported.")
	}
	reload := func(r *request, p *pool, n *frame.Node) error {
		return s.reload(r, p, n, "replace", r.cluster.patched(n))
	}
	if _, err := onWorker(reload)(r); err != nil {
		return frame.Reply{}, err
	}
	return frame.Text(http.StatusOK, "application/json", fmt.Sprintf(`{"data":{"reinitializeKubernetesNode":{"node":{"id":%q}}}}`, r.workerRef)), nil
}

// reload images a classic worker afresh, under the same id.
func (s *service) reload(r *request, p *pool, n *frame.Node, action, version string) error {
	state := n.State(r.Now)
	if state == frame.Booting {
		return frame.Errorf(http.StatusConflict, unknownCode, "The worker has an operation pending.")
	}
	n.Version, n.Notes[noteOS], n.Notes[noteReloaded] = version, p.OS, "true"
	if !r.cluster.RefreshDue && !r.Now.Before(r.cluster.Refreshed) {
		delete(n.Notes, notePublicOnly)
	}
	s.world.Boot(r.cluster.Name, n, r.Now, s.world.Takes("node-replace", workerReplaceTime))
	r.record(p, frame.Event{Kind: "node", Name: n.ID, ID: n.ID, Action: action, Disruptive: state == frame.Ready})
	return nil
}

// replaceWorker deletes a worker first. Its successor shows only later, and only while the pool is rebalanced.
func (s *service) replaceWorker(r *request, p *pool, n *frame.Node) error {
	req, err := frame.Decode[struct{ Update bool }](r.Call)
	if err != nil {
		return err
	}
	takes := s.world.Takes("node-replace", workerReplaceTime)
	disruptive := n.Delete(r.Now, takes/4)
	r.record(p, frame.Event{Kind: "node", Name: n.ID, ID: n.ID, Action: "replace", Disruptive: disruptive})
	if p.Unbalanced {
		return nil
	}
	successor := newWorker(r.cluster, p, *p.zone(n.Zone), r.Now.Add(takes/3))
	if !req.Update {
		successor.Version = r.cluster.patched(n)
	}
	s.world.Boot(r.cluster.Name, successor, frame.Latest(r.Now, r.cluster.Deployed), takes)
	return nil
}

// removeWorker leaves the pool unbalanced until it is resized or rebalanced.
func (s *service) removeWorker(r *request, p *pool, n *frame.Node) error {
	disruptive, err := s.retire(r, frame.Nodes{n})
	if err == nil {
		p.Unbalanced = true
		r.record(p, frame.Event{Kind: "node", Name: n.ID, ID: n.ID, Action: "delete", Disruptive: disruptive})
	}
	return err
}

type classicWorker struct {
	ID               string `json:"id"`
	PoolID           string `json:"poolid"`
	PoolName         string `json:"poolName"`
	Location         string `json:"location"`
	MachineType      string `json:"machineType"`
	State            string `json:"state"`
	Status           string `json:"status"`
	StatusDetails    string `json:"statusDetails"`
	ErrorMessage     string `json:"errorMessage"`
	KubeVersion      string `json:"kubeVersion"`
	TargetVersion    string `json:"targetVersion"`
	PendingOperation string `json:"pendingOperation"`
	PrivateIP        string `json:"privateIP"`
	PrivateVLAN      string `json:"privateVlan"`
	PublicVLAN       string `json:"publicVlan"`
}

type vpcWorker struct {
	ID       string `json:"id"`
	PoolID   string `json:"poolID"`
	PoolName string `json:"poolName"`
	Location string `json:"location"`
	Flavor   string `json:"flavor"`
	Health   struct {
		State   string `json:"state"`
		Message string `json:"message"`
	} `json:"health"`
	Lifecycle struct {
		lifecycle
		Message          string `json:"message"`
		MessageDetails   string `json:"messageDetails"`
		PendingOperation string `json:"pendingOperation"`
		DesiredOS        string `json:"desiredOperatingSystem"`
		ActualOS         string `json:"actualOperatingSystem"`
	} `json:"lifecycle"`
	KubeVersion struct {
		Actual  string `json:"actual"`
		Desired string `json:"desired"`
		Target  string `json:"target"`
	} `json:"kubeVersion"`
	NetworkInterfaces []workerInterface `json:"networkInterfaces"`
}

type workerInterface struct {
	SubnetID  string `json:"subnetID"`
	IPAddress string `json:"ipAddress"`
	Primary   bool   `json:"primary"`
}

// workerWords is what IBM says of a worker. Health is empty until it has joined.
type workerWords struct {
	stage, health, status, problem string
}

func wordsFor(n *frame.Node, now time.Time) workerWords {
	switch state := n.State(now); {
	case state == frame.Ready:
		return workerWords{"deployed", "normal", "Ready", ""}
	case state == frame.Booting && n.Notes[noteReloaded] != "":
		return workerWords{stage: "reloading"}
	case state == frame.Booting:
		return workerWords{stage: "provisioning"}
	case state == frame.Deleting:
		return workerWords{stage: "deleting"}
	case state == frame.Gone:
		return workerWords{stage: "deleted"}
	case n.Failure == frame.Broke:
		return workerWords{"deployed", "critical", "NotReady", "The worker stopped reporting to the master."}
	case n.Failure == frame.SoldOut:
		return workerWords{stage: "provision_failed", problem: "There is insufficient capacity for this flavor in " + n.Zone + "."}
	}
	return workerWords{stage: "deploy_failed", problem: "The worker could not reach the master, and its deployment timed out."}
}

// workerView returns a classicWorker under v1, and a vpcWorker under v2.
func (r *request) workerView(p *pool, n *frame.Node) any {
	words, target := wordsFor(n, r.Now), r.cluster.workerBuild()
	address := n.Address()
	if strings.HasPrefix(r.Route.Pattern, "GET /global/v1/") {
		v := classicWorker{
			ID: n.ID, PoolID: p.ID, PoolName: p.Name, Location: n.Zone, MachineType: p.shownFlavor(),
			State: words.health, Status: words.status, StatusDetails: words.problem, ErrorMessage: words.problem,
			KubeVersion: n.Version, TargetVersion: target, PrivateIP: address,
			PrivateVLAN: n.Notes[notePrivateVLAN], PublicVLAN: n.Notes[notePublicVLAN],
		}
		if words.health == "" {
			v.State = words.stage
		}
		if words.stage == "reloading" {
			v.KubeVersion, v.PendingOperation = n.Version+" (pending)", "reload"
		}
		return v
	}
	v := vpcWorker{
		ID: n.ID, PoolID: p.ID, PoolName: p.Name, Location: n.Zone, Flavor: p.Flavor,
		NetworkInterfaces: []workerInterface{{n.Notes[noteSubnet], address, true}},
	}
	v.Health.State, v.Health.Message = words.health, words.status
	v.Lifecycle.lifecycle = lifecycle{"deployed", words.stage}
	v.Lifecycle.Message, v.Lifecycle.DesiredOS = words.problem, p.OS
	v.KubeVersion.Desired, v.KubeVersion.Target = n.Version, target
	if words.health != "" {
		v.KubeVersion.Actual, v.Lifecycle.ActualOS = n.Version, n.Notes[noteOS]
	}
	if !n.Deleted.IsZero() {
		v.Lifecycle.DesiredState = "deleted"
	}
	return v
}
