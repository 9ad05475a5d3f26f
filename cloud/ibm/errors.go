package ibm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/IBM/go-sdk-core/v5/core"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

const codeTooFewWorkers = "E1437"

var classes = map[string]cloud.Class{
	"G0004":           cloud.NotFound, // also sent for clusters that exist
	"E0007":           cloud.Conflict, // the cluster's name is taken
	"E0d39":           cloud.Conflict, // the pool's name is taken
	"Ede7d":           cloud.Conflict, // the zone is already in the pool
	"E7b85":           cloud.Busy,     // too early for addons
	"Ef9cc":           cloud.Busy,     // the master is not deployed
	codeTooFewWorkers: cloud.Invalid,
	"E0146":           cloud.Invalid, // the flavor is deprecated
	"E3917":           cloud.Invalid, // not for this kind of cluster
	"E501e":           cloud.Invalid, // classic is closed in this region
	"A03e9b":          cloud.Quota,   // IBM could not make its own API key
	"A0656":           cloud.Auth,    // the caller may not make that key
	"P0005":           cloud.Transient,
}

var hints = map[string]string{
	"G0004":           "IBM sometimes says this of a cluster that exists; if it lasts, check the account and the resource group",
	"E0007":           "if the name is in use in another resource group, set cloudName to a free one",
	codeTooFewWorkers: "give another pool ready workers first",
	"E0146":           "choose a current flavor",
	"E4e5b":           "choose a flavor that every zone of the pool offers",
	"E501e":           "an account can make a classic cluster only in a region where it has one; use that region, or a VPC",
	"E7278":           "set ibm.cosInstance to the CRN of a Cloud Object Storage instance, for OpenShift's registry",
	"P4102":           "check that the subnet is in the cluster's VPC and in that zone",
	"A03e9b":          "IBM keeps an API key for each region and resource group; the account's owner can delete unused keys to make room",
	"A0656":           "an administrator can allow these credentials to create API keys, or run ibmcloud ks api-key reset for the region and group",
}

func replyOf(conn *cloud.Conn, response *core.DetailedResponse) adapt.Reply {
	body := response.RawResult
	if object, ok := response.GetResultAsMap(); ok {
		body, _ = json.Marshal(object) // it was decoded from JSON
	}
	reply := parseReply(response.StatusCode, response.Headers, body)
	reply.Conn = conn
	return reply
}

// parseReply reads the error shapes of the container service, IAM and the platform services.
func parseReply(status int, header http.Header, body []byte) adapt.Reply {
	type problem struct{ Code, Message string }
	var said struct {
		problem
		Description, IncidentID, RecoveryCLI string
		ErrorCode, ErrorMessage, Trace       string
		Errors                               []problem
		addonRefusal
	}
	_ = json.Unmarshal(body, &said) // whatever is not JSON is classified by its status
	if len(said.Errors) > 0 {
		said.problem = said.Errors[0]
	}
	message := cmp.Or(said.Description, said.ErrorMessage, said.Message)
	if message != "" && said.RecoveryCLI != "" {
		message += " " + said.RecoveryCLI
	}
	if refusal := said.explain(); refusal != nil {
		message = adapt.Words(message, refusal.Message)
	}
	return adapt.Reply{
		Status: status, Header: header, Body: body,
		Code:      cmp.Or(said.Code, said.ErrorCode),
		Message:   message,
		RequestID: cmp.Or(said.IncidentID, said.Trace, header.Get("X-Request-Id"), header.Get("Transaction-Id")),
	}
}

func classify(reply adapt.Reply) *cloud.Error {
	err := adapt.Classify(reply, classes)
	err.Hint = hints[reply.Code]
	if _, known := classes[reply.Code]; known {
		return err
	}
	refused := err.Class == cloud.Invalid || err.Class == cloud.Conflict || reply.Status == http.StatusForbidden
	switch {
	case refused && adapt.Mentions(reply.Message, "quota"):
		err.Class, err.Hint = cloud.Quota, quotaHint
	case reply.Status == http.StatusForbidden && adapt.Mentions(reply.Message, "the request will not be permitted"):
		err.Class, err.Hint = cloud.Invalid, autoscalerHint
	case reply.Status == http.StatusConflict:
		// Every duplicate has a code of its own, so this is an operation under way.
		err.Class = cloud.Busy
	case err.Class == cloud.Auth:
		err.Hint = "check that the credentials are current; the account's administrator can grant the roles that docs/ibm.md lists"
	}
	return err
}

const autoscalerHint = "first set the pool's enabled to false under workerPoolsConfig.json, " +
	"in the ConfigMap kube-system/iks-ca-configmap"

const quotaHint = "remove clusters or workers in this region, or ask IBM support for a higher quota"

// classifyLogin knows that IAM answers 400 to a key that it does not know.
func classifyLogin(reply adapt.Reply) *cloud.Error {
	err := adapt.Classify(reply, nil)
	if err.Class == cloud.Invalid || err.Class == cloud.Auth ||
		err.Class == cloud.NotFound && strings.HasPrefix(reply.Code, "BXN") {
		err.Class, err.Hint = cloud.Auth, "IAM refused the API key or the trusted profile; "+credentialsHint
	} else if err.Class == cloud.NotFound {
		// No answer of IAM's says anything about a cluster.
		err.Class = cloud.Transient
	}
	return err
}
