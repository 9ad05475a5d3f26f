package cce

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

var sizes = []string{"small", "medium", "large", "xlarge"}

func flavor(highlyAvailable bool, size string) string {
	if highlyAvailable {
		return "cce.s2." + size
	}
	return "cce.s1." + size
}

func highlyAvailable(s spec.Settings) bool {
	return adapt.Deref(adapt.Deref(s.ControlPlane).HighAvailability)
}

type created struct{ Metadata metadata }

func (p *provider) CreateCluster(ctx context.Context, claim cloud.Claim) (string, error) {
	body, err := p.clusterRequest(claim.Owner)
	if err != nil {
		return "", err
	}
	var reply created
	err = p.call(ctx, write(http.MethodPost, body, clustersPath), &reply)
	return reply.Metadata.UID, err
}

func (p *provider) clusterRequest(owner string) (json.RawMessage, error) {
	block, available := p.block, highlyAvailable(p.cluster.Spec.Settings)
	s := clusterSpec{
		Category: "CCE", Type: "VirtualMachine", Flavor: flavor(available, cmp.Or(block.Size, sizes[0])),
		Version: "v" + adapt.Bare(p.cluster.Spec.Version), Description: withMarker(block.Description, owner),
		CustomSAN: block.CustomSANs, KubeProxyMode: block.KubeProxyMode, ServiceRange: block.ServiceCIDR,
	}
	s.HostNetwork.VPC, s.HostNetwork.Subnet, s.ExtendParam.ExternalIP = block.VPC, block.Subnet, block.PublicIP
	for _, zone := range block.MasterZones {
		s.Masters = append(s.Masters, master{zone})
	}
	if available && s.Masters == nil {
		s.ExtendParam.ClusterAZ = "multi_az"
	}

	switch s.ContainerNetwork.Mode = cmp.Or(block.NetworkMode, "overlay_l2"); {
	case s.ContainerNetwork.Mode != "eni":
		s.ContainerNetwork.CIDR = block.PodCIDR
	case p.onePodSubnet:
		s.Category, s.ENINetwork.SubnetID, s.ENINetwork.SubnetCIDR = "Turbo", block.PodSubnets[0], block.PodCIDR
	default:
		s.Category = "Turbo"
		for _, id := range block.PodSubnets {
			s.ENINetwork.Subnets = append(s.ENINetwork.Subnets, eniSubnet{id})
		}
	}

	auth := adapt.Deref(block.Authentication)
	s.Authentication.Mode = cmp.Or(auth.Mode, "rbac")
	if auth.Proxy != nil {
		var err error
		if s.Authentication.Proxy, err = p.certificates(*auth.Proxy); err != nil {
			return nil, err
		}
	}
	request := object[clusterSpec]{Kind: "Cluster", APIVersion: "v3", Metadata: metadata{Name: p.cluster.NameInCloud()}, Spec: s}
	return adapt.WithExtra(p.conn, request, p.cluster.Spec.Extra)
}

func (p *provider) certificates(proxy spec.CCEProxy) (proxyCertificates, error) {
	var files [3][]byte
	for i, secret := range []*spec.Secret{proxy.CA, proxy.Cert, proxy.PrivateKey} {
		text, err := p.conn.Secret(*secret)
		if err != nil {
			return proxyCertificates{}, err
		}
		files[i] = []byte(text)
		if block, _ := pem.Decode(files[i]); block == nil {
			return proxyCertificates{}, cloud.Errorf(cloud.Invalid, "the secret %s is not in PEM", secret.Name).WithHint(
				"give the file as it is, starting with -----BEGIN; Slipway encodes it")
		}
	}
	if _, err := tls.X509KeyPair(files[1], files[2]); err != nil {
		return proxyCertificates{}, cloud.Errorf(cloud.Invalid, "the secrets %s and %s are not a certificate and its key: %v",
			proxy.Cert.Name, proxy.PrivateKey.Name, err).WithHint("the key must not be encrypted")
	}
	encode := base64.StdEncoding.EncodeToString
	return proxyCertificates{encode(files[0]), encode(files[1]), encode(files[2])}, nil
}

type clusterUpdate struct {
	Description *string  `json:"description,omitempty"`
	CustomSAN   []string `json:"customSan,omitempty"`
}

func (p *provider) putCluster(ctx context.Context, id string, update clusterUpdate) error {
	return p.change(ctx, id, write(http.MethodPut, object[clusterUpdate]{Spec: update}, clusterPath, id), nil)
}

func (p *provider) UpdateCluster(ctx context.Context, have cloud.Cluster, fields []string) error {
	if adapt.Changed(fields, fieldSize) {
		body := struct {
			Flavor string `json:"flavorResize"`
		}{flavor(highlyAvailable(have.Settings), p.block.Size)}
		return p.change(ctx, have.ID, write(http.MethodPost, body, clusterPath+"/operation/resize", have.ID), nil)
	}

	var update clusterUpdate
	if adapt.Changed(fields, fieldDescription) {
		update.Description = new(withMarker(p.block.Description, have.Owner))
	}
	if adapt.Changed(fields, fieldCustomSANs) {
		update.CustomSAN = p.block.CustomSANs
	}
	return p.putCluster(ctx, have.ID, update)
}

// DeleteCluster names every option, because the two clouds' defaults differ.
func (p *provider) DeleteCluster(ctx context.Context, have cloud.Cluster) error {
	return p.change(ctx, have.ID, write(http.MethodDelete, nil, clusterPath, have.ID).showingErrors().with(
		"delete_evs", "false", "delete_efs", "false", "delete_obs", "false", "delete_sfs", "false",
		"delete_eni", "true", "delete_net", "true"), nil)
}

// Kubeconfig issues a credential that stays valid until it expires, so it asks for a short one.
func (p *provider) Kubeconfig(ctx context.Context, clusterID string) ([]byte, error) {
	body := struct {
		Days int `json:"duration"`
	}{30}
	config, err := read[spec.Values](ctx, p, write(http.MethodPost, body, clusterPath+"/clustercert", clusterID))
	if err != nil {
		return nil, err
	}
	contexts, _ := config["contexts"].([]any)
	if len(contexts) == 0 {
		return nil, cloud.Errorf(cloud.Transient, "CCE's reply is not a kubeconfig")
	}
	// CCE's own choice, external, does not verify the server.
	const verifying = "externalTLSVerify"
	for _, entry := range contexts {
		if fields, _ := entry.(map[string]any); fields["name"] == verifying {
			config["current-context"] = verifying
		}
	}
	indented, err := json.MarshalIndent(config, "", "  ")
	return append(indented, '\n'), err
}
