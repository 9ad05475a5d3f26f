package embedded

import (
	"context"
	"database/sql"
	"time"
)

const (
	indexPoll = 10 * time.Millisecond
	// indexStall is how long a list waits for an index that makes no progress.
	indexStall = 3 * time.Second
)

// index watches the queue from which the server updates its list of workflows.
// That queue lags, and neither a stop nor a kill drains it.
type index struct{ db *sql.DB }

// catchUp returns once the list shows all that happened before the call.
func (i index) catchUp(ctx context.Context) error {
	var newest, oldest, was sql.NullInt64
	err := i.db.QueryRowContext(ctx, "SELECT max(task_id) FROM visibility_tasks WHERE shard_id = 1").Scan(&newest)
	if err != nil || !newest.Valid {
		return err
	}
	for moved := time.Now(); time.Since(moved) < indexStall; time.Sleep(indexPoll) {
		// The server deletes a task once it, and every one before it, is done.
		err := i.db.QueryRowContext(ctx, "SELECT min(task_id) FROM visibility_tasks WHERE shard_id = 1").Scan(&oldest)
		if err != nil || !oldest.Valid || oldest.Int64 > newest.Int64 {
			return err
		}
		if oldest != was {
			was, moved = oldest, time.Now()
		}
	}
	return nil
}
