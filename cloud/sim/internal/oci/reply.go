package oci

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
	pagePrefix      = "AAAA"
)

func answer(c *frame.Call, body any) (frame.Reply, error) {
	return frame.JSON(http.StatusOK, body).With("opc-request-id", c.ID), nil
}

// answerTagged answers the read of one resource, with an etag of what it shows.
func (s *service) answerTagged(c *frame.Call, body any) (frame.Reply, error) {
	reply, err := s.answerOne(c, body)
	return reply.With("etag", digest(body)), err
}

func (s *service) answerOne(c *frame.Call, body any) (frame.Reply, error) {
	switch {
	case s.world.On(faultNullReplies):
		body = json.RawMessage("null")
	case s.world.On(faultEmptyReplies):
		body = struct{}{}
	}
	return answer(c, body)
}

// checkEtag compares an if-match header with what a read would now show.
func checkEtag(c *frame.Call, body any) error {
	if want := c.Header("if-match"); want != "" && want != digest(body) {
		return frame.Errorf(http.StatusPreconditionFailed, "NoEtagMatch",
			"The etag in if-match is not the resource's current one.")
	}
	return nil
}

func digest(value any) string {
	data, _ := json.Marshal(value) // the simulator's own types always encode
	return fmt.Sprintf("%.16x", sha256.Sum256(data))
}

func accepted(c *frame.Call, w *work) (frame.Reply, error) {
	return frame.JSON(http.StatusAccepted, nil).With("opc-request-id", c.ID).With("opc-work-request-id", w.ID), nil
}

// answerPage answers with the page that the call asks for, as a bare array.
func answerPage[T, View any](s *service, c *frame.Call, items []T, view func(T) View) (frame.Reply, error) {
	limit, offset := defaultPageSize, 0
	var err error
	if text := c.Query("limit"); text != "" {
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 || limit > maxPageSize {
			return frame.Reply{}, invalid("Invalid limit: must be from 1 to %d.", maxPageSize)
		}
	}
	token := c.Query("page")
	if token != "" {
		text, ours := strings.CutPrefix(token, pagePrefix)
		if offset, err = strconv.Atoi(text); err != nil || !ours {
			return frame.Reply{}, invalid("Invalid page token.")
		}
	}
	switch {
	case s.world.On(faultNullReplies):
		return answer(c, json.RawMessage("null"))
	case s.world.On(faultEmptyReplies) && c.Query("kubernetesVersion") == "":
		return answer(c, []View{})
	case s.world.On(faultEndlessPages):
		reply, err := answer(c, []View{})
		return reply.With("opc-next-page", pagePrefix+strconv.Itoa(offset+1)), err
	}
	if s.world.On(variantTinyPages) {
		if limit = 1; token == "" {
			reply, err := answer(c, []View{})
			return reply.With("opc-next-page", pagePrefix+"0"), err
		}
	}
	page, next := frame.Page(items, offset, limit)
	reply, err := answer(c, frame.Map(page, view))
	if next > 0 {
		reply = reply.With("opc-next-page", pagePrefix+strconv.Itoa(next))
	}
	return reply, err
}

// asked reports whether a value passes a query filter, which may repeat or be left out.
func asked(c *frame.Call, parameter string) func(value string) bool {
	wanted := c.Request.URL.Query()[parameter]
	return func(value string) bool { return len(wanted) == 0 || slices.Contains(wanted, value) }
}

func knownCompartment(c *frame.Call, id string) bool {
	return id == exampleCompartment || id == secondCompartment || id == c.Tenant
}

// compartmentAsked returns the compartment that a list must name.
func compartmentAsked(c *frame.Call) (string, error) {
	id := c.Query("compartmentId")
	switch {
	case id == "":
		return "", missing("compartmentId")
	case !knownCompartment(c, id):
		return "", notFound()
	}
	return id, nil
}

func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

// itself is the view of items that are in their wire form already.
func itself[T any](value T) T { return value }
