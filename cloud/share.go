package cloud

import (
	"context"
	"time"

	"github.com/slipway/slipway/cloud/internal/share"
)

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
	c.reads.Forget()
}

func shareRead[T any](
	ctx context.Context, conn *Conn, key string, since time.Time, keep time.Duration,
	read func(context.Context) (T, error),
) (T, error) {
	// A write may need a list, and must still leave by its send-by time.
	terms := share.Terms{Since: since, Keep: keep, LongestPause: time.Duration(conn.Account.Timing.Send) / 4}
	answer, err := conn.reads.Do(ctx, key, terms, func(began time.Time) (_ any, err error) {
		defer func() {
			// Vendor SDKs panic on some replies, and nobody is above this goroutine to recover.
			if cause := recover(); cause != nil {
				err = Errorf(Transient, "reading the cloud's reply failed: %v", cause)
			}
		}()
		// No caller can cancel the read, and it is part of no one's write.
		return read(Since(context.Background(), began))
	})
	value, _ := answer.(T)
	return value, err
}
