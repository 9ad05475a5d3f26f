//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/cloud/sim"
)

const (
	clustersFile = "clusters.yaml"
	stateDir     = "state"
)

// account says at what pace Slipway works. All of them lead to the simulator.
type account string

const (
	// simulated is the built-in account, with its fast timing.
	simulated account = "sim"
	// patient is that account with time for a plan of thousands of upgrades, which keeps every core busy.
	patient account = "patient"
	// budgeted has the timing and the request budgets that a real account gets.
	budgeted account = "budgeted"
	// unbudgeted has that timing, and no budget.
	unbudgeted account = "unbudgeted"
)

// accountsFile spells out VK Cloud's credentials, whose variables have the same names as Open Telekom's.
const accountsFile = `apiVersion: slipway/v1
kind: Accounts
accounts:
  patient: {base: sim, timing: {read: 1m}}
  budgeted:
    base: default
    simulator: %[1]q
    vkcs: {username: %[2]q, password: {value: %[3]q}, projectId: %[4]q, userDomain: users}
  unbudgeted: {base: default, simulator: %[1]q, budget: {}}
`

// slipway is the binary with a fleet, a state directory and a simulator of its own.
type slipway struct {
	binary, dir string
	env         []string
	cloud       *simulator
	size        int
}

func (b *bench) slipway(cloud *simulator, clusters []string) (*slipway, error) {
	dir, err := os.MkdirTemp(b.dir, "slipway-")
	if err != nil {
		return nil, err
	}
	accounts := filepath.Join(dir, "accounts.yaml")
	// Nothing is inherited, so the caller's own credentials and engine stay out.
	s := &slipway{binary: b.binary, dir: dir, cloud: cloud, size: len(clusters), env: []string{
		"HOME=" + dir, "SLIPWAY_STATE_DIR=" + filepath.Join(dir, stateDir), "SLIPWAY_ACCOUNTS=" + accounts, "SLIPWAY_SIM_URL=" + cloud.url,
	}}
	for _, name := range []string{"ibm", "oci", "huawei", "otc"} {
		for variable, value := range sim.Env(name) {
			s.env = append(s.env, variable+"="+value)
		}
	}
	vkcs := sim.Env("vkcs")
	return s, errors.Join(
		os.WriteFile(accounts, fmt.Appendf(nil, accountsFile, cloud.url, vkcs["OS_USERNAME"], vkcs["OS_PASSWORD"], vkcs["OS_PROJECT_ID"]), 0o600),
		os.WriteFile(filepath.Join(dir, clustersFile), []byte(strings.Join(clusters, "---\n")), 0o600),
	)
}

// mixed returns Slipway with a fleet on all the clouds.
func (b *bench) mixed(m mix, size int, on account, options sim.Options) (*slipway, error) {
	options.Seed = b.seed
	cloud, err := newSimulator(options)
	if err != nil {
		return nil, err
	}
	clusters, err := m.fleet(size, on)
	if err != nil {
		return nil, err
	}
	return b.slipway(cloud, clusters)
}

func (s *slipway) start(ctx context.Context, args ...string) *process {
	cmd := exec.CommandContext(ctx, s.binary, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return launch(cmd, s.cloud)
}

func (s *slipway) simulator() *simulator { return s.cloud }

func (s *slipway) apply(ctx context.Context, flags ...string) *process {
	return s.start(ctx, append([]string{"apply", "-f", clustersFile, "--yes"}, flags...)...)
}

// applyAtOnce lifts the limit on jobs in flight, as OpenTofu's -parallelism does.
func (s *slipway) applyAtOnce(ctx context.Context) *process {
	return s.apply(ctx, fmt.Sprint("--parallel=", s.size))
}

// replan fails unless there is nothing to change.
func (s *slipway) replan(ctx context.Context) (cost, error) {
	return s.start(ctx, "plan", "-f", clustersFile, "--detailed-exitcode").wait()
}

// checkFleet fails unless the cloud holds each cluster, and nothing twice.
func (s *slipway) checkFleet() error {
	found, err := s.cloud.census()
	if err == nil && (found.clusters != s.size || found.leaks > 0) {
		err = fmt.Errorf("the cloud holds %+v, for %d clusters", found, s.size)
	}
	return err
}
