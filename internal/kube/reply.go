package kube

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/cloud"
)

// objectsOnly fails a read whose reply is no object of Kubernetes. client-go
// would take a gateway's {} for an empty list, and so a node for drained.
type objectsOnly struct{ next http.RoundTripper }

func (o objectsOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := o.next.RoundTrip(req)
	if err != nil || req.Method != http.MethodGet || resp.StatusCode >= http.StatusMultipleChoices {
		return resp, err
	}
	body, err := io.ReadAll(resp.Body)
	_ = resp.Body.Close() // it has been read to its end, or is given up
	if err != nil {
		return nil, err
	}
	var object metav1.TypeMeta
	if json.Unmarshal(body, &object) != nil || object.Kind == "" || object.Kind == "Status" {
		return nil, cloud.Errorf(cloud.Transient, "the reply is not an object of Kubernetes")
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}
