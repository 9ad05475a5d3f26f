package record

// Task queues. Workers of the first release poll neither, so nothing that they would misread reaches them.
const (
	// Queue has the records, and the workflows and activities that only read.
	Queue = "slipway-v2"
	// JobQueue has the jobs and their steps.
	JobQueue = "slipway-v2-jobs"
)

// The task queues of the first release, which every worker still serves. A record that is started on
// WorkflowQueue moves to Queue by itself.
const (
	WorkflowQueue = "slipway"
	ReadQueue     = "slipway-reads"
	WriteQueue    = "slipway-writes"
	WaitQueue     = "slipway-waits"
)

// Workflow types.
const (
	ClusterWorkflow   = "Cluster"
	ApplyWorkflow     = "Apply"
	DestroyWorkflow   = "Destroy"
	PlanWorkflow      = "Plan"
	ReconcileWorkflow = "Reconcile"
	DiscoverWorkflow  = "Discover"
	DoctorWorkflow    = "Doctor"
)

// Activity types. Start, Await and Diagnose are the first release's: a step's activity is now named for what it does.
const (
	StartActivity    = "Start"
	AwaitActivity    = "Await"
	DiagnoseActivity = "Diagnose"
	PreviewActivity  = "Preview"
	PrepareActivity  = "Prepare"
	CheckActivity    = "Check"
	ScheduleActivity = "Schedule"
	DiscoverActivity = "Discover"
	ProbeActivity    = "Probe"
)

// Queries, updates and signals.
const (
	// RecordQuery asks a Cluster workflow for its Record.
	RecordQuery = "record"
	// ReportQuery asks a job for its Report.
	ReportQuery = "report"

	// SubmitUpdate takes a Request and returns an Admission.
	SubmitUpdate = "submit"
	// CancelUpdate takes a Cancellation and returns the Job that it stops, or nil.
	CancelUpdate = "cancel"
	// PauseUpdate takes a Pause, and ResumeUpdate a Resumption. Both return a Summary.
	PauseUpdate  = "pause"
	ResumeUpdate = "resume"
	// CheckUpdate takes a Finding and returns a Verdict.
	CheckUpdate = "check"
	// ImportUpdate takes an Import and returns a refusal, or nil.
	ImportUpdate = "import"

	// OnQueue is a suffix for SubmitUpdate and ImportUpdate. No worker of the first release takes such an
	// update, and a record that is still on WorkflowQueue moves to Queue before it does.
	OnQueue = "-v2"

	// NoteSignal carries the Note of a job of the first release to its Cluster workflow.
	NoteSignal = "note"
)

// Closing is the type of the error with which a run that is about to end turns an update away. Send it again.
const Closing = "closing"

// Occupied is the type of the error with which a record on WorkflowQueue says that it cannot move
// until a job of the first release has ended. Its details are that Job.
const Occupied = "occupied"

// The search attributes of records and jobs, all keywords. They are set only in a namespace that has them all.
const (
	// AttributeState is a record's State, or a job's Outcome, or Retrying.
	AttributeState   = "SlipwayState"
	AttributeCloud   = "SlipwayCloud"
	AttributeRegion  = "SlipwayRegion"
	AttributeAccount = "SlipwayAccount"
)

// Retrying is the AttributeState of a running job with a step whose attempts keep failing.
const Retrying = "retrying"

// SummaryMemo is the memo key under which a Cluster workflow keeps its Summary.
const SummaryMemo = "summary"

// ClusterID is the id of the workflow that holds a cluster's record, and so its lock.
func ClusterID(name string) string { return "cluster/" + name }

// JobID is the id of the workflow of a cluster's job.
func JobID(name string) string { return "job/" + name }

// ScheduleID is the id of a cluster's schedule. The ids of its ticks start with it.
func ScheduleID(name string) string { return "reconcile/" + name }

// The codes of errors of class refused.
const (
	CodeBusy       = "busy"
	CodeProtected  = "protected"
	CodeMoved      = "moved"
	CodeStale      = "stale"
	CodeDisruptive = "disruptive"
	CodeImmutable  = "immutable"
	CodeUnmapped   = "unmapped"
	CodeExists     = "exists"
	CodeFrozen     = "frozen"
	// CodeOutdated refuses work that a worker of an older release would do wrongly.
	CodeOutdated = "outdated"
)
