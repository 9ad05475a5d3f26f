package adapt

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
)

func TestOnlyAListIsAList(t *testing.T) {
	type entry struct{ ID string }
	read := func(body string) ([]entry, error) {
		var reply struct{ Items []entry }
		if err := Decode("pools", []byte(body), &reply); err != nil {
			return nil, err
		}
		return List("pools", reply.Items, func(e entry) string { return e.ID })
	}
	for body, want := range map[string][]entry{`{"items":[]}`: {}, `{"items":[{"id":"a"}]}`: {{"a"}}} {
		items, err := read(body)
		require.NoError(t, err)
		assert.Equal(t, want, items)
	}
	for _, body := range []string{
		``, ` null `, `{}`, `[]`, `<html>`, `{"items":null}`, `{"items":{}}`, `{"items":[null]}`, `{"items":[{}]}`,
		`{"items":[]} and more`, `{"items":[`,
	} {
		_, err := read(body)
		assert.True(t, cloud.Is(err, cloud.Transient), "%s: %v", body, err)
	}
}

func TestSame(t *testing.T) {
	assert.NoError(t, Same("cluster", "a", "a"))
	assert.EqualError(t, Same("cluster", "a", ""), `the reply about cluster a cannot be read: it has the id ""`)
	assert.Error(t, Same("cluster", "a", "b"))
}

func TestAnEndlessListIsGivenUp(t *testing.T) {
	for why, endless := range map[string]struct {
		page  []string
		takes time.Duration
		pages int
	}{
		"100 pages in a row are empty": {pages: 100},
		"more than 5000 pages":         {page: []string{"a"}, pages: 5000},
		"more than 100000 entries":     {page: make([]string, 1000), pages: 101},
		"more than 64 MiB":             {page: []string{strings.Repeat("a", 8<<20)}, pages: 8},
		"not ended after 5m0s":         {page: []string{"a"}, takes: time.Minute, pages: 6},
	} {
		synctest.Test(t, func(t *testing.T) {
			pages := 0
			all, err := Pages("pools", func(string) ([]string, string, error) {
				time.Sleep(endless.takes)
				pages++
				return endless.page, strconv.Itoa(pages), nil
			})
			assert.ErrorContains(t, err, why)
			assert.True(t, cloud.Is(err, cloud.Transient))
			assert.Nil(t, all)
			assert.Equal(t, endless.pages, pages, why)
		})
	}
}

func TestPagesByMarker(t *testing.T) {
	pages := map[string][]string{"": {"a", "b"}, "b": {"b", "c"}, "c": {"a"}}
	read := func(marker string) ([]string, error) { return pages[marker], nil }
	all, err := PagesByMarker("groups", read, strings.Clone)
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c"}, all)

	pages["c"] = nil
	_, err = PagesByMarker("groups", read, strings.Clone)
	assert.ErrorContains(t, err, "it holds no list")
}
