package worker

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/event"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// simTiming suits the simulator's default pace, at which ten minutes take a second.
var simTiming = cloud.Timing{
	Poll:      spec.Duration(100 * time.Millisecond),
	Retry:     spec.Duration(100 * time.Millisecond),
	SlowRetry: spec.Duration(time.Second),
	Send:      spec.Duration(2 * time.Second),
	Request:   spec.Duration(3 * time.Second),
	Settle:    spec.Duration(6 * time.Second),
	Step:      spec.Duration(20 * time.Second),
	Read:      spec.Duration(2 * time.Second),
	Absence:   spec.Duration(200 * time.Millisecond),
	Heartbeat: spec.Duration(6 * time.Second),
	Park:      spec.Duration(2 * time.Minute),
}

// clouds is how this process reaches the clouds.
type clouds struct {
	connector *cloud.Connector
	simulator *simulator // nil when SLIPWAY_SIM_URL names another
}

func newClouds(config Config) (*clouds, error) {
	c := &clouds{connector: &cloud.Connector{Drivers: drivers(), File: config.accountsFile(), Workers: config.Workers}}
	c.connector.EventTypes = event.TypeNames(record.EventTypes())
	c.connector.OnReload = func(err error) {
		log := config.logger().Sugar().With("file", c.connector.File)
		if err != nil {
			log.Errorw("The accounts file cannot be used, so its last good version stays", "error", err.Error())
		} else {
			log.Info("The accounts file was read again")
		}
	}
	address := os.Getenv("SLIPWAY_SIM_URL")
	if address == "" {
		var err error
		c.simulator, err = newSimulator(config)
		if err != nil {
			return nil, err
		}
		address = c.simulator.url
	} else if !isPlainHost(address) {
		return nil, fmt.Errorf("SLIPWAY_SIM_URL is %q; write it as http://127.0.0.1:PORT", address)
	}
	c.connector.Builtin = map[string]cloud.Account{
		"default": {Variables: func(_ spec.Cloud, name string) string { return os.Getenv(name) }},
		"sim": {
			Variables: simVariables(c.connector.Drivers), Simulator: address,
			Budget: &cloud.Budget{}, Timing: simTiming,
		},
	}
	return c, nil
}

// isPlainHost reports whether an address is an http URL without a path.
func isPlainHost(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Scheme == "http" && parsed.Host != "" && strings.Trim(parsed.Path, "/") == ""
}

// simVariables gives throwaway credentials. Of the real environment it lets through only named secrets.
func simVariables(drivers map[spec.Cloud]cloud.Driver) func(spec.Cloud, string) string {
	throwaway := map[spec.Cloud]func() map[string]string{}
	for name := range drivers {
		throwaway[name] = sync.OnceValue(func() map[string]string { return sim.Env(string(name)) })
	}
	return func(cloud spec.Cloud, name string) string {
		value := throwaway[cloud]()[name]
		if strings.HasPrefix(name, "SLIPWAY_SECRET_") {
			return cmp.Or(os.Getenv(name), value)
		}
		return value
	}
}

// check fails for an accounts file that cannot be used.
func (c *clouds) check() error {
	_, err := c.connector.Accounts()
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read the accounts file %s: %w", unread.Path, unread.Err)
	}
	return err
}

// publish makes the built-in simulator's URL known before its first use, unless another process serves it.
func (c *clouds) publish() error {
	if c.simulator == nil {
		return nil
	}
	_, err := c.simulator.claim()
	return err
}

func (c *clouds) close() error {
	if c.simulator == nil {
		return nil
	}
	return c.simulator.close()
}
