package step

import (
	"context"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// send makes the one provider call that a write stands for, on what the last look found.
func (s *Session) send(ctx context.Context, task *Task, write plan.Write) (id string, err error) {
	claim := cloud.Claim{Owner: task.Owner, Token: task.token(write.Key)}
	switch subject := record.SubjectOf(write.Key); {
	case subject.Addon != "":
		return "", s.sendAddon(ctx, task, write, claim)
	case write.Op == plan.CreatePool:
		if like := s.in.Ledger.Items[write.Key].Like; like != nil {
			claim.Like = like.ID
		}
		return s.provider.CreatePool(ctx, s.clusterID(), s.in.Wanted(write), claim)
	case subject.Pool != "":
		return "", s.sendPool(ctx, *task, write)
	case write.Op == plan.CreateCluster:
		return s.provider.CreateCluster(ctx, claim)
	}

	have := *s.in.Cluster.Found
	switch write.Op {
	case plan.UpdateCluster:
		tagger, takesTags := s.provider.(cloud.TagWriter)
		if takesTags && slices.Contains(write.Fields, cloud.FieldTags) {
			return "", tagger.TagCluster(ctx, have, s.in.WantedTags())
		}
		return "", s.provider.UpdateCluster(ctx, have, write.Fields)
	case plan.UpgradeCluster:
		return "", s.provider.UpgradeCluster(ctx, have)
	case plan.MarkCluster:
		return "", s.provider.MarkCluster(ctx, have, task.Owner)
	case plan.UnmarkCluster:
		return "", s.provider.MarkCluster(ctx, have, "")
	case plan.DeleteCluster:
		return "", s.provider.DeleteCluster(ctx, have)
	}
	return "", unsupported(write)
}

func (s *Session) sendPool(ctx context.Context, task Task, write plan.Write) error {
	cluster, have := s.clusterID(), *s.in.Pools[write.Key].Found
	zones, hasZones := s.provider.(cloud.ZoneWriter)
	remover, removesNodes := s.provider.(cloud.NodeRemover)
	switch {
	case write.Op == plan.UpdatePool:
		return s.provider.UpdatePool(ctx, cluster, have, s.in.Wanted(write), write.Fields)
	case write.Op == plan.MarkPool:
		return s.provider.MarkPool(ctx, cluster, have, task.Owner)
	case write.Op == plan.UnmarkPool:
		return s.provider.MarkPool(ctx, cluster, have, "")
	case write.Op == plan.DeletePool:
		return s.provider.DeletePool(ctx, cluster, have)
	case write.Op == plan.ReplaceNode || write.Op == plan.UpgradeNode:
		node := have.Nodes[slices.IndexFunc(have.Nodes, func(n cloud.Node) bool { return n.ID == write.Node })]
		upgrade := write.Op == plan.UpgradeNode || task.Step.Action == record.Upgrade
		return s.provider.ReplaceNode(ctx, cluster, have, node, upgrade)
	case write.Op == plan.RemoveNodes && removesNodes:
		var nodes []cloud.Node
		for _, id := range append([]string{write.Node}, write.Others...) {
			if i := slices.IndexFunc(have.Nodes, func(n cloud.Node) bool { return n.ID == id }); i >= 0 {
				nodes = append(nodes, have.Nodes[i])
			}
		}
		return remover.RemoveNodes(ctx, cluster, have, nodes)
	case write.Op == plan.AttachZone && hasZones:
		want := s.in.Wanted(write)
		zone := want.Zones[slices.IndexFunc(want.Zones,
			func(z spec.Zone) bool { return strings.EqualFold(z.Name, write.Zone) })]
		return zones.AttachZone(ctx, cluster, have, want, zone)
	case write.Op == plan.DetachZone && hasZones:
		return zones.DetachZone(ctx, cluster, have, s.in.Wanted(write), write.Zone)
	}
	return unsupported(write)
}

func unsupported(write plan.Write) error {
	return cloud.Errorf(cloud.Invalid, "this worker's adapter cannot %s", write)
}
