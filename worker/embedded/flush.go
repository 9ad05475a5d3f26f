package embedded

import (
	"errors"
	"io/fs"
	"os"
	"sync"

	"go.temporal.io/api/workflowservice/v1"
)

// flusher puts the database's log on disk. SQLite is told not to at each commit, where it would hold up the one
// connection; the server flushes instead before any answer that somebody may act on, and one flush serves many.
type flusher struct {
	sync func() error

	// turn is held for the length of a flush.
	turn sync.Mutex
	// failed is final, since the system may have dropped what it could not write.
	failed error

	mu          sync.Mutex
	begun, done uint64
}

func newFlusher(log string) *flusher {
	return &flusher{sync: func() error {
		file, err := os.OpenFile(log, os.O_RDWR, 0) // SQLite keeps no lock on this file, which closing it would drop
		if errors.Is(err, fs.ErrNotExist) {
			return nil // SQLite has folded it into the database, or the directory is gone, which the engine reports
		}
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	}}
}

// flush returns once all that was committed before the call is on disk.
func (f *flusher) flush() error {
	f.mu.Lock()
	needed := f.begun + 1
	f.mu.Unlock()

	f.turn.Lock()
	defer f.turn.Unlock()
	if f.done < needed && f.failed == nil {
		f.mu.Lock()
		f.begun++
		f.mu.Unlock()
		f.failed = f.sync()
		f.done++
	}
	return f.failed
}

// staysInside reports whether nothing outside the engine can follow from the answer to a request. A task that is
// handed out may be lost to a power cut with no harm: its activity heartbeats, and so flushes, before it writes.
func staysInside(request any) bool {
	switch request.(type) {
	case *workflowservice.PollWorkflowTaskQueueRequest, *workflowservice.PollActivityTaskQueueRequest,
		*workflowservice.RespondWorkflowTaskCompletedRequest, *workflowservice.RespondQueryTaskCompletedRequest,
		*workflowservice.RespondActivityTaskCompletedRequest, *workflowservice.RespondActivityTaskFailedRequest:
		return true
	}
	return false
}
