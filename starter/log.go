package starter

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/slipway/slipway/starter/internal/stored"
	"github.com/slipway/slipway/worker"
)

const (
	logFile = "slipway.log"
	// maxLogSize is where the log is set aside for a new one. One old log is kept.
	maxLogSize = 8 << 20
)

var logLevels = []string{"debug", "info", "warn", "error"}

func (a *app) checkLogLevel() error {
	a.logLevel = cmp.Or(a.logLevel, os.Getenv("SLIPWAY_LOG_LEVEL"))
	if a.logLevel != "" && !slices.Contains(logLevels, a.logLevel) {
		return fmt.Errorf("the log level %q is not one of: %s", a.logLevel, strings.Join(logLevels, ", "))
	}
	return nil
}

// logToStderr is for the commands whose output is their log.
func (a *app) logToStderr() { a.logTo(a.log.Writer) }

// logAside keeps logs out of the view: nowhere, or in the state directory if a level was asked for.
func (a *app) logAside() error {
	if a.logLevel == "" {
		a.useLogger(zap.NewNop())
		return nil
	}
	dir, err := worker.StateDir(a.config.StateDir)
	if err != nil {
		return err
	}
	log := &boundedFile{path: filepath.Join(dir, logFile), limit: maxLogSize}
	if err := cmp.Or(os.MkdirAll(dir, 0o700), log.open()); err != nil {
		return stored.Failure("write", log.path, err)
	}
	a.logTo(log)
	return nil
}

func (a *app) logTo(writer io.Writer) {
	level, _ := zapcore.ParseLevel(a.logLevel) // it was checked, and empty is info
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.RFC3339NanoTimeEncoder
	encoding.EncodeDuration = zapcore.StringDurationEncoder
	core := zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(zapcore.AddSync(writer)), level)
	a.useLogger(zap.New(core))
}

func (a *app) useLogger(logger *zap.Logger) {
	a.config.Logger = logger
	restore := zap.RedirectStdLog(logger)
	a.cleanups = append(a.cleanups, func(context.Context) { restore() })
}

// boundedFile is a log that never holds much more than twice its limit. The process's end closes it.
type boundedFile struct {
	path  string
	limit int64
	file  *os.File
}

func (b *boundedFile) open() (err error) {
	b.file, err = os.OpenFile(b.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	return err
}

func (b *boundedFile) Write(entry []byte) (int, error) {
	// Other commands append to it too, so only the file knows its size.
	if mine, err := b.file.Stat(); err == nil && mine.Size()+int64(len(entry)) > b.limit {
		_ = b.file.Close()
		if named, err := os.Stat(b.path); err == nil && os.SameFile(mine, named) {
			_ = os.Rename(b.path, b.path+".1") // at worst the log grows
		}
		if err := b.open(); err != nil {
			return 0, err
		}
	}
	return b.file.Write(entry)
}
