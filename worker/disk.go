package worker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/slipway/slipway/cloud"
)

// The embedded server retries a write to a full disk for ever, and tells its callers nothing. So they look themselves.
const (
	diskPoll = 2 * time.Second
	// diskProbe is more than the server leaves free once its writes have begun to fail.
	diskProbe = 256 << 10
)

// writable fails if the directory takes no more data. A write, unlike a count of free blocks, also meets quotas.
func (d stateDir) writable() error {
	probe := d.path("disk.probe")
	err := os.WriteFile(probe, make([]byte, diskProbe), 0o600)
	_ = os.Remove(probe) // another command may just have done so
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write to the state directory %s: %w", d, failed.Err)
	}
	return err
}

// watchDisk reports each change in whether the directory can be written to, until the engine is closed.
func (e *Engine) watchDisk(dir stateDir, report func(error)) {
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	e.onClose(func() error { stop(); <-stopped; return nil })
	go func() {
		defer close(stopped)
		for failing := false; cloud.Sleep(ctx, diskPoll) == nil; {
			if err := dir.writable(); failing != (err != nil) {
				failing = err != nil
				report(err)
			}
		}
	}()
}

// logFullDisk is for `serve`, which goes on by itself once there is room.
func (e *Engine) logFullDisk(dir stateDir) {
	e.watchDisk(dir, func(err error) {
		e.diskFault.Store(&err)
		if err != nil {
			e.config.logger().Error("No job can go on until the state directory can be written to", zap.Error(err))
		} else {
			e.config.logger().Info("The state directory can be written to again")
		}
	})
}

// failOnFullDisk ends a command's calls, once the disk is full, with an error that nobody retries.
func (e *Engine) failOnFullDisk(dir stateDir) grpc.DialOption {
	full, fill := context.WithCancelCause(context.Background())
	e.watchDisk(dir, fill)
	return grpc.WithChainUnaryInterceptor(func(
		ctx context.Context, method string, request, reply any,
		conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption,
	) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(full, cancel)()
		err := invoke(ctx, method, request, reply, conn, opts...)
		if err != nil && full.Err() != nil {
			return status.Errorf(codes.FailedPrecondition,
				"%v; nothing is lost: make room there, and run the same command again", context.Cause(full))
		}
		return err
	})
}
