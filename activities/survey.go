package activities

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// discover describes the clusters that a search finds.
func (a *Activities) discover(ctx context.Context, search record.Search) ([]record.Discovered, error) {
	ctx, heartbeat := a.beat(ctx, step.Progress{})
	defer heartbeat.stop()
	found, err := step.Discover(ctx, a.Connector, search)
	if cause := cloud.AsError(err); err != nil && step.Passing(cause.Class) {
		return nil, retry(cause, cause.RetryAfter)
	} else if err != nil {
		return nil, failure.Final(cause)
	}
	if !search.Paged && len(payload.Fitting(found)) < len(found) {
		tooMany := cloud.Errorf(cloud.Invalid, "%d clusters are too many to describe at once", len(found))
		return nil, failure.Final(tooMany.WithHint("discover them by name"))
	}
	return found, nil
}

// probe tries the given accounts, and each other one that has credentials on this worker.
func (a *Activities) probe(ctx context.Context, searches []record.Search) ([]record.Probe, error) {
	ctx, heartbeat := a.beat(ctx, step.Progress{})
	defer heartbeat.stop()
	accounts, err := a.Connector.Accounts()
	if err != nil {
		return nil, failure.Final(cloud.Errorf(cloud.Invalid, "the worker's accounts file cannot be used: %v", err))
	}

	asked := len(searches)
	for _, name := range slices.Sorted(maps.Keys(accounts)) {
		for _, on := range slices.Sorted(maps.Keys(a.Connector.Drivers)) {
			covered := slices.ContainsFunc(searches[:asked], func(s record.Search) bool {
				return s.Account == name && s.Cloud == on
			})
			if !covered && (accounts[name].Variables != nil || slices.Contains(accounts[name].Clouds(), on)) {
				region := a.Connector.Drivers[on].Region
				searches = append(searches, record.Search{Cloud: on, Account: name, Region: region})
			}
		}
	}
	probes := make([]record.Probe, len(searches))
	var tries sync.WaitGroup
	for i, search := range searches {
		tries.Go(func() {
			tenant, err := step.Probe(ctx, a.Connector, search)
			probes[i] = record.Probe{Search: search, Tenant: tenant, Error: cloud.AsError(err)}
		})
	}
	tries.Wait()

	others := slices.DeleteFunc(probes[asked:], func(p record.Probe) bool {
		return unconfigured(p, accounts[p.Account].Clouds())
	})
	return append(probes[:asked], others...), ctx.Err()
}

// unconfigured reports whether a probe found no credentials where none were promised.
func unconfigured(p record.Probe, promised []spec.Cloud) bool {
	return p.Error != nil && p.Error.Class == cloud.Auth && p.Error.Status == 0 && !slices.Contains(promised, p.Cloud)
}
