package vkcs

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// taint is the same in both generations.
type taint struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Effect string `json:"effect"`
}

// wireTaints is never nil, since only an empty list clears them.
func wireTaints(taints []spec.Taint) []taint {
	wire := []taint{}
	for _, t := range taints {
		wire = append(wire, taint(t))
	}
	return wire
}

func specTaints(wire []taint) (taints []spec.Taint) {
	for _, t := range wire {
		taints = append(taints, spec.Taint(t))
	}
	return taints
}

// groupRequest lays a group's own fields, then the table's and extra, over those that it gets by default or by copy.
func (p *provider) groupRequest(base spec.Values, own any, want spec.Pool) (spec.Values, error) {
	declared, err := p.poolFields.Create(own, want)
	if err != nil {
		return nil, err
	}
	encoded, err := adapt.WithExtra(p.conn, declared, want.Extra)
	if err != nil {
		return nil, err
	}
	var body spec.Values
	err = json.Unmarshal(encoded, &body)
	return adapt.Overlay(base, body), err
}

// describePool finishes a group that was read, in which Config.Flavor is an id. own are the paths that code has read.
func (p *provider) describePool(ctx context.Context, pool cloud.Pool, zones, own []string) (cloud.Pool, error) {
	flavors, err := p.flavors(ctx)
	if err != nil {
		return cloud.Pool{}, err
	}
	declared := adapt.DeclaredPool(p.cluster, pool.Name)
	p.poolFields.Read(pool.Raw, declared, &pool.Config)
	pool.Unexpressed = append(pool.Unexpressed, p.poolFields.Unexpressed(pool.Raw, declared, own...)...)
	flavor, known := flavors.spell(pool.Config.Flavor, declared.Flavor)
	pool.Config.Flavor = flavor
	if !known {
		pool.Hidden = append(pool.Hidden, adapt.FieldFlavor)
	}
	for _, zone := range zones {
		pool.Config.Zones = append(pool.Config.Zones, spec.Zone{Name: zone})
	}
	return pool, nil
}

const failedNodeHint = "remove the node in VK Cloud's console, or rename the pool to get a new one"

// nodeOf keeps the node's name in its Detail, since that is what the console shows.
func nodeOf(id, name, zone, status string) cloud.Node {
	node := cloud.Node{ID: id, Zone: zone, Health: healthOf(status), Kube: cloud.KubeIdentity{Name: name}}
	node.Detail = fmt.Sprintf("%s is %s", name, status)
	if node.State == cloud.Failed {
		node.Problem = &cloud.Error{Class: cloud.Unhealthy, Message: node.Detail, Hint: failedNodeHint}
	}
	return node
}

// Diagnose has only the nodes' states to go by.
func (*provider) Diagnose(_ context.Context, _ string, pool cloud.Pool) (findings []string, err error) {
	for _, node := range pool.Nodes {
		if node.State == cloud.Failed {
			findings = append(findings, node.Detail)
		}
	}
	return findings, nil
}
