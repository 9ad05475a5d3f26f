//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/stack"
)

// perAccount is how many clusters one account has, a fifth of them in each cloud.
const perAccount = 500

// instant is a speed at which the clouds hold no job up.
const instant = 60_000

// teamAccount is like unbudgeted, and has clouds of its own.
const teamAccount = `  team-%d:
    base: default
    simulator: %q
    budget: {}
    vkcs: {username: %q, password: {value: %q}, projectId: %q, userDomain: users}
`

// deployment is Slipway on the compose file's stack, with two workers.
type deployment struct {
	*slipway
	clouds   []*simulator
	servers  *stack.Stack
	temporal client.Client

	workers     []*process
	stopWorkers context.CancelFunc
	checksBegan time.Time
}

// deploy starts the stack, and declares a fleet of small clusters with schedules.
func (b *bench) deploy(ctx context.Context, size int) (*deployment, error) {
	d := &deployment{}
	if err := d.declare(b, size); err != nil {
		return nil, err
	}
	var err error
	if d.servers, err = stack.Start(ctx, ".", stack.Options{PGX: true}); err != nil {
		return nil, err
	}
	d.env = append(d.env, "TEMPORAL_ADDRESS="+d.servers.Address)
	ctx, d.stopWorkers = context.WithCancel(ctx)
	d.temporal, err = client.DialContext(ctx, client.Options{
		HostPort: d.servers.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	if err := errors.Join(err, d.startWorker(ctx, "worker-1"), d.startWorker(ctx, "worker-2")); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func (d *deployment) declare(b *bench, size int) error {
	const unassigned = "team-N"
	clusters, err := even.fleet(size, unassigned)
	if err != nil {
		return err
	}
	for i, cluster := range clusters {
		onePool, _, _ := strings.Cut(cluster, "    - name: web\n")
		clusters[i] = strings.Replace(onePool, unassigned, fmt.Sprint("team-", i/perAccount), 1) +
			"  reconcile: {every: 24h}\n"
	}

	accounts, vkcs := []byte("apiVersion: slipway/v1\nkind: Accounts\naccounts:\n"), sim.Env("vkcs")
	for team := 0; team*perAccount < size; team++ {
		cloud, err := newSimulator(sim.Options{Seed: b.seed, Speed: instant})
		if err != nil {
			return err
		}
		d.clouds = append(d.clouds, cloud)
		accounts = fmt.Appendf(accounts, teamAccount,
			team, cloud.url, vkcs["OS_USERNAME"], vkcs["OS_PASSWORD"], vkcs["OS_PROJECT_ID"])
	}
	if d.slipway, err = b.slipway(d.clouds[0], clusters); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(d.dir, "accounts.yaml"), accounts, 0o600)
}

// startWorker returns once the worker is healthy.
func (d *deployment) startWorker(ctx context.Context, service string) error {
	port, err := stack.FreePort()
	if err != nil {
		return err
	}
	address := "127.0.0.1:" + port
	worker := d.start(ctx, d.servers.WorkerArgs(service, address)...)
	d.workers = append(d.workers, worker)
	for {
		reply, err := http.Get("http://" + address + "/healthz")
		if err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK {
			return nil
		}
		select {
		case <-worker.done:
			return errors.Join(fmt.Errorf("%s has ended", service), worker.err)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func (d *deployment) close() error {
	d.stopWorkers()
	for _, worker := range d.workers {
		<-worker.done
	}
	if d.temporal != nil {
		d.temporal.Close()
	}
	return d.servers.Close()
}
