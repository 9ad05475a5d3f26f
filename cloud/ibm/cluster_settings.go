package ibm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// observeSettings reads the fields of the table, and those that IBM spells in a way of its own.
func (p *provider) observeSettings(ctx context.Context, reply clusterReply, tags tagSet, cluster *cloud.Cluster) error {
	group, err := p.group(ctx)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(reply.raw, &cluster.Raw); err != nil {
		return err
	}
	endpoints := cmp.Or(reply.ServiceEndpoints, &reply.serviceEndpoints)
	block := &spec.IBMCluster{
		Classic:         p.ibm.Classic,
		ResourceGroup:   cmp.Or(reply.ResourceGroupName, reply.ResourceGroup),
		PublicEndpoint:  new(endpoints.Public),
		PrivateEndpoint: new(endpoints.Private || !p.ibm.Classic),
	}
	cluster.Settings = spec.Settings{IBM: block, ControlPlane: &spec.ControlPlane{HighAvailability: new(true)}}
	p.clusterFields.Read(cluster.Raw, p.spec.Settings, &cluster.Settings)
	cluster.Settings.Tags, cluster.Unexpressed = tags.custom(p.spec.Tags)
	p.showUnfinished(tags, block)

	if p.ibm.ResourceGroup != "" && group == reply.ResourceGroup {
		block.ResourceGroup = p.ibm.ResourceGroup
	}
	if p.ibm.Offering == "" && block.Offering == reply.Type {
		block.Offering = ""
	}
	if protected := reply.Outbound == "enabled"; !p.ibm.Classic {
		cluster.Raw["disableOutboundTrafficProtection"] = !protected
		if !protected || p.ibm.OutboundTrafficProtection != nil {
			block.OutboundTrafficProtection = &protected
		}
	}

	// IBM says whether there is a key, so only which one is hidden.
	cluster.Hidden = p.clusterFields.Hidden()
	if !reply.KMS && !reply.Features.KMS {
		cluster.Hidden = slices.DeleteFunc(cluster.Hidden, func(path string) bool { return path == fieldSecretsKey })
	} else if p.discovering() {
		cluster.Unexpressed = append(cluster.Unexpressed,
			"encryption.secretsKey is left out: IBM shows that there is a key, but not which")
	}
	if cluster.State == cloud.Creating {
		// IBM fills these in as it goes.
		cluster.Hidden = append(cluster.Hidden, "ibm.vpc", "ibm.podSubnet", "ibm.serviceSubnet", "ibm.networkPlugin",
			"ibm.offering",
			fieldPublicEndpoint, fieldPrivateEndpoint, fieldOutbound)
	}
	if p.discovering() && cluster.State == cloud.Ready {
		cluster.Unexpressed = append(cluster.Unexpressed, p.loadBalancers(ctx, reply.ID)...)
	}
	return nil
}

// loadBalancers names the Ingress load balancers that are not as IBM makes them: the public ones
// on, the private ones off.
func (p *provider) loadBalancers(ctx context.Context, clusterID string) (notes []string) {
	ask := get(at("/v2/alb/getClusterAlbs"), "cluster", clusterID)
	if p.ibm.Classic {
		ask = get(at("/v1/alb/clusters/{}", clusterID))
	}
	var reply struct {
		ALB []struct {
			ALBID, ALBType string
			Enable         bool
		}
	}
	if err := p.call(ctx, ask, &reply); err != nil {
		return []string{fmt.Sprintf(
			"its Ingress load balancers, which Slipway does not manage, could not be listed: %v",
			err)}
	}
	for _, alb := range reply.ALB {
		if alb.Enable != (alb.ALBType == "public") {
			notes = append(notes, fmt.Sprintf(
				"its %s Ingress load balancer %s is %sd: that is a separate resource, which Slipway leaves alone",
				alb.ALBType, alb.ALBID, verb(&alb.Enable)))
		}
	}
	return notes
}
