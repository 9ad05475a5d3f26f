package oci

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	opClusterCreate = "CLUSTER_CREATE"
	opClusterUpdate = "CLUSTER_UPDATE"
	opClusterDelete = "CLUSTER_DELETE"
	opPoolCreate    = "NODEPOOL_CREATE"
	opPoolUpdate    = "NODEPOOL_UPDATE"
	opPoolCycle     = "NODEPOOL_CYCLING"
	opPoolReconcile = "NODEPOOL_RECONCILE"
	opPoolDelete    = "NODEPOOL_DELETE"
	opNodeReboot    = "CLUSTER_NODE_REBOOT"
	opAddonEnable   = "ENABLE_ADDON"
	opAddonUpdate   = "UPDATE_ADDON"
	opAddonDisable  = "DISABLE_ADDON"

	genericWorkError = "GetWorkRequestGeneric"
	maxTokenLength   = 64
)

// work is a work request.
type work struct {
	ID          string
	Operation   string
	Compartment string
	Resource    string // a cluster's or a pool's id
	Addon       string `json:",omitempty"`

	Token       string `json:",omitempty"` // the opc-retry-token of a create
	RequestHash string `json:",omitempty"`

	Accepted time.Time
	Due      time.Time // on a pool, nodes may hold it up further
	Finished time.Time `json:",omitzero"`
	Errors   []workEntry
	Log      []workEntry

	Next       *clusterSettings `json:",omitempty"` // takes effect when the work ends
	Drain      drainPolicy      `json:",omitzero"`
	Superseded []string         `json:",omitempty"` // nodes that go once their successors are ready
}

func (w *work) open() bool   { return w.Finished.IsZero() }
func (w *work) onPool() bool { return strings.HasPrefix(w.Operation, "NODEPOOL") }

func (w *work) log(at time.Time, message string) {
	w.Log = append(w.Log, workEntry{Message: message, Timestamp: stamp(at)})
}

func (w *work) fail(at time.Time, code, message string) {
	w.Errors = append(w.Errors, workEntry{code, message, stamp(at)})
}

// stages returns the state of the resource while the work runs, and the action
// that the work reports when it has succeeded.
func (w *work) stages() (state, action string) {
	switch w.Operation {
	case opClusterCreate, opPoolCreate, opAddonEnable:
		return stateCreating, "CREATED"
	case opClusterDelete, opPoolDelete, opAddonDisable:
		return stateDeleting, "DELETED"
	}
	return stateUpdating, "UPDATED"
}

func (w *work) status() string {
	switch {
	case w.open():
		return "IN_PROGRESS"
	case len(w.Errors) > 0:
		return "FAILED"
	}
	return "SUCCEEDED"
}

func (cl *cluster) begin(operation, resource string, at time.Time, takes time.Duration) *work {
	w := &work{
		ID: cl.newID("clustersworkrequest"), Operation: operation, Compartment: cl.Settings.CompartmentID,
		Resource: resource, Accepted: at, Due: at.Add(takes),
	}
	w.log(at, "Started "+operation+" on "+resource)
	cl.Work = append(cl.Work, w)
	return w
}

// openWork returns the work that is running on a cluster, a pool or, if one is
// named, an addon of the cluster. It returns nil if there is none.
func (cl *cluster) openWork(resource, addon string) *work {
	w, _ := frame.Find(cl.Work, func(w *work) bool { return w.open() && w.Resource == resource && w.Addon == addon })
	return w
}

// remember lets a later call with the same retry token find the work.
func (w *work) remember(c *frame.Call) {
	w.Token, w.RequestHash = c.Header("opc-retry-token"), requestHash(c)
}

func requestHash(c *frame.Call) string { return digest([]string{c.Request.URL.Path, string(c.Body)}) }

// replay returns the work that the call's retry token has already started, or nil.
func (s *service) replay(c *frame.Call, clusters ...*cluster) (*work, error) {
	token := c.Header("opc-retry-token")
	if len(token) > maxTokenLength {
		return nil, invalid("Invalid opc-retry-token: longer than %d characters.", maxTokenLength)
	}
	for _, cl := range clusters {
		w, used := frame.Find(cl.Work, func(w *work) bool { return token != "" && w.Token == token })
		if !used || c.Now.Sub(w.Accepted) > retention {
			continue
		}
		outlives := w.Addon == "" && s.world.On(variantTokenOutlives)
		if w.RequestHash != requestHash(c) || !cl.stillHas(w) && !outlives {
			return nil, frame.Errorf(http.StatusConflict, "InvalidatedRetryToken",
				"The retry token was used in an earlier request and is no longer valid.")
		}
		return w, nil
	}
	return nil, nil
}

// stillHas reports whether what the work created has not been deleted since.
func (cl *cluster) stillHas(w *work) bool {
	switch {
	case w.onPool():
		return slices.ContainsFunc(cl.Pools, func(p *pool) bool { return p.ID == w.Resource && p.live() })
	case w.Addon != "":
		a := cl.addon(w.Addon)
		return a != nil && !a.Created.After(w.Accepted)
	}
	return cl.live()
}

func (s *service) showsWork(w *work) bool { return w.open() || !s.world.On(variantWorkExpires) }

func (s *service) findWork(c *frame.Call) (*cluster, *work, error) {
	cl, err := s.holder(c, c.Var("id"))
	if err != nil {
		return nil, nil, err
	}
	w, ok := frame.Find(cl.Work, func(w *work) bool { return w.ID == c.Var("id") })
	if !ok || !s.showsWork(w) {
		return nil, nil, notFound()
	}
	return cl, w, nil
}

func (s *service) getWork(c *frame.Call) (frame.Reply, error) {
	cl, w, err := s.findWork(c)
	if err != nil {
		return frame.Reply{}, err
	}
	return answer(c, cl.workView(w))
}

func (cl *cluster) workView(w *work) workReply {
	view := workReply{
		ID: w.ID, OperationType: w.Operation, Status: w.status(), CompartmentID: w.Compartment,
		TimeAccepted: stamp(w.Accepted), TimeStarted: stamp(w.Accepted),
	}
	if !w.open() {
		view.TimeFinished = new(stamp(w.Finished))
	}
	action := view.Status
	if action == "SUCCEEDED" {
		_, action = w.stages()
	}
	view.Resources = []workResource{{action, "cluster", cl.ID, "/clusters/" + cl.ID}}
	if w.onPool() {
		view.Resources[0].ActionType = "RELATED"
		view.Resources = append(view.Resources,
			workResource{action, "nodepool", w.Resource, "/nodePools/" + w.Resource})
	}
	if w.Operation == opNodeReboot {
		view.Resources = append(view.Resources, workResource{action, "node", w.Resource, "/instances/" + w.Resource})
	}
	return view
}

func (s *service) workErrors(c *frame.Call) (frame.Reply, error) {
	return s.workEntries(c, func(w *work) []workEntry {
		if w.open() {
			return nil
		}
		return w.Errors
	})
}

func (s *service) workLogs(c *frame.Call) (frame.Reply, error) {
	return s.workEntries(c, func(w *work) []workEntry { return w.Log })
}

func (s *service) workEntries(c *frame.Call, entries func(*work) []workEntry) (frame.Reply, error) {
	compartment, err := compartmentAsked(c)
	if err != nil {
		return frame.Reply{}, err
	}
	_, w, err := s.findWork(c)
	if err != nil {
		return frame.Reply{}, err
	}
	if w.Compartment != compartment {
		return frame.Reply{}, notFound()
	}
	return answer(c, append([]workEntry{}, entries(w)...))
}

func (s *service) listWork(c *frame.Call) (frame.Reply, error) {
	compartment, err := compartmentAsked(c)
	if err != nil {
		return frame.Reply{}, err
	}
	scope := c.Query("clusterId")
	if scope == "" {
		scope = c.Query("resourceId")
	}
	resource, kind, status := asked(c, "resourceId"), asked(c, "resourceType"), asked(c, "status")
	var views []workReply
	for _, cl := range s.holders(c, scope) {
		for _, w := range cl.Work {
			resourceType := "CLUSTER"
			if w.onPool() {
				resourceType = "NODEPOOL"
			}
			if w.Compartment == compartment && resource(w.Resource) && kind(resourceType) && status(w.status()) &&
				s.showsWork(w) {
				views = append(views, cl.workView(w))
			}
		}
	}
	slices.SortStableFunc(views, func(a, b workReply) int { return a.TimeAccepted.Compare(b.TimeAccepted) })
	if c.Query("sortOrder") == "DESC" {
		slices.Reverse(views)
	}
	return answerPage(s, c, views, itself)
}
