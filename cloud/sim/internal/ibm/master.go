package ibm

import (
	"net/http"
	"slices"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	enablePublic  = "enablePublicServiceEndpoint"
	disablePublic = "disablePublicServiceEndpoint"
	enablePrivate = "enablePrivateServiceEndpoint"
)

var errMasterBusy = frame.Errorf(http.StatusBadRequest, "Ef9cc",
	"The master must be in the deployed state for this operation.")

// onMaster wraps a change that needs a master at rest.
func onMaster(change func(*request) error) clusterHandler {
	return func(r *request) (frame.Reply, error) {
		if r.cluster.masterState(r.Now) != "deployed" {
			return frame.Reply{}, errMasterBusy
		}
		if err := change(r); err != nil {
			return frame.Reply{}, err
		}
		r.record(nil, frame.Event{Action: "update"})
		return status(http.StatusNoContent, nil)
	}
}

type actionRequest struct{ Action, Version string }

func (s *service) updateCluster(r *request) (frame.Reply, error) {
	req, err := frame.Decode[actionRequest](r.Call)
	switch {
	case err != nil:
		return frame.Reply{}, err
	case req.Action == "update":
		return s.upgradeMaster(r)
	case slices.Contains([]string{enablePublic, disablePublic, enablePrivate}, req.Action):
		return setEndpoint(req.Action)(r)
	}
	return frame.Reply{}, invalid("The action %q is not known.", req.Action)
}

func (s *service) upgradeMaster(r *request) (frame.Reply, error) {
	req, err := frame.Decode[actionRequest](r.Call)
	if err != nil {
		return frame.Reply{}, err
	}
	cl, kind := r.cluster, r.cluster.platform()
	minor, err := kind.offered(req.Version)
	tooOld := func(n *frame.Node) bool { return minor-kind.minorOf(n.Version) > kind.skew }
	switch {
	case err != nil:
		return frame.Reply{}, err
	case cl.masterState(r.Now) != "deployed":
		return frame.Reply{}, errMasterBusy
	case minor < cl.Minor || minor > cl.Minor+1:
		return frame.Reply{}, invalid("A master at %d.%d cannot move to %s: it goes up, one minor version at a time.",
			kind.major, cl.Minor, req.Version)
	case slices.ContainsFunc(cl.workers().Live(), tooOld):
		return frame.Reply{}, invalid("Workers may trail the master by %d minor versions. Update them first.", kind.skew)
	}
	ends := r.Now.Add(s.world.Takes("cluster-upgrade", upgradeTime))
	cl.Upgrade = &upgrade{minor, ends, s.world.Fire(upgradeRollback, cl.Name)}
	r.record(nil, frame.Event{Action: "upgrade"})
	return status(http.StatusNoContent, nil)
}

// setEndpoint reaches classic workers only once the master is refreshed and they are reloaded. Until
// then they call the public endpoint, and fail without it.
func setEndpoint(action string) clusterHandler {
	return onMaster(func(r *request) error {
		cl := r.cluster
		switch {
		case action == disablePublic && !cl.Private:
			return invalid("Enable the private service endpoint before you disable the public one.")
		case action == disablePublic && cl.OpenShift:
			return invalid("The public service endpoint of an OpenShift cluster cannot be disabled.")
		}
		for _, n := range cl.workers().Live() {
			if action == enablePrivate && !cl.Private {
				n.Notes[notePublicOnly] = "true"
			}
			if action == disablePublic && n.Notes[notePublicOnly] != "" {
				n.Break(r.Now)
			}
		}
		if action == enablePrivate {
			cl.Private = true
		} else {
			cl.Public = action == enablePublic
		}
		cl.RefreshDue = cl.Classic
		return nil
	})
}

func (s *service) refreshMaster(r *request) error {
	r.cluster.RefreshDue, r.cluster.Refreshed = false, r.Now.Add(s.world.Scale(refreshTime))
	return nil
}

func (s *service) refreshMasterV1(r *request) error {
	if req, err := frame.Decode[actionRequest](r.Call); err != nil || req.Action != "refresh" {
		return invalid("The action must be refresh.")
	}
	return s.refreshMaster(r)
}
