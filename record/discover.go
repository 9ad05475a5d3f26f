package record

import (
	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// Search is the input of the Discover workflow.
type Search struct {
	Cloud   spec.Cloud `json:"cloud"`
	Account string     `json:"account"`
	Region  string     `json:"region"`
	// Name, if set, is the one name in the cloud to look for.
	Name string `json:"name,omitempty"`
	// AllRegions searches every region of the account. Region, if set, is then where to ask which those are.
	AllRegions bool `json:"allRegions,omitempty"`
	// ByID, if set, reads these clusters and lists none.
	ByID *Selection `json:"byID,omitempty"`
	// Paged lets the result stop where a payload is full. After is the Next of the page before.
	Paged bool   `json:"paged,omitempty"`
	After string `json:"after,omitempty"`
}

// Selection names clusters of one API by the cloud's ids.
type Selection struct {
	// Variant is as spec.Spec.Variant spells it.
	Variant string   `json:"variant"`
	IDs     []string `json:"ids"`
}

// Part is a cloud pool or an addon of a cluster that was read by its id.
type Part struct {
	ID string `json:"id"`
	// Name is the cloud's.
	Name string `json:"name"`
	// Pool is the spec's name for a cloud pool. It is empty if the spec cannot describe it.
	Pool string `json:"pool,omitempty"`
	// Version and Essential are an addon's.
	Version   string `json:"version,omitempty"`
	Essential bool   `json:"essential,omitempty"`
}

// Discovered is a cluster that a Search found.
type Discovered struct {
	Spec spec.Cluster `json:"spec"`
	// ID is the cloud's. It is empty where a whole region could not be read.
	ID string `json:"id,omitempty"`
	// Pools and Addons are set for a search by id, whose spec has one pool for each cloud pool.
	Pools  []Part `json:"pools,omitempty"`
	Addons []Part `json:"addons,omitempty"`
	// Next is set on the last cluster of a page that others follow.
	Next string `json:"next,omitempty"`
	// Owner is the marker that it carries.
	Owner    string   `json:"owner,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Error is why it could not be read.
	Error *cloud.Error `json:"error,omitempty"`
}

// Probe is one account tried on one cloud. The Doctor workflow takes Searches to try, and returns Probes.
type Probe struct {
	Search
	Tenant string       `json:"tenant,omitempty"`
	Error  *cloud.Error `json:"error,omitempty"`
}
