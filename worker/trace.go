package worker

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"go.uber.org/zap"
)

// traceFile is the file of Config.TraceHTTP. A write that fails is logged once, and fails no request.
type traceFile struct {
	*os.File
	log    *zap.Logger
	failed sync.Once
}

// openTrace appends, so that the commands of one bug report can share a file.
func openTrace(path string, log *zap.Logger) (*traceFile, error) {
	const ownerOnly = 0o600
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, ownerOnly)
	if err != nil {
		return nil, fmt.Errorf("--trace-http: %w", err)
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		err = file.Chmod(ownerOnly)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("--trace-http: %w", err), file.Close())
	}
	return &traceFile{File: file, log: log}, nil
}

func (f *traceFile) Write(line []byte) (int, error) {
	n, err := f.File.Write(line)
	// A shared read may outlive the engine.
	if err != nil && !errors.Is(err, os.ErrClosed) {
		f.failed.Do(func() { f.log.Error("The HTTP trace is incomplete", zap.Error(err)) })
	}
	return n, err
}

// startTrace has the clouds' requests written down, if that is asked for.
func (e *Engine) startTrace() error {
	if e.config.TraceHTTP == "" {
		return nil
	}
	file, err := openTrace(e.config.TraceHTTP, e.config.logger())
	if err != nil {
		return err
	}
	e.onClose(file.Close)
	e.clouds.connector.Trace = file
	return nil
}
