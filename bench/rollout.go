//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/slipway/slipway/cloud/sim"
)

// oneWave gives a rollout the parallelism of a plain apply.
const oneWave = `apiVersion: slipway/v1
kind: Rollout
metadata: {name: upgrade}
spec: {waves: [{name: all}]}
`

// upgradable leaves out Open Telekom, whose API has no upgrade.
var upgradable = mix{"ibm", "oci", "huawei", "vkcs"}

// rollOut upgrades two like fleets of 2,000 clusters, one by a plain apply and one by a rollout.
func rollOut(ctx context.Context, b *bench, l *line) error {
	var (
		costs   [2]cost
		largest footprint
	)
	for i, flags := range [][]string{{"--allow-disruption"}, {"--allow-disruption", "--rollout", "rollout.yaml"}} {
		s, err := b.mixed(upgradable, b.size(2000), patient, sim.Options{Spread: spread})
		if err != nil {
			return err
		}
		if _, err := s.apply(ctx).wait(); err != nil {
			return err
		}
		if err := s.declareUpgrade(); err != nil {
			return err
		}
		costs[i], err = s.apply(ctx, flags...).wait()
		if err != nil {
			return err
		}
		if _, err := s.replan(ctx); err != nil {
			return err
		}
		if i == 1 {
			if err := largest.measure(ctx, s); err != nil {
				return err
			}
		}
	}

	plain, waves := costs[0], costs[1]
	ratio := waves.wall.Seconds() / plain.wall.Seconds()
	l.add("rollout=%s apply=%s ratio=%.2f calls=%d/%d", seconds(waves.wall), seconds(plain.wall), ratio, waves.calls, plain.calls)
	l.add("memory=%d/%dMiB cpu=%s/%s", waves.memory/mebibyte, plain.memory/mebibyte, seconds(waves.cpu), seconds(plain.cpu))
	l.add("events=%d payload=%dKiB", largest.events, largest.payload>>10)
	l.want(ratio <= 1.15, "at most 1.15 times a plain apply")
	l.want(waves.memory < 1024*mebibyte, "under 1 GiB")
	l.want(largest.events <= 10_000, "no history over 10,000 events")
	return nil
}

func (s *slipway) declareUpgrade() error {
	path := filepath.Join(s.dir, clustersFile)
	declared, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	from, to := []byte(`version: "1.34"`), []byte(`version: "1.35"`)
	if count := bytes.Count(declared, from); count != s.size {
		return fmt.Errorf("%d of %d clusters have %s", count, s.size, from)
	}
	return errors.Join(
		os.WriteFile(path, bytes.ReplaceAll(declared, from, to), 0o600),
		os.WriteFile(filepath.Join(s.dir, "rollout.yaml"), []byte(oneWave), 0o600),
	)
}
