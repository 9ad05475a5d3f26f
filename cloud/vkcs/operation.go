package vkcs

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/slipway/slipway/cloud"
)

// A cluster takes one operation at a time, and goes on reading RUNNING for a
// while after it has accepted one. Nothing in a reply tells that from a finished
// operation, so the connection remembers its writes. A worker that does not know
// of one is told busy at its next.

// lagPolls is how many of the account's polls that while is taken to last.
const lagPolls = 6

// memory is what the connection remembers of one kind, by a cluster's id.
func (p *provider) memory(ctx context.Context, kind string) *sync.Map {
	empty := func(context.Context) (*sync.Map, error) { return new(sync.Map), nil }
	kept, _ := cloud.Cached(context.WithoutCancel(ctx), p.conn, kind, 24*time.Hour, empty)
	return kept
}

// lastWrites holds the time of the last write that each cluster may have accepted.
func (p *provider) lastWrites(ctx context.Context) *sync.Map { return p.memory(ctx, "last writes") }

// wrote takes the outcome of a write to a cluster or one of its parts.
func (p *provider) wrote(ctx context.Context, clusterID string, outcome error) error {
	if outcome == nil || cloud.Is(outcome, cloud.Transient) {
		p.lastWrites(ctx).Store(clusterID, time.Now())
	}
	return p.inContext(ctx, clusterID, outcome)
}

// despiteLag is a cluster's health, unless that is too soon after a write to be believed.
func (p *provider) despiteLag(ctx context.Context, cluster cloud.Cluster) cloud.Health {
	last, ok := p.lastWrites(ctx).Load(cluster.ID)
	if ok && cluster.State == cloud.Ready &&
		time.Since(last.(time.Time)) < lagPolls*time.Duration(p.conn.Account.Timing.Poll) {
		return cloud.Health{State: cloud.Updating, Detail: cluster.Detail + ", but a change was only just sent"}
	}
	return cluster.Health
}

// inContext tells, by the cluster's state, a write that came at a bad time from a bad write.
func (p *provider) inContext(ctx context.Context, clusterID string, cause error) error {
	err := cloud.AsError(cause)
	if err == nil || err.Class != cloud.Invalid && err.Class != cloud.Busy ||
		err.Status != http.StatusBadRequest && err.Status != http.StatusConflict {
		return cause
	}
	switch cluster, unread := p.api.glance(ctx, clusterID); {
	case unread != nil:
		err.Class = cloud.Busy // the next attempt will tell
	case cluster.State == cloud.Stopped:
		err.Class, err.Hint = cloud.Invalid, "the cluster is stopped: start it in VK Cloud's console, then try again"
	case cluster.State == cloud.Failed:
		err.Class, err.Hint = cloud.Invalid, "the cluster has failed: VK Cloud's support can help"
	case cluster.State != cloud.Ready:
		err.Class = cloud.Busy
	}
	return err
}
