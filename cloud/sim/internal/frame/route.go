package frame

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Effect says what a route does to the cloud.
type Effect int

// Left unset, a GET is a Read and every other method is a Write.
const (
	Read  Effect = iota + 1 // changes no cloud resource
	Write                   // changes cloud resources
	Login                   // needs no credentials, and checks any that it carries itself
)

// Route is one operation of a cloud.
type Route struct {
	// Host is a name such as "{cluster}.cce.{region}.example.com", with its
	// port unless that is 443. A variable stands for one label.
	Host string
	// Pattern is a method and a path: "POST /clusters/{id}:upgrade". A
	// variable stands for one non-empty segment, or for part of one. A
	// trailing slash counts, unless it is written "/?". Of several matches
	// the one with the most literal text wins.
	Pattern string
	Effect  Effect
	Handle  func(*Call) (Reply, error)
	// Empty is the body of an empty list. Only routes that have one suffer
	// the empty-list fault.
	Empty any
}

// On returns copies of the routes on a host.
func On(host string, routes ...Route) []Route {
	routes = slices.Clone(routes)
	for i := range routes {
		routes[i].Host = host
	}
	return routes
}

type compiledRoute struct {
	Route
	method, path string
	// start is the path up to its first variable, which rules out most routes sooner than pathRE.
	start          string
	hostRE, pathRE *regexp.Regexp
	// literal is the length of the path without its variables. The longest match wins.
	literal int
}

type router struct {
	routes []*compiledRoute
	hosts  map[string]*regexp.Regexp
}

var variable = regexp.MustCompile(`\{(\w+)\}`)

func newRouter(routes []Route) router {
	rt := router{hosts: map[string]*regexp.Regexp{}}
	for _, route := range routes {
		r := &compiledRoute{Route: route}
		r.method, r.path, _ = strings.Cut(route.Pattern, " ")
		if r.Effect == 0 {
			r.Effect = Write
			if r.method == http.MethodGet {
				r.Effect = Read
			}
		}
		tail := ""
		if path, ok := strings.CutSuffix(r.path, "/?"); ok {
			r.path, tail = path, "/?"
		}
		r.start, _, _ = strings.Cut(r.path, "{")
		r.literal = len(variable.ReplaceAllString(r.path, ""))
		if rt.hosts[r.Host] == nil {
			rt.hosts[r.Host] = compile(r.Host, `[^.]+`, "")
		}
		r.hostRE, r.pathRE = rt.hosts[r.Host], compile(r.path, `[^/]+`, tail)
		rt.routes = append(rt.routes, r)
	}
	slices.SortStableFunc(rt.routes, func(a, b *compiledRoute) int { return cmp.Compare(b.literal, a.literal) })
	return rt
}

// compiled holds the patterns of all routers, since compiling them is most of what a new simulator costs.
var compiled sync.Map

func compile(pattern, class, tail string) *regexp.Regexp {
	key := [3]string{pattern, class, tail}
	if re, ok := compiled.Load(key); ok {
		return re.(*regexp.Regexp)
	}
	expr, end := "^", 0
	for _, m := range variable.FindAllStringSubmatchIndex(pattern, -1) {
		expr += regexp.QuoteMeta(pattern[end:m[0]]) + "(?P<" + pattern[m[2]:m[3]] + ">" + class + ")"
		end = m[1]
	}
	re := regexp.MustCompile(expr + regexp.QuoteMeta(pattern[end:]) + tail + "$")
	compiled.Store(key, re)
	return re
}

func hostOf(r *http.Request) string { return strings.TrimSuffix(strings.ToLower(r.Host), ":443") }

func (rt router) serves(host string) bool {
	for _, re := range rt.hosts {
		if re.MatchString(host) {
			return true
		}
	}
	return false
}

// match finds a request's route. Under a host that is not the cloud's own, the
// path alone decides.
func (rt router) match(req *http.Request) (*compiledRoute, map[string]string) {
	host, path := hostOf(req), req.URL.EscapedPath()
	ownHost := rt.serves(host)
	for _, r := range rt.routes {
		if r.method != req.Method || !strings.HasPrefix(path, r.start) || !r.pathRE.MatchString(path) ||
			ownHost && !r.hostRE.MatchString(host) {
			continue
		}
		vars := map[string]string{}
		capture(vars, r.hostRE, host)
		capture(vars, r.pathRE, path)
		return r, vars
	}
	return nil, nil
}

func capture(vars map[string]string, re *regexp.Regexp, text string) {
	for i, escaped := range re.FindStringSubmatch(text) {
		if value, err := url.PathUnescape(escaped); i > 0 && err == nil {
			vars[re.SubexpNames()[i]] = value
		}
	}
}
