package step

import (
	"github.com/slipway/slipway/record"
)

// The types of the activities that run steps. Each looks at the cloud, writes if it must, and waits until the cloud
// shows its goal, by Session.Run. One whose name starts with Await sends nothing unless something fails.
const (
	CreateCluster  = "CreateCluster"
	UpdateCluster  = "UpdateCluster"
	UpgradeCluster = "UpgradeCluster"
	AdoptCluster   = "AdoptCluster"
	ReleaseCluster = "ReleaseCluster"
	DeleteCluster  = "DeleteCluster"
	AwaitCluster   = "AwaitCluster"

	CreatePool  = "CreatePool"
	UpdatePool  = "UpdatePool"
	UpgradePool = "UpgradePool"
	ReplacePool = "ReplacePool"
	RollPool    = "RollPool"
	RepairPool  = "RepairPool"
	AdoptPool   = "AdoptPool"
	ReleasePool = "ReleasePool"
	DeletePool  = "DeletePool"
	AwaitPool   = "AwaitPool"

	AttachZone  = "AttachZone"
	UpdateZone  = "UpdateZone"
	ReplaceZone = "ReplaceZone"
	DetachZone  = "DetachZone"
	AwaitZone   = "AwaitZone"

	InstallAddon   = "InstallAddon"
	UpdateAddon    = "UpdateAddon"
	UpgradeAddon   = "UpgradeAddon"
	ReinstallAddon = "ReinstallAddon"
	RepairAddon    = "RepairAddon"
	ReleaseAddon   = "ReleaseAddon"
	RemoveAddon    = "RemoveAddon"
	AwaitAddon     = "AwaitAddon"
)

// Activities lists them all.
var Activities = []string{
	CreateCluster, UpdateCluster, UpgradeCluster, AdoptCluster, ReleaseCluster, DeleteCluster, AwaitCluster,
	CreatePool, UpdatePool, UpgradePool, ReplacePool, RollPool, RepairPool, AdoptPool, ReleasePool, DeletePool, AwaitPool,
	AttachZone, UpdateZone, ReplaceZone, DetachZone, AwaitZone,
	InstallAddon, UpdateAddon, UpgradeAddon, ReinstallAddon, RepairAddon, ReleaseAddon, RemoveAddon, AwaitAddon,
}

// StopSteps is the activity that ends the steps of a job that was cancelled.
const StopSteps = "StopSteps"

// Planning is the id of the activity that plans a job. A step's activities have the ids STEP#1, STEP#2 and so on.
const Planning = "plan"

// FreshPlan is what a job waits for while that activity runs.
const FreshPlan = "a fresh plan"

// NewsSignal carries News from a step's activity to its job.
const NewsSignal = "news"

// News is what a step that takes long is waiting for.
type News struct {
	Step string `json:"step"`
	record.Activity
	// Failing means that its attempts keep failing, and not only that the cloud is at work.
	Failing bool `json:"failing,omitempty"`
}
