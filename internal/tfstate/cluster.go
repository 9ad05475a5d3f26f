package tfstate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/oracle/oci-go-sdk/v65/common"

	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

// Cluster is a cluster's resource, and those that belong to it.
type Cluster struct {
	*Resource
	Cloud spec.Cloud
	// Variant is as spec.Spec.Variant spells it.
	Variant string
	// ID and Name are the cloud's. Region is empty if the state does not tell it.
	ID, Name, Region string

	parts []*Resource
	// imported lists the resources that the cluster's file stands for.
	imported []*Resource
}

// clusterTypes gives the cloud and the API of each resource type that is a cluster.
var clusterTypes = map[string]struct {
	cloud   spec.Cloud
	variant string
}{
	"ibm_container_vpc_cluster":       {spec.IBM, "vpc"},
	"ibm_container_cluster":           {spec.IBM, "classic"},
	"oci_containerengine_cluster":     {spec.OCI, "oci"},
	"huaweicloud_cce_cluster":         {spec.Huawei, "huawei"},
	"opentelekomcloud_cce_cluster_v3": {spec.OTC, "otc"},
	"vkcs_kubernetes_cluster":         {spec.VKCS, "gen1"},
	"vkcs_kubernetes_cluster_v2":      {spec.VKCS, "gen2"},
}

// Clusters sorts the resources of any number of states by cluster. It warns of each that belongs to none.
func Clusters(resources []*Resource) (clusters []*Cluster, warnings []string) {
	var parts []*Resource
	known := map[[2]string][]*Cluster{} // by provider, and id or name
	for _, r := range resources {
		kind, isCluster := clusterTypes[r.Type]
		id := r.text("id")
		switch same := known[[2]string{r.provider(), id}]; {
		case r.deposed:
			warnings = append(warnings, fmt.Sprintf("%s has a deposed object, which is not imported: "+
				"have Terraform finish its replacement first", r))
		case !isCluster:
			parts = append(parts, r)
		case id == "":
			warnings = append(warnings, fmt.Sprintf("%s has no id, and is not imported", r))
		case len(same) > 0 && same[0].ID == id:
			same[0].parts = append(same[0].parts, r)
		default:
			c := &Cluster{Resource: r, Cloud: kind.cloud, Variant: kind.variant, ID: id, Name: r.text("name")}
			c.Region = c.region()
			clusters = append(clusters, c)
			for _, key := range slices.Compact([]string{c.ID, cmp.Or(c.Name, c.ID)}) {
				known[[2]string{r.provider(), key}] = append(known[[2]string{r.provider(), key}], c)
			}
		}
	}

	for _, r := range parts {
		// IBM takes a cluster's name in the place of its id, and another state may use that name for another cluster.
		owners := known[[2]string{r.provider(), r.text("cluster_id", "cluster", "cluster_name_id")}]
		if len(owners) > 1 {
			owners = slices.DeleteFunc(slices.Clone(owners), func(c *Cluster) bool { return c.State != r.State })
		}
		if len(owners) == 1 {
			owners[0].parts = append(owners[0].parts, r)
		} else {
			warnings = append(warnings, fmt.Sprintf("%s is not imported: the states given do not tell its cluster", r))
		}
	}
	return clusters, warnings
}

func (r *Resource) provider() string {
	provider, _, _ := strings.Cut(r.Type, "_")
	return provider
}

func (c *Cluster) region() string {
	part := func(text, separator string, index int) string {
		if parts := strings.Split(text, separator); index < len(parts) {
			return parts[index]
		}
		return ""
	}
	switch c.Cloud {
	case spec.OCI:
		// An OCID has the region's name or its key, such as iad.
		if region := part(c.ID, ".", 3); region != "" {
			return string(common.StringToRegion(region))
		}
	case spec.IBM:
		return cmp.Or(c.text("region"), part(c.text("crn"), ":", 5))
	}
	return c.text("region")
}

// scope is what a resource mainly describes. It is empty for a type that has no fields.
func (r *Resource) scope() field.Scope {
	if described, known := field.ResourceOf(r.Type); known {
		return described.Scopes[0]
	}
	return ""
}
