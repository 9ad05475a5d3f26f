package oci

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// workIndex holds work requests, newest first, under each resource that they name.
type workIndex map[string][]ce.WorkRequestSummary

// subject is a resource, and the test for its own operations: the work
// requests of a pool, a node and an addon name the cluster too.
type subject struct {
	compartment, id string
	owns            func(operation string) bool
}

func nodeWork(operation string) bool  { return strings.HasPrefix(operation, "CLUSTER_NODE_") }
func poolWork(operation string) bool  { return strings.HasPrefix(operation, "NODEPOOL_") }
func addonWork(operation string) bool { return strings.HasSuffix(operation, "_ADDON") }
func clusterWork(operation string) bool {
	return strings.HasPrefix(operation, "CLUSTER_") && !nodeWork(operation)
}

func (index workIndex) of(s subject) (own []ce.WorkRequestSummary) {
	for _, work := range index[s.id] {
		if s.owns(string(work.OperationType)) {
			own = append(own, work)
		}
	}
	return own
}

func (index workIndex) newest(s subject) (ce.WorkRequestSummary, bool) {
	if own := index.of(s); own != nil {
		return own[0], true
	}
	return ce.WorkRequestSummary{}, false
}

// rereadAfter is how old a read may get while the same work goes on. It only makes the count of ready nodes lag.
const rereadAfter = time.Minute

// during reads a resource once for as long as the same work requests are open on it, so that a wait costs only the
// compartment's shared list of those. A read is used again only if it shows the resource to be at work.
func during[T any](
	ctx context.Context, p *provider, key string, open []ce.WorkRequestSummary,
	get func(context.Context) (T, error), atWork func(T) bool,
) (T, error) {
	if len(open) == 0 {
		return get(ctx)
	}
	for _, work := range open {
		key += " " + *work.Id
	}
	type dated struct {
		value T
		at    time.Time
	}
	asked := time.Now()
	last, err := cloud.Cached(ctx, p.conn, "during "+key, rereadAfter, func(ctx context.Context) (dated, error) {
		at := time.Now()
		value, err := get(ctx)
		return dated{value, at}, err
	})
	if err != nil || atWork(last.value) || !last.at.Before(asked) {
		return last.value, err
	}
	return get(ctx)
}

var openStatuses = []string{"ACCEPTED", "IN_PROGRESS", "CANCELING"}

// openWork lists what is under way in a compartment.
func (p *provider) openWork(ctx context.Context, compartment string) (workIndex, error) {
	return p.listWork(ctx, compartment, openStatuses)
}

// listWork lists the newest work requests, of any status for nil. A caller who
// may not read them gets none, and resources are judged by their own state.
func (p *provider) listWork(ctx context.Context, compartment string, statuses []string) (workIndex, error) {
	const enough = 5 * pageSize
	key := "work " + compartment + " " + strings.Join(statuses, ",")
	return cloud.Shared(ctx, p.conn, key, func(ctx context.Context) (workIndex, error) {
		request := p.fromEngine(ctx, "/workRequests", ce.ListWorkRequestsRequest{
			CompartmentId: &compartment, Status: statuses,
			SortBy: ce.ListWorkRequestsSortByTimeAccepted, SortOrder: ce.ListWorkRequestsSortOrderDesc,
		})
		id := func(work ce.WorkRequestSummary) string { return adapt.Deref(work.Id) }
		all, err := listUntil(ctx, "work requests", request, id, func(count int) bool { return count >= enough })
		if err != nil && !forbidden(err) {
			return nil, err
		}
		index := workIndex{}
		for _, work := range all {
			for _, resource := range work.Resources {
				index[adapt.Deref(resource.Identifier)] = append(index[adapt.Deref(resource.Identifier)], work)
			}
		}
		return index, nil
	})
}

// underWay returns the open work request of a resource that looks settled. A
// shared list may be older than that look, so it is believed only when fresh.
func (p *provider) underWay(ctx context.Context, s subject) (work ce.WorkRequestSummary, open bool, err error) {
	index, err := p.openWork(ctx, s.compartment)
	if _, open = index.newest(s); open {
		index, err = p.openWork(fresh(ctx), s.compartment)
	}
	work, open = index.newest(s)
	return work, open, err
}

// working is the health of a resource under an open work request.
func working(own cloud.Health, work ce.WorkRequestSummary) cloud.Health {
	own.Detail += fmt.Sprintf(" (%s is %s in work request %s)", work.OperationType, work.Status, *work.Id)
	switch operation := string(work.OperationType); {
	case own.State == cloud.Deleting, strings.HasSuffix(operation, "_DELETE"):
		own.State = cloud.Deleting
	case strings.HasSuffix(operation, "_CREATE"):
		own.State = cloud.Creating
	default:
		own.State = cloud.Updating
	}
	return own
}

// lastWork returns a resource's newest work request and, if that failed, why.
func (p *provider) lastWork(ctx context.Context, s subject) (ce.WorkRequestSummary, *cloud.Error, error) {
	index, err := p.listWork(ctx, s.compartment, nil)
	work, _ := index.newest(s)
	if work.Status != ce.WorkRequestStatusFailed && work.Status != ce.WorkRequestStatusCanceled {
		return work, nil, err
	}
	problem, err := cloud.Cached(ctx, p.conn, "failure "+*work.Id, time.Hour,
		func(ctx context.Context) (*cloud.Error, error) {
			return p.readFailure(ctx, work)
		})
	if forbidden(err) {
		return work, bareFailure(work), nil
	}
	return work, problem, err
}

func bareFailure(work ce.WorkRequestSummary) *cloud.Error {
	return failure("", string(work.OperationType)+" ended "+string(work.Status), adapt.Deref(work.Id))
}

// readFailure joins a work request's errors with the end of its log, which is
// often the only place to name the node, the pod or the limit.
func (p *provider) readFailure(ctx context.Context, work ce.WorkRequestSummary) (*cloud.Error, error) {
	const logLines = 4
	type entry struct{ Code, Message string }
	errs, _, err := read[[]entry](ctx, "a work request's errors",
		p.fromEngine(ctx, "/workRequests/{workRequestId}/errors",
			ce.ListWorkRequestErrorsRequest{CompartmentId: work.CompartmentId, WorkRequestId: work.Id}))
	if err != nil {
		return nil, err
	}
	logs, _, err := read[[]entry](ctx, "a work request's log", p.fromEngine(ctx, "/workRequests/{workRequestId}/logs",
		ce.ListWorkRequestLogsRequest{CompartmentId: work.CompartmentId, WorkRequestId: work.Id}))
	if err != nil {
		return nil, err
	}
	var code string
	var said, logged []string
	for _, item := range errs {
		code, said = cmp.Or(code, item.Code), append(said, withoutAdvice(item.Message))
	}
	for _, line := range logs[max(0, len(logs)-logLines):] {
		if !slices.Contains(errs, entry{code, line.Message}) {
			logged = append(logged, line.Message)
		}
	}
	message := cmp.Or(strings.Join(said, " "), bareFailure(work).Message)
	if logged != nil {
		message += " Log: " + strings.Join(logged, " | ")
	}
	return failure(code, message, adapt.Deref(work.Id)), nil
}

// withoutAdvice drops the long, general advice after a register timeout, which would crowd out the log.
func withoutAdvice(message string) string {
	const timeout = "register timeout."
	if count, _, found := strings.Cut(message, timeout); found {
		return count + timeout
	}
	return message
}
