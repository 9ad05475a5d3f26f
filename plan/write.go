package plan

import (
	"strings"

	"github.com/slipway/slipway/record"
)

// Op is a write that a provider can make.
type Op string

// The writes.
const (
	CreateCluster  Op = "create cluster"
	UpdateCluster  Op = "update cluster"
	UpgradeCluster Op = "upgrade cluster"
	MarkCluster    Op = "mark cluster"
	UnmarkCluster  Op = "unmark cluster"
	DeleteCluster  Op = "delete cluster"
	CreatePool     Op = "create pool"
	UpdatePool     Op = "update pool"
	MarkPool       Op = "mark pool"
	UnmarkPool     Op = "unmark pool"
	DeletePool     Op = "delete pool"
	AttachZone     Op = "attach zone"
	DetachZone     Op = "detach zone"
	ReplaceNode    Op = "replace node"
	UpgradeNode    Op = "upgrade node"
	RemoveNodes    Op = "remove node"
	InstallAddon   Op = "install addon"
	UpdateAddon    Op = "update addon"
	RemoveAddon    Op = "remove addon"
)

// Write is one request to the cloud.
type Write struct {
	Op Op `json:"op"`
	// Key names the ledger item that is written to.
	Key    string   `json:"key"`
	Zone   string   `json:"zone,omitempty"`
	Node   string   `json:"node,omitempty"`
	Fields []string `json:"fields,omitempty"`
	// Others are the nodes that are removed along with Node.
	Others []string `json:"others,omitempty"`
	// Size is what a pool is left with, and with no autoscaler, in place of the declared size.
	// For a removal of nodes it is what the pool had.
	Size *int `json:"size,omitempty"`
	// From tells apart like writes of one step, such as each version of an upgrade.
	From string `json:"from,omitempty"`
	// Once marks a write that is unsafe to repeat.
	Once bool `json:"once,omitempty"`
	// Blind marks a write whose effect no read shows.
	Blind bool `json:"blind,omitempty"`
}

func (w Write) String() string {
	subject := record.SubjectOf(w.Key)
	name := subject.Pool + subject.Addon
	if w.Node != "" || w.Zone != "" {
		name = w.Node + w.Zone + " of pool " + name
	} else if subject.Zone != "" {
		name += " in " + subject.Zone
	}
	text := strings.TrimSpace(string(w.Op) + " " + name)
	if len(w.Fields) > 0 {
		text += ": " + strings.Join(w.Fields, ", ")
	}
	return text + inParens(w.From)
}
