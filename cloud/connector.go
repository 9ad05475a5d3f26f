package cloud

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/cloud/internal/trace"
	"github.com/slipway/slipway/cloud/internal/transport"
	"github.com/slipway/slipway/spec"
)

// Connector opens providers with a worker's accounts. Its exported fields are
// set before its first use.
type Connector struct {
	Drivers map[spec.Cloud]Driver
	Builtin map[string]Account
	// File is the accounts file, if there is one. It is read again when it changes.
	File string
	// Workers is how many processes divide each account's budget. Zero means one.
	Workers int
	// OnCall, if set, hears of every request.
	OnCall func(Call)
	// Trace, if set, gets a line of JSON for every request and its reply, without their secrets.
	Trace io.Writer
	// OnReload, if set, hears of each change to File after the first good read, with why it cannot be used, if so.
	OnReload func(error)
	// OnHealth, if set, hears of each look that succeeds, with nil, and of each that fails
	// as part of an outage, with its cause. It must not block.
	OnHealth func(cloud spec.Cloud, account, region string, timing Timing, outage *Error)
	// EventTypes, if set, are all that a sink may ask for.
	EventTypes []string
	// Network, if set, carries the requests to clouds and simulators, in place of a pool of connections.
	Network http.RoundTripper

	mu       sync.Mutex
	accounts map[string]Account
	checks   map[string]healthCheck
	sinks    []Sink
	read     os.FileInfo
	// refusal is why File could not be used at the last try, or empty.
	refusal  string
	conns    map[connKey]*Conn
	limiters map[connKey]*transport.Limiter
	network  http.RoundTripper
}

// Call is a request that has ended. Status is zero if there was no reply.
type Call struct {
	Cloud           spec.Cloud
	Account, Method string
	Status          int
	Took            time.Duration
}

type connKey struct {
	cloud           spec.Cloud
	account, region string
}

// Accounts returns every account by name.
func (c *Connector) Accounts() (map[string]Account, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.load()
	return maps.Clone(c.accounts), err
}

// Open returns a cluster's provider, and the connection that it uses.
func (c *Connector) Open(cluster spec.Cluster) (Provider, *Conn, error) {
	driver, ok := c.Drivers[cluster.Spec.Cloud]
	if !ok {
		return nil, nil, Errorf(Invalid, "this worker has no adapter for the cloud %q", cluster.Spec.Cloud)
	}
	// A stored spec is not validated again, but its region becomes part of the hosts that get credentials.
	if err := spec.CheckPlace(cluster.Spec.Cloud, cluster.Spec.Account, cluster.Spec.Region); err != nil {
		return nil, nil, Errorf(Invalid, "%v", err)
	}
	conn, err := c.conn(connKey{cluster.Spec.Cloud, cluster.Spec.Account, cluster.Spec.Region}, driver)
	if err != nil {
		return nil, nil, err
	}
	provider, err := driver.Open(conn, withoutExternalBounds(cluster))
	if err != nil {
		return nil, nil, conn.Scrub(AsError(err))
	}
	return provider, conn, nil
}

func (c *Connector) conn(key connKey, driver Driver) (*Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A file that is half saved must not fail running jobs: they keep the last good one.
	if err := c.load(); err != nil && c.accounts == nil {
		return nil, Errorf(Invalid, "the accounts file cannot be used: %v", err)
	}
	if conn, ok := c.conns[key]; ok {
		return conn, nil
	}
	account, ok := c.accounts[key.account]
	if !ok {
		return nil, Errorf(Invalid, "there is no account %q", key.account).WithHint(
			"add it to the worker's accounts file, or use one of %s", strings.Join(slices.Sorted(maps.Keys(c.accounts)), ", "))
	}
	account.Timing = account.Timing.orDefaults()
	simulator, err := simulatorHost(account.Simulator)
	if err != nil {
		return nil, Errorf(Invalid, "%v", err)
	}

	allRegions := connKey{cloud: key.cloud, account: key.account}
	if c.limiters[allRegions] == nil {
		budget := driver.Budget
		if account.Budget != nil {
			budget = *account.Budget
		}
		c.limiters[allRegions] = budget.limiter(c.Workers, account.Timing)
	}
	conn := &Conn{
		Account: account, limiter: c.limiters[allRegions], Breaker: &Breaker{timing: account.Timing},
		key: key, dir: filepath.Dir(c.File),
	}
	conn.trace = c.Trace
	if onHealth := c.OnHealth; onHealth != nil {
		conn.Breaker.onHealth = new(func(outage *Error) {
			onHealth(key.cloud, key.account, key.region, account.Timing, outage)
		})
	}
	conn.transport = &classified{transport.Transport{
		Network: c.network, Simulator: simulator, Limiter: c.limiters[allRegions],
		Timeout: time.Duration(account.Timing.Request),
	}}
	if onCall := c.OnCall; onCall != nil {
		conn.transport.OnCall = func(method string, status int, took time.Duration) {
			onCall(Call{key.cloud, key.account, method, status, took})
		}
	}
	conn.HTTP = &http.Client{
		Transport: conn.transport,
		// A redirect could carry credentials to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if c.Trace != nil {
		conn.HTTP.Transport = trace.Transport{
			Next: conn.HTTP.Transport, Out: c.Trace, Cloud: string(key.cloud), Account: key.account, Mask: conn.Mask,
		}
	}
	c.conns[key] = conn
	return conn, nil
}

func (c *Connector) load() error {
	before := c.read
	err := c.readFile()
	refusal := ""
	if err != nil {
		refusal = err.Error()
	}
	if c.OnReload != nil && before != nil && (refusal != c.refusal || c.read != before) {
		c.OnReload(err)
	}
	c.refusal = refusal
	return err
}

func (c *Connector) readFile() error {
	accounts := c.Builtin
	if c.File != "" {
		info, err := os.Stat(c.File)
		if err != nil {
			return err
		}
		if c.read != nil && info.ModTime().Equal(c.read.ModTime()) && info.Size() == c.read.Size() {
			return nil
		}
		data, err := os.ReadFile(c.File)
		if err != nil {
			return err
		}
		file, err := parseAccounts(c.File, data, c.Builtin, c.EventTypes)
		if err != nil {
			return err
		}
		accounts, c.checks, c.sinks, c.read = file.Accounts, file.Checks, file.Notify, info
	} else if c.accounts != nil {
		return nil
	}
	c.accounts, c.conns, c.limiters = accounts, map[connKey]*Conn{}, map[connKey]*transport.Limiter{}
	c.network = cmp.Or(c.network, c.Network)
	if c.network == nil {
		c.network = transport.NewNetwork()
	}
	return nil
}
