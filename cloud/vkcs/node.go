package vkcs

import (
	"context"
	"net/http"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

var (
	_ cloud.NodeRemover = gen1{}
	_ cloud.NodeRemover = gen2{}
	_ cloud.KubeReacher = (*provider)(nil)
)

// KubeAccess gives Keystone's token to the cluster, as the kubeconfig's plugin would.
func (p *provider) KubeAccess(ctx context.Context, clusterID string) (cloud.KubeAccess, error) {
	kubeconfig, err := p.api.Kubeconfig(ctx, clusterID)
	if err != nil {
		return cloud.KubeAccess{}, err
	}
	access, err := adapt.KubeAccess(p.conn, kubeconfig)
	if len(access.Key) > 0 { // old clusters issue a certificate
		return access, err
	}
	access.Token = func(ctx context.Context) (string, error) {
		login, err := p.login(ctx)
		if err != nil {
			return "", err
		}
		return login.client.TokenID, nil
	}
	return access, err
}

// nodeCall explains a refusal. The calls on single nodes are in the API's description, but no tool
// of VK Cloud's shows that every tenant may make them.
func nodeCall(cause error) error {
	err := cloud.AsError(cause)
	if err == nil || err.Class != cloud.Auth || err.Status != http.StatusForbidden {
		return cause
	}
	err.Class = cloud.Invalid
	err.Message = "VK Cloud does not let this project remove or replace a single node: " + err.Message
	err.Hint = "ask its support to allow that; until then, set upgrade.drain.mode to cloud, and " + failedNodeHint
	return err
}

func (g gen1) ReplaceNode(ctx context.Context, clusterID string, have cloud.Pool, node cloud.Node, _ bool) error {
	at := containerInfra.at("/nodegroups/%s/node/%s/recreate", have.ID, node.ID)
	return nodeCall(g.write(ctx, clusterID, http.MethodPost, at, map[string]struct{}{"payload": {}}))
}

// RemoveNodes first lowers a minimum that would refuse it, which holds even while the autoscaler is off.
func (g gen1) RemoveNodes(ctx context.Context, clusterID string, have cloud.Pool, nodes []cloud.Node) error {
	group, _, err := g.group(ctx, have.ID)
	if err != nil {
		return err
	}
	if left := max(group.Count-1, 0); left < group.Min && !group.Autoscaling {
		if err := g.patchGroup(ctx, clusterID, have.ID, replace("/min_nodes", left)); err != nil {
			return err
		}
	}
	at := containerInfra.at("/nodegroups/%s/node/%s", have.ID, nodes[0].ID)
	return nodeCall(g.write(ctx, clusterID, http.MethodDelete, at, nil))
}

func (g gen2) RemoveNodes(ctx context.Context, clusterID string, have cloud.Pool, nodes []cloud.Node) error {
	var body struct {
		Names []string `json:"node_names"`
	}
	for _, node := range nodes {
		body.Names = append(body.Names, node.Kube.Name)
	}
	at := managedK8s.at("/node-groups/%s/nodes:batchDelete", have.ID)
	return nodeCall(g.write(ctx, clusterID, http.MethodPost, at, body))
}

func (gen2) ReplaceNode(context.Context, string, cloud.Pool, cloud.Node, bool) error {
	return cloud.Errorf(cloud.Invalid, "generation 2 cannot replace a node").WithHint(failedNodeHint)
}
