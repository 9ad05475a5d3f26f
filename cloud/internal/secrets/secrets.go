// Package secrets finds known values in a cloud's text, however the text quotes them.
package secrets

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// shortest is the least length of a secret. Anything shorter would blank out ordinary words.
	shortest = 4
	// telling is how much of a long secret gives it away: its start in a quote that was cut, or one of its lines.
	telling = 24
	// layout is what quoting, indenting and wrapping add to a text. It is left out of both sides of a comparison.
	layout = " \t\r\n\\'"
)

// Set is safe for concurrent use. Its zero value is empty.
type Set struct {
	mu     sync.RWMutex
	values map[string]bool
	// forms are the values in each encoding, without layout.
	forms []string
}

// Add makes a value secret.
func (s *Set) Add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(value) < shortest || s.values[value] {
		return
	}
	if s.values == nil {
		s.values = map[string]bool{}
	}
	s.values[value] = true

	forms := encodings(value)
	for line := range strings.Lines(value) {
		if len(line) >= telling {
			forms = append(forms, line)
		}
	}
	for _, form := range forms {
		bare, _ := withoutLayout(form)
		if len(bare) >= shortest-1 && !slices.Contains(s.forms, bare) {
			s.forms = append(s.forms, bare)
		}
	}
}

func encodings(value string) []string {
	var plainJSON bytes.Buffer
	encoder := json.NewEncoder(&plainJSON)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a string always encodes
	safeJSON, _ := json.Marshal(value)

	forms := []string{value}
	for _, quoted := range []string{
		string(safeJSON), strings.TrimSpace(plainJSON.String()), inASCII(strings.TrimSpace(plainJSON.String())),
		strconv.Quote(value),
	} {
		forms = append(forms, quoted[1:len(quoted)-1])
	}
	inHTML := html.EscapeString(value)
	return append(forms,
		url.QueryEscape(value), url.PathEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"),
		inHTML, strings.ReplaceAll(inHTML, "&#34;", "&quot;"),
		strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#x27;").Replace(inHTML),
		base64.StdEncoding.EncodeToString([]byte(value)), base64.RawURLEncoding.EncodeToString([]byte(value)))
}

// inASCII escapes JSON as Python's services do.
func inASCII(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

// withoutLayout also returns where each byte that is left stood in the text.
func withoutLayout(text string) (string, []int) {
	bare, places := make([]byte, 0, len(text)), make([]int, 0, len(text))
	for i := range len(text) {
		if strings.IndexByte(layout, text[i]) < 0 {
			bare, places = append(bare, text[i]), append(places, i)
		}
	}
	return string(bare), places
}

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{8,}=*`)

// Mask replaces each secret with (secret), and so each stretch of base64 that holds one.
func (s *Set) Mask(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	spans := s.find(text)
	for _, run := range base64Run.FindAllStringIndex(text, -1) {
		if s.inBase64(text[run[0]:run[1]]) {
			spans = append(spans, span{run[0], run[1]})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.from - b.from })

	var masked strings.Builder
	done := 0
	for i, secret := range spans {
		if i == 0 || secret.from > done {
			masked.WriteString(text[done:secret.from] + "(secret)")
		}
		done = max(done, secret.to)
	}
	return masked.String() + text[done:]
}

type span struct{ from, to int }

func (s *Set) find(text string) (spans []span) {
	bare, places := withoutLayout(text)
	for _, form := range s.forms {
		start := form[:min(len(form), telling)]
		for end := 0; strings.Contains(bare[end:], start); {
			from := end + strings.Index(bare[end:], start)
			end = from + commonPrefix(bare[from:], form)
			spans = append(spans, span{places[from], places[end-1] + 1})
		}
	}
	return spans
}

func commonPrefix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// inBase64 tries each alignment, since a quote may begin anywhere in an encoded document.
func (s *Set) inBase64(run string) bool {
	for skip := range 4 {
		// Beside an error, it returns what it could read.
		decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(run[skip:], "="))
		if len(s.find(string(decoded))) > 0 {
			return true
		}
	}
	return false
}
