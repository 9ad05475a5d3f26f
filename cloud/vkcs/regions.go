package vkcs

import (
	"context"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// Regions returns the one that was logged in to, and each other for which the catalog lists Kubernetes.
func (p *provider) Regions(ctx context.Context) ([]string, error) {
	login, err := p.login(ctx)
	if err != nil {
		return nil, err
	}
	return append([]string{p.cluster.Spec.Region}, login.regions...), nil
}

func kubernetesRegions(catalog *tokens.ServiceCatalog) (regions []string) {
	for _, entry := range catalog.Entries {
		if kind := service(entry.Type); kind == managedK8s || kind == containerInfra {
			for _, endpoint := range entry.Endpoints {
				regions = append(regions, endpoint.Region)
			}
		}
	}
	return regions
}
