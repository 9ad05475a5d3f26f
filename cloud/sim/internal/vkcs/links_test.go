package vkcs

import (
	"errors"
	"net/http"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	novaflavors "github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// onlyTo refuses a request to any other address.
type onlyTo string

func (address onlyTo) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme+"://"+req.URL.Host != string(address) {
		return nil, errors.New("led away to " + req.URL.Host)
	}
	return http.DefaultTransport.RoundTrip(req)
}

func TestLinksLeadBackToTheSimulator(t *testing.T) {
	r := newRig(t, frame.Config{Cloud: "vkcs"})
	client, err := openstack.NewClient(r.url + "/v3/")
	require.NoError(t, err)
	client.HTTPClient.Transport = onlyTo(r.url)
	require.NoError(t, openstack.Authenticate(t.Context(), client, gophercloud.AuthOptions{
		Username: username, Password: password, DomainName: userDomain, TenantID: firstProject,
	}))
	address, err := client.EndpointLocator(gophercloud.EndpointOpts{Type: "compute", Availability: "public"})
	require.NoError(t, err)
	compute := &gophercloud.ServiceClient{ProviderClient: client, Endpoint: address}

	pages, err := novaflavors.ListDetail(compute, nil).AllPages(t.Context())
	require.NoError(t, err)
	listed, err := novaflavors.ExtractFlavors(pages)
	require.NoError(t, err)
	assert.Len(t, listed, len(flavors))
	specs, err := novaflavors.ListExtraSpecs(t.Context(), compute, listed[0].ID).Extract()
	require.NoError(t, err)
	assert.NotEmpty(t, specs)
}
