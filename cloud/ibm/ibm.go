// Package ibm is the adapter for IBM Cloud Kubernetes Service and Red Hat OpenShift
// on IBM Cloud, on VPC and on classic infrastructure.
package ibm

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

const vpcProvider = "vpc-gen2"

// Driver returns the adapter for the cloud ibm.
func Driver() cloud.Driver {
	return cloud.Driver{
		Open:     open,
		Region:   "us-south",
		Variants: []spec.Settings{{IBM: &spec.IBMCluster{}}, {IBM: &spec.IBMCluster{Classic: true}}},
		// IBM allows 200 requests in 10 seconds, and a burst counts too.
		Budget: cloud.Budget{RequestsPerSecond: 16},
	}
}

type provider struct {
	conn      *cloud.Conn
	account   cloud.IBMAccount
	endpoints cloud.IBMEndpoints

	name string
	spec spec.Spec
	ibm  spec.IBMCluster

	clusterFields adapt.Fields[spec.Settings]
	poolFields    adapt.Fields[spec.Pool]
	zoneFields    adapt.Fields[spec.Zone]
}

var (
	_ cloud.ZoneWriter  = (*provider)(nil)
	_ cloud.TagWriter   = (*provider)(nil)
	_ cloud.KubeReacher = (*provider)(nil)
)

func open(conn *cloud.Conn, cluster spec.Cluster) (cloud.Provider, error) {
	p := &provider{
		conn:    conn,
		account: adapt.Deref(conn.Account.IBM),
		name:    cluster.NameInCloud(),
		spec:    cluster.Spec,
		ibm:     adapt.Deref(cluster.Spec.IBM),

		clusterFields: adapt.ClusterFields(conn, cluster),
		poolFields:    adapt.PoolFields(conn, cluster),
		zoneFields:    adapt.ZoneFields(conn, cluster),
	}
	if err := p.resolveEndpoints(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *provider) generation() string {
	if p.ibm.Classic {
		return "classic"
	}
	return "vpc"
}

// discovering reports whether the provider was opened for no cluster in particular.
func (p *provider) discovering() bool { return len(p.spec.Pools) == 0 && p.ibm.ResourceGroup == "" }

func (p *provider) Locate(ctx context.Context) (cloud.Place, error) {
	login, err := p.login(ctx)
	if err != nil {
		return cloud.Place{}, err
	}
	group, err := p.group(ctx)
	if err != nil {
		return cloud.Place{}, err
	}
	return cloud.Place{Generation: p.generation(), Tenant: login.accountID, Scope: group}, nil
}

type resourceGroup struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Default bool   `json:"default"`
}

var groupID = regexp.MustCompile(`^[0-9a-f]{32}$`)

// group returns the id of the cluster's resource group. It is empty for
// discovery, which searches every group.
func (p *provider) group(ctx context.Context) (string, error) {
	if p.discovering() {
		return "", nil
	}
	wanted := cmp.Or(p.ibm.ResourceGroup, p.account.ResourceGroup, p.getenv("RESOURCE_GROUP"),
		p.conn.Getenv("BM_RESOURCE_GROUP", "BLUEMIX_RESOURCE_GROUP"))
	if wanted == "" {
		login, err := p.login(ctx)
		if err != nil {
			return "", err
		}
		wanted = login.group
	}
	if groupID.MatchString(wanted) {
		return wanted, nil
	}
	groups, err := cloud.Cached(ctx, p.conn, "groups", adapt.CatalogueTTL, p.readGroups)
	if err != nil {
		return "", err
	}
	var names []string
	for _, group := range groups {
		if wanted == "" && group.Default || wanted != "" && (wanted == group.Name || wanted == group.ID) {
			return group.ID, nil
		}
		names = append(names, group.Name)
	}
	slices.Sort(names)
	return "", cloud.Errorf(cloud.Invalid, "the credentials see no resource group %s",
		cmp.Or(wanted, "that is the default")).
		WithHint("set ibm.resourceGroup to a group's id, or to one of %s", strings.Join(names, ", "))
}

func (p *provider) readGroups(ctx context.Context) ([]resourceGroup, error) {
	login, err := p.login(ctx)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Resources []resourceGroup `json:"resources"`
	}
	list := get(at("/v2/resource_groups"), "account_id", login.accountID)
	if err := p.send(ctx, p.endpoints.ResourceGroups, list, &reply); err != nil {
		return nil, err
	}
	if len(reply.Resources) == 0 {
		return nil, cloud.Errorf(cloud.Transient, "IBM listed no resource group").WithHint(
			"if this lasts, give the credentials the Viewer role on the group, or set ibm.resourceGroup to its id")
	}
	return reply.Resources, nil
}

// getenv reads a variable under both prefixes that IBM's tools know.
func (p *provider) getenv(name string) string {
	return p.conn.Getenv("IC_"+name, "IBMCLOUD_"+name)
}

const publicSearch = "https://api.global-search-tagging.cloud.ibm.com"

func (p *provider) resolveEndpoints() error {
	p.endpoints = p.account.Endpoints
	for _, service := range []struct {
		base             *string
		variable, public string
	}{
		{&p.endpoints.Containers, "IBMCLOUD_CS_API_ENDPOINT", "https://containers.cloud.ibm.com/global"},
		{&p.endpoints.IAM, "IBMCLOUD_IAM_API_ENDPOINT", "https://iam.cloud.ibm.com"},
		{&p.endpoints.Tagging, "IBMCLOUD_GT_API_ENDPOINT", "https://tags.global-search-tagging.cloud.ibm.com"},
		{&p.endpoints.Search, "IBMCLOUD_GS_API_ENDPOINT", publicSearch},
		{&p.endpoints.ResourceGroups, "IBMCLOUD_RESOURCE_MANAGEMENT_API_ENDPOINT",
			"https://resource-controller.cloud.ibm.com"},
	} {
		base := cmp.Or(*service.base, p.conn.Getenv(service.variable), service.public)
		if _, plain := adapt.PlainHTTPS(base); !plain {
			return cloud.Errorf(cloud.Invalid, "the endpoint that replaces %s is not a plain https URL",
				service.public).
				WithHint("correct ibm.endpoints in the accounts file, or %s", service.variable)
		}
		*service.base = strings.TrimSuffix(base, "/")
	}
	// Whoever reaches only the private tagging service reaches only the private search.
	if domain, usual := strings.CutPrefix(p.endpoints.Tagging, "https://tags."); usual &&
		p.endpoints.Search == publicSearch {
		p.endpoints.Search = "https://api." + domain
	}
	return nil
}
