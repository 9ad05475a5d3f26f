// Package embedded runs the Temporal server and its web UI in this process, on
// SQLite, reachable only on loopback and only with the state directory's key.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/slipway/slipway/worker"
)

// Start is a [worker.Host]. When it returns, the namespace "default" is usable and
// [worker.ProfileFile] says how to reach it. ctx bounds the start alone.
func Start(ctx context.Context, opts worker.HostOptions) (_ worker.Hosted, err error) {
	var cleanups []func() error
	stop := sync.OnceValue(func() (err error) {
		for _, cleanup := range slices.Backward(cleanups) {
			err = errors.Join(err, cleanup())
		}
		return err
	})
	logger := opts.Logger
	if logger == nil {
		logger = zap.NewNop()
	}
	defer func() {
		if err != nil {
			logger.Debug("Gave up starting the engine", zap.Error(err), zap.NamedError("cleanup", stop()))
		}
	}()

	// Whatever can be refused is refused before the first write.
	if err := checkAddress(opts.Listen); err != nil {
		return worker.Hosted{}, fmt.Errorf("the engine %w", err)
	}
	var uiListener net.Listener
	if !opts.NoUI {
		uiListener, err = listen(opts.UIListen)
		if err != nil {
			return worker.Hosted{}, fmt.Errorf("the web UI %w", err)
		}
		cleanups = append(cleanups, func() error {
			_ = uiListener.Close() // the web UI has closed it already, if it got to start
			return nil
		})
	}
	state, err := openState(ctx, opts.Dir)
	if err != nil {
		return worker.Hosted{}, err
	}

	server, err := startServer(ctx, state, opts.Listen, logger.Named("temporal"))
	if err != nil {
		return worker.Hosted{}, fmt.Errorf("cannot start the engine in %s: %w", state.dir, err)
	}
	if !opts.NoTicks {
		go server.startScheduler()
	}
	cleanups = append(cleanups, state.database.checkpoint, server.stop)

	hosted := worker.Hosted{Stop: stop}
	if uiListener != nil {
		stopUI, err := serveUI(uiListener, server.reader, logger.Named("ui"))
		if err != nil {
			return worker.Hosted{}, fmt.Errorf("cannot start the web UI: %w", err)
		}
		cleanups = append(cleanups, stopUI)
		hosted.UI = "http://" + uiListener.Addr().String()
	}

	if err := state.publish(server.address()); err != nil {
		return worker.Hosted{}, fmt.Errorf("cannot publish the engine's address: %w", err)
	}
	cleanups = append(cleanups, state.withdraw)
	return hosted, nil
}
