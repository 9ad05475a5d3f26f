package ibm

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/IBM/go-sdk-core/v5/core"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// route is a path and what fills each {} in it, so that no name or id can shape the path.
type route struct {
	path string
	ids  []string
}

func at(path string, ids ...string) route { return route{path, ids} }

type request struct {
	method string
	route
	// query holds names and values in turn.
	query  []string
	header map[string]string
	body   any
}

func get(r route, query ...string) request {
	return request{method: http.MethodGet, route: r, query: query}
}

func remove(r route, query ...string) request {
	return request{method: http.MethodDelete, route: r, query: query}
}

func post(r route, body any) request  { return request{method: http.MethodPost, route: r, body: body} }
func put(r route, body any) request   { return request{method: http.MethodPut, route: r, body: body} }
func patch(r route, body any) request { return request{method: http.MethodPatch, route: r, body: body} }

// key names all that the answer to a read depends on within one connection.
func (r request) key(group string) string {
	return fmt.Sprintf("%s %q %q %s", r.path, r.ids, r.query, group)
}

// graphQL is the one route of the container service that is at the root of its host.
const graphQL = "/graphql"

// call sends a request to the container service, and decodes its reply into result unless that is nil.
func (p *provider) call(ctx context.Context, r request, result any) error {
	group, err := p.group(ctx)
	if err != nil {
		return err
	}
	r.header = map[string]string{"X-Region": p.spec.Region}
	if group != "" {
		r.header["X-Auth-Resource-Group"] = group
	}
	base := p.endpoints.Containers
	if r.path == graphQL {
		base = strings.TrimSuffix(base, "/global")
	}
	return p.send(ctx, base, r, result)
}

func read[T any](ctx context.Context, p *provider, r request) (T, error) {
	var result T
	err := p.call(ctx, r, &result)
	return result, err
}

// entry is an element of a list. One that has no id makes the list unreadable.
type entry interface{ id() string }

// shared is read for a list that many callers want at once. They must not change it.
func shared[T entry](ctx context.Context, p *provider, r request) ([]T, error) {
	entries, err := sharedOrNull[T](ctx, p, r)
	if err != nil {
		return nil, err
	}
	return adapt.List(r.path, entries, T.id)
}

// sharedOrNull returns nil for null, which IBM may send for an empty list. The caller needs other proof of that.
func sharedOrNull[T entry](ctx context.Context, p *provider, r request) ([]T, error) {
	group, err := p.group(ctx)
	if err != nil {
		return nil, err
	}
	return cloud.Shared(ctx, p.conn, r.key(group), func(ctx context.Context) ([]T, error) {
		entries, err := read[[]T](ctx, p, r)
		if err != nil || entries == nil {
			return nil, err
		}
		return adapt.List(r.path, entries, T.id)
	})
}

// offers is read for a list of what IBM offers, where an empty one is a fault.
func offers[T any](ctx context.Context, p *provider, r request) ([]T, error) {
	entries, err := read[[]T](ctx, p, r)
	if err == nil && len(entries) == 0 {
		return nil, cloud.Errorf(cloud.Transient, "IBM answered %s with an empty list", r.path)
	}
	return entries, err
}

func catalogue[T any](ctx context.Context, p *provider, r request) ([]T, error) {
	return cloud.Cached(ctx, p.conn, r.key(""), adapt.CatalogueTTL, func(ctx context.Context) ([]T, error) {
		return offers[T](ctx, p, r)
	})
}

func (p *provider) send(ctx context.Context, base string, r request, result any) error {
	login, err := p.login(ctx)
	if err != nil {
		return err
	}
	token, err := login.token(p.conn)
	if err != nil {
		return err
	}
	req, err := r.build(ctx, base, token)
	if err != nil {
		return cloud.Errorf(cloud.Invalid, "%s %s cannot be sent: %v", r.method, r.path, err)
	}

	var stream io.ReadCloser
	response, err := login.service.Request(req, &stream)
	if err != nil && response != nil {
		return classify(replyOf(p.conn, response))
	}
	if err != nil {
		return cloud.AsError(err)
	}
	defer stream.Close() //nolint:errcheck // the transport has already read it into memory
	if result == nil {
		return nil
	}
	// The error leaves out the body, which may hold a key. A write's reply may be empty.
	if err := json.NewDecoder(stream).Decode(result); err != nil && (err != io.EOF || r.method == http.MethodGet) {
		return cloud.Errorf(cloud.Transient, "IBM's reply to %s %s cannot be read: %v", r.method, r.path, err)
	}
	return nil
}

func (r request) build(ctx context.Context, base, token string) (*http.Request, error) {
	path, params := r.path, map[string]string{}
	for i, id := range r.ids {
		name := strconv.Itoa(i)
		path, params[name] = strings.Replace(path, "{}", "{"+name+"}", 1), id
	}
	builder, err := core.NewRequestBuilder(r.method).WithContext(ctx).ResolveRequestURL(base, path, params)
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(r.query, 2) {
		builder.AddQuery(pair[0], pair[1])
	}
	for name, value := range r.header {
		builder.AddHeader(name, value)
	}
	builder.AddHeader("Authorization", "Bearer "+token).AddHeader("Accept", "application/json").AddHeader(
		"Content-Type", "application/json")
	if r.body != nil {
		body, err := json.Marshal(r.body)
		if err != nil {
			return nil, err
		}
		builder.Body = bytes.NewReader(body)
	}
	return builder.Build()
}
