package oci

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/oracle/oci-go-sdk/v65/common"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// Requests are built by the SDK's types, and sent around its operations. Those drop the keys that they do
// not know, panic on some replies, and return on cancellation while their request may still be leaving.

// pageSize is the most that Oracle allows.
const pageSize = 1000

// outgoing is a request, and the client that signs it.
type outgoing struct {
	client  common.BaseClient
	request http.Request
	// err is why it could not be made.
	err error
}

// toEngine makes a request of the container engine.
func (p *provider) toEngine(ctx context.Context, method, route string, request common.OCIRequest) outgoing {
	api, err := p.api(ctx)
	if err != nil {
		return outgoing{err: err}
	}
	made, err := request.HTTPRequest(method, route, nil, nil)
	if err != nil {
		return outgoing{err: cloud.Errorf(cloud.Invalid, "the request cannot be made: %v", err)}
	}
	return outgoing{client: api.engine, request: made}
}

func (p *provider) fromEngine(ctx context.Context, route string, request common.OCIRequest) outgoing {
	return p.toEngine(ctx, http.MethodGet, route, request)
}

// plainGet makes a request of another service.
func plainGet(client common.BaseClient, path string, query url.Values) outgoing {
	request := common.MakeDefaultHTTPRequest(http.MethodGet, path)
	request.URL.RawQuery = query.Encode()
	return outgoing{client: client, request: request}
}

// withQuery sets a parameter on a copy.
func (o outgoing) withQuery(key, value string) outgoing {
	if o.err == nil && value != "" {
		o.request = *o.request.Clone(o.request.Context())
		query := o.request.URL.Query()
		query.Set(key, value)
		o.request.URL.RawQuery = query.Encode()
	}
	return o
}

func (o outgoing) do(ctx context.Context) ([]byte, http.Header, error) {
	if o.err != nil {
		return nil, nil, o.err
	}
	// The SDK changes the request that it sends.
	response, err := o.client.Call(ctx, o.request.Clone(ctx))
	if err != nil {
		return nil, nil, cloud.AsError(err)
	}
	body, err := readBody(response)
	return body, response.Header, err
}

func readBody(response *http.Response) ([]byte, error) {
	defer common.CloseBodyIfValid(response)
	return io.ReadAll(response.Body)
}

func read[T any](ctx context.Context, what string, o outgoing) (value T, header http.Header, err error) {
	body, header, err := o.do(ctx)
	if err == nil {
		err = adapt.Decode(what, body, &value)
	}
	return value, header, err
}

// list reads every page of a list. id returns what no entry can lack.
func list[T any](ctx context.Context, what string, o outgoing, id func(T) string) ([]T, error) {
	return listUntil(ctx, what, o, id, func(int) bool { return false })
}

// listUntil is list, but ends early once the count of entries is enough.
func listUntil[T any](
	ctx context.Context, what string, o outgoing, id func(T) string, enough func(count int) bool,
) ([]T, error) {
	count := 0
	o = o.withQuery("limit", strconv.Itoa(pageSize))
	return adapt.Pages(what, func(page string) ([]T, string, error) {
		items, header, err := read[[]T](ctx, what, o.withQuery("page", page))
		if err != nil {
			return nil, "", err
		}
		items, err = adapt.List(what, items, id)
		if count += len(items); enough(count) {
			return items, "", err
		}
		return items, header.Get("opc-next-page"), err
	})
}

// write is one of the SDK's requests, and its route.
type write struct {
	method, route string
	request       common.OCIRequest
	// body, with extra added, takes the place of the request's own.
	body, extra spec.Values
	// target is the resource whose open work request would explain a conflict.
	target string
	token  string
}

// send returns the id of a write's work request.
func (p *provider) send(ctx context.Context, w write) (workRequest string, err error) {
	o := p.toEngine(ctx, w.method, w.route, w.request)
	if o.err != nil {
		return "", o.err
	}
	if w.body != nil {
		body, err := adapt.WithExtra(p.conn, w.body, w.extra)
		if err != nil {
			return "", err
		}
		o.request.Body, o.request.GetBody = io.NopCloser(bytes.NewReader(body)), nil
		o.request.ContentLength = int64(len(body))
		o.request.Header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	if w.token != "" {
		o.request.Header.Set("opc-retry-token", w.token)
	}
	_, header, err := o.do(ctx)
	if err != nil {
		return "", p.explainConflict(ctx, cloud.AsError(err), w.target)
	}
	return header.Get("opc-work-request-id"), nil
}

// change sends a write to a cluster or pool that exists. Without a body, the request's own is sent.
func (p *provider) change(
	ctx context.Context, target, method, route string, request common.OCIRequest, body spec.Values,
) error {
	_, err := p.send(ctx, write{method: method, route: route, request: request, body: body, target: target})
	return err
}
