package ibm

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// features are a cluster's optional settings. The zero value is a new cluster's.
type features struct {
	KMS                                  *kmsRequest
	ImageSecurity, OutboundOpen          bool
	InsecureByDefault                    bool // it is older than IBM's security groups for each cluster
	NetworkPlugin, Offering, COSInstance string
	SecurityGroups, Subnets              []string
	NoSubnet                             bool
}

type featuresView struct {
	Features struct {
		KeyProtect bool `json:"keyProtectEnabled"`
	} `json:"features"`
	Outbound        string `json:"outboundTrafficProtection,omitempty"`
	SecureByDefault bool   `json:"secureByDefault"`
	NetworkPlugin   string `json:"networkPlugin,omitempty"`
	Offering        string `json:"offering,omitempty"`
}

func (f features) view(cl *cluster) featuresView {
	var v featuresView
	v.Features.KeyProtect = f.KMS != nil
	if cl.Classic {
		return v
	}
	v.NetworkPlugin, v.Offering = cmp.Or(f.NetworkPlugin, "Calico"), cmp.Or(f.Offering, cl.platform().name)
	v.SecureByDefault, v.Outbound = !f.InsecureByDefault, "enabled"
	if f.OutboundOpen || f.InsecureByDefault {
		v.Outbound = "disabled"
	}
	return v
}

func (f features) check(cl *cluster) error {
	switch {
	case cl.OpenShift && !cl.Classic && f.COSInstance == "":
		return frame.Errorf(http.StatusBadRequest, "E7278",
			"An OpenShift cluster in a VPC needs a Cloud Object Storage instance.")
	case f.COSInstance != "" && (!cl.OpenShift || !strings.Contains(f.COSInstance, ":cloud-object-storage:")):
		return invalid("cosInstanceCRN is for OpenShift, and must name a Cloud Object Storage instance.")
	case !slices.Contains([]string{"", "Calico", "OVNKubernetes"}, f.NetworkPlugin):
		return invalid("The network plugin %q is not known.", f.NetworkPlugin)
	case f.NetworkPlugin == "OVNKubernetes" && (!cl.OpenShift || cl.Minor < 20):
		return invalid("OVNKubernetes needs OpenShift 4.20 or later.")
	case f.Offering != "" && !strings.HasPrefix(f.Offering, cl.platform().name):
		return invalid("The offering %q does not go with this version.", f.Offering)
	case cl.OpenShift && cl.Classic && !cl.Public:
		return invalid("A classic OpenShift cluster needs its public service endpoint.")
	}
	return checkSecurityGroups(f.SecurityGroups)
}

var securityGroupID = regexp.MustCompile(`^(cluster|r\d{3}-[\w-]+)$`)

func checkSecurityGroups(ids []string) error {
	for _, id := range ids {
		if !securityGroupID.MatchString(id) {
			return invalid("The security group %q could not be found.", id)
		}
	}
	return nil
}

type kmsRequest struct {
	Instance        string `json:"instance_id"`
	Key             string `json:"crk_id"`
	Account         string `json:"account_id,omitempty"`
	PrivateEndpoint bool   `json:"private_endpoint"`
}

func (s *service) enableKMS(r *request) error {
	req, err := frame.Decode[kmsRequest](r.Call)
	if err := cmp.Or(err, checkKey(req.Instance, req.Key)); err != nil {
		return err
	}
	r.cluster.KMS, r.cluster.Refreshed = &req, r.Now.Add(s.world.Scale(refreshTime))
	return nil
}

func checkKey(instance, key string) error {
	if instance == "" || key == "" || strings.Contains(instance+key, ":") {
		return invalid("A root key is named by its own id and that of its instance.")
	}
	return nil
}

func setImageSecurity(on bool) clusterHandler {
	return onMaster(func(r *request) error {
		r.cluster.ImageSecurity = on
		return nil
	})
}

func setOutboundProtection(r *request) error {
	req, err := frame.Decode[struct{ Operation string }](r.Call)
	switch {
	case err != nil:
		return err
	case r.cluster.InsecureByDefault:
		return invalid("Outbound traffic protection needs a cluster that is secure by default.")
	case req.Operation != "enable-outbound-protection" && req.Operation != "disable-outbound-protection":
		return invalid("The operation %q is not known.", req.Operation)
	}
	r.cluster.OutboundOpen = req.Operation == "disable-outbound-protection"
	return nil
}

func enableSecureByDefault(r *request) error {
	req, err := frame.Decode[struct{ DisableOutboundTrafficProtection bool }](r.Call)
	switch {
	case err != nil:
		return err
	case !r.cluster.InsecureByDefault:
		return invalid("The cluster is secure by default already.")
	}
	r.cluster.InsecureByDefault, r.cluster.OutboundOpen = false, req.DisableOutboundTrafficProtection
	return nil
}

var classicSubnetID = regexp.MustCompile(`^\d+$`)

func addSubnet(r *request) error {
	id := r.Var("subnet")
	switch {
	case !classicSubnetID.MatchString(id):
		return invalid("The subnet %q could not be found.", id)
	case slices.Contains(r.cluster.Subnets, id):
		return invalid("The subnet %s is bound to a cluster already.", id)
	}
	r.cluster.Subnets = append(r.cluster.Subnets, id)
	return nil
}

type vlanSubnets struct {
	ID      string      `json:"id"`
	Zone    string      `json:"zone"`
	Subnets []subnetRef `json:"subnets"`
}

type subnetRef struct {
	ID string `json:"id"`
}

// vlanSubnets shows the added subnets on the first private VLAN of the cluster's data centre.
func (cl *cluster) vlanSubnets() []vlanSubnets {
	home, err := zoneNamed(cl.DataCenter, true)
	if err != nil {
		return nil
	}
	subnets := each(cl.Subnets, func(id string) subnetRef { return subnetRef{id} })
	return []vlanSubnets{{home.privateVLANs()[0], home.id, subnets}}
}

type albView struct {
	ID      string `json:"albID"`
	Type    string `json:"albType"`
	Zone    string `json:"zone"`
	Enabled bool   `json:"enable"`
	State   string `json:"state"`
}

// listALBs gives a public load balancer for each zone. OpenShift has routers instead.
func listALBs(r *request) (frame.Reply, error) {
	cl := r.cluster
	view := struct {
		ID     string    `json:"id"`
		Region string    `json:"region"`
		ALBs   []albView `json:"alb"`
	}{ID: cl.ID, Region: cl.Region}
	if !cl.OpenShift {
		view.ALBs = each(cl.zoneNames(), func(zone string) albView {
			return albView{"public-cr" + cl.ID + "-" + zone, "public", zone, true, "enabled"}
		})
	}
	return ok(view)
}
