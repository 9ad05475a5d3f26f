package cce

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/huaweicloud/huaweicloud-sdk-go-v3/core/auth/signer"
	sdk "github.com/huaweicloud/huaweicloud-sdk-go-v3/core/request"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// Paths. Each {} takes an id, and {project} the login's project.
const (
	projectPath  = "/api/v3/projects/{project}"
	clustersPath = projectPath + "/clusters"
	clusterPath  = clustersPath + "/{}"
	poolsPath    = clusterPath + "/nodepools"
	poolPath     = poolsPath + "/{}"
	nodesPath    = clusterPath + "/nodes"
	addonsPath   = "/api/v3/addons"
	addonPath    = addonsPath + "/{}"
)

// plainID is what may stand in a path or, as a cluster's id does, in a host name.
var plainID = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,127}$`)

type request struct {
	method, path string
	ids          []string
	// query holds names and values in turn.
	query []string
	body  any
	// subject is the token that IAM is asked about.
	subject string
	// domain is the id of the account that the caller belongs to.
	domain string
}

func get(path string, ids ...string) request { return write(http.MethodGet, nil, path, ids...) }

func write(method string, body any, path string, ids ...string) request {
	return request{method: method, path: path, ids: ids, body: body}
}

func (r request) with(query ...string) request {
	r.query = append(slices.Clip(r.query), query...)
	return r
}

// after asks for the page that follows a marker, if there is one.
func (r request) after(marker string) request {
	if marker == "" {
		return r
	}
	return r.with("marker", marker)
}

// showingErrors keeps a failed deletion from reading as Deleting for ever.
func (r request) showingErrors() request { return r.with("errorStatus", "true") }

type identified interface{ id() string }

// list is the envelope of every list.
type list[T identified] struct {
	// Kind tells a list that is empty, whose items CCE may give as null, from a reply that is no list.
	Kind     string
	Items    []T
	PageInfo struct{ NextMarker string }
}

// call sends a request to the region's host, and decodes its reply into result unless that is nil.
func (p *provider) call(ctx context.Context, r request, result any) error {
	l, err := p.login(ctx)
	if err == nil {
		_, err = p.send(ctx, l, l.hosts.cce, r, result)
	}
	return err
}

func read[T any](ctx context.Context, p *provider, r request) (result T, err error) {
	err = p.call(ctx, r, &result)
	return result, err
}

// entries returns what a list holds. A list that is not found says nothing of any entry.
func (l list[T]) entries(err error) ([]T, error) {
	if err != nil {
		return nil, adapt.Aside(err)
	}
	if l.Items == nil && l.Kind != "" && l.Kind != "Status" {
		return nil, nil
	}
	return adapt.List("a list of CCE", l.Items, T.id)
}

func readList[T identified](ctx context.Context, p *provider, r request) ([]T, error) {
	page, err := read[list[T]](ctx, p, r)
	return page.entries(err)
}

// change sends a write to a cluster or to a part of it.
func (p *provider) change(ctx context.Context, clusterID string, r request, result any) error {
	return p.explainRefusal(ctx, clusterID, p.call(ctx, r, result))
}

// callAddons tries the other of the two addon hosts when one has no such route.
// That is safe for a write too, since the first request never reached CCE.
func (p *provider) callAddons(ctx context.Context, clusterID string, r request, result any) error {
	l, err := p.login(ctx)
	if err != nil {
		return err
	}
	hosts := []string{l.hosts.cce}
	if plainID.MatchString(clusterID) && !isAddress(l.hosts.cce) {
		hosts = append(hosts, clusterID+"."+l.hosts.cce)
	}
	if p.clusterHostFirst && r.path != templatesPath {
		slices.Reverse(hosts)
	}

	var failure *cloud.Error
	for _, host := range hosts {
		_, err := p.send(ctx, l, host, r, result)
		next := cloud.AsError(err)
		if err == nil || next.Class != cloud.RouteMissing && next.Code != codeUnreached {
			return err
		}
		if failure == nil || next.Class == cloud.RouteMissing {
			failure = next
		}
	}
	return failure.WithHint(
		"addons are not served at %s, so their state is unknown; if that lasts, the cloud's support can restore the route",
		strings.Join(hosts, " or "))
}

func isAddress(host string) bool {
	name, _, _ := strings.Cut(host, ":")
	return strings.HasPrefix(host, "[") || net.ParseIP(name) != nil
}

func (p *provider) send(ctx context.Context, as login, host string, r request, result any) (http.Header, error) {
	req, err := r.build(as, host)
	if err != nil {
		return nil, cloud.Errorf(cloud.Invalid, "%s %s cannot be sent: %v", r.method, r.path, err)
	}
	resp, err := p.conn.HTTP.Do(req.WithContext(ctx))
	if err != nil {
		return nil, unanswered(err)
	}
	defer resp.Body.Close() //nolint:errcheck // the transport has already read it into memory
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, cloud.AsError(err)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		return nil, p.paced(classify(p.conn, resp.StatusCode, resp.Header, body))
	}
	if result == nil {
		return resp.Header, nil
	}
	return resp.Header, adapt.Decode(r.method+" "+r.path, body, result)
}

// codeUnreached marks a request that cannot have arrived.
const codeUnreached = "unreachable"

func unanswered(err error) *cloud.Error {
	failure := cloud.AsError(err)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	if op, ok := errors.AsType[*net.OpError](err); unverified || ok && op.Op == "dial" {
		failure.Code = codeUnreached
	}
	return failure
}

func (r request) build(as login, host string) (*http.Request, error) {
	path := strings.Replace(r.path, "{project}", as.project, 1)
	for _, id := range r.ids {
		// The SDK would send an empty id, or one with a slash, to another route.
		if !plainID.MatchString(id) {
			return nil, errors.New("an id is empty or malformed")
		}
		path = strings.Replace(path, "{}", id, 1)
	}
	builder := sdk.NewHttpRequestBuilder().WithEndpoint("https://" + host).WithMethod(r.method).WithPath(path)
	for pair := range slices.Chunk(r.query, 2) {
		builder.AddQueryParam(pair[0], reflect.ValueOf(pair[1]))
	}
	if r.body != nil {
		builder.WithBody("", r.body)
	}

	// Open Telekom Cloud's own client signs the host, which the SDK does only if it is named.
	headers := map[string]string{
		"Host": host, "Content-Type": "application/json", "User-Agent": "slipway",
		"X-Subject-Token": r.subject, "X-Domain-Id": r.domain,
	}
	if as.accessKey == "" {
		headers["X-Auth-Token"] = as.token
	} else {
		headers["X-Project-Id"], headers["X-Security-Token"] = as.project, as.securityToken
	}
	for name, value := range headers {
		if value != "" {
			builder.AddHeaderParam(name, value)
		}
	}
	built := builder.Build()
	if as.accessKey != "" {
		signature, err := signer.Sign(built, as.accessKey, as.secretKey)
		if err != nil {
			return nil, err
		}
		for name, value := range signature {
			built.AddHeaderParam(name, value)
		}
	}
	return built.ConvertRequest()
}
