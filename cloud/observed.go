package cloud

import (
	"time"

	"github.com/slipway/slipway/spec"
)

// State is a cloud's own status, reduced to what the engine acts on. A status
// that an adapter does not know is Updating.
type State string

// The states of a cluster, pool, node or addon.
const (
	Creating State = "creating"
	Updating State = "updating"
	Ready    State = "ready"
	Deleting State = "deleting"
	// Stopped needs a person to start it again.
	Stopped State = "stopped"
	// Failed will not heal by itself. What may still heal is Updating.
	Failed State = "failed"
)

// Health is how a resource is doing.
type Health struct {
	State State
	// Detail is the status in the cloud's own words.
	Detail string
	// Problem is a failure that the cloud reported after it accepted a write.
	Problem *Error
}

// Cluster is a cluster as the cloud shows it.
//
// Observed settings have the types of the spec, so that one planner compares
// them all and discovery can print them. An adapter spells a value as the spec
// does when both mean the same (a flavor's name for its id, a zone's short name,
// a secret's name for its value), and never returns a secret in them.
type Cluster struct {
	ID, Name string
	// Owner is the marker's value, or empty.
	Owner string
	// Created is zero where the cloud does not say.
	Created time.Time
	// Version is the one that the control plane runs, not one that is pending.
	Version string
	// Health is Ready when the control plane can take writes, whatever its nodes do.
	Health
	// Settings has Tags without the marker and the cloud's own.
	Settings spec.Settings
	// Raw is the cloud's own description, shaped as the create request is, for extra to be compared
	// with. It may hold secrets, and the engine lets none of it out. Readers must not change it.
	Raw spec.Values `json:"-"`
	// Hidden lists paths that this read cannot show. They are compared with what
	// was last applied, and a create is taken to have applied all but those that are AfterCreate.
	Hidden []string
	// Unexpressed says what a spec cannot describe, for discovery to warn about.
	Unexpressed []string
}

// Pool is a pool as the cloud counts them.
type Pool struct {
	ID, Name, Owner string
	// Health is Ready when the pool can take writes; the engine counts the nodes.
	// A pool that cannot grow has a Problem of class Capacity or Quota, and is
	// Failed if the cloud has stopped trying.
	Health
	// Config has the live target in SizePerZone or, where zones are Placed, in
	// Size, even while Autoscale is set. Its Labels leave out the marker and the
	// cloud's own.
	Config spec.Pool
	// Raw is as for a Cluster.
	Raw spec.Values `json:"-"`
	// Autoscaled is set when an autoscaler that the spec cannot configure owns the size.
	Autoscaled bool
	// Version is what new nodes get, where a pool has a version of its own.
	Version string
	// Upgrade says what else changes when the pool moves to the spec's version, such as its image.
	// Only a single read sets it.
	Upgrade []SideEffect
	// Patch says what FieldPatch would change, if the pool itself holds new nodes to an older image.
	// Only a single read sets it.
	Patch []SideEffect
	// Nodes leaves out deleted ones.
	Nodes []Node
	// ShrinkOrder has the ids of Nodes in the order in which a shrink takes them, where the cloud has a known one.
	ShrinkOrder []string
	Hidden      []string
	// Unexpressed names each setting that a spec cannot describe and that is not at the cloud's default,
	// by a short phrase without its value. A pool that is made Like this one gets them all, but for NotCopied.
	Unexpressed []string
	// NotCopied names those of Unexpressed that no other pool can be given, such as a password that no read shows.
	NotCopied []string
}

// SideEffect is a field that the cloud or the adapter changes along with another.
type SideEffect struct{ Field, From, To string }

// Node is a worker.
type Node struct {
	// ID is empty for a node that the cloud could not make, which cannot be replaced.
	ID string
	// Zone is spelt as in the pool's Config.
	Zone string
	// Version is empty where the cloud does not say.
	Version string
	// Health is Ready with a Problem for a working node that the cloud failed to remove.
	Health
	Kube KubeIdentity
	// Outdated says what a new node would have that this one lacks, such as "patch 1.33.4_1550": a patch,
	// an image or a setting of the pool. It must be empty for a node that was just made or replaced with upgrade.
	Outdated string
}

// Addon is an installed addon.
type Addon struct {
	ID, Name, Version string
	Health
	// Values may hold secrets. The engine never lets them out.
	Values spec.Values
	// Essential addons come with the cluster and stay when the spec drops them.
	Essential bool
	// Unfinished is set for a working addon that needs an UpdateAddon to complete its install.
	Unfinished bool
	// Reinstall lists which of FieldVersion, FieldValues and FieldHealth can be
	// brought to the spec only by removing the addon and installing it again.
	Reinstall []string
	// Hidden lists paths, such as values.token, that no read shows.
	// An update or a reinstall loses those that it is not given.
	Hidden []string
	// VersionBound lists paths, such as values.basic.image_version, whose values belong to the installed
	// version. Unless they are declared, another version gets its own.
	VersionBound []string
	// Placement is given back in the Claim of any install that takes this one's place.
	Placement AddonPlacement
}

// AddonPlacement is where in its cluster an addon is installed. It holds no secret.
type AddonPlacement struct {
	// Release is the Helm release, and Namespace the one that it is in.
	Release   string `json:"release,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}
