package cce

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// deleteOption is a query parameter of a deletion, with what the spec or else Slipway chooses for it.
type deleteOption struct {
	parameter, choice string
	// storage names what it deletes, if that holds data.
	storage string
}

func (p *provider) deleteOptions() []deleteOption {
	declared := adapt.Deref(p.block.OnDestroy)
	return []deleteOption{
		{"delete_evs", cmp.Or(declared.Volumes, "keep"), "volumes"},
		{"delete_efs", cmp.Or(declared.TurboFileSystems, "keep"), "SFS Turbo file systems"},
		{"delete_obs", cmp.Or(declared.Buckets, "keep"), "buckets"},
		{"delete_sfs", cmp.Or(declared.FileSystems, "keep"), "file systems"},
		{"delete_eni", cmp.Or(declared.NetworkInterfaces, "delete"), ""},
		{"delete_net", cmp.Or(declared.LoadBalancers, "delete"), ""},
	}
}

func (p *provider) volumesNote() string {
	var deleted []string
	for _, option := range p.deleteOptions() {
		if option.storage != "" && option.choice != "keep" {
			deleted = append(deleted, option.storage)
		}
	}
	if deleted == nil {
		return ""
	}
	return "its " + strings.Join(deleted, " and ") + " are deleted with their data, as cce.onDestroy asks"
}

// DeleteCluster names every option, because the two clouds' defaults differ.
func (p *provider) DeleteCluster(ctx context.Context, have cloud.Cluster) error {
	spellings := map[string]string{"keep": "false", "delete": "true", "try": "try"}
	r := write(http.MethodDelete, nil, clusterPath, have.ID).showingErrors()
	for _, option := range p.deleteOptions() {
		r = r.with(option.parameter, spellings[option.choice])
	}
	if logs := adapt.Deref(p.block.OnDestroy).Logs; logs != "" {
		r = r.with("lts_reclaim_policy", logs)
	}
	return p.change(ctx, have.ID, r, nil)
}
