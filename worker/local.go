package worker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"google.golang.org/grpc"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

const (
	// linger is how long a one-command engine waits for its guests.
	linger = 2 * time.Minute
	// turnTimeout is how long a command waits for a host to take it in or to end.
	turnTimeout = 10 * time.Minute
	// quietWait is how long it does so before its log says so.
	quietWait = 3 * time.Second
)

// busy is ErrBusy in the words of one case.
type busy string

func (b busy) Error() string { return string(b) }
func (busy) Unwrap() error   { return ErrBusy }

const errNotLasting = busy("--detach needs an engine that outlives this command; " +
	"start `slipway serve`, or give --address")

// useStateDir joins the directory's host, or becomes it.
func (e *Engine) useStateDir(ctx context.Context, role Role) error {
	if namespace := e.config.Namespace; namespace != "" && namespace != client.DefaultNamespace {
		return fmt.Errorf("the embedded engine has no namespace %q; --namespace goes with --address or --profile", namespace)
	}
	path, err := StateDir(e.config.StateDir)
	if err != nil {
		return err
	}
	dir := stateDir(path)
	e.Name = "embedded in " + path
	if _, err := os.Stat(path); role == Detacher && errors.Is(err, fs.ErrNotExist) {
		return errNotLasting
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return dir.unusable(err)
	}
	before, err := os.Stat(path)
	if err == nil {
		err = dir.checkOwn(before.Mode())
	}
	if err != nil {
		return dir.unusable(err)
	}
	defer func() {
		if after, err := os.Stat(path); err == nil && after.Mode().Perm() != before.Mode().Perm() {
			e.warn("the state directory %s holds the engine's key, so its mode is now %04o; it was %04o",
				path, after.Mode().Perm(), before.Mode().Perm())
		}
	}()

	lock := dir.lock(hostLock)
	e.onClose(lock.Unlock)
	waiting := time.AfterFunc(quietWait, func() {
		e.config.logger().Sugar().Warnw("Waiting for another command to finish with the state directory", "dir", path)
	})
	defer waiting.Stop()
	for began := time.Now(); time.Since(began) < turnTimeout; {
		switch vacant, err := lock.TryLock(); {
		case err != nil:
			return dir.unusable(err)
		case vacant && role == Detacher:
			return errNotLasting
		case vacant:
			waiting.Stop()
			return e.host(ctx, dir, role)
		}
		if joined, err := e.join(ctx, dir, role); joined || err != nil {
			return err
		}
		if err := cloud.Sleep(ctx, lockPoll); err != nil {
			return err
		}
	}
	return busy(fmt.Sprintf("another command has held the state directory %s for %s; "+
		"stop it, or share one engine with `slipway serve`", path, turnTimeout))
}

func (d stateDir) clientOptions() (client.Options, error) {
	// Naming the profile makes a missing file an error, where the default would be localhost:7233.
	return envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{
		ConfigFilePath: d.path(ProfileFile), ConfigFileProfile: envconfig.DefaultConfigFileProfile, DisableEnv: true,
	})
}

func (e *Engine) dialLocal(
	ctx context.Context, dir stateDir, metrics client.MetricsHandler, dialOptions ...grpc.DialOption,
) error {
	options, err := dir.clientOptions()
	if err == nil {
		options.MetricsHandler, options.ConnectionOptions.DialOptions = metrics, dialOptions
		options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{} // on loopback it only costs time
		// The host is known to be alive, and may be busy.
		options.ConnectionOptions.GetSystemInfoTimeout = 6 * dialTimeout
		err = e.dial(ctx, options)
	}
	if err != nil {
		return fmt.Errorf("cannot reach the engine in %s: %w", dir, err)
	}
	return nil
}

// host starts the engine. The caller holds hostLock.
func (e *Engine) host(ctx context.Context, dir stateDir, role Role) error {
	if e.config.Host == nil {
		return errors.New("this program has no embedded engine; give --address or --profile")
	}
	self := notice{PID: os.Getpid(), Writes: role == Writer || role == Server, Lasting: role == Server}
	self.Accounts, self.Queue = e.config.accountsPath(), record.Queue
	e.Hosted, e.Lasting = true, self.Lasting
	monitor, err := e.prepareWorker(role != Lister)
	if err != nil {
		return err
	}
	hosted, err := e.config.Host(ctx, HostOptions{
		Dir: string(dir), Listen: e.config.Listen, UIListen: e.config.UIListen,
		NoUI: !self.Writes, NoTicks: !self.Lasting, Logger: e.config.logger(),
	})
	if err != nil {
		return err
	}
	e.onClose(hosted.Stop)
	e.UI, self.UI = hosted.UI, hosted.UI

	if err := e.clouds.publish(); err != nil {
		return dir.unusable(err)
	}
	var options []grpc.DialOption
	if self.Lasting {
		e.logFullDisk(dir)
	} else {
		options = append(options, e.failOnFullDisk(dir))
	}
	if err := e.dialLocal(ctx, dir, monitor.handler(), options...); err != nil {
		return err
	}
	if err := e.startWorkers(ctx, monitor, self.Writes); err != nil {
		return err
	}
	if !self.Lasting && role != Lister {
		e.closers = append(e.closers, e.flushSinks)
	}
	shut, err := dir.open(ctx, self)
	if err != nil {
		return dir.unusable(err)
	}
	e.closers = append(e.closers, func(ctx context.Context) error {
		if err := shut(); err != nil || self.Lasting {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, linger)
		defer cancel()
		return dir.awaitGuests(ctx)
	})
	e.config.logger().Sugar().Infow("The engine is ready",
		"engine", e.Name, "version", e.config.Version, "metrics", monitor.address())
	return nil
}
