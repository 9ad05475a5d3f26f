package frame

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// discover tells kubectl's drain that pods can be evicted.
func (*kubeCall) discover() (Reply, error) {
	return JSON(http.StatusOK, metav1.APIResourceList{
		TypeMeta: typeMeta("v1", "APIResourceList"), GroupVersion: "v1",
		APIResources: []metav1.APIResource{{
			Name: "pods/eviction", Namespaced: true, Group: "policy", Version: "v1", Kind: "Eviction",
			Verbs: []string{"create"},
		}},
	}), nil
}

type objectList[T any] struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ListMeta `json:"metadata"`
	Items           []T             `json:"items"`
}

// list answers with the page of objects that a call selects. A page continues after a name.
func list[T metav1.Object](c *kubeCall, apiVersion, kind string, objects []T) (Reply, error) {
	byLabel, labelErr := labels.Parse(c.Query("labelSelector"))
	byField, fieldErr := fields.ParseSelector(c.Query("fieldSelector"))
	limit, limitErr := strconv.Atoi(cmp.Or(c.Query("limit"), "0"))
	if err := cmp.Or(labelErr, fieldErr, limitErr); err != nil {
		return Reply{}, apierrors.NewBadRequest(err.Error())
	}
	for _, term := range byField.Requirements() {
		if kind != "Pod" || term.Field != "spec.nodeName" {
			return Reply{}, apierrors.NewBadRequest("field label not supported: " + term.Field)
		}
	}
	if c.Query("watch") != "" {
		return Reply{}, apierrors.NewBadRequest("the simulator's Kubernetes cannot be watched")
	}

	after := c.Query("continue")
	page := objectList[T]{TypeMeta: typeMeta(apiVersion, kind+"List")}
	page.Items = Where(objects, func(object T) bool {
		pod, isPod := any(object).(*corev1.Pod)
		if isPod && !byField.Matches(fields.Set{"spec.nodeName": pod.Spec.NodeName}) {
			return false
		}
		return object.GetName() > after && byLabel.Matches(labels.Set(object.GetLabels()))
	})
	slices.SortFunc(page.Items, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
	if limit > 0 && len(page.Items) > limit {
		page.Items = page.Items[:limit]
		page.Metadata.Continue = page.Items[limit-1].GetName()
	}
	return JSON(http.StatusOK, page), nil
}

func listNone(kind string) func(*kubeCall) (Reply, error) {
	return func(c *kubeCall) (Reply, error) { return list[metav1.Object](c, "apps/v1", kind, nil) }
}

// decodePatch refuses what T lacks, since to ignore it would pass for having stored it.
func decodePatch[T any](c *kubeCall) (patch T, err error) {
	kind := types.PatchType(c.Header("Content-Type"))
	if kind != types.MergePatchType && kind != types.StrategicMergePatchType {
		return patch, &Error{Status: http.StatusUnsupportedMediaType, Message: "the simulator takes only merge patches"}
	}
	decoder := json.NewDecoder(bytes.NewReader(c.Body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&patch); err != nil {
		return patch, apierrors.NewBadRequest("the simulator cannot apply this patch: " + err.Error())
	}
	return patch, nil
}

// patched returns a copy of a map, in which the nulls of a merge patch have removed their keys.
func patched(current map[string]string, patch map[string]*string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, current)
	for key, value := range patch {
		if value == nil {
			delete(result, key)
		} else {
			result[key] = *value
		}
	}
	return result
}

// checkVersion refuses a patch that was made for another version of an object.
func checkVersion(resource string, object metav1.Object, asked string) error {
	if asked == "" || asked == object.GetResourceVersion() {
		return nil
	}
	return apierrors.NewConflict(corev1.Resource(resource), object.GetName(),
		errors.New("the object has been modified; please apply your changes to the latest version and try again"))
}

func (c *kubeCall) findConfigMap() (KubeConfigMap, error) {
	found, ok := Find(c.cluster.ConfigMaps, func(m KubeConfigMap) bool {
		return m.Namespace == c.Var("namespace") && m.Name == c.Var("name")
	})
	if !ok {
		return found, apierrors.NewNotFound(corev1.Resource("configmaps"), c.Var("name"))
	}
	return found, nil
}

// view derives the version from the data, which the cloud may change by itself.
func (m KubeConfigMap) view() *corev1.ConfigMap {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", m.Data))
	version := fmt.Sprintf("%x", digest[:8])
	return &corev1.ConfigMap{
		TypeMeta:   typeMeta("v1", "ConfigMap"),
		ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, ResourceVersion: version},
		Data:       m.Data,
	}
}

func (c *kubeCall) getConfigMap() (Reply, error) {
	found, err := c.findConfigMap()
	return JSON(http.StatusOK, found.view()), err
}

type configMapPatch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Data map[string]*string `json:"data"`
}

func (c *kubeCall) patchConfigMap() (Reply, error) {
	found, findErr := c.findConfigMap()
	patch, patchErr := decodePatch[configMapPatch](c)
	err := cmp.Or(findErr, patchErr, checkVersion("configmaps", found.view(), patch.Metadata.ResourceVersion))
	if err != nil {
		return Reply{}, err
	}
	found.Data = patched(found.Data, patch.Data)
	found.Write(c.Call, found.Data)
	return JSON(http.StatusOK, found.view()), nil
}
