package adapt

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud"
)

// The bounds of one list, far above what a real account holds. The transport bounds each page.
const (
	maxPages = 5000
	// maxEmptyPages come in a row. A service that filters after it pages does send some.
	maxEmptyPages = 100
	maxItems      = 100_000
	maxListBytes  = 64 << 20
	maxListTime   = 5 * time.Minute
)

// unreadable is Transient, so that what the reply was about counts as unknown, and never as absent.
func unreadable(what, format string, args ...any) error {
	return cloud.Errorf(cloud.Transient, "the reply about %s cannot be read: "+format, append([]any{what}, args...)...)
}

// Decode reads a reply that is one JSON value, and not null. Its error leaves out the body, which may hold a secret.
func Decode(what string, body []byte, result any) error {
	if text := string(bytes.TrimSpace(body)); text == "" || text == "null" {
		return unreadable(what, "it is empty")
	}
	if err := json.Unmarshal(body, result); err != nil {
		return unreadable(what, "%v", err)
	}
	return nil
}

// List checks a decoded list. Only [] says that there is nothing: null and a
// missing key, which both decode to nil, say nothing. Nor does an entry without an id.
func List[T any](what string, items []T, id func(T) string) ([]T, error) {
	if items == nil {
		return nil, unreadable(what, "it holds no list")
	}
	if slices.ContainsFunc(items, func(item T) bool { return id(item) == "" }) {
		return nil, unreadable(what, "an entry has no id")
	}
	return items, nil
}

// Same checks that a reply describes the resource that was asked for.
func Same(what, asked, got string) error {
	if got == "" || got != asked {
		return unreadable(what+" "+asked, "it has the id %q", got)
	}
	return nil
}

// Pages reads a whole list that is paged by tokens, starting with none. Only a
// missing token ends it, since a page may be empty. Past a bound, it returns no part of the list.
func Pages[T any](what string, read func(token string) (items []T, next string, err error)) ([]T, error) {
	var all []T
	var token string
	var size, empty int
	began, seen := time.Now(), map[string]bool{}
	for {
		items, next, err := read(token)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if len(all) > maxItems {
			return nil, unreadable(what, "it lists more than %d entries", maxItems)
		}
		if next == "" {
			return all, nil
		}

		encoded, _ := json.Marshal(items) // they came as JSON
		size += len(encoded) + len(next)
		empty++
		if len(items) > 0 {
			empty = 0
		}
		seen[token], token = true, next
		switch {
		case seen[next]:
			return nil, unreadable(what, "its pages go round in a circle")
		case empty >= maxEmptyPages:
			return nil, unreadable(what, "%d pages in a row are empty", empty)
		case len(seen) >= maxPages:
			return nil, unreadable(what, "it has more than %d pages", maxPages)
		case size > maxListBytes:
			return nil, unreadable(what, "its pages hold more than %d MiB", maxListBytes>>20)
		case time.Since(began) > maxListTime:
			return nil, unreadable(what, "its pages have not ended after %s", maxListTime)
		}
	}
}

// PagesByMarker is Pages for a list that is paged by the id of the last entry. A
// short page proves nothing, so the list ends at the first that holds nothing new.
func PagesByMarker[T any](what string, read func(marker string) ([]T, error), id func(T) string) ([]T, error) {
	seen := map[string]bool{}
	return Pages(what, func(marker string) (unseen []T, next string, err error) {
		page, err := read(marker)
		if err != nil {
			return nil, "", err
		}
		if _, err := List(what, page, id); err != nil {
			return nil, "", err
		}
		for _, item := range page {
			if !seen[id(item)] {
				next = id(item)
				seen[next] = true
				unseen = append(unseen, item)
			}
		}
		return unseen, next, nil
	})
}
