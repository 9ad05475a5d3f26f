// Package adapt holds what the adapters would otherwise each write.
package adapt

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/slipway/slipway/cloud"
)

// Reply is an error reply, with whatever the adapter could read from its body.
type Reply struct {
	// Conn knows the secrets that Body may quote.
	Conn   *cloud.Conn
	Status int
	Header http.Header
	// Body stands in for a missing Message.
	Body                     []byte
	Code, Message, RequestID string
}

// Classify sorts a reply by its code, and failing that by its status. A 404
// that the service did not word itself is about the route, not the resource.
func Classify(reply Reply, codes map[string]cloud.Class) *cloud.Error {
	class := cmp.Or(codes[reply.Code], classOf(reply.Status))
	if class == cloud.NotFound && reply.Code == "" && reply.Message == "" {
		class = cloud.RouteMissing
	}
	return &cloud.Error{
		Class:      class,
		Status:     reply.Status,
		Code:       reply.Code,
		Message:    cmp.Or(reply.Message, reply.excerpt(), http.StatusText(reply.Status), "the reply was empty"),
		RequestID:  reply.RequestID,
		RetryAfter: cloud.RetryAfter(reply.Header),
	}
}

func classOf(status int) cloud.Class {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return cloud.Auth
	case http.StatusNotFound:
		return cloud.NotFound
	case http.StatusConflict, http.StatusPreconditionFailed:
		return cloud.Conflict
	case http.StatusTooManyRequests:
		return cloud.Throttled
	case http.StatusRequestTimeout:
		return cloud.Transient
	}
	if status >= 400 && status < 500 {
		return cloud.Invalid
	}
	return cloud.Transient
}

var markup = regexp.MustCompile(`(?s)<(?:style|script).*?</(?:style|script)>|<[^>]*>`)

// excerpt turns a page that a gateway sent into one short line, of whole words.
func (r Reply) excerpt() string {
	const scanned, kept = 256 << 10, 160
	text := string(r.Body[:min(len(r.Body), scanned)])
	if r.Conn != nil {
		text = r.Conn.Mask(text)
	}
	line := []rune(strings.Join(strings.Fields(markup.ReplaceAllString(text, " ")), " "))
	if len(line) > kept || len(r.Body) > scanned {
		inToken := func(r rune) bool { return r > ' ' && r <= '~' }
		return strings.TrimRightFunc(string(line[:min(len(line), kept)]), inToken) + "…"
	}
	return string(line)
}
