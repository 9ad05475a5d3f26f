package cloud

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/strict"
)

// healthCheck is an entry of the accounts file's checks. Its URL is a source, since it may hold a token.
type healthCheck struct {
	URL Source `json:"url"`
}

func checkProblems(checks map[string]healthCheck, at strict.Positions) (problems strict.Problems) {
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		if err := checks[name].URL.check(); err != nil {
			problems = append(problems,
				at.Problem("checks."+name+".url", err.Error(), "write it as {value: URL} or {env: NAME}"))
		}
	}
	return problems
}

// HealthCheck returns a function that asks one of the accounts file's checks about a cluster, and fails
// unless it answers 2xx. No error quotes the check's URL or its reply.
func (c *Connector) HealthCheck(name string) (func(ctx context.Context, cluster string) error, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.load(); err != nil && c.accounts == nil {
		return nil, Errorf(Invalid, "the accounts file cannot be used: %v", err)
	}
	check, known := c.checks[name]
	if !known {
		return nil, Errorf(Invalid, "there is no check %q", name).
			WithHint("add it under checks in the worker's accounts file")
	}
	address, err := check.URL.read(filepath.Dir(c.File))
	if err != nil {
		return nil, Errorf(Invalid, "the check %s: %v", name, err)
	}
	if parsed, err := checkURL(address, "name"); err != nil || parsed.Host == "" ||
		parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, Errorf(Invalid, "the url of the check %s is not an http or https URL", name)
	}
	client := &http.Client{
		Transport: c.network, Timeout: 30 * time.Second,
		// A login page that answers 200 is no sign of health.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context, cluster string) error {
		status, err := askCheck(ctx, client, address, cluster)
		for try := 1; try < 3 && err != nil && Sleep(ctx, time.Second) == nil; try++ {
			status, err = askCheck(ctx, client, address, cluster)
		}
		switch {
		case err != nil:
			return Errorf(Transient, "its health is unknown, since the check %s does not answer: %v", name, err)
		case status/100 != 2:
			return Errorf(Unhealthy, "the check %s answers %d %s", name, status, http.StatusText(status))
		}
		return nil
	}, nil
}

// checkURL puts a cluster's name in the place of each {cluster} or, if there is none, in the query.
func checkURL(address, cluster string) (*url.URL, error) {
	const placeholder = "{cluster}"
	parsed, err := url.Parse(strings.ReplaceAll(address, placeholder, url.QueryEscape(cluster)))
	if err == nil && !strings.Contains(address, placeholder) {
		parsed.RawQuery = strings.TrimPrefix(parsed.RawQuery+"&cluster="+url.QueryEscape(cluster), "&")
	}
	return parsed, err
}

func askCheck(ctx context.Context, client *http.Client, address, cluster string) (status int, err error) {
	defer func() {
		if quotesURL, ok := errors.AsType[*url.Error](err); ok {
			err = quotesURL.Err
		}
	}()
	target, err := checkURL(address, cluster)
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return 0, err
	}
	reply, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return reply.StatusCode, reply.Body.Close()
}
