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

// server is the running Temporal server.
type server struct {
	reader *grpc.ClientConn // to the frontend; refuses writes

	at     addresses
	key    *key
	store  *config.SQL
	index  index
	logger *zap.Logger

	reports *semaphore.Weighted
	flusher *flusher

	stopping     atomic.Bool
	life         context.Context // of every call to the frontend
	endCalls     context.CancelFunc
	stopServices func() error

	scheduler     sync.Once
	stopScheduler func() error
}

func startServer(ctx context.Context, st *state, listen string, logger *zap.Logger) (*server, error) {
	store, err := st.database.connect()
	if err != nil {
		return nil, err
	}
	db, err := open(st.database.path, "mode=ro&_pragma=busy_timeout(1000)")
	if err != nil {
		return nil, err
	}
	s := &server{
		key: st.key, store: store, index: index{db}, logger: logger, reports: semaphore.NewWeighted(reportsAtOnce),
	}
	s.flusher = newFlusher(st.database.path + "-wal")
	s.life, s.endCalls = context.WithCancel(context.Background())

	err = retryTakenPort(func() error {
		free, err := pickAddresses(listen, "", "", "")
		if err != nil {
			return err
		}
		s.at = addresses{
			primitives.FrontendService: free[0],
			primitives.HistoryService:  free[1],
			primitives.MatchingService: free[2],
			primitives.WorkerService:   free[3],
		}
		s.stopServices, err = s.run(s.at, primitives.FrontendService, primitives.HistoryService,
			primitives.MatchingService)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}

	s.reader, err = grpc.NewClient("passthrough:///"+s.address().String(),
		grpc.WithTransportCredentials(credentials.NewTLS(s.key.mutualTLS())),
		grpc.WithNoProxy(),
		grpc.WithUnaryInterceptor(refuseWrites),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64<<20)))
	if err != nil {
		return nil, errors.Join(err, s.stopServices(), db.Close())
	}
	if err := s.awaitReady(ctx); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

func (s *server) address() netip.AddrPort { return s.at[primitives.FrontendService] }

func (s *server) run(at addresses, services ...primitives.ServiceName) (stop func() error, err error) {
	var names []string
	for _, service := range services {
		names = append(names, string(service))
	}
	logger := s.logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return serverLog{core, &s.stopping}
	}))
	return runServices(logger,
		temporal.ForServices(names),
		temporal.WithConfig(serverConfig(s.store, at)),
		temporal.WithStaticHosts(at.hosts()),
		temporal.WithTLSConfigFactory(s.key),
		temporal.WithDynamicConfigClient(tuning()),
		temporal.WithChainedFrontendGrpcInterceptors(s.intercept))
}

func retryTakenPort(start func() error) (err error) {
	for range portAttempts {
		err = start()
		if !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
	}
	return err
}

// awaitReady asks for a workflow that does not exist, which takes the namespace, the shard and the database to answer.
func (s *server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	request := &workflowservice.DescribeWorkflowExecutionRequest{
		Namespace: namespace,
		Execution: &common.WorkflowExecution{WorkflowId: "readiness"},
	}
	for {
		_, err := workflowservice.NewWorkflowServiceClient(s.reader).DescribeWorkflowExecution(ctx, request)
		if err == nil || status.Code(err) == codes.NotFound {
			return nil
		}
		s.logger.Debug("Not ready yet", zap.Error(err))
		select {
		case <-ctx.Done():
			return fmt.Errorf("it did not become ready: %w", ctx.Err())
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// startScheduler starts the server's own worker, once. Slipway needs it only to run schedules.
func (s *server) startScheduler() {
	s.scheduler.Do(func() {
		err := retryTakenPort(func() error {
			free, err := pickAddresses("")
			if err != nil {
				return err
			}
			at := maps.Clone(s.at)
			at[primitives.WorkerService] = free[0] // no other service dials it
			s.stopScheduler, err = s.run(at, primitives.WorkerService)
			return err
		})
		if err != nil {
			s.logger.Error("Schedules will not fire until the next start", zap.Error(err))
			s.stopScheduler = func() error { return fmt.Errorf("the scheduler did not start: %w", err) }
		}
	})
}

// intercept wakes the scheduler for calls that it must answer, keeps lists up to date, has workers' reports
// take turns, flushes, and ends long polls when the engine stops, which the server would otherwise wait for.
func (s *server) intercept(
	ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler,
) (any, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	switch request := request.(type) {
	case *workflowservice.DescribeScheduleRequest, *workflowservice.ListScheduleMatchingTimesRequest:
		s.startScheduler()
	case *workflowservice.RecordActivityTaskHeartbeatRequest, *workflowservice.RespondWorkflowTaskCompletedRequest,
		*workflowservice.RespondActivityTaskCompletedRequest, *workflowservice.RespondActivityTaskFailedRequest:
		if s.reports.Acquire(ctx, 1) == nil { // else the call fails below, as any other whose context has ended
			defer s.reports.Release(1)
		}
	case *workflowservice.PollActivityTaskQueueRequest:
		// New work goes behind the reports on old. It waits in its task queue, where no timeout runs.
		if s.reports.Acquire(ctx, 1) == nil {
			s.reports.Release(1)
		}
	case *workflowservice.ListWorkflowExecutionsRequest, *workflowservice.ListSchedulesRequest:
		if len(request.(interface{ GetNextPageToken() []byte }).GetNextPageToken()) > 0 {
			break
		}
		if err := s.index.catchUp(ctx); err != nil && ctx.Err() == nil {
			s.logger.Warn("A list may be out of date", zap.Error(err))
		}
	}
	reply, err := handle(ctx, request)
	if err != nil && s.life.Err() != nil {
		return nil, serviceerror.NewUnavailable("the engine is stopping")
	}
	if err == nil && !staysInside(request) {
		if err := s.flusher.flush(); err != nil {
			return nil, serviceerror.NewDataLossf("the database cannot be written to disk: %v", err)
		}
	}
	return reply, err
}

func (s *server) stop() (err error) {
	s.scheduler.Do(func() {}) // waits for a start that is under way, and forestalls a later one
	s.stopping.Store(true)
	if s.stopScheduler != nil {
		err = s.stopScheduler()
	}
	s.endCalls()
	return errors.Join(err, s.reader.Close(), s.stopServices(), s.index.db.Close())
}
