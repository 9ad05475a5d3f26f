package vkcs

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// route is a service's URL below its base.
type route struct {
	service service
	path    string
	query   url.Values
}

// at fills each %s of a path with an id, so that no id can shape the path.
func (s service) at(path string, ids ...string) route {
	escaped := make([]any, len(ids))
	for i, id := range ids {
		// A colon starts an action in generation 2.
		escaped[i] = strings.ReplaceAll(url.PathEscape(id), ":", "%3A")
		if strings.Trim(id, ".") == "" {
			escaped[i] = "-" // names nothing, where the id would name the parent
		}
	}
	return route{service: s, path: fmt.Sprintf(path, escaped...)}
}

// with adds names and values in turn to the query, leaving out those that are empty.
func (r route) with(pairs ...string) route {
	query := url.Values{}
	for name := range r.query {
		query.Set(name, r.query.Get(name))
	}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	r.query = query
	return r
}

var headers = map[service]map[string]string{
	containerInfra: {"MCS-API-Version": "container-infra 1.33"},
	// A project may have networks of two kinds, Neutron and Sprut.
	network: {"X-SDN": "all"},
}

// exchange sends one request, and returns the body of a successful reply.
func (p *provider) exchange(ctx context.Context, method string, r route, body any) ([]byte, error) {
	login, err := p.login(ctx)
	if err != nil {
		return nil, err
	}
	base, ok := login.endpoints[r.service]
	if !ok {
		return nil, cloud.Errorf(cloud.Invalid, "the project has no %s service in the region %q",
			r.service, p.cluster.Spec.Region).
			WithHint(
				"check the region (RegionOne or kz), vkcs.generation and OS_INTERFACE, or set vkcs.endpoints in the accounts file")
	}
	// The SDK's own idea of success would take an accepted create for a failure.
	options := &gophercloud.RequestOpts{
		JSONBody: body, KeepResponseBody: true,
		OkCodes: []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent},
	}
	options.MoreHeaders = headers[r.service]
	resp, err := login.client.Request(ctx, method, strings.TrimSuffix(base+r.path+"?"+r.query.Encode(), "?"), options)
	if err != nil {
		return nil, p.classifyCall(err)
	}
	defer resp.Body.Close() //nolint:errcheck // the transport has already read it into memory
	return io.ReadAll(resp.Body)
}

func call[T any](ctx context.Context, p *provider, method string, r route, body any) (result T, err error) {
	data, err := p.exchange(ctx, method, r, body)
	if err != nil {
		return result, err
	}
	err = adapt.Decode(r.path, data, &result)
	return result, err
}

func read[T any](ctx context.Context, p *provider, r route) (T, error) {
	return call[T](ctx, p, http.MethodGet, r, nil)
}

// write asks for a change to a cluster or one of its parts.
func (p *provider) write(ctx context.Context, clusterID, method string, r route, body any) error {
	_, err := p.exchange(ctx, method, r, body)
	return p.wrote(ctx, clusterID, err)
}

// shown tells a list that a reply left out from one that is empty or null.
type shown[T any] struct {
	items []T
	ok    bool
}

func (s *shown[T]) UnmarshalJSON(data []byte) error {
	s.ok = true
	return json.Unmarshal(data, &s.items)
}

// list checks one of generation 2's lists. That API may leave an empty one out, as protobuf's JSON
// does. So a missing list counts as empty, but only if another read finds nothing that belongs in it.
func (s shown[T]) list(what string, id func(T) string, holdsAny func() (bool, error)) ([]T, error) {
	if !s.ok {
		if found, err := holdsAny(); err != nil || !found {
			return nil, adapt.Aside(err)
		}
	}
	return adapt.List(what, s.items, id)
}

// gen2Page is a page of any of generation 2's paged lists.
type gen2Page struct {
	Clusters shown[adapt.Whole[gen2Cluster]] `json:"clusters"`
	Groups   shown[gen2Group]                `json:"node_groups"`
	Next     string                          `json:"next_page_token"`
}

// byToken reads one of generation 2's lists, whose entries it picks from each page.
func byToken[T any](
	ctx context.Context, p *provider, r route, entries func(gen2Page) shown[T],
) (all shown[T], err error) {
	items, err := adapt.Pages(r.path, func(token string) ([]T, string, error) {
		page, err := read[gen2Page](ctx, p, r.with("page_size", "100", "page_token", token))
		listed := entries(page)
		// Only the whole list can be left out. A last page that is missing may have held anything.
		if err == nil && listed.items == nil && (listed.ok || token != "" && page.Next == "") {
			err = cloud.Errorf(cloud.Transient, "a page of %s holds no list", r.path)
		}
		all.ok = all.ok || listed.ok
		return listed.items, page.Next, err
	})
	all.items = append([]T{}, items...)
	if !all.ok {
		all.items = nil
	}
	return all, err
}

// kubeconfig fetches a cluster's, which is YAML.
func (p *provider) kubeconfig(ctx context.Context, method string, r route) ([]byte, error) {
	text, err := p.exchange(ctx, method, r, nil)
	if err == nil && !bytes.Contains(text, []byte("clusters")) {
		return nil, cloud.Errorf(cloud.Transient, "VK Cloud's reply is not a kubeconfig")
	}
	return text, err
}
