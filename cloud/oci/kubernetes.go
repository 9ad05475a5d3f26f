package oci

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// KubeAccess takes the address and the CA from the kubeconfig, and makes the tokens that its plugin would.
func (p *provider) KubeAccess(ctx context.Context, clusterID string) (cloud.KubeAccess, error) {
	kubeconfig, err := p.Kubeconfig(ctx, clusterID)
	if err != nil {
		return cloud.KubeAccess{}, err
	}
	access, err := adapt.KubeAccess(p.conn, kubeconfig)
	access.Token = func(ctx context.Context) (string, error) {
		const keep = 2 * time.Minute // of the five for which Oracle accepts a signature
		return cloud.Cached(ctx, p.conn, "token of "+clusterID, keep, func(ctx context.Context) (string, error) {
			return p.clusterToken(ctx, clusterID)
		})
	}
	return access, err
}

// clusterToken is a signed request in the form of a URL, which the cluster sends to Oracle to learn who signed it.
func (p *provider) clusterToken(ctx context.Context, clusterID string) (string, error) {
	api, err := p.api(ctx)
	if err != nil {
		return "", err
	}
	address := api.engine.Host + "/cluster_request/" + url.PathEscape(clusterID)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", cloud.Errorf(cloud.Invalid, "the cluster's token cannot be made: %v", err)
	}
	date := time.Now().UTC().Format(http.TimeFormat)
	request.Header.Set("Date", date)
	if err := api.engine.Signer.Sign(request); err != nil {
		return "", cloud.AsError(err)
	}
	proof := url.Values{"authorization": {request.Header.Get("Authorization")}, "date": {date}}
	token := base64.URLEncoding.EncodeToString([]byte(address + "?" + proof.Encode()))
	p.conn.Conceal(token)
	return token, nil
}
