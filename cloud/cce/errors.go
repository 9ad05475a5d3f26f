package cce

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

const (
	codeNoRoute         = "APIGW.0101"
	codeTooManyNodes    = "CCE.01400014"
	codeNoBalance       = "CCE.01429004"
	codePrecheckExpired = "CCE.01400075"
)

var classes = map[string]cloud.Class{
	codeNoRoute: cloud.RouteMissing,

	"CCE.01400023": cloud.Busy, // the cluster is scaling
	"CCE.01400024": cloud.Busy, // a node is being created
	"CCE.01403003": cloud.Busy, // the pool's state forbids it
	"CCE.01403004": cloud.Busy,
	"CCE.01403005": cloud.Busy,
	"CCE.01403006": cloud.Busy, // the pool's nodes are coming or going
	"CCE.01403009": cloud.Busy, // the cluster's state forbids it
	"CCE.01429002": cloud.Busy, // another request holds the lock
	"CCE.01429003": cloud.Busy, // too many tasks at once

	"CCE.01400004": cloud.Capacity, // of masters
	"CCE.01400021": cloud.Capacity, // of a flavor
	"CCE.01400022": cloud.Capacity, // of a kind of disk

	"CCE.01400007":   cloud.Quota, // of clusters
	"CCE.01400008":   cloud.Quota, // of servers
	"CCE.01400009":   cloud.Quota, // of CPUs
	"CCE.01400010":   cloud.Quota, // of memory
	"CCE.01400011":   cloud.Quota, // of security groups
	"CCE.01400012":   cloud.Quota, // of addresses
	"CCE.01400013":   cloud.Quota, // of disks
	"CCE.01400019":   cloud.Quota, // of the tenant
	"CCE.01400020":   cloud.Quota, // of the VPC
	codeTooManyNodes: cloud.Quota,
	codeNoBalance:    cloud.Quota,

	// The pods' range overlaps another cluster's, which may be the twin of a repeated create.
	"CCE.01400005": cloud.Conflict,
	"CCE_CM.0410":  cloud.Conflict,
}

const overlapHint = "if no cluster of this name appears, choose a cce.podCIDR that no other cluster in the VPC uses"

var hints = map[string]string{
	codeNoRoute:      "the gateway knows no such route, which says nothing of the resource; check the region and cce.endpoints",
	codeTooManyNodes: "raise cce.size",
	codeNoBalance:    "the account's owner can add funds",
	"CCE.01400005":   overlapHint,
	"CCE_CM.0410":    overlapHint,
	"CCE.01400034":   "turn off the cluster's deletion protection in the console",
	"CCE.01403002":   "the account is restricted; its owner can see why in the console",
}

var classHints = map[cloud.Class]string{
	cloud.Auth:     "check that the credentials are current and for this project; the account's administrator can grant what docs/cce.md lists",
	cloud.Quota:    "free resources in this project, or ask the cloud's support for a higher quota",
	cloud.Capacity: "wait, or choose another flavor, disk type or zone",
}

type problem struct {
	// Code is a number in some of IAM's replies.
	Code    any
	Message string
}

// classify reads the error shapes of the gateway, CCE, its addon service, IAM, ECS and VPC.
func classify(conn *cloud.Conn, status int, header http.Header, body []byte) *cloud.Error {
	var said struct {
		ErrorCode, ErrorMessage, Message string
		OtherCode                        string `json:"error_code"`
		OtherMessage                     string `json:"error_msg"`
		RequestID                        string `json:"request_id"`
		Error                            problem
		// Code is the HTTP status in CCE's replies.
		Code any
	}
	_ = json.Unmarshal(body, &said) // whatever is not JSON is classified by its status
	nested, _ := said.Error.Code.(string)
	plain, _ := said.Code.(string)

	// Of two codes the documented one counts, unless only the other says what is wrong.
	code := cmp.Or(said.ErrorCode, said.OtherCode, nested, plain)
	if _, known := classes[code]; !known && classes[said.OtherCode] != "" {
		code = said.OtherCode
	}
	if number, ok := strings.CutPrefix(code, "APIG."); ok {
		code = "APIGW." + number
	}
	err := adapt.Classify(adapt.Reply{
		Conn: conn, Status: status, Header: header, Body: body, Code: code,
		Message:   cmp.Or(said.Message, said.Error.Message, said.OtherMessage, said.ErrorMessage),
		RequestID: cmp.Or(header.Get("X-Request-Id"), said.RequestID),
	}, classes)

	fromService := strings.HasPrefix(code, "CCE") || strings.HasPrefix(code, "SVCSTG.") ||
		strings.HasPrefix(code, "VPC.")
	if err.Class == cloud.NotFound && !fromService {
		err.Class = cloud.RouteMissing
	}
	err.Hint = cmp.Or(hints[code], classHints[err.Class])
	if status == http.StatusBadRequest && strings.Contains(err.Message, "authorize CCE") {
		err.Class, err.Hint = cloud.Auth, "an administrator must open CCE in the console once for this project, and accept the agency that it asks for"
	}
	return err
}

func fromGateway(code string) bool { return strings.HasPrefix(code, "APIGW.") }

// paced waits out the cloud's window, in which refused calls count too. It seldom says how long that is.
func (p *provider) paced(err *cloud.Error) *cloud.Error {
	if err.Class == cloud.Throttled && err.RetryAfter == 0 {
		err.RetryAfter = time.Duration(p.conn.Account.Timing.SlowRetry)
	}
	return err
}

// explainRefusal settles a 403 that means either busy or forbidden. It is believed
// to mean busy only while the cluster shows so, or a wrong project would be retried for ever.
func (p *provider) explainRefusal(ctx context.Context, clusterID string, err error) error {
	refusal := cloud.AsError(err)
	if err == nil || refusal.Class != cloud.Auth || !strings.HasSuffix(refusal.Code, "403001") {
		return err
	}
	cluster, err := p.readCluster(ctx, clusterID)
	if state := cluster.health().State; err == nil && cluster.Status.Phase != phaseAvailable &&
		state != cloud.Failed && state != cloud.Stopped {
		refusal.Class, refusal.Hint = cloud.Busy, "the cluster is "+cluster.Status.Phase
	}
	return refusal
}
