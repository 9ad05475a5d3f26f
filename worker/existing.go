package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/slipway/slipway/internal/zaplog"
)

// dialTimeout is how long a Temporal may take to give its first answers.
const dialTimeout = 5 * time.Second

// Existing reports whether a flag or a variable names an existing Temporal, so that no state directory is used.
func (c Config) Existing() bool {
	return cmp.Or(c.Address, os.Getenv("TEMPORAL_ADDRESS"), c.profile()) != ""
}

func (c Config) profile() string { return cmp.Or(c.Profile, os.Getenv("TEMPORAL_PROFILE")) }

// clientOptions lays flags over variables over the profile. With no profile
// named, Temporal's file is not read: its keys may be meant for another server.
func (c Config) clientOptions() (client.Options, error) {
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{
		ConfigFileProfile: c.profile(),
		DisableFile:       c.profile() == "",
		EnvLookup:         variables{envconfig.EnvLookupOS},
	})
	if err != nil {
		return options, fmt.Errorf("cannot load the settings for Temporal: %w", err)
	}
	if key := c.loadAPIKey(); key != "" {
		options.Credentials = client.NewAPIKeyDynamicCredentials(rotating(key, c.loadAPIKey))
	}
	options.HostPort = cmp.Or(c.Address, options.HostPort, client.DefaultHostPort)
	options.Namespace = cmp.Or(c.Namespace, options.Namespace, client.DefaultNamespace)
	return options, nil
}

// variables takes an empty variable for one that is not set.
type variables struct{ envconfig.EnvLookup }

func (v variables) LookupEnv(name string) (string, bool) {
	value, _ := v.EnvLookup.LookupEnv(name)
	return value, value != ""
}

func (e *Engine) dialExisting(ctx context.Context, metrics client.MetricsHandler) error {
	options, err := e.config.clientOptions()
	if err != nil {
		return err
	}
	options.MetricsHandler = metrics
	e.Name = options.HostPort + ", namespace " + options.Namespace
	e.UI, e.Lasting = strings.TrimRight(os.Getenv("SLIPWAY_UI_URL"), "/"), true

	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	err = e.dial(ctx, options)
	if err == nil {
		err = e.reach(ctx)
	}
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		return fmt.Errorf("the Temporal at %s has no namespace %q; create it, or name another with --namespace",
			options.HostPort, options.Namespace)
	}
	if err != nil {
		return fmt.Errorf("cannot reach Temporal at %s: %w; check the address, and its TLS settings or API key",
			options.HostPort, err)
	}
	return nil
}

func (e *Engine) dial(ctx context.Context, options client.Options) error {
	options.Logger = zaplog.Temporal(e.config.logger().Named("sdk"))
	options.WorkerHeartbeatInterval = -1 // they feed a list of workers that Slipway does not read
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return err
	}
	e.Client, e.Namespace = temporal, options.Namespace
	e.onClose(func() error { temporal.Close(); return nil })
	return nil
}

// reach fails unless Temporal answers for the namespace.
func (e *Engine) reach(ctx context.Context) error {
	_, err := e.Client.WorkflowService().DescribeNamespace(ctx,
		&workflowservice.DescribeNamespaceRequest{Namespace: e.Namespace})
	return err
}
