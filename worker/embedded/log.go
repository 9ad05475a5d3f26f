package embedded

import (
	"strings"
	"sync/atomic"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// serverLog fits the server's log to an engine that is stopped without draining.
type serverLog struct {
	zapcore.Core
	stopping *atomic.Bool
}

// Enabled always allows the fatal level, without which the server carries on past a fatal entry.
func (l serverLog) Enabled(level zapcore.Level) bool {
	return level == zap.FatalLevel || l.Core.Enabled(level)
}

func (l serverLog) With(fields []zapcore.Field) zapcore.Core {
	return serverLog{l.Core.With(fields), l.stopping}
}

// Check lowers to debug the server's account of its own parts, some 200 lines at each start, and the
// complaints that are expected: of work cut short by a stop, and of having no HTTP port.
func (l serverLog) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if entry.Level == zap.InfoLevel || l.stopping.Load() ||
		strings.HasPrefix(entry.Message, "HTTP API port has not been set") {
		entry.Level = zap.DebugLevel
	}
	return l.Core.Check(entry, checked)
}
