package vkcs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	defaultPage = 3
	largestPage = 1000
)

type page[T any] struct {
	items      []T
	last       string // the last item's id
	full, more bool
}

// paginate orders items by id and returns those after the marker, so that
// deleting an item between pages hides no other.
func paginate[T any](c *frame.Call, markerParam, limitParam string, limit int, items []T, id func(T) string) (page[T], error) {
	if text := c.Query(limitParam); text != "" {
		var err error
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 {
			return page[T]{}, invalid("%s must be a positive integer.", limitParam)
		}
	}
	limit = min(limit, largestPage)
	marker := c.Query(markerParam)
	rest := frame.Where(items, func(item T) bool { return id(item) > marker })
	slices.SortFunc(rest, func(a, b T) int { return strings.Compare(id(a), id(b)) })
	shown, next := frame.Page(rest, 0, limit)
	p := page[T]{items: shown, full: len(shown) == limit, more: next > 0}
	if len(shown) > 0 {
		p.last = id(shown[len(shown)-1])
	}
	return p, nil
}

func nextURL(c *frame.Call, marker string, limit int) string {
	query := c.Request.URL.Query()
	query.Set("marker", marker)
	query.Set("limit", strconv.Itoa(limit))
	return origin(c, c.Route.Host) + c.Request.URL.EscapedPath() + "?" + query.Encode()
}

func gen1Page[T any](c *frame.Call, items []T, id func(T) string) (page[T], error) {
	return paginate(c, "marker", "limit", defaultPage, items, id)
}

// next is gen 1's link. Every full page has one, so the last page may be empty.
func (p page[T]) next(c *frame.Call) string {
	if !p.full {
		return ""
	}
	return nextURL(c, p.last, len(p.items))
}

func gen2Page[T any](c *frame.Call, items []T, id func(T) string) (page[T], error) {
	return paginate(c, "page_token", "page_size", defaultPage, items, id)
}

// token is gen 2's next_page_token.
func (p page[T]) token() string {
	if !p.more {
		return ""
	}
	return p.last
}
