//go:build linux

package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
)

// applyWithSink is apply-200 without and with a signed webhook, in the order ABBA, so that a machine's drift cancels.
func applyWithSink(ctx context.Context, b *bench, l *line) error {
	c := course{clusters: b.size(200)}
	var plain, notified cost
	for _, withSink := range []bool{false, true, true, false} {
		we, err := c.slipway(b)
		if err != nil {
			return err
		}
		apply := func() (cost, error) { return c.complete(we, we.applyAtOnce(ctx)) }
		if !withSink {
			took, err := apply()
			if err != nil {
				return err
			}
			plain = plain.then(took)
			continue
		}
		took, heard, err := we.notifying(apply)
		if err != nil {
			return err
		}
		if heard != 2*c.clusters {
			return fmt.Errorf("the sink heard of %d events, and not of the start and end of %d jobs", heard, c.clusters)
		}
		notified = notified.then(took)
	}
	more := notified.wall.Seconds()/plain.wall.Seconds() - 1
	l.add("with=%s without=%s more=%.1f%%", seconds(notified.wall/2), seconds(plain.wall/2), 100*more)
	l.add("memory=%d/%dMiB cpu=%s/%s",
		notified.memory/mebibyte, plain.memory/mebibyte, seconds(notified.cpu/2), seconds(plain.cpu/2))
	l.want(more <= 0.05, "at most 5% more")
	return nil
}

// notifying runs a command with a sink in the accounts file, and counts the distinct events that reach it.
func (s *slipway) notifying(run func() (cost, error)) (took cost, heard int, err error) {
	var ids sync.Map
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		ids.Store(r.Header.Get("webhook-id"), nil)
	}))
	defer receiver.Close()
	path := filepath.Join(s.dir, "accounts.yaml")
	accounts, err := os.ReadFile(path)
	if err != nil {
		return took, 0, err
	}
	accounts = fmt.Appendf(accounts, "notify: [{url: {value: %q}, secret: {value: whsec_YmVuY2g=}}]\n", receiver.URL)
	if err := os.WriteFile(path, accounts, 0o600); err != nil {
		return took, 0, err
	}
	took, err = run()
	for range ids.Range {
		heard++
	}
	return took, heard, err
}
