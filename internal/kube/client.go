package kube

import (
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	policyclient "k8s.io/client-go/kubernetes/typed/policy/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/slipway/slipway/cloud"
)

// pageSize keeps a page of large objects within what a reply may hold.
const pageSize = 250

// Client is logged in to one cluster. No method waits or repeats a request that failed, since the
// step that calls it decides when to try again. Each error is a *cloud.Error, and never NotFound:
// nothing that Kubernetes says proves that something is gone from the cloud.
type Client struct {
	api  kubernetes.Interface
	conn *cloud.Conn
}

// New returns a client, and dials nothing yet.
func New(conn *cloud.Conn, access cloud.KubeAccess) (*Client, error) {
	httpClient, err := conn.KubeHTTP(access)
	if err != nil {
		return nil, err
	}
	httpClient.Transport = objectsOnly{httpClient.Transport}
	api, err := kubernetes.NewForConfigAndClient(&rest.Config{
		Host: access.Server,
		// A trace can show and redact JSON, unlike protobuf.
		ContentConfig:  rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	}, httpClient)
	if err != nil {
		return nil, cloud.Errorf(cloud.Invalid, "the cluster's Kubernetes API: %v", err)
	}
	return &Client{api: clientset{api}, conn: conn}, nil
}

// clientset turns off client-go's own retries, in the groups that are used here.
type clientset struct{ kubernetes.Interface }

func (c clientset) CoreV1() coreclient.CoreV1Interface {
	return coreclient.New(once{c.Interface.CoreV1().RESTClient()})
}

func (c clientset) AppsV1() appsclient.AppsV1Interface {
	return appsclient.New(once{c.Interface.AppsV1().RESTClient()})
}

func (c clientset) PolicyV1() policyclient.PolicyV1Interface {
	return policyclient.New(once{c.Interface.PolicyV1().RESTClient()})
}

// once makes requests that are sent once, under a name that an audit log shows.
type once struct{ rest.Interface }

func (o once) Verb(verb string) *rest.Request {
	return o.Interface.Verb(verb).MaxRetries(0).SetHeader("User-Agent", "slipway")
}

func (o once) Get() *rest.Request    { return o.Verb(http.MethodGet) }
func (o once) Post() *rest.Request   { return o.Verb(http.MethodPost) }
func (o once) Delete() *rest.Request { return o.Verb(http.MethodDelete) }

func (o once) Patch(kind types.PatchType) *rest.Request {
	return o.Verb(http.MethodPatch).SetHeader("Content-Type", string(kind))
}

// each visits the items of a list, a page at a time.
func each[Item, List runtime.Object](
	ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error), fields string, visit func(Item),
) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
	options := metav1.ListOptions{Limit: pageSize, FieldSelector: fields}
	return pages.EachListItem(ctx, options, func(item runtime.Object) error {
		visit(item.(Item))
		return nil
	})
}
