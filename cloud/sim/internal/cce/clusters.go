package cce

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const internalURL = "https://192.168.0.10:5443"

type clusterView = object[clusterSpec, clusterStatus]

func (s *service) createCluster(c *call) (any, error) {
	req, err := decode[clusterSpec](c, "Cluster")
	if err != nil {
		return nil, err
	}
	name, spec := req.Metadata.Name, req.Spec
	if s.name == otc {
		spec.Tags, spec.ENINetwork.Subnets, spec.ServiceNetwork, spec.AgencyName = nil, nil, serviceNetwork{}, ""
		spec.Encryption, spec.Distributed = encryptionConfig{}, false
	}
	if err := s.checkCluster(c.project.region, name, spec); err != nil {
		return nil, err
	}
	twins := s.living(c.Now, func(cl *cluster) bool { return cl.Project == c.project.ID && cl.Name == name })
	switch {
	case s.fires(notAuthorized, name):
		return nil, invalid("agency cce_admin_trust not found, please authorize CCE first")
	case len(twins) > 0 && s.fires(cidrConflict, name):
		return nil, refuse("CCE.01400005/CCE_CM.0410", "the container network CIDR conflicts with that of another cluster")
	case len(twins) > 0 && !s.fires(duplicateNames, name):
		return nil, refuse("CCE.01409001", "cluster %s already exists", name)
	case s.world.Fire(frame.NoQuota, name):
		return nil, refuse("CCE.01400007", "insufficient cluster quota")
	}

	ready := c.Now.Add(s.world.Takes(frame.ClusterCreate, clusterCreateTime))
	cl := newCluster(c.project, name, spec, c.Now)
	cl.Alias, cl.Request = cmp.Or(req.Metadata.Alias, name), frame.Blank(c.Body, "privateKey", "password")
	if s.name == huawei {
		cl.Spec.Encryption.Mode = cmp.Or(spec.Encryption.Mode, "Default")
		if cl.Minor >= nftablesMinor {
			cl.Spec.KubeProxyMode = cmp.Or(spec.KubeProxyMode, "nftables")
		}
	}
	cl.Timezone = req.Metadata.Timezone
	appear := ready.Add(s.world.Scale(staleStatus))
	cl.preinstall(c.project, appear, appear.Add(s.world.Scale(addonTime)))
	if cl.Minor >= exampleMinor && s.fires(newerAddons, name) {
		for _, a := range cl.Addons {
			t, _ := findTemplate(a.Template)
			a.Version, section(a.Values, "basic")["image_version"] = t.newer, t.newer
		}
	}
	c.cluster = cl
	cl.Operation = &operation{Phase: "Creating", Ends: ready, JobID: s.startJob(c, "CreateCluster", cl.ID, ready, "")}
	c.Record(frame.Event{Cluster: name, Kind: "cluster", Name: name, ID: cl.ID, Action: "create"})
	view := s.viewCluster(c, cl)
	if spec.BillingMode == prepaid {
		view.Metadata.UID = "" // there is only an order as yet
	}
	return view, s.timeOut(cl)
}

// timeOut plays a gateway that gives up on a create while the service carries on.
func (s *service) timeOut(cl *cluster) error {
	if !s.fires(createTimeout, cl.Name) {
		return nil
	}
	s.save(cl)
	return &frame.Error{Status: http.StatusGatewayTimeout, Cause: frame.Internal}
}

// newCluster fills in a checked spec as the service does.
func newCluster(p *project, name string, spec clusterSpec, now time.Time) *cluster {
	cl := &cluster{ID: frame.UUID(), Name: name, Project: p.ID, Created: now, Minor: newestMinor}
	cl.EIP = textParam(spec.ExtendParam, "clusterExternalIP")
	if m, ok := parseVersion(spec.Version); ok {
		cl.Minor = m
	}
	for i := range masterCount(spec.Flavor) {
		zone := cmp.Or(textParam(spec.ExtendParam, "clusterAZ"), p.region.zones[0])
		if len(spec.Masters) > 0 {
			zone = spec.Masters[i].Zone
		} else if zone == "multi_az" {
			zone = p.region.zones[i%len(p.region.zones)]
		}
		cl.MasterZones = append(cl.MasterZones, zone)
	}
	network := &spec.ContainerNetwork
	if network.Mode != "eni" {
		if len(network.CIDRs) == 0 {
			network.CIDRs = []cidrBlock{{cmp.Or(network.CIDR, "172.16.0.0/16")}}
		}
		network.CIDR = network.CIDRs[0].CIDR
	}
	spec.Type, spec.Category = cmp.Or(spec.Type, "VirtualMachine"), categoryOf(network.Mode)
	spec.ServiceCIDR = cmp.Or(spec.ServiceNetwork.IPv4CIDR, spec.ServiceCIDR, "10.247.0.0/16")
	spec.KubeProxyMode = cmp.Or(spec.KubeProxyMode, "iptables")
	spec.HostNetwork.SecurityGroup = cmp.Or(spec.HostNetwork.SecurityGroup, frame.UUID())
	spec.Authentication = authentication{Mode: cmp.Or(spec.Authentication.Mode, "rbac")}
	spec.ExtendParam = withDefaults(spec.ExtendParam, map[string]json.RawMessage{"kubernetes.io/cpuManagerPolicy": []byte(`"none"`)})
	cl.Spec = spec
	return cl
}

func withDefaults[V any](given, defaults map[string]V) map[string]V {
	maps.Copy(defaults, given)
	return defaults
}

// viewCluster shows the service's own labels and annotations: the user's are never stored.
func (s *service) viewCluster(c *call, cl *cluster) clusterView {
	spec, status := cl.Spec, clusterStatus{Phase: s.phase(cl, c.Now)}
	spec.Version, spec.LegacyVersion, spec.PlatformVersion = cl.Minor.String(), cl.Minor.exact(cl.Patched), "cce.5.0"
	spec.ExtendParam = withoutOrder(spec.ExtendParam)
	if s.name == otc {
		spec.Tags = nil
	} else {
		spec.ServiceNetwork.IPv4CIDR = spec.ServiceCIDR
	}
	if op := cl.Operation; op != nil {
		status.JobID = op.JobID
		if op.Fails && op.Phase == "Deleting" && !c.Now.Before(op.Ends) && c.Query("errorStatus") != "" {
			status.Phase, status.Reason = "Error", deleteFailure
		}
	}
	if status.Phase != "Creating" {
		status.Endpoints = s.endpoints(cl)
	}
	if s.on(statusConditions) {
		status.Conditions = []byte(`[{"type":"ClusterCertificateExpired","status":"False","lastProbeTime":null},{"type":"ElasticPublicIP","status":"UNBOUND"}]`)
		status.Health = []byte(`{"score":100,"checks":[]}`)
	}
	return clusterView{Kind: "Cluster", APIVersion: "v3", Spec: spec, Status: status, Metadata: metadata{
		Name: cl.Name, UID: cl.ID, Alias: cl.Alias, Timezone: cl.Timezone,
		CreationTimestamp: stamp(cl.Created), UpdateTimestamp: stamp(cl.Created),
		Labels:      map[string]string{"FeatureGates": "elbv3,SupportClientCertificateRevocation"},
		Annotations: map[string]string{"jobid": status.JobID, "resourceJobId": ""},
	}}
}

func (cl *cluster) externalURL() string { return "https://" + cl.EIP + ":5443" }

// endpoints are a list on Huawei Cloud and an object on OTC, which Huawei's SDK cannot decode.
func (s *service) endpoints(cl *cluster) json.RawMessage {
	shape, entry := "[%s]", `{"url":%[2]q,"type":%[1]q}`
	internal, external := "Internal", "External"
	var entries []string
	if s.on(endpointsArray) {
		entry = "{%q:%q}"
	} else if s.name == otc {
		shape, entry, internal, external = "{%s}", "%q:%q", "internal", "external"
		entries = append(entries, fmt.Sprintf(entry, "external_otc", "https://"+cl.ID+"."+s.regionOf(cl).host()))
	}
	entries = append(entries, fmt.Sprintf(entry, internal, internalURL))
	if cl.EIP != "" {
		entries = append(entries, fmt.Sprintf(entry, external, cl.externalURL()))
	}
	return fmt.Appendf(nil, shape, strings.Join(entries, ","))
}

func (s *service) regionOf(cl *cluster) *region {
	return s.projects[slices.IndexFunc(s.projects, func(p *project) bool { return p.ID == cl.Project })].region
}

func (s *service) listClusters(c *call) (any, error) {
	var views []clusterView
	for _, cl := range s.living(c.Now, func(cl *cluster) bool { return cl.Project == c.project.ID && s.world.Visible(cl.Created, c.Now) }) {
		views = append(views, s.viewCluster(c, cl))
	}
	return listOf("Cluster", views), nil
}

func (s *service) showCluster(c *call) (any, error) { return s.viewCluster(c, c.cluster), nil }

// clusterUpdate holds all that can change in place; the rest of a spec is ignored.
type clusterUpdate struct {
	Description        *string          `json:"description"`
	CustomSAN          []string         `json:"customSan"`
	ContainerNetwork   containerNetwork `json:"containerNetwork"`
	HostNetwork        hostNetwork      `json:"hostNetwork"`
	ENINetwork         eniNetwork       `json:"eniNetwork"`
	AgencyName         string           `json:"agencyName"`
	DeletionProtection *bool            `json:"deletionProtection"`
}

// valueOr returns what p points to, or kept if it is nil.
func valueOr[T any](p *T, kept T) T {
	if p == nil {
		return kept
	}
	return *p
}

func (s *service) updateCluster(c *call) (any, error) {
	req, err := frame.Decode[request[clusterUpdate]](c.Call)
	if err := cmp.Or(err, s.usable(c, "CCE.01403004")); err != nil {
		return nil, err
	}
	cl, update := c.cluster, req.Spec
	added := update.ContainerNetwork.CIDRs
	switch description := valueOr(update.Description, ""); {
	case len(description) > maxDescription || strings.ContainsAny(description, `~$%^&*<>[]{}()'"#\`):
		return nil, invalid("the description is longer than %d bytes or holds a forbidden character", maxDescription)
	case len(added) > 0 && cl.Spec.ContainerNetwork.Mode != "vpc-router":
		return nil, invalid("only a vpc-router cluster can gain container CIDRs")
	case slices.ContainsFunc(added, func(b cidrBlock) bool { return slices.Contains(cl.Spec.ContainerNetwork.CIDRs, b) }):
		return nil, refuse("CCE.01400005/CCE_CM.0410", "the container network CIDR conflicts with one that the cluster has")
	}
	if err := checkCIDRs(added); err != nil {
		return nil, err
	}
	if given := update.ENINetwork.Subnets; len(given) > 0 {
		dropped := slices.ContainsFunc(cl.Spec.ENINetwork.Subnets,
			func(old eniSubnet) bool { return !slices.Contains(given, old) })
		if dropped || slices.ContainsFunc(given, eniSubnet.unknown) {
			return nil, invalid("eniNetwork.subnets can only gain IPv4 subnets of the vpc")
		}
	}
	spec := &cl.Spec
	description := valueOr(update.Description, spec.Description)
	c.recordCluster(markOrUpdate(cl.owner(), ownerIn(description, spec.Tags)), false)
	spec.Description, spec.ContainerNetwork.CIDRs = description, append(spec.ContainerNetwork.CIDRs, added...)
	if update.CustomSAN != nil {
		spec.CustomSAN = update.CustomSAN
	}
	if s.name == huawei {
		cl.Alias, spec.AgencyName = cmp.Or(req.Metadata.Alias, cl.Alias), cmp.Or(update.AgencyName, spec.AgencyName)
		spec.HostNetwork.SecurityGroup = cmp.Or(update.HostNetwork.SecurityGroup, spec.HostNetwork.SecurityGroup)
		spec.DeletionProtection = valueOr(update.DeletionProtection, spec.DeletionProtection)
		if len(update.ENINetwork.Subnets) > 0 {
			spec.ENINetwork.Subnets = update.ENINetwork.Subnets
		}
	}
	return s.viewCluster(c, cl), nil
}

func markOrUpdate(ownerBefore, ownerAfter string) string {
	if ownerBefore != ownerAfter {
		return "mark"
	}
	return "update"
}

const deleteFailure = "the node security group is still in use"

func (s *service) deleteCluster(c *call) (any, error) {
	cl := c.cluster
	for _, option := range []string{"evs", "efs", "obs", "sfs", "sfs30", "eni", "net"} {
		if value := c.Query("delete_" + option); !slices.Contains([]string{"", "true", "block", "try", "false", "skip"}, value) {
			return nil, invalid("delete_%s cannot be %q", option, value)
		}
	}
	policies := []string{"", "Retain", "Delete_Log_Group", "Delete_Master_Log_Stream"}
	if policy := c.Query("lts_reclaim_policy"); !slices.Contains(policies, policy) {
		return nil, invalid("lts_reclaim_policy cannot be %q", policy)
	}
	failedBefore := cl.Operation != nil && !c.Now.Before(cl.Operation.Ends)
	switch err := s.usable(c, "CCE.01403005"); {
	case err != nil && !failedBefore:
		return nil, err
	case cl.Spec.BillingMode == prepaid:
		return nil, invalid("a prepaid cluster is deleted by ending its subscription")
	case cl.Spec.DeletionProtection:
		return nil, refuse("CCE.01400034", "deletion protection is enabled for the cluster")
	case cl.count(c.Now, frame.Booting) > 0:
		return nil, refuse("CCE.01400024", "the cluster cannot be deleted while a node is being created")
	}
	view := s.viewCluster(c, cl) // the answer still shows the old phase
	op := &operation{Phase: "Deleting", Ends: c.Now.Add(s.world.Takes("cluster-delete", clusterDeleteTime)), Fails: s.fires(deleteFails, cl.Name)}
	failure := ""
	if op.Fails {
		failure = deleteFailure
	}
	op.JobID = s.startJob(c, "DeleteCluster", cl.ID, op.Ends, failure)
	cl.Operation, view.Status.JobID = op, op.JobID
	c.recordCluster("delete", cl.count(c.Now, frame.Ready) > 0)
	return view, nil
}

// withoutOrder drops the terms of a subscription, which only the answer to a create repeats.
func withoutOrder(params map[string]json.RawMessage) map[string]json.RawMessage {
	kept := maps.Clone(params)
	for _, key := range []string{"periodType", "periodNum", "isAutoRenew", "isAutoPay"} {
		delete(kept, key)
	}
	return kept
}
