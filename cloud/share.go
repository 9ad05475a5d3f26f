package cloud

import (
	"context"
	"reflect"
	"time"
)

// sharedRead is one read, whose answer any number of callers may use.
type sharedRead struct {
	began time.Time
	done  chan struct{}
	value any
	err   error
	// notBefore is when the same read may be made again.
	notBefore time.Time
}

// pausePerEntry spaces the reads of a long list. Read back to back, as a busy fleet would
// have it, it would use up the budget, and its cost would grow with the square of the fleet.
const pausePerEntry = 2 * time.Millisecond

type freshnessKey struct{}

// Since lets Shared answer from any read that began at t or later.
func Since(ctx context.Context, t time.Time) context.Context {
	return context.WithValue(ctx, freshnessKey{}, t)
}

// Together lets the reads made under the returned context share their answers
// with one another: it is Since now, unless ctx already says since when.
func Together(ctx context.Context) context.Context {
	if ctx.Value(freshnessKey{}) != nil {
		return ctx
	}
	return Since(ctx, time.Now())
}

// Shared makes one read serve every caller on the connection for whom it is
// fresh enough (see Since; by default it must begin after the call). The key
// names all that the answer depends on, and callers must not change the answer.
func Shared[T any](ctx context.Context, conn *Conn, key string, read func(context.Context) (T, error)) (T, error) {
	since, ok := ctx.Value(freshnessKey{}).(time.Time)
	if !ok {
		since = time.Now()
	}
	return shareRead(ctx, conn, key, since, time.Minute, read)
}

// Cached is Shared for what seldom changes: logins, SDK clients, catalogues. An
// answer is kept for ttl, or until the credentials are refused; an error is not kept.
func Cached[T any](
	ctx context.Context, conn *Conn, key string, ttl time.Duration, read func(context.Context) (T, error),
) (T, error) {
	return shareRead(ctx, conn, key, time.Now().Add(-ttl), ttl, read)
}

// Forget drops all that is cached, so that credentials are read anew.
func (c *Conn) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.sharedReads)
}

func shareRead[T any](
	ctx context.Context, conn *Conn, key string, since time.Time, keep time.Duration,
	read func(context.Context) (T, error),
) (T, error) {
	var none T
	for {
		conn.mu.Lock()
		shared := conn.sharedReads[key]
		if shared == nil || shared.finished() && (shared.err != nil || shared.began.Before(since)) {
			if shared != nil && time.Now().Before(shared.notBefore) {
				conn.mu.Unlock()
				if err := Sleep(ctx, time.Until(shared.notBefore)); err != nil {
					return none, err
				}
				continue
			}
			shared = conn.startRead(key, keep, func(ctx context.Context) (any, error) { return read(ctx) })
		}
		conn.mu.Unlock()

		select {
		case <-ctx.Done():
			return none, ctx.Err()
		case <-shared.done:
		}
		// Whoever finds an older read under way waits it out and shares the next.
		if !shared.began.Before(since) {
			value, _ := shared.value.(T)
			return value, shared.err
		}
	}
}

// startRead reads apart from any caller: none can cancel it, and it is part of no one's write.
func (c *Conn) startRead(key string, keep time.Duration, read func(context.Context) (any, error)) *sharedRead {
	shared := &sharedRead{began: time.Now(), done: make(chan struct{})}
	if c.sharedReads == nil {
		c.sharedReads = map[string]*sharedRead{}
	}
	c.sharedReads[key] = shared
	go func() {
		defer close(shared.done)
		defer func() {
			// Vendor SDKs panic on some replies, and nobody is above this goroutine to recover.
			if cause := recover(); cause != nil {
				shared.err = Errorf(Transient, "reading the cloud's reply failed: %v", cause)
			}
		}()
		shared.value, shared.err = read(Since(context.Background(), shared.began))
		if list := reflect.ValueOf(shared.value); list.Kind() == reflect.Slice || list.Kind() == reflect.Map {
			// A write may need a list, and must still leave by its send-by time.
			shared.notBefore = time.Now().Add(
				min(time.Duration(list.Len())*pausePerEntry, time.Duration(c.Account.Timing.Send)/4))
		}
	}()
	began := shared.began
	time.AfterFunc(keep, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if kept := c.sharedReads[key]; kept != nil && kept.began.Equal(began) && kept.finished() {
			delete(c.sharedReads, key)
		}
	})
	return shared
}

func (shared *sharedRead) finished() bool {
	select {
	case <-shared.done:
		return true
	default:
		return false
	}
}
