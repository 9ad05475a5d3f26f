package ibm

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// endpointChange turns one of the master's service endpoints on or off.
//
// On classic infrastructure that has stages: the switch itself, a refresh of the master, and a reload
// of each worker. No read shows the last two, and a worker that missed them may lose its master, so a
// tag on the cluster says how far the change has come: slipway-endpoint:ENDPOINT:STATE:STAGE.
type endpointChange struct {
	endpoint, state, action string
	shows                   func(serviceEndpoints) bool
}

var (
	enablePrivate = endpointChange{"private", "on", "enablePrivateServiceEndpoint",
		func(e serviceEndpoints) bool { return e.Private }}
	enablePublic = endpointChange{"public", "on", "enablePublicServiceEndpoint",
		func(e serviceEndpoints) bool { return e.Public }}
	disablePublic = endpointChange{"public", "off", "disablePublicServiceEndpoint",
		func(e serviceEndpoints) bool { return !e.Public }}
)

// The stages sort in their order. The last is followed by the id of the latest worker to be reloaded.
const (
	stageBegun     = "1"
	stageRefreshed = "2:"
)

const endpointTag = "slipway-endpoint:"

func (c endpointChange) anyTag() string { return endpointTag + c.endpoint + ":" }

func (c endpointChange) tag(stage string) string { return c.anyTag() + c.state + ":" + stage }

// showUnfinished keeps a change in the plan until its last stage is done.
func (p *provider) showUnfinished(tags tagSet, observed *spec.IBMCluster) {
	if adapt.Deref(p.ibm.PrivateEndpoint) && len(tags.under(enablePrivate.anyTag())) > 0 {
		observed.PrivateEndpoint = new(false)
	}
	if declared := p.ibm.PublicEndpoint; declared != nil && len(tags.under(enablePublic.anyTag())) > 0 {
		observed.PublicEndpoint = new(!*declared)
	}
}

// changeEndpoint starts the next stage, and answers Busy until the last is done.
func (p *provider) changeEndpoint(ctx context.Context, clusterID string, change endpointChange) error {
	if !p.ibm.Classic {
		return p.call(ctx, post(at("/v2/{}", change.action), clusterRef{clusterID}), nil)
	}
	cluster, tags, err := p.freshTags(ctx, clusterID)
	if err != nil {
		return err
	}
	// Tags show late, so a stage adds one and the greatest counts.
	var stage string
	if reached := tags.under(change.tag("")); len(reached) > 0 {
		stage = strings.TrimPrefix(slices.Max(reached), change.tag(""))
	}

	switch {
	case stage == "" && change.shows(cluster.serviceEndpoints) && len(tags.under(change.anyTag())) == 0:
		return nil
	case stage == "":
		err := p.attach(ctx, tags, change.tag(stageBegun))
		return thenWait(err, "the tag that notes the change of the %s endpoint", change.endpoint)
	case len(tags.under(change.anyTag())) > len(tags.under(change.tag(""))):
		return thenWait(p.detachAllBut(ctx, tags, change, stage), "the tags of the opposite change to go")
	case !change.shows(cluster.serviceEndpoints):
		err := p.call(ctx, put(at("/v1/clusters/{}", clusterID), clusterAction{Action: change.action}), nil)
		return thenWait(err, "IBM to switch the %s endpoint", change.endpoint)
	case stage == stageBegun:
		if err := p.call(ctx, put(at("/v1/clusters/{}/masters", clusterID), clusterAction{Action: "refresh"}),
			nil); err != nil {
			return err
		}
		return thenWait(p.attach(ctx, tags, change.tag(stageRefreshed)), "the master to be refreshed")
	case cluster.health().State != cloud.Ready:
		return thenWait(nil, "the master to be refreshed")
	}
	if err := p.detachAllBut(ctx, tags, change, stage); err != nil {
		return err
	}
	return p.reloadNext(ctx, clusterID, tags, change, strings.TrimPrefix(stage, stageRefreshed))
}

func (p *provider) detachAllBut(ctx context.Context, tags tagSet, change endpointChange, stage string) error {
	stale := slices.DeleteFunc(tags.under(change.anyTag()), func(name string) bool { return name == change.tag(stage) })
	return p.detach(ctx, tags, stale...)
}

// reloadNext takes the workers in the order of their ids. It notes a reload after it has
// asked for it, so a crash may have a worker reloaded twice, but never left out.
func (p *provider) reloadNext(
	ctx context.Context, clusterID string, tags tagSet, change endpointChange, last string,
) error {
	workers, err := p.listWorkers(ctx, clusterID)
	if err != nil {
		return err
	}
	workers = slices.DeleteFunc(workers, func(w worker) bool { return w.State == cloud.Deleting || w.noMachine })
	if len(workers) == 0 {
		return thenWait(nil, "the workers to be listed")
	}
	slices.SortFunc(workers, func(a, b worker) int { return cmp.Compare(strings.ToLower(a.ID), strings.ToLower(b.ID)) })
	for i, w := range workers {
		switch id := strings.ToLower(w.ID); {
		case id < last, id == last && w.State == cloud.Ready:
			continue
		case id == last && w.State == cloud.Failed:
			return cloud.Errorf(cloud.Unhealthy, "a worker failed after its reload: %s (worker %s)", w.Detail, w.ID).WithHint(
				"no further worker was reloaded; reload or remove this one with ibmcloud ks worker, and the same apply goes on")
		case id == last, w.State == cloud.Creating:
			return thenWait(nil, "worker %d of %d to be ready: %s (%s)", i+1, len(workers), w.ID, w.Detail)
		case !w.reloading:
			if err := p.reload(ctx, w.ID); err != nil {
				return err
			}
		}
		err := p.attach(ctx, tags, change.tag(stageRefreshed+strings.ToLower(w.ID)))
		return thenWait(err, "worker %d of %d to be reloaded: %s", i+1, len(workers), w.ID)
	}
	return p.detach(ctx, tags, change.tag(stageRefreshed+last))
}

// thenWait returns a stage's own error or, if it had none, says what the next one waits for.
func thenWait(err error, format string, args ...any) error {
	if err != nil {
		return err
	}
	return cloud.Errorf(cloud.Busy, "waiting for "+format, args...)
}
