// Package share lets one read of a cloud serve every caller for whom it is fresh enough.
package share

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/slipway/slipway/cloud/internal/pause"
)

// pausePerEntry spaces the reads of a long list. Read back to back, as a busy fleet would
// have it, it would use up the budget, and its cost would grow with the square of the fleet.
const pausePerEntry = 2 * time.Millisecond

// Reads holds the latest read under each key. Its zero value is ready for use.
type Reads struct {
	mu     sync.Mutex
	latest map[string]*read
}

// Terms say which answer will do, and how long a new one is kept.
type Terms struct {
	// Since is the earliest time at which the read may have begun.
	Since time.Time
	Keep  time.Duration
	// LongestPause bounds the gap between two reads of a long list.
	LongestPause time.Duration
}

type read struct {
	began time.Time
	done  chan struct{}
	value any
	err   error
	// notBefore is when the same read may be made again.
	notBefore time.Time
}

// Do returns an answer that meets the terms. If it needs a new one, fetch gets it in a goroutine of its own.
func (r *Reads) Do(
	ctx context.Context, key string, terms Terms, fetch func(began time.Time) (any, error),
) (any, error) {
	for {
		r.mu.Lock()
		shared := r.latest[key]
		if shared == nil || shared.finished() && (shared.err != nil || shared.began.Before(terms.Since)) {
			if shared != nil && time.Now().Before(shared.notBefore) {
				r.mu.Unlock()
				if err := pause.For(ctx, time.Until(shared.notBefore)); err != nil {
					return nil, err
				}
				continue
			}
			shared = r.start(key, terms, fetch)
		}
		r.mu.Unlock()

		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-shared.done:
		}
		// Whoever finds an older read under way waits it out and shares the next.
		if !shared.began.Before(terms.Since) {
			return shared.value, shared.err
		}
	}
}

// Forget drops every answer.
func (r *Reads) Forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.latest)
}

// Len is how many answers are kept.
func (r *Reads) Len() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.latest)
}

func (r *Reads) start(key string, terms Terms, fetch func(time.Time) (any, error)) *read {
	began := time.Now()
	shared := &read{began: began, done: make(chan struct{})}
	if r.latest == nil {
		r.latest = map[string]*read{}
	}
	r.latest[key] = shared
	go func() {
		defer close(shared.done)
		shared.value, shared.err = fetch(began)
		if list := reflect.ValueOf(shared.value); list.Kind() == reflect.Slice || list.Kind() == reflect.Map {
			shared.notBefore = time.Now().Add(min(time.Duration(list.Len())*pausePerEntry, terms.LongestPause))
		}
	}()
	time.AfterFunc(terms.Keep, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if kept := r.latest[key]; kept != nil && kept.began.Equal(began) && kept.finished() {
			delete(r.latest, key)
		}
	})
	return shared
}

func (r *read) finished() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}
