package oci

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

var classes = map[string]cloud.Class{
	"LimitExceeded":                  cloud.Quota,
	"QuotaExceeded":                  cloud.Quota,
	"InsufficientServicePermissions": cloud.Auth,
	"ResourceDisabled":               cloud.Auth,
	"IncorrectState":                 cloud.Busy,
	"LockConflict":                   cloud.Busy,
	"ExternalServerIncorrectState":   cloud.Busy,
	// As a 404, these two mean a wrong route or a malformed id, and never that something is gone.
	"NotFound":         cloud.Invalid,
	"InvalidParameter": cloud.Invalid,
}

const (
	quotaHint    = "a tenancy administrator can raise the service limit or the compartment's quota"
	capacityHint = "Oracle has no hosts of this shape in the zone for now; wait, lower the size, or " +
		"use another shape or zone"
	policyHint = "a tenancy administrator can grant the policies that docs/oci.md lists"
)

var hints = map[string]string{
	"NotAuthenticated": "check the tenancy, user, fingerprint and key, " +
		"and that the worker's clock is right to within 5 minutes",
	"NotAuthorizedOrNotFound": "Oracle says this of what is missing, forbidden or in another region; " +
		"check the OCIDs, the region and the policies in docs/oci.md",
	"RelatedResourceNotAuthorizedOrNotFound": "an OCID in the cluster file is wrong, is in another region, " +
		"or is not covered by the policies in docs/oci.md",
}

func classify(conn *cloud.Conn, status int, header http.Header, body []byte) *cloud.Error {
	var said struct{ Code, Message string }
	_ = json.Unmarshal(body, &said) // a gateway's page leaves both empty
	err := adapt.Classify(adapt.Reply{
		Conn: conn, Status: status, Header: header, Body: body,
		Code: said.Code, Message: said.Message, RequestID: header.Get("opc-request-id"),
	}, classes)
	switch {
	case adapt.Mentions(said.Message, "out of host capacity"):
		err.Class = cloud.Capacity
	case status == http.StatusNotImplemented:
		err.Class = cloud.Invalid
	case said.Code == "Conflict" && adapt.Mentions(said.Message, "simultaneously", "image"):
		// OKE answers some requests that can never succeed with a conflict, and advises retrying.
		err.Class = cloud.Invalid
	}
	if err.Hint = hints[said.Code]; err.Hint == "" {
		err.Hint = hintFor(err.Class)
	}
	return err
}

func hintFor(class cloud.Class) string {
	switch class {
	case cloud.Quota:
		return quotaHint
	case cloud.Capacity:
		return capacityHint
	case cloud.Auth:
		return policyHint
	}
	return ""
}

// explainConflict tells a busy resource from a real conflict, since both may carry one code.
func (p *provider) explainConflict(ctx context.Context, refusal *cloud.Error, target string) error {
	if refusal.Class == cloud.Conflict && refusal.Code == "Conflict" && !adapt.Mentions(refusal.Message, "exists") {
		open, _ := p.openWork(fresh(ctx), p.settings.Compartment) // unread, it stays a conflict
		if len(open[target]) > 0 {
			refusal.Class = cloud.Busy
		}
	}
	return refusal
}

// failure classifies what went wrong after a write was accepted. Such reports
// carry catch-all codes, so their text decides.
func failure(code, message, requestID string) *cloud.Error {
	err := &cloud.Error{Class: cloud.Unhealthy, Code: code, Message: message, RequestID: requestID}
	switch text := code + " " + message; {
	case adapt.Mentions(text, "out of host capacity"):
		err.Class, err.Hint = cloud.Capacity, capacityHint
	case adapt.Mentions(text, "limitexceeded", "quotaexceeded"):
		err.Class, err.Hint = cloud.Quota, quotaHint
	case timedOut(text):
		err.Hint = "a node must reach the endpoint on TCP 6443 and 12250 and Oracle's services on 443, " +
			"and boot an OKE image that runs oke_init_script"
	case adapt.Mentions(text, "evict", "drain"):
		err.Hint = "pods would not leave a node; relax their disruption budgets, or set oci.drain.force on the pool"
	}
	return err
}

// timedOut reports whether a text says that a node never joined the cluster.
func timedOut(text string) bool {
	return adapt.Mentions(text, "register timeout", "pod network configuration timeout", "not been seen")
}

// forbidden reports whether Oracle answered that the caller may not see something, or that it is not there.
func forbidden(err error) bool {
	return cloud.Is(err, cloud.NotFound) || cloud.Is(err, cloud.RouteMissing) ||
		err != nil && cloud.AsError(err).Status == http.StatusForbidden
}

// present checks that a reply describes what was asked for, and that this has not been deleted.
func present[S ~string](kind, asked, got string, state S) error {
	if err := adapt.Same("the "+kind, asked, got); err != nil {
		return err
	}
	if state == stateDeleted {
		return cloud.Errorf(cloud.NotFound, "%s %s is DELETED", kind, asked)
	}
	return nil
}

func inTransit[S ~string](state S) bool {
	return state == "CREATING" || state == "UPDATING" || state == "DELETING"
}

// health reads the lifecycle states that clusters, pools, nodes and addons share.
func health[S ~string](state S, details *string) cloud.Health {
	read := cloud.Health{State: cloud.Updating, Detail: string(state)}
	if adapt.Deref(details) != "" {
		read.Detail += ": " + *details
	}
	switch state {
	case "CREATING":
		read.State = cloud.Creating
	case "ACTIVE":
		read.State = cloud.Ready
	case "DELETING":
		read.State = cloud.Deleting
	case "INACTIVE":
		read.State = cloud.Stopped
	case "FAILED", "FAILING", "NEEDS_ATTENTION":
		read.State = cloud.Failed
	}
	return read
}
