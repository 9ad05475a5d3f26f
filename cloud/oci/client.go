package oci

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/oracle/oci-go-sdk/v65/common"

	"github.com/slipway/slipway/cloud"
)

// api holds one region's clients, which share one parsed key.
type api struct {
	tenancy                   string
	engine, network, identity common.BaseClient
}

func (p *provider) api(ctx context.Context) (*api, error) {
	return cloud.Cached(ctx, p.conn, "clients", 24*time.Hour, func(context.Context) (*api, error) {
		who, err := p.identify()
		if err != nil {
			return nil, err
		}
		clients, overrides := &api{tenancy: who.tenancy}, p.account.Endpoints
		for _, service := range []struct {
			client                  *common.BaseClient
			host, override, version string
		}{
			{&clients.engine, "containerengine.{region}.oci.{secondLevelDomain}", overrides.ContainerEngine,
				"20180222"},
			{&clients.network, "iaas.{region}.{secondLevelDomain}", overrides.Networking, "20160918"},
			{&clients.identity, "identity.{region}.oci.{secondLevelDomain}", overrides.Identity, "20160918"},
		} {
			endpoint, err := p.endpoint(service.host, service.override)
			if err != nil {
				return nil, err
			}
			// The SDK's constructors would add retries, a breaker and an HTTP client of their own.
			*service.client = common.BaseClient{
				HTTPClient: dispatcher{p.conn, who.refusalHint}, Signer: who,
				Host: endpoint, BasePath: service.version, UserAgent: "slipway Oracle-GoSDK/" + common.Version(),
			}
		}
		return clients, nil
	})
}

// regionTables guards the SDK's tables of regions, to which it adds those of OCI_REGION_METADATA with no lock.
var regionTables sync.Mutex

func (p *provider) endpoint(host, override string) (string, error) {
	template := "https://" + host
	if override != "" {
		template = strings.TrimSuffix(override, "/")
	}
	regionTables.Lock()
	defer regionTables.Unlock()
	endpoint := common.StringToRegion(p.cluster.Spec.Region).EndpointForTemplate("", template)
	if parsed, err := url.Parse(endpoint); err != nil || endpoint != "https://"+parsed.Host {
		return "", cloud.Errorf(cloud.Invalid, "the endpoint %q is not an https URL without a path", template).WithHint(
			"fix oci.endpoints in the worker's accounts file")
	}
	return endpoint, nil
}

// dispatcher classifies a refusal before the SDK can drop its headers and body.
type dispatcher struct {
	conn *cloud.Conn
	// refusalHint, if set, says what to do about a 401.
	refusalHint string
}

func (d dispatcher) Do(request *http.Request) (*http.Response, error) {
	response, err := d.conn.HTTP.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	body, err := readBody(response)
	if err != nil {
		return nil, err
	}
	refusal := classify(d.conn, response.StatusCode, response.Header, body)
	if refusal.Status == http.StatusUnauthorized && d.refusalHint != "" {
		refusal.Hint = d.refusalHint
	}
	return nil, refusal
}

// fresh returns a context whose shared reads begin now or later.
func fresh(ctx context.Context) context.Context { return cloud.Since(ctx, time.Now()) }
