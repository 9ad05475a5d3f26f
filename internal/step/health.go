package step

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/kube"
	"github.com/slipway/slipway/record"
)

// workloadsTimeout bounds one read of a cluster's workloads. An API that the worker has no route to may never answer.
const workloadsTimeout = 20 * time.Second

// Undrifted fails unless all of a cluster can be read and is as recorded, with its nodes ready.
func Undrifted(ctx context.Context, connector *cloud.Connector, rec record.Record) error {
	planned := Plan(ctx, connector, record.Goal{Name: rec.Name, Kind: record.Repair}, rec)
	switch {
	case planned.Error != nil:
		return planned.Error
	case len(planned.Unknown) > 0:
		return unknownHealth(record.SubjectOf(planned.Unknown[0].ID).String(), planned.Unknown[0].Error)
	case len(planned.Steps) == 0:
		return nil
	}
	first := planned.Steps[0]
	drift := cloud.Errorf(cloud.Unhealthy, "it is no longer as declared: a plan would %s %s",
		first.Action, record.SubjectOf(first.ID))
	if first.Note != "" {
		drift.Message += " (" + first.Note + ")"
	}
	return drift.WithHint("`slipway reconcile %s` shows the drift", rec.Name)
}

func unknownHealth(what string, cause *cloud.Error) *cloud.Error {
	unknown := *cause
	unknown.Message = "its health is unknown, since " + what + " cannot be read: " + cause.Message
	return &unknown
}

// Workloads reads how ready a cluster's workloads are.
func Workloads(ctx context.Context, connector *cloud.Connector, rec record.Record) (*record.Workloads, error) {
	s, err := Open(connector, rec.Spec, rec.Owner, rec.Ledger)
	if err != nil {
		return nil, err
	}
	const tries = 3
	for try := 1; ; try++ {
		workloads, err := s.workloads(ctx)
		if err == nil || try == tries || !Passing(cloud.AsError(err).Class) {
			return workloads, err
		}
		if err := cloud.Sleep(ctx, Backoff(s.Timing(), try)); err != nil {
			return nil, err
		}
	}
}

// AsReadyAs fails if a workload lacks more ready pods than it did before, or if that cannot be read.
// Pods come and go, so either has to last for as long as a plan would retry a read.
func AsReadyAs(ctx context.Context, connector *cloud.Connector, rec record.Record, before record.Workloads) error {
	s, err := Open(connector, rec.Spec, rec.Owner, rec.Ledger)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(time.Duration(s.Timing().Read))
	for try := 1; ; try++ {
		err := s.asReadyAs(ctx, before)
		if err == nil || time.Now().After(deadline) || cloud.Sleep(ctx, Backoff(s.Timing(), try)) != nil {
			return err
		}
	}
}

func (s *Session) asReadyAs(ctx context.Context, before record.Workloads) error {
	now, err := s.workloads(ctx)
	if err != nil {
		return unknownHealth("its workloads", cloud.AsError(err))
	}
	for _, name := range slices.Sorted(maps.Keys(now.Lacking)) {
		if now.Lacking[name] > before.Lacking[name] {
			return cloud.Errorf(cloud.Unhealthy,
				"%s is less ready than before the change: it lacks %d of its pods, and lacked %d",
				name, now.Lacking[name], before.Lacking[name])
		}
	}
	return nil
}

func (s *Session) workloads(ctx context.Context) (*record.Workloads, error) {
	ctx, cancel := context.WithTimeout(ctx, workloadsTimeout)
	defer cancel()
	reacher, reaches := s.provider.(cloud.KubeReacher)
	if !reaches {
		return nil, cloud.Errorf(cloud.Invalid, "this worker's adapter cannot log in to the cluster")
	}
	lacking, err := surviving(func() (map[string]int, error) {
		access, err := reacher.KubeAccess(ctx, s.clusterID())
		if err != nil {
			return nil, err
		}
		client, err := kube.New(s.conn, access)
		if err != nil {
			return nil, err
		}
		return client.LackingPods(ctx)
	})
	if err != nil {
		return nil, s.conn.Scrub(cloud.AsError(err))
	}
	// This is kept in the record, which has a size limit.
	const most = 1000
	if len(lacking) > most {
		return nil, cloud.Errorf(cloud.Unhealthy, "more than %d of them are not ready", most)
	}
	return &record.Workloads{Lacking: lacking}, nil
}
