package vkcs

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// service is a type in Keystone's catalog.
type service string

const (
	managedK8s     service = "managed-k8s"
	containerInfra service = "container-infra"
	clusterAddons  service = "manage-cluster-addons"
	compute        service = "compute"
	network        service = "network"
)

// login is a token, and where it can be used in the connection's region.
type login struct {
	// client neither retries nor logs in again: the engine does both.
	client    *gophercloud.ProviderClient
	project   string
	endpoints map[service]string
	regions   []string
}

func (p *provider) login(ctx context.Context) (*login, error) {
	const keep = 30 * time.Minute // half of a token's life, so that no wait outlasts one
	return cloud.Cached(ctx, p.conn, "login", keep, p.logIn)
}

// tokenReply is Keystone's answer to a login, or to the check of a token.
type tokenReply interface {
	ExtractTokenID() (string, error)
	ExtractProject() (*tokens.Project, error)
	ExtractServiceCatalog() (*tokens.ServiceCatalog, error)
}

func (p *provider) logIn(ctx context.Context) (*login, error) {
	from, err := p.source()
	if err != nil {
		return nil, err
	}
	options, err := p.credentials(from)
	if err != nil {
		return nil, err
	}
	client := &gophercloud.ProviderClient{HTTPClient: *p.conn.HTTP, TokenID: options.TokenID}
	client.UserAgent.Prepend("slipway")
	keystone := &gophercloud.ServiceClient{ProviderClient: client, Endpoint: options.IdentityEndpoint}

	var reply tokenReply
	if options.TokenID != "" {
		reply = tokens.Get(ctx, keystone, options.TokenID)
	} else {
		reply = tokens.Create(ctx, keystone, &options)
	}
	token, err := reply.ExtractTokenID()
	if err != nil {
		return nil, p.classifyLogin(err)
	}
	client.TokenID = cmp.Or(options.TokenID, token)
	if client.TokenID == "" {
		return nil, cloud.Errorf(cloud.Transient, "Keystone's reply holds no token")
	}
	p.conn.Conceal(client.TokenID)

	project, err := reply.ExtractProject()
	if err != nil {
		return nil, p.classifyLogin(err)
	}
	if project == nil || project.ID == "" {
		return nil, cloud.Errorf(cloud.Auth, "the token is for no project").WithHint(credentialsHint)
	}
	wanted := cmp.Or(options.Scope.ProjectID, from.Auth.ProjectName)
	if options.TokenID != "" && wanted != "" && wanted != project.ID && wanted != project.Name {
		return nil, cloud.Errorf(cloud.Auth, "the token is for project %s, not %s", project.ID, wanted).
			WithHint("issue one for the project that is meant")
	}
	catalog, err := reply.ExtractServiceCatalog()
	if err != nil {
		return nil, p.classifyLogin(err)
	}
	endpoints, err := p.endpoints(ctx, catalog, from)
	if err != nil {
		return nil, err
	}
	return &login{client: client, project: project.ID, endpoints: endpoints, regions: kubernetesRegions(catalog)}, nil
}

// endpoints leaves out the services that the region lacks.
func (p *provider) endpoints(
	ctx context.Context, catalog *tokens.ServiceCatalog, from source,
) (map[service]string, error) {
	own := p.account.Endpoints
	visibility := gophercloud.Availability(strings.TrimSuffix(cmp.Or(from.Interface, "public"), "URL"))
	endpoints := map[service]string{}
	for kind, address := range map[service]string{
		managedK8s:     cmp.Or(own.ManagedK8s, from.endpoints.ManagedK8s),
		containerInfra: cmp.Or(own.ContainerInfra, from.endpoints.ContainerInfra),
		clusterAddons:  cmp.Or(own.Addons, from.endpoints.Addons),
		compute:        cmp.Or(own.Compute, from.endpoints.Compute),
		network:        "",
	} {
		var err error
		if address == "" {
			// Without a version in its options the SDK makes no request, and needs no client.
			address, err = openstack.V3Endpoint(ctx, nil, catalog, gophercloud.EndpointOpts{
				Type: string(kind), Region: p.cluster.Spec.Region, Availability: visibility,
			})
		}
		if err != nil {
			continue
		}
		base, err := baseURL(string(kind), address)
		switch {
		case err != nil && kind == network: // only a check needs it
		case err != nil:
			return nil, err
		case kind == clusterAddons:
			endpoints[kind] = strings.TrimSuffix(base, "/v1") + "/v1"
		default:
			endpoints[kind] = base
		}
	}
	return endpoints, nil
}

// baseURL returns a base URL that may be trusted with credentials, without its last slash.
func baseURL(what, address string) (string, error) {
	if _, plain := adapt.PlainHTTPS(address); !plain {
		return "", cloud.Errorf(cloud.Invalid, "the address of %s is not a plain https URL", what).WithHint(
			"set vkcs.authUrl or vkcs.endpoints in the accounts file, or correct the OS_ variable that gives it")
	}
	return strings.TrimRight(address, "/"), nil
}

func (p *provider) classifyLogin(cause error) *cloud.Error {
	err := p.classifyCall(cause)
	switch {
	// Keystone answers 404 for a token that it does not know.
	case err.Class == cloud.Auth || err.Class == cloud.NotFound || err.Status == http.StatusBadRequest:
		err.Class, err.Hint = cloud.Auth, "check the credentials and the project; the user needs two-factor authentication and API access turned on"
	case err.Class == cloud.RouteMissing:
		err.Hint = "if this lasts, check vkcs.authUrl in the accounts file, or OS_AUTH_URL"
	}
	return err
}
