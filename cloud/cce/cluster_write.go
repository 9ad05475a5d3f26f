package cce

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"maps"
	"net/http"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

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
	if err := p.checkProxy(adapt.Deref(block.Authentication).Proxy); err != nil {
		return nil, err
	}
	s := field.Tree{
		"category": "CCE", "type": "VirtualMachine", "flavor": flavor(available, cmp.Or(block.Size, "small")),
		"version": "v" + adapt.Bare(p.cluster.Spec.Version), "description": withMarker(block.Description, owner),
		"billingMode": 0, "authentication": field.Tree{"mode": "rbac"},
		"containerNetwork": field.Tree{"mode": "overlay_l2"},
	}
	if available && len(block.MasterZones) == 0 {
		field.MustPath("extendParam.clusterAZ").Set(s, "multi_az")
	}
	if project := p.huaweiEnv(enterpriseProjectVariable); project != "" {
		field.MustPath("extendParam.enterpriseProjectId").Set(s, project)
	}
	switch {
	case block.NetworkMode == "eni":
		s["category"] = "Turbo"
		if p.onePodSubnet {
			s["eniNetwork"] = field.Tree{"eniSubnetId": block.PodSubnets[0], "eniSubnetCIDR": block.PodCIDR}
		}
	case len(block.MorePodCIDRs) > 0:
		field.MustPath("containerNetwork.cidrs").Set(s, podRanges(append([]string{block.PodCIDR}, block.MorePodCIDRs...)))
	case block.PodCIDR != "":
		field.MustPath("containerNetwork.cidr").Set(s, block.PodCIDR)
	}
	components, err := p.components()
	if err != nil {
		return nil, err
	}
	if len(components) > 0 {
		s["configurationsOverride"] = components
	}

	request := object[field.Tree]{Kind: "Cluster", APIVersion: "v3", Metadata: metadata{Name: p.cluster.NameInCloud()},
		Spec: s}
	body, err := p.clusterFields.Create(request, p.cluster.Spec.Settings)
	if err != nil {
		return nil, err
	}
	return adapt.WithExtra(p.conn, body, p.cluster.Spec.Extra)
}

func podRanges(cidrs []string) (ranges []podRange) {
	for _, cidr := range cidrs {
		ranges = append(ranges, podRange{cidr})
	}
	return ranges
}

type component struct {
	Name     string             `json:"name"`
	Settings []componentSetting `json:"configurations"`
}

type componentSetting struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

func (p *provider) components() (all []component, err error) {
	declared, err := p.conn.Reveal(p.block.Components)
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		c, settings := component{Name: name}, section(declared, name)
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			c.Settings = append(c.Settings, componentSetting{key, settings[key]})
		}
		all = append(all, c)
	}
	return all, err
}

func (p *provider) checkProxy(proxy *spec.CCEProxy) error {
	if proxy == nil {
		return nil
	}
	var files [3][]byte
	for i, secret := range []*spec.Secret{proxy.CA, proxy.Cert, proxy.PrivateKey} {
		text, err := p.conn.Secret(*secret)
		if err != nil {
			return err
		}
		files[i] = []byte(text)
		if block, _ := pem.Decode(files[i]); block == nil {
			return cloud.Errorf(cloud.Invalid, "the secret %s is not in PEM", secret.Name).WithHint(
				"give the file as it is, starting with -----BEGIN; Slipway encodes it")
		}
	}
	if _, err := tls.X509KeyPair(files[1], files[2]); err != nil {
		return cloud.Errorf(cloud.Invalid, "the secrets %s and %s are not a certificate and its key: %v",
			proxy.Cert.Name, proxy.PrivateKey.Name, err).WithHint("the key must not be encrypted")
	}
	return nil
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
