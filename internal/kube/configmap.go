package kube

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ConfigMap reads a ConfigMap, and reports whether there is one.
func (c *Client) ConfigMap(ctx context.Context, namespace, name string) (ConfigMap, bool, error) {
	read, err := c.api.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
	if isGone(err) {
		return ConfigMap{}, false, nil
	}
	if err != nil {
		return ConfigMap{}, false, c.failed(err, "reading ConfigMap %s/%s", namespace, name)
	}
	return ConfigMap{Namespace: namespace, Name: name, Version: read.ResourceVersion, Data: read.Data}, true, nil
}

// SetConfigMapKey sets one key and leaves the rest. It fails as Busy if the ConfigMap has changed since it was read.
func (c *Client) SetConfigMapKey(ctx context.Context, read ConfigMap, key, value string) error {
	patch, _ := json.Marshal(map[string]map[string]string{ // strings only
		"metadata": {"resourceVersion": read.Version},
		"data":     {key: value},
	})
	configMaps := c.api.CoreV1().ConfigMaps(read.Namespace)
	_, err := configMaps.Patch(ctx, read.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return c.failed(err, "updating ConfigMap %s/%s", read.Namespace, read.Name)
}
