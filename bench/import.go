//go:build linux

package main

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// importFleet imports the state of 200 clusters that OpenTofu built.
func importFleet(ctx context.Context, b *bench, l *line) error {
	c := course{clusters: b.size(200)}
	they, err := c.openTofu(ctx, b)
	if err != nil {
		return err
	}
	if _, err := c.complete(they, they.applyAtOnce(ctx)); err != nil {
		return err
	}
	state, err := they.workspace.Run(ctx, "state", "pull")
	if err != nil {
		return err
	}
	we, err := b.slipway(they.cloud, nil)
	if err != nil {
		return err
	}
	const stateFile, out = "terraform.tfstate", "imported"
	if err := os.WriteFile(filepath.Join(we.dir, stateFile), []byte(state), 0o600); err != nil {
		return err
	}

	took, err := we.start(ctx, "import", "terraform", stateFile, "--account", string(unbudgeted), "--out", out).wait()
	if err != nil {
		return err
	}
	files, err := filepath.Glob(filepath.Join(we.dir, out, "*.yaml"))
	if err != nil {
		return err
	}
	l.add("import=%s files=%d state=%dKiB calls=%d memory=%dMiB cpu=%s",
		seconds(took.wall), len(files), len(state)>>10, took.calls, took.memory/mebibyte, seconds(took.cpu))
	l.want(len(files) == c.clusters, "a file for each cluster")
	l.want(took.wall < 30*time.Second, "under 30 s")
	l.want(took.memory < 512*mebibyte, "under 512 MiB")

	if _, err := we.start(ctx, "apply", "-f", out, "--adopt-all", "--yes").wait(); err != nil {
		return err
	}
	_, err = we.start(ctx, "plan", "-f", out, "--detailed-exitcode").wait()
	return err
}
