// Package calls counts the requests that are made under a context. A shared read is made under none.
package calls

import (
	"context"
	"sync/atomic"
)

type key struct{}

// Count returns a context, and the number of requests made under it.
func Count(ctx context.Context) (context.Context, *atomic.Int32) {
	count := new(atomic.Int32)
	return context.WithValue(ctx, key{}, count), count
}

// Add notes one request.
func Add(ctx context.Context) {
	if count, counted := ctx.Value(key{}).(*atomic.Int32); counted {
		count.Add(1)
	}
}
