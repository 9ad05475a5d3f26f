package vkcs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// grpcCodes are generation 2's, by number. Generation 1 has none that say anything.
var grpcCodes = map[int]string{
	3: "INVALID_ARGUMENT", 4: "DEADLINE_EXCEEDED", 5: "NOT_FOUND", 6: "ALREADY_EXISTS", 7: "PERMISSION_DENIED",
	8: "RESOURCE_EXHAUSTED",
	9: "FAILED_PRECONDITION", 10: "ABORTED", 12: "UNIMPLEMENTED", 13: "INTERNAL",
	14: "UNAVAILABLE", 16: "UNAUTHENTICATED",
}

var classes = map[string]cloud.Class{
	"ALREADY_EXISTS":      cloud.Conflict,
	"FAILED_PRECONDITION": cloud.Busy,
	"ABORTED":             cloud.Busy,
	"UNIMPLEMENTED":       cloud.RouteMissing,
}

var (
	saysQuota    = regexp.MustCompile(`(?i)quota|квот|resource limit|reached (the|your) limit`)
	saysCapacity = regexp.MustCompile(`(?i)no valid host|not enough hosts|capacity`)
	saysTaken    = regexp.MustCompile(`(?i)already (exists|installed)|duplicate|multiple`)
	saysBusy     = regexp.MustCompile(`(?i)in.progress|reconciling|another operation`)
	// saysNoRoute is how Go's and gRPC's routers answer a path that they do not serve.
	saysNoRoute = regexp.MustCompile(`(?i)^(404 page )?not found$`)
)

const (
	quotaHint    = "free some of the project's resources, or ask VK Cloud's support for a higher quota"
	capacityHint = "wait, or use another zone or flavor"
)

// parseReply reads the error shapes of both generations, Keystone and compute, and plain text.
func parseReply(status int, header http.Header, body []byte) adapt.Reply {
	type problem struct {
		Message, Detail, Title string
		RequestID              string `json:"request_id"`
	}
	var said struct {
		problem
		Code                                       int
		Errors                                     []problem
		Error, ItemNotFound, BadRequest, Forbidden problem
	}
	_ = json.Unmarshal(body, &said) // a part of another shape is skipped
	reply := adapt.Reply{Status: status, Header: header, Body: body, RequestID: cmp.Or(
		header.Get("X-Openstack-Request-Id"), header.Get("X-Request-Id"))}
	for _, part := range append(said.Errors, said.problem, said.Error, said.ItemNotFound, said.BadRequest, said.Forbidden) {
		reply.Message = cmp.Or(reply.Message, part.Detail, part.Message, part.Title)
		reply.RequestID = cmp.Or(reply.RequestID, part.RequestID)
	}
	if said.Code > 0 && said.Code != status {
		reply.Code = cmp.Or(grpcCodes[said.Code], strconv.Itoa(said.Code))
	}
	if text := bytes.TrimSpace(body); strings.HasPrefix(header.Get("Content-Type"), "text/plain") && !json.Valid(text) &&
		!bytes.HasPrefix(text, []byte("<")) {
		reply.Message = string(text)
	}
	return reply
}

func (p *provider) classifyCall(err error) *cloud.Error {
	if refusal, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		reply := parseReply(refusal.Actual, refusal.ResponseHeader, refusal.Body)
		reply.Conn = p.conn
		return classify(reply)
	}
	return cloud.AsError(err)
}

func classify(reply adapt.Reply) *cloud.Error {
	err := adapt.Classify(reply, classes)
	switch status := reply.Status; {
	case err.Class == cloud.NotFound && saysNoRoute.MatchString(reply.Message):
		err.Class = cloud.RouteMissing
	case status < http.StatusBadRequest || status >= http.StatusInternalServerError || status == http.StatusNotFound:
	case status != http.StatusUnauthorized && saysQuota.MatchString(reply.Message):
		err.Class, err.Hint = cloud.Quota, quotaHint
	case err.Class == cloud.Auth:
		err.Hint = "check that the credentials are current; the project's owner can grant the role mcs_k8s_admin"
	case status == http.StatusConflict && (reply.Code == "ALREADY_EXISTS" || saysTaken.MatchString(reply.Message)):
		err.Class = cloud.Conflict
	case status == http.StatusConflict, status == http.StatusBadRequest && saysBusy.MatchString(reply.Message):
		err.Class = cloud.Busy
	}
	return err
}

// shortage returns the lack of quota or capacity that a status text tells of, or nil.
func shortage(reason string) *cloud.Error {
	switch {
	case saysQuota.MatchString(reason):
		return &cloud.Error{Class: cloud.Quota, Message: reason, Hint: quotaHint}
	case saysCapacity.MatchString(reason):
		return &cloud.Error{Class: cloud.Capacity, Message: reason, Hint: capacityHint}
	}
	return nil
}
