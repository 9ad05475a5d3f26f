package cce

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

type wireNode struct {
	Metadata struct {
		metadata
		OwnerReferences struct{ NodepoolID string }
	}
	Spec   machine
	Status struct{ Phase, JobID, PrivateIP string }
}

func (n wireNode) id() string { return n.Metadata.UID }

func (n wireNode) pool() string {
	return cmp.Or(n.Metadata.OwnerReferences.NodepoolID, n.Metadata.Annotations["kubernetes.io/node-pool.id"])
}

// listNodes serves all of a cluster's pools, since CCE has no filter for one.
func (p *provider) listNodes(ctx context.Context, clusterID string) ([]wireNode, error) {
	return cloud.Shared(ctx, p.conn, "nodes "+clusterID, func(ctx context.Context) ([]wireNode, error) {
		return adapt.Pages("nodes", func(marker string) ([]wireNode, string, error) {
			page, err := read[list[wireNode]](ctx, p, get(nodesPath, clusterID).showingErrors().after(marker))
			nodes, err := page.entries(err)
			return nodes, page.PageInfo.NextMarker, err
		})
	})
}

// looseNodes tells discovery of the nodes that are resources of their own, whose pool is named ZONE#FLAVOR#OS.
func (p *provider) looseNodes(ctx context.Context, clusterID string) []string {
	nodes, _ := p.listNodes(ctx, clusterID) // the reads of the pools report a failure
	loose := 0
	for _, node := range nodes {
		if pool := node.pool(); pool == "" || pool == "DefaultPool" || strings.Contains(pool, "#") {
			loose++
		}
	}
	if loose == 0 {
		return nil
	}
	return warn("it has nodes outside any pool (%d), which Slipway leaves alone until it destroys the cluster", loose)
}

var nodeStates = map[string]cloud.State{
	"Active": cloud.Ready, "Build": cloud.Creating, "Installing": cloud.Creating, "Deleting": cloud.Deleting,
	"Error": cloud.Failed, "RepairFailed": cloud.Failed,
}

func (n wireNode) health() cloud.Health {
	return cloud.Health{State: cmp.Or(nodeStates[n.Status.Phase], cloud.Updating), Detail: n.Status.Phase}
}

func (p *provider) observeNode(node wireNode, template nodeTemplate) cloud.Node {
	observed := cloud.Node{
		ID: node.id(), Zone: template.Zone, Health: node.health(),
		Kube: cloud.KubeIdentity{ProviderID: node.id(), Address: node.Status.PrivateIP},
	}
	// A node that is reinstalled in place keeps its disks, so it could never catch up.
	if p.updatesTemplates {
		observed.Outdated = node.Spec.lacks(template.machine)
	}
	return observed
}

type resetNode struct {
	ID   string `json:"nodeID"`
	Spec struct {
		OS    string `json:"os"`
		Login struct {
			KeyPair string `json:"sshKey"`
		} `json:"login"`
	} `json:"spec,omitzero"`
}

// ReplaceNode reinstalls the node where deleting it would lower the pool's target.
func (p *provider) ReplaceNode(ctx context.Context, clusterID string, have cloud.Pool, node cloud.Node, _ bool) error {
	if p.keepsCounts {
		return p.change(ctx, clusterID, write(http.MethodDelete, nil, nodesPath+"/{}", clusterID, node.ID).with(
			"nodepoolScaleDown", "NoScaleDown"), nil)
	}
	reset := resetNode{ID: node.ID}
	reset.Spec.OS, reset.Spec.Login.KeyPair = have.Config.CCE.OS, have.Config.CCE.KeyPair
	err := p.reset(ctx, clusterID, reset)
	// The reference calls the spec mandatory, and also invalid for a pool's node. A refusal has changed nothing.
	if cloud.Is(err, cloud.Invalid) && adapt.Mentions(cloud.AsError(err).Message, "spec") {
		return p.reset(ctx, clusterID, resetNode{ID: node.ID})
	}
	return err
}

// RemoveNodes relies on a deletion lowering the pool's target. A shrink by count would take nodes at random.
func (p *provider) RemoveNodes(ctx context.Context, clusterID string, _ cloud.Pool, nodes []cloud.Node) error {
	return p.change(ctx, clusterID, write(http.MethodDelete, nil, nodesPath+"/{}", clusterID, nodes[0].ID), nil)
}

func (p *provider) reset(ctx context.Context, clusterID string, node resetNode) error {
	body := struct {
		Kind       string      `json:"kind"`
		APIVersion string      `json:"apiVersion"`
		Nodes      []resetNode `json:"nodeList"`
	}{"List", "v3", []resetNode{node}}
	return p.change(ctx, clusterID, write(http.MethodPost, body, nodesPath+"/reset", clusterID), nil)
}

type job struct {
	Spec struct {
		Type    string
		SubJobs []job
	}
	Status struct{ Phase, Reason string }
}

// cause returns the words of the innermost step that failed.
func (j job) cause() string {
	for _, step := range j.Spec.SubJobs {
		if cause := step.cause(); cause != "" {
			return cause
		}
	}
	if j.Status.Phase != "Failed" || j.Status.Reason == "" {
		return ""
	}
	return adapt.Words(j.Spec.Type, j.Status.Reason)
}

// Diagnose quotes the jobs that made the failed nodes. Jobs expire, so one that cannot be read holds up no repair.
func (p *provider) Diagnose(ctx context.Context, clusterID string, pool cloud.Pool) (findings []string, err error) {
	const most = 5
	nodes, err := p.listNodes(ctx, clusterID)
	for _, node := range nodes {
		if node.pool() != pool.ID || node.health().State != cloud.Failed ||
			node.Status.JobID == "" || len(findings) == most {
			continue
		}
		j, err := read[job](ctx, p, get(projectPath+"/jobs/{}", node.Status.JobID))
		cause := cmp.Or(j.cause(), "its job gives no reason")
		if err != nil {
			cause = "its job cannot be read: " + err.Error()
		}
		findings = append(findings, fmt.Sprintf("%s (node %s, job %s)", cause, node.id(), node.Status.JobID))
	}
	if pool.State == cloud.Failed {
		findings = append(findings, fmt.Sprintf("pool %s: %s", pool.Name, pool.Detail))
	}
	return findings, err
}
