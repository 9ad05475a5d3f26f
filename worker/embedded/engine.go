package embedded

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
)

const (
	readyTimeout = 30 * time.Second
	// portAttempts bounds the retries when another process takes a free port before the server does.
	portAttempts = 3
	// reportsAtOnce bounds the workers' calls in line for the database. A task's start waits in that
	// line too, and the server loses a task whose start takes over a second, until it times out.
	reportsAtOnce = 4
)

// engine is the running server.
type engine struct {
	reader *grpc.ClientConn // to the frontend; refuses writes

	at     addresses
	key    *key
	store  *config.SQL
	index  index
	logger *zap.Logger

	reports *semaphore.Weighted

	stopping     atomic.Bool
	life         context.Context // of every call to the frontend
	endCalls     context.CancelFunc
	stopServices func() error

	scheduler     sync.Once
	stopScheduler func() error
}

func startEngine(ctx context.Context, s *state, listen string, logger *zap.Logger) (*engine, error) {
	store, err := s.database.connect()
	if err != nil {
		return nil, err
	}
	db, err := open(s.database.path, "mode=ro&_pragma=busy_timeout(1000)")
	if err != nil {
		return nil, err
	}
	e := &engine{key: s.key, store: store, index: index{db}, logger: logger, reports: semaphore.NewWeighted(reportsAtOnce)}
	e.life, e.endCalls = context.WithCancel(context.Background())

	err = retryTakenPort(func() error {
		free, err := pickAddresses(listen, "", "", "")
		if err != nil {
			return err
		}
		e.at = addresses{
			primitives.FrontendService: free[0],
			primitives.HistoryService:  free[1],
			primitives.MatchingService: free[2],
			primitives.WorkerService:   free[3],
		}
		e.stopServices, err = e.run(e.at, primitives.FrontendService, primitives.HistoryService, primitives.MatchingService)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}

	e.reader, err = grpc.NewClient("passthrough:///"+e.address().String(),
		grpc.WithTransportCredentials(credentials.NewTLS(e.key.mutualTLS())),
		grpc.WithNoProxy(),
		grpc.WithUnaryInterceptor(refuseWrites),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64<<20)))
	if err != nil {
		return nil, errors.Join(err, e.stopServices(), db.Close())
	}
	if err := e.awaitReady(ctx); err != nil {
		return nil, errors.Join(err, e.stop())
	}
	return e, nil
}

func (e *engine) address() netip.AddrPort { return e.at[primitives.FrontendService] }

func (e *engine) run(at addresses, services ...primitives.ServiceName) (stop func() error, err error) {
	var names []string
	for _, service := range services {
		names = append(names, string(service))
	}
	logger := e.logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core { return serverLog{core, &e.stopping} }))
	return runServices(logger,
		temporal.ForServices(names),
		temporal.WithConfig(serverConfig(e.store, at)),
		temporal.WithStaticHosts(at.hosts()),
		temporal.WithTLSConfigFactory(e.key),
		temporal.WithDynamicConfigClient(tuning()),
		temporal.WithChainedFrontendGrpcInterceptors(e.intercept))
}

func retryTakenPort(start func() error) (err error) {
	for range portAttempts {
		if err = start(); !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
	}
	return err
}

// awaitReady asks for a workflow that does not exist, which takes the namespace, the shard and the database to answer.
func (e *engine) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	request := &workflowservice.DescribeWorkflowExecutionRequest{
		Namespace: namespace,
		Execution: &common.WorkflowExecution{WorkflowId: "readiness"},
	}
	for {
		_, err := workflowservice.NewWorkflowServiceClient(e.reader).DescribeWorkflowExecution(ctx, request)
		if err == nil || status.Code(err) == codes.NotFound {
			return nil
		}
		e.logger.Debug("Not ready yet", zap.Error(err))
		select {
		case <-ctx.Done():
			return fmt.Errorf("it did not become ready: %w", ctx.Err())
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// startScheduler starts the server's own worker, once. Slipway needs it only to run schedules.
func (e *engine) startScheduler() {
	e.scheduler.Do(func() {
		err := retryTakenPort(func() error {
			free, err := pickAddresses("")
			if err != nil {
				return err
			}
			at := maps.Clone(e.at)
			at[primitives.WorkerService] = free[0] // no other service dials it
			e.stopScheduler, err = e.run(at, primitives.WorkerService)
			return err
		})
		if err != nil {
			e.logger.Error("Schedules will not fire until the next start", zap.Error(err))
			e.stopScheduler = func() error { return fmt.Errorf("the scheduler did not start: %w", err) }
		}
	})
}

// intercept wakes the scheduler for calls that it must answer, keeps lists up to date, has workers' reports
// take turns, and ends long polls when the engine stops, which the server would otherwise wait for.
func (e *engine) intercept(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.life, cancel)()
	switch request := request.(type) {
	case *workflowservice.DescribeScheduleRequest, *workflowservice.ListScheduleMatchingTimesRequest:
		e.startScheduler()
	case *workflowservice.RecordActivityTaskHeartbeatRequest, *workflowservice.RespondWorkflowTaskCompletedRequest,
		*workflowservice.RespondActivityTaskCompletedRequest, *workflowservice.RespondActivityTaskFailedRequest:
		if e.reports.Acquire(ctx, 1) == nil { // else the call fails below, as any other whose context has ended
			defer e.reports.Release(1)
		}
	case *workflowservice.PollActivityTaskQueueRequest:
		// New work goes behind the reports on old. It waits in its task queue, where no timeout runs.
		if e.reports.Acquire(ctx, 1) == nil {
			e.reports.Release(1)
		}
	case *workflowservice.ListWorkflowExecutionsRequest, *workflowservice.ListSchedulesRequest:
		if len(request.(interface{ GetNextPageToken() []byte }).GetNextPageToken()) > 0 {
			break
		}
		if err := e.index.catchUp(ctx); err != nil && ctx.Err() == nil {
			e.logger.Warn("A list may be out of date", zap.Error(err))
		}
	}
	reply, err := handle(ctx, request)
	if err != nil && e.life.Err() != nil {
		return nil, serviceerror.NewUnavailable("the engine is stopping")
	}
	return reply, err
}

func (e *engine) stop() (err error) {
	e.scheduler.Do(func() {}) // waits for a start that is under way, and forestalls a later one
	e.stopping.Store(true)
	if e.stopScheduler != nil {
		err = e.stopScheduler()
	}
	e.endCalls()
	return errors.Join(err, e.reader.Close(), e.stopServices(), e.index.db.Close())
}
