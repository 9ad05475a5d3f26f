package spec

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOCIChecks(t *testing.T) {
	const pool, zone = "spec.pools[1]", "spec.pools[1].zones[1]"
	autoscale := func(s *Spec) { s.Pools[1].SizePerZone, s.Pools[1].Autoscale = nil, &Autoscale{Min: 1, Max: 3} }
	for name, test := range map[string]struct {
		edit func(*Spec)
		want []string
	}{
		"the example":            {func(*Spec) {}, nil},
		"no block":               {func(s *Spec) { s.OCI = nil }, []string{"spec.oci"}},
		"a region's key":         {func(s *Spec) { s.Region = "iad" }, []string{"spec.region"}},
		"a control plane":        {func(s *Spec) { s.ControlPlane = &ControlPlane{} }, []string{"spec.controlPlane"}},
		"the root compartment":   {func(s *Spec) { s.OCI.Compartment = "ocid1.tenancy.oc1..aaaa" }, nil},
		"a regional OCID":        {func(s *Spec) { s.OCI.VCN = "ocid1.vcn.oc1.eu-zurich-1.aaaa" }, nil},
		"an OCID of other kind":  {func(s *Spec) { s.OCI.VCN = s.OCI.Endpoint.Subnet }, []string{"spec.oci.vcn"}},
		"a path in an OCID":      {func(s *Spec) { s.OCI.Endpoint.NSGs[0] += "/../x" }, []string{"spec.oci.endpoint.nsgs[0]"}},
		"no endpoint":            {func(s *Spec) { s.OCI.Endpoint = nil }, []string{"spec.oci.endpoint"}},
		"basic with no endpoint": {func(s *Spec) { s.OCI.Type, s.OCI.Endpoint, s.Addons = "basic", nil, nil }, nil},
		"basic with addons":      {func(s *Spec) { s.OCI.Type = "basic" }, []string{"spec.addons"}},
		"an address for a CIDR":  {func(s *Spec) { s.OCI.PodCIDR = "10.1.2.3/16" }, []string{"spec.oci.podCIDR"}},
		"ranges that overlap":    {func(s *Spec) { s.OCI.PodCIDR, s.OCI.ServiceCIDR = "10.0.0.0/8", "10.96.0.0/16" }, []string{"spec.oci.serviceCIDR"}},
		"native with no subnets": {func(s *Spec) { s.OCI.CNI = "vcn-native" }, []string{"spec.pools[0].oci.podSubnets", pool + ".oci.podSubnets"}},
		"pods with flannel":      {func(s *Spec) { s.Pools[1].OCI.MaxPodsPerNode = new(31) }, []string{pool + ".oci.maxPodsPerNode"}},
		"taints":                 {func(s *Spec) { s.Pools[1].Taints = []Taint{{Key: "a", Effect: "NoSchedule"}} }, nil},
		"taints in a closed script": {func(s *Spec) {
			s.Pools[1].Taints, s.Pools[1].OCI.UserData = []Taint{{Key: "a", Effect: "NoSchedule"}}, "oke-install.sh"
		}, []string{pool + ".taints"}},
		"two scripts": {func(s *Spec) {
			s.Pools[1].OCI.UserData, s.Pools[1].OCI.Metadata = "a", Values{"user_data": "YQ=="}
		}, []string{pool + ".oci.metadata.user_data"}},
		"a number in metadata":   {func(s *Spec) { s.Pools[1].OCI.Metadata = Values{"a": 1.0} }, []string{pool + ".oci.metadata.a"}},
		"a tag with a period":    {func(s *Spec) { s.Tags = map[string]string{"a.b": "c"} }, []string{"spec.tags.a.b"}},
		"oidc with no provider":  {func(s *Spec) { s.OCI.OIDC = &OCIOIDC{Enabled: new(true)} }, []string{"spec.oci.oidc"}},
		"an external autoscaler": {func(s *Spec) { autoscale(s); s.Pools[1].Autoscale.External = true }, nil},
		"too many nodes in all":  {func(s *Spec) { s.Pools[1].SizePerZone = new(501) }, []string{pool + ".sizePerZone"}},
		"flex with no ocpus":     {func(s *Spec) { s.Pools[1].OCI = nil }, []string{pool + ".oci.ocpus"}},
		"a fixed shape, sized":   {func(s *Spec) { s.Pools[1].Flavor = "VM.Standard2.2" }, []string{pool + ".oci.ocpus", pool + ".oci.memoryGB"}},
		"a small boot volume":    {func(s *Spec) { s.Pools[1].OCI.BootVolumeGB = new(int64(49)) }, []string{pool + ".oci.bootVolumeGB"}},
		"a private key":          {func(s *Spec) { s.Pools[1].OCI.SSHPublicKey = "BEGIN OPENSSH PRIVATE KEY" }, []string{pool + ".oci.sshPublicKey"}},
		"a grace in seconds":     {func(s *Spec) { s.Pools[1].OCI.Drain = &OCIDrain{GracePeriod: new(Duration(90 * time.Second))} }, nil},
		"a grace over an hour": {func(s *Spec) { s.Pools[1].OCI.Drain = &OCIDrain{GracePeriod: new(Duration(61 * time.Minute))} },
			[]string{pool + ".oci.drain.gracePeriod"}},
		"a zone's full name":      {func(s *Spec) { s.Pools[1].Zones[1].Name = "Uocm:US-ASHBURN-AD-2" }, nil},
		"one zone by two names":   {func(s *Spec) { s.Pools[1].Zones[1].Name = "us-ashburn-ad-1" }, []string{zone + ".name"}},
		"another cloud's zone":    {func(s *Spec) { s.Pools[1].Zones[1].Name = "us-south-1" }, []string{zone + ".name"}},
		"a zone with no subnet":   {func(s *Spec) { s.Pools[1].Zones[1].Subnet = "" }, []string{zone + ".subnet"}},
		"nodes with balancers":    {func(s *Spec) { s.Pools[1].Zones[1].Subnet = s.OCI.LoadBalancerSubnets[0] }, []string{zone + ".subnet"}},
		"autoscale with no addon": {autoscale, []string{pool + ".autoscale"}},
		"autoscale":               {func(s *Spec) { autoscale(s); s.Addons = []Addon{{Name: "ClusterAutoscaler"}} }, nil},
		"autoscale overruled": {func(s *Spec) {
			autoscale(s)
			s.Addons = []Addon{{Name: "ClusterAutoscaler", Values: Values{"nodes": "1:2:x"}}}
		}, []string{pool + ".autoscale"}},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, strings.Join(test.want, " "), refusedAfter(t, "../examples/oci.yaml", test.edit))
		})
	}
}
