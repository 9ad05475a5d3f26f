package kube

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/slipway/slipway/cloud"
)

// failed classifies an error and says what was being done. It returns nil for nil.
func (c *Client) failed(err error, doing string, args ...any) error {
	if err == nil {
		return nil
	}
	classified := classify(err)
	classified.Message = "Kubernetes: " + fmt.Sprintf(doing, args...) + ": " + classified.Message
	return c.conn.Scrub(classified)
}

func classify(err error) *cloud.Error {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return classifyStatus(refusal)
	}
	// The cloud has refused a token, or the transport a request.
	if _, ok := errors.AsType[*cloud.Error](err); ok {
		classified := cloud.AsError(err)
		if classified.Class == cloud.NotFound {
			classified.Class = cloud.Transient
		}
		return classified
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return cloud.AsError(err).WithHint("the server's certificate does not match the CA and the address that " +
			"the cloud gave; a new address can take minutes to be covered, and no proxy may end TLS on the way")
	}
	return cloud.AsError(err).WithHint("the worker needs a route to the cluster's API: whoever runs it can " +
		"name a kubernetes.proxy in its accounts file")
}

func classifyStatus(refusal *apierrors.StatusError) *cloud.Error {
	status := refusal.Status()
	// A 429 is not Throttled, which would slow the account's requests to its cloud.
	classified := &cloud.Error{
		Class: cloud.Transient, Status: int(status.Code), Code: string(status.Reason), Message: status.Message,
	}
	switch status.Code {
	case http.StatusUnauthorized, http.StatusForbidden:
		classified.Class = cloud.Auth
		classified.Hint = "the cluster's administrator can give the account the rights that docs/kubernetes.md lists"
	case http.StatusConflict:
		classified.Class = cloud.Busy
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		classified.Class = cloud.Invalid
	}
	return classified
}
