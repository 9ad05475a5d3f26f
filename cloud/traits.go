package cloud

import "strings"

// Traits are all that the engine knows of how clouds differ.
type Traits struct {
	Zoning Zoning
	Pacing Pacing
	// FirstPoolBundled means that CreateCluster also makes the spec's first pool.
	FirstPoolBundled bool
	// BundledName is what the cloud may call that pool, whatever name was asked for.
	BundledName string
	// ClusterBornMarked and PoolBornMarked mean that the create request carries the
	// marker and every read shows it, so that an unmarked namesake is never ours.
	ClusterBornMarked, PoolBornMarked bool
	// RetryTokens means that the cloud acts once on all creates and installs that carry one Claim.Token,
	// and on all requests to replace one node. A write whose reply was lost can then be sent again at once.
	RetryTokens bool
	// PoolsFirst means that a destroy deletes the pools before the cluster.
	PoolsFirst bool
	// VolumesNote says what a cluster's deletion does to its volumes. Empty means that they are kept.
	VolumesNote string
	// Defaults gives, by path, what the cloud does with a field that a create leaves unset,
	// where that costs money or exposes the cluster. Paths of a pool's fields start with "pool.".
	Defaults map[string]string
	// MinNodes is the fewest nodes that a cluster may be left with.
	MinNodes int
	// NoNodeReplacement means that a failed node can only be reported or, with RemovesNodes, be removed.
	NoNodeReplacement bool
	// ReinstallsNodes means that ReplaceNode rebuilds a node in place, under the same id.
	ReinstallsNodes bool
	// UpdatesNodesInPlace is ReinstallsNodes for a ReplaceNode with upgrade alone.
	UpdatesNodesInPlace bool
	// RemovesNodes means that the Provider is a NodeRemover. Without it, a shrink
	// can be drained only where pools have a ShrinkOrder.
	RemovesNodes bool
	OwnDrain     OwnDrain
	// MaxPoolName is the longest name that a cloud pool may have. Zero sets no limit.
	MaxPoolName int

	// NoUpgrade says why the version cannot be changed, if it cannot.
	NoUpgrade string
	// UpgradeRollsNodes means that UpgradeCluster restarts the nodes too.
	UpgradeRollsNodes bool
	// MaxSkew is how many minor versions nodes may trail by. Zero sets no limit.
	MaxSkew int

	// Cluster, Pool and Zone say how fields change. A pool's size, autoscale,
	// labels and taints, and all tags, are InPlace, and every other field is Fixed, unless listed.
	Cluster, Pool, Zone Rules

	// TextValues means that the cloud stores every addon value as text. See ValueText.
	TextValues bool
	// IgnoredValues are the ends of paths in addon values that the cloud rewrites.
	IgnoredValues [][]string
}

// Zoning is what a pool in a zone is.
type Zoning int

const (
	// Attached zones are added to a pool one by one. CreatePool attaches none.
	Attached Zoning = iota
	// Placed zones are entries in the pool. CreatePool makes them all, only the
	// total is sized, and changing them restarts nodes. Every write finds the
	// total that it should leave in want.Size.
	Placed
	// Separate zones are each a cloud pool of their own, and want.Zones holds just that one.
	Separate
)

// Pacing is how much of one cluster may change at once.
type Pacing int

const (
	// OneRequest sends one write at a time, and awaits their effects side by side.
	OneRequest Pacing = iota
	// OnePerResource runs one step at a time on each pool, and one on the cluster and its addons.
	OnePerResource
	// OneOperation runs one step at a time, from an idle cluster to an idle cluster.
	OneOperation
)

// Rules maps a path, such as ibm.vpc, to how that field and those below it change.
type Rules map[string]Rule

// Rule says how a field changes.
type Rule struct {
	Mutability Mutability
	// Once marks a write that is unsafe to repeat. It is sent alone, under an intent.
	Once bool
	// Ladder lists the values of a field that can only move up it. A step down is Fixed.
	Ladder []string
	// Grows marks a list that can only gain items. To lose one is Fixed.
	Grows bool
	// AfterCreate marks a field that no create request carries.
	AfterCreate bool
	// Note is shown beside the change, or as the reason why it is refused.
	Note string
	// NewNodes marks a change that only later nodes get.
	NewNodes bool
	// Uncompared marks a field that only tells Slipway what to do, such as an option of the delete.
	Uncompared bool
	// Sensitive marks a field whose observed value may hold a secret, and is never shown.
	Sensitive bool
	// FormerExtra is the path, such as extra.kmsKeyId, at which a spec would send the same value through extra.
	FormerExtra string
}

// Mutability is what changing a field takes.
type Mutability int

const (
	// Fixed fields are refused.
	Fixed Mutability = iota
	// InPlace changes disturb nothing.
	InPlace
	// Restarts changes are made in place, and restart nodes.
	Restarts
	// Reattach changes take the zone away and add it again.
	Reattach
)

// For returns the rule of the longest listed path that covers a field.
func (r Rules) For(field string) (rule Rule, listed bool) {
	for {
		rule, listed = r[field]
		if listed {
			return rule, true
		}
		cut := strings.LastIndexAny(field, ".[")
		if cut < 0 {
			return Rule{}, false
		}
		field = field[:cut]
	}
}
