// Package step does the engine's work against a cloud: it observes, plans, and
// runs a step. It knows nothing of Temporal, so activities
// stay thin and the conformance suite can drive it directly.
package step

import (
	"context"
	"fmt"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Session is one cluster's provider, for the length of one attempt.
type Session struct {
	provider cloud.Provider
	conn     *cloud.Conn
	// admitted means that the breaker has let the next look through already.
	admitted bool
	// in is what the session knows, and gathers what it observes.
	in plan.Input

	// kube is nil until the cluster's API is needed.
	kube Kubernetes
	// uncordoned holds the Nodes that took pods at the last look, and evicted is when pods were last asked to go.
	uncordoned map[string]bool
	evicted    time.Time
}

// mostCloudSkew keeps a long settle time from widening our claim on what was made before our create left.
const mostCloudSkew = 3 * time.Minute

// Open opens a spec's provider, and calls no cloud. The spec was validated when it was admitted,
// and is not again: under a rule that has tightened since, its cluster could not even be destroyed.
func Open(connector *cloud.Connector, cluster spec.Cluster, owner string, ledger record.Ledger) (*Session, error) {
	provider, conn, err := connector.Open(cluster)
	if err != nil {
		return nil, err
	}
	conn.ConcealNamed(cluster)
	return &Session{provider: provider, conn: conn, in: plan.Input{
		Spec: cluster, Owner: owner, Ledger: ledger, Traits: provider.Traits(),
		Skew: min(time.Duration(conn.Account.Timing.Settle), mostCloudSkew),
	}}, nil
}

// Timing is the account's.
func (s *Session) Timing() cloud.Timing { return s.conn.Account.Timing }

// locate returns where the spec and the credentials point, and refuses any other place than the pinned one.
func (s *Session) locate(ctx context.Context, pinned record.Location) (record.Location, error) {
	cluster := s.in.Spec
	here := record.Location{
		Cloud: cluster.Spec.Cloud, Region: cluster.Spec.Region, Name: cluster.NameInCloud(), Place: pinned.Place,
	}
	if err := Moved(pinned, here); err != nil {
		return pinned, err
	}
	var err error
	here.Place, err = s.provider.Locate(ctx)
	if err != nil {
		return pinned, err
	}
	if err := Moved(pinned, here); err != nil {
		return pinned, err
	}
	return here, nil
}

// Moved refuses a location that differs from a pinned one.
func Moved(pinned, here record.Location) *cloud.Error {
	if pinned == (record.Location{}) {
		return nil
	}
	for _, part := range []struct{ what, was, is string }{
		{"cloud", string(pinned.Cloud), string(here.Cloud)},
		{"region", pinned.Region, here.Region},
		{"name in the cloud", pinned.Name, here.Name},
		{"API generation", pinned.Generation, here.Generation},
		{"tenant", pinned.Tenant, here.Tenant},
		{"scope", pinned.Scope, here.Scope},
	} {
		if part.was != part.is {
			return record.Refusal(record.CodeMoved, "the cluster's %s is %q, but the spec and its account now give %q",
				part.what, part.was, part.is).
				WithHint(
					"a cluster cannot move: put back the spec or the credentials, or declare the new one under another name")
		}
	}
	return nil
}

// guarded runs reads under the account's breaker, and makes their error fit to leave the worker.
func (s *Session) guarded(ctx context.Context, read func() error) error {
	if !s.admitted {
		if err := s.conn.Breaker.Admit(); err != nil {
			return err
		}
	}
	s.admitted = false
	err := read()
	// A cloud that is down may answer with empty lists, so finding nothing is no sign that it is back.
	if err == nil && s.conn.Breaker.Failing() && s.foundNothing() {
		err = s.provider.Ping(ctx)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return s.conn.Breaker.Report(s.in.Spec.Metadata.Name, s.outward(err))
}

// sitOut waits until the breaker lets this session through. A parked step waits
// here, not between attempts, so that it goes on as soon as the cloud is back.
func (s *Session) sitOut(ctx context.Context) error {
	timing := s.Timing()
	for until := time.Now().Add(time.Duration(timing.SlowRetry)); ; {
		err := s.conn.Breaker.Admit()
		s.admitted = err == nil
		if s.admitted || time.Now().After(until) {
			return err
		}
		if err := cloud.Sleep(ctx, jittered(time.Duration(timing.Poll)/2)); err != nil {
			return err
		}
	}
}

func (s *Session) foundNothing() bool {
	found := s.in.Cluster.Found != nil
	for _, pool := range s.in.Pools {
		found = found || pool.Found != nil
	}
	for _, addon := range s.in.Addons {
		found = found || addon.Found != nil
	}
	return !found
}

func (s *Session) outward(err error) error {
	if err == nil {
		return nil
	}
	failure := cloud.AsError(err)
	s.conn.Heed(failure)
	return s.conn.Scrub(failure)
}

func (s *Session) redactAll(texts []string) []string {
	const most = 20
	var clean []string
	for _, text := range texts[:min(len(texts), most)] {
		clean = append(clean, s.conn.Redact(text))
	}
	if len(texts) > most {
		clean = append(clean, fmt.Sprintf("and %d more", len(texts)-most))
	}
	return clean
}

func (s *Session) clusterID() string {
	if found := s.in.Cluster.Found; found != nil {
		return found.ID
	}
	return s.in.Ledger.Items[record.ClusterStep].ID
}

// Kubeconfig fetches the kubeconfig of a cluster that is ours.
func (s *Session) Kubeconfig(ctx context.Context, pinned record.Location) ([]byte, error) {
	if _, err := s.locate(ctx, pinned); err != nil {
		return nil, s.outward(err)
	}
	have, err := s.clusters().find(ctx, s.in.Ledger.Items[record.ClusterStep], false)
	if err != nil {
		return nil, s.outward(err)
	}
	if have == nil || !s.in.OwnsCluster(have) {
		return nil, cloud.Errorf(cloud.Invalid, "the cloud has no cluster of ours named %q", pinned.Name)
	}
	kubeconfig, err := s.provider.Kubeconfig(ctx, have.ID)
	return kubeconfig, s.outward(err)
}
