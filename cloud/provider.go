// Package cloud is the contract between the engine and a cloud: the Provider
// that an adapter implements, what it observes, how it classifies errors, and
// the accounts and HTTP transport that all adapters share.
package cloud

import (
	"context"

	"github.com/slipway/slipway/spec"
)

// OwnerKey names the tag or label that marks a cluster or pool as an owner's.
const OwnerKey = "slipway-owner"

// Driver is what an adapter exports.
type Driver struct {
	// Open returns the Provider for one cluster. It runs for every activity and
	// calls no cloud; what is worth keeping belongs in Cached. For discovery the
	// cluster holds only a cloud, an account, a region and one of Variants.
	Open func(*Conn, spec.Cluster) (Provider, error)
	// Variants selects each API generation that discovery must search. None means that there is one.
	Variants []spec.Settings
	// Budget is the request rate that the cloud is known to tolerate.
	Budget Budget
	// Region is where credentials are tried when no cluster names one.
	Region string
}

// Provider reads and writes one cluster's resources. It translates and
// classifies; the engine decides, retries, waits and proves absence. Every
// error that a cloud or the network causes is an *Error.
type Provider interface {
	Traits() Traits
	Reader
	Writer
}

// Reader never changes the cloud.
//
// A list is complete or fails, and leaves out what is deleted for good. Its
// entries need only ID, Name, State and, where the list shows it, Owner. A
// single read is whole, and answers NotFound for what is deleted. It may come
// from a Shared list, but NotFound comes only from asking for that one object.
type Reader interface {
	// Locate says whose resources the credentials reach.
	Locate(ctx context.Context) (Place, error)
	// Ping makes an uncached read of something that is never empty while the
	// service is well, such as its versions, and fails if that is empty. The
	// engine believes no absence without it.
	Ping(ctx context.Context) error
	// Preflight checks what is about to be made or changed against what the cloud
	// offers. It fails, as Invalid, only on proof; doubts are warnings.
	Preflight(ctx context.Context, pending Pending) (warnings []string, err error)

	Clusters(ctx context.Context) ([]Cluster, error)
	Cluster(ctx context.Context, id string) (Cluster, error)
	Pools(ctx context.Context, clusterID string) ([]Pool, error)
	Pool(ctx context.Context, clusterID, id string) (Pool, error)
	// Addons returns entries that are whole but for their Values.
	Addons(ctx context.Context, clusterID string) ([]Addon, error)
	Addon(ctx context.Context, clusterID, name string) (Addon, error)

	// Diagnose explains a pool with failed nodes. It fails, as Invalid, when new
	// nodes would fail the same way; otherwise the engine replaces them.
	Diagnose(ctx context.Context, clusterID string, pool Pool) (findings []string, err error)
	// Kubeconfig is called by the kubeconfig command alone.
	Kubeconfig(ctx context.Context, clusterID string) ([]byte, error)
}

// Writer asks for changes and does not wait for them. A method sends each write
// once: it may read around it, but it never retries and never sleeps. A create
// returns the new id if the cloud has told it, and "" otherwise.
//
// An update gets the fields that differ, as paths into the spec, and sends one
// request for as many of them as one request can carry; the engine calls again
// for the rest once those show.
type Writer interface {
	// CreateCluster carries the marker if the cloud can store one at create time.
	CreateCluster(ctx context.Context, claim Claim) (id string, err error)
	UpdateCluster(ctx context.Context, have Cluster, fields []string) error
	// UpgradeCluster takes one allowed step towards the spec's version. Where a
	// step has stages, it starts the next one and answers Busy until the last.
	UpgradeCluster(ctx context.Context, have Cluster) error
	// MarkCluster sets the marker, or with an empty owner removes it, and changes nothing else.
	MarkCluster(ctx context.Context, have Cluster, owner string) error
	// DeleteCluster keeps volumes.
	DeleteCluster(ctx context.Context, have Cluster) error

	// CreatePool makes the cloud pool want.CloudName, marked. See Zoning for its zones.
	CreatePool(ctx context.Context, clusterID string, want spec.Pool, claim Claim) (id string, err error)
	// UpdatePool keeps the marker. want.Labels, want.Taints and want.Tags are the whole sets
	// to leave on the pool. Besides paths, fields may hold FieldSize, FieldVersion and FieldPatch.
	// The engine holds an autoscaler by an update of autoscale to none, at the live size, and restores it by another.
	UpdatePool(ctx context.Context, clusterID string, have Pool, want spec.Pool, fields []string) error
	// MarkPool is MarkCluster for a pool.
	MarkPool(ctx context.Context, clusterID string, have Pool, owner string) error
	DeletePool(ctx context.Context, clusterID string, have Pool) error
	// ReplaceNode swaps a node for a new one without shrinking the pool. With
	// upgrade, the new one runs the newest patch of the spec's version.
	ReplaceNode(ctx context.Context, clusterID string, have Pool, node Node, upgrade bool) error

	// InstallAddon and UpdateAddon get all the values to leave, secrets revealed: the declared ones over
	// those that are installed, or were until a reinstall. They lay these over the defaults of want.Version,
	// which is the installed one unless the spec names another, and is empty only for a first install.
	InstallAddon(ctx context.Context, clusterID string, want spec.Addon, claim Claim) error
	UpdateAddon(ctx context.Context, clusterID string, have Addon, want spec.Addon) error
	RemoveAddon(ctx context.Context, clusterID string, have Addon) error
}

// TagWriter is also implemented by every Provider that takes a cluster's tags. UpdateCluster is never asked for them.
type TagWriter interface {
	// TagCluster gets the whole set to leave, with those that others put there. It keeps the marker.
	TagCluster(ctx context.Context, have Cluster, tags map[string]string) error
}

// ZoneWriter is also implemented by every Provider whose Zoning is not Separate.
type ZoneWriter interface {
	// AttachZone adds a zone to a pool or, if it is there, changes its settings.
	AttachZone(ctx context.Context, clusterID string, have Pool, want spec.Pool, zone spec.Zone) error
	DetachZone(ctx context.Context, clusterID string, have Pool, want spec.Pool, zone string) error
}

// Fields of an update that are not plain paths into the spec.
const (
	// FieldSize asks for want.SizePerZone or, where zones are Placed, for the
	// total in want.Size. It is also sent unchanged, to wake a pool that gave up
	// for lack of capacity or on a node that would not go.
	FieldSize = "size"
	// FieldVersion asks that new nodes run want.Version or, if that is empty, the spec's version. It restarts none.
	FieldVersion = "version"
	// FieldPatch asks that new nodes get what Pool.Patch shows. It restarts none.
	FieldPatch = "patch"
	// FieldTags stands for all tags.
	FieldTags = "tags"
	// FieldExtra starts the path of each changed key of extra. Those come in an update of their own.
	FieldExtra = "extra"
	// FieldOwner stands for the marker, in Hidden.
	FieldOwner = "owner"
	// FieldValues stands for all of an addon's values.
	FieldValues = "values"
	// FieldHealth stands for mending a failed addon, in Addon.Reinstall.
	FieldHealth = "health"
)

// Claim makes a create recognisable when its reply is lost.
type Claim struct {
	Owner string
	// Token is 32 hex digits, the same for every attempt at one create.
	Token string
	// Like is the id of a pool of the same cluster, or empty. The new pool gets every setting of that one
	// which want leaves unset, those that no spec can describe included. The adapter copies them from a
	// read of its own, so that a secret among them goes nowhere else.
	Like string
	// Placement is where the addon was installed before, if it was.
	Placement AddonPlacement
}

// Place is the part of a cluster's location that only the adapter knows.
type Place struct {
	// Generation names the API, where a cloud has several.
	Generation string `json:"generation,omitempty"`
	// Tenant is the account, tenancy or project that the credentials resolve to.
	Tenant string `json:"tenant"`
	// Scope is what else decides which clusters a list shows, such as a compartment.
	Scope string `json:"scope,omitempty"`
}

// Pending is what a plan would do.
type Pending struct {
	// ClusterID is empty when the cluster itself is to be created.
	ClusterID string
	// Upgrade means that the control plane or nodes move to the spec's version.
	Upgrade bool
	// Pools are those that get new nodes: made, grown, mended, upgraded, or given another zone or flavor.
	Pools []spec.Pool
	// Addons are those that are installed, mended or given another version.
	// Each has the version that it would get, if that is known.
	Addons []spec.Addon
	// RemovedAddons names those that go for good.
	RemovedAddons []string
	// RemovedPools holds the ids of the cloud pools that are deleted.
	RemovedPools []string
	// Adopt and Destroy are set alone, for what the cloud should warn of then.
	Adopt, Destroy bool
}
