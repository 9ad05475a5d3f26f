package ibm

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// KubeAccess takes the admin certificate, which needs no plugin and no login to OpenShift.
func (p *provider) KubeAccess(ctx context.Context, clusterID string) (cloud.KubeAccess, error) {
	fetch := func(ctx context.Context) (cloud.KubeAccess, error) {
		config, err := read[json.RawMessage](ctx, p, p.kubeconfigRequest(clusterID))
		if err != nil {
			return cloud.KubeAccess{}, err
		}
		return adapt.KubeAccess(p.conn, config)
	}
	access, err := cloud.Cached(ctx, p.conn, "admin of "+clusterID, 10*time.Minute, fetch)
	if err == nil && !onByDefault(p.ibm.PublicEndpoint) && !strings.Contains(access.Server, "private.") {
		// The job that turns the public endpoint off was planned while that still answered.
		return fetch(ctx)
	}
	return access, err
}

// kubeconfigRequest asks for the private endpoint if the worker reaches IBM itself that way.
// Unasked, IBM gives the public one where there is one.
func (p *provider) kubeconfigRequest(clusterID string) request {
	if !strings.HasPrefix(p.endpoints.Containers, "https://private.") || !onByDefault(p.ibm.PrivateEndpoint) {
		return getKubeconfig(clusterID)
	}
	return post(at("/v2/applyRBACAndGetKubeconfig"), struct {
		Cluster      string `json:"cluster"`
		Admin        bool   `json:"admin"`
		Format       string `json:"format"`
		EndpointType string `json:"endpointType"`
	}{clusterID, true, "json", "private"})
}

func getKubeconfig(clusterID string) request {
	return get(at("/v2/getKubeconfig"), "cluster", clusterID, "admin", "true", "format", "json")
}
