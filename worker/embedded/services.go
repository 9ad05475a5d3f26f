package embedded

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"go.opentelemetry.io/otel/sdk/trace"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/temporal"
	"go.uber.org/fx"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
)

// runServices starts some of the server's services, and returns how to stop them.
//
// The server reports many failures by a fatal log entry. Here that ends the
// goroutine instead of the process, and comes back from the start or the stop.
func runServices(logger *zap.Logger, options ...temporal.ServerOption) (stop func() error, err error) {
	fatal := &fatalTrap{}
	logger = logger.WithOptions(zap.WithFatalHook(fatal))
	options = append(options, temporal.WithLogger(log.NewZapLogger(logger)))
	// The OTEL_* variables of the user's shell must not make the server send traces anywhere.
	module := fx.Options(temporal.TopLevelModule, fx.Replace([]trace.SpanExporter{}))

	var server *temporal.ServerFx
	err = fatal.run(func() (err error) {
		server, err = temporal.NewServerFx(module, options...)
		if err != nil {
			return err
		}
		return server.Start()
	})
	if err != nil {
		return nil, err
	}
	return func() error { return fatal.run(server.Stop) }, nil
}

// fatalTrap is a [zapcore.CheckWriteHook] that keeps the first fatal entry as an error.
type fatalTrap struct {
	mu  sync.Mutex
	err error
}

func (t *fatalTrap) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	err := errors.New(entry.Message)
	for _, field := range fields {
		if cause, ok := field.Interface.(error); ok {
			err = fmt.Errorf("%s: %w", entry.Message, cause)
		}
	}
	t.mu.Lock()
	// A service that is stopped at once may not have begun to serve.
	if t.err == nil && !errors.Is(err, grpc.ErrServerStopped) {
		t.err = err
	}
	t.mu.Unlock()
	runtime.Goexit()
}

// run calls f where a fatal entry cannot end the caller's goroutine.
func (t *fatalTrap) run(f func() error) (err error) {
	var done sync.WaitGroup
	done.Go(func() {
		defer func() {
			if t.caught() != nil {
				_ = recover() // sync.OnceValue turns the end of a goroutine into a panic
			}
		}()
		err = f()
	})
	done.Wait()
	return cmp.Or(t.caught(), err)
}

func (t *fatalTrap) caught() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}
