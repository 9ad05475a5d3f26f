package embedded

import (
	"net/netip"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	dc "go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/primitives"
)

const clusterName = "slipway"

// addresses says where each of the server's services listens.
type addresses map[primitives.ServiceName]netip.AddrPort

// hosts replaces the gossip ring, which would open a plaintext port for each
// service and, after a kill, wait for the members that it remembers.
func (a addresses) hosts() map[primitives.ServiceName]static.Hosts {
	hosts := map[primitives.ServiceName]static.Hosts{}
	for service, address := range a {
		hosts[service] = static.SingleLocalHost(address.String())
	}
	return hosts
}

// serverConfig leaves out the HTTP API, pprof and metrics, so gRPC is all that listens.
func serverConfig(store *config.SQL, at addresses) *config.Config {
	services := map[string]config.Service{}
	for service, address := range at {
		services[string(service)] = config.Service{
			RPC: config.RPC{BindOnIP: address.Addr().String(), GRPCPort: int(address.Port())},
		}
	}
	frontend := at[primitives.FrontendService].String()
	ownStore := *store // the server fills in defaults
	return &config.Config{
		Services:     services,
		PublicClient: config.PublicClient{HostPort: frontend},
		Persistence: config.Persistence{
			DefaultStore:     "sqlite",
			VisibilityStore:  "sqlite",
			NumHistoryShards: 1,
			DataStores:       map[string]config.DataStore{"sqlite": {SQL: &ownStore}},
		},
		ClusterMetadata: &cluster.Config{
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			FailoverVersionIncrement: 10,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
	}
}

// tuning fits a server meant for many tenants and hosts to one user and one small machine.
func tuning() dc.StaticClient {
	const (
		unlimited    = 1_000_000
		queueWorkers = 8
		ackInterval  = 250 * time.Millisecond
	)
	return dc.StaticClient{
		// No outside call, and no background work that Slipway has no use for.
		dc.EnableServerVersionCheck.Key():      false,
		dc.TaskQueueScannerEnabled.Key():       false,
		dc.HistoryScannerEnabled.Key():         false,
		dc.EnableParentClosePolicyWorker.Key(): false,
		dc.EnableBatcherNamespace.Key():        false,
		dc.FrontendEnableBatcher.Key():         false,
		dc.WorkerHeartbeatsEnabled.Key():       false,

		// These serve replication and the shedding of load among hosts.
		dc.PersistenceHealthSignalMetricsEnabled.Key():               false,
		dc.PersistenceHealthSignalAggregationEnabled.Key():           false,
		dc.ReplicationProcessorSchedulerWorkerCount.Key():            1,
		dc.ReplicationLowPriorityProcessorSchedulerWorkerCount.Key(): 1,

		// Otherwise a stopping worker may drop a task that it was just given, and the next command waits
		// out its timeout.
		dc.EnableCancelWorkerPollsOnShutdown.Key(): true,

		// An activity then starts in the transaction that schedules it.
		dc.EnableActivityEagerExecution.Key(): true,

		dc.MatchingNumTaskqueueReadPartitions.Key():  1,
		dc.MatchingNumTaskqueueWritePartitions.Key(): 1,

		// There is no other tenant to protect.
		dc.FrontendRPS.Key():                                         unlimited,
		dc.FrontendMaxNamespaceRPSPerInstance.Key():                  unlimited,
		dc.FrontendMaxNamespaceVisibilityRPSPerInstance.Key():        unlimited,
		dc.FrontendMaxConcurrentLongRunningRequestsPerInstance.Key(): unlimited,
		dc.HistoryRPS.Key():                                          unlimited,
		dc.MatchingRPS.Key():                                         unlimited,
		dc.FrontendPersistenceMaxQPS.Key():                           unlimited,
		dc.HistoryPersistenceMaxQPS.Key():                            unlimited,
		dc.MatchingPersistenceMaxQPS.Key():                           unlimited,
		dc.WorkerPersistenceMaxQPS.Key():                             unlimited,
		dc.VisibilityPersistenceMaxReadQPS.Key():                     unlimited,
		dc.VisibilityPersistenceMaxWriteQPS.Key():                    unlimited,
		dc.SchedulerNamespaceStartWorkflowRPS.Key():                  float64(unlimited),
		dc.WorkflowIdReuseMinimalInterval.Key():                      time.Duration(0),

		// By default a task waits up to 50 ms to be read, and no timer is shorter than a second.
		dc.TransferProcessorMaxPollRPS.Key(): 100,
		dc.TimerProcessorMaxTimeShift.Key():  20 * time.Millisecond,
		// With timers that short, three reads within one second are no sign of a reader that is stuck.
		dc.QueueReaderStuckCriticalAttempts.Key(): 0,

		// All share one connection, so more workers only lengthen the line in front of a user's call.
		dc.TransferProcessorSchedulerWorkerCount.Key():    queueWorkers,
		dc.TimerProcessorSchedulerWorkerCount.Key():       queueWorkers,
		dc.MemoryTimerProcessorSchedulerWorkerCount.Key(): queueWorkers,
		dc.VisibilityProcessorSchedulerWorkerCount.Key():  queueWorkers,

		// A task that is done but not yet acknowledged runs again at each start, and a command may last a second.
		dc.TransferProcessorUpdateAckInterval.Key(): ackInterval,
		dc.TimerProcessorUpdateAckInterval.Key():    ackInterval,
		// A list waits for this one.
		dc.VisibilityProcessorUpdateAckInterval.Key(): ackInterval / 2,

		// A miss costs nine queries, and each job in flight takes two entries.
		dc.HistoryCacheHostLevelMaxSize.Key(): 1024,
		dc.XDCCacheMaxSizeBytes.Key():         0,
		dc.EventsCacheMaxSizeBytes.Key():      4 << 20,
		dc.ShardFinalizerTimeout.Key():        time.Duration(0),
	}
}
