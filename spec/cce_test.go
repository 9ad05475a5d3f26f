package spec

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCCEChecks(t *testing.T) {
	const block, pool, zone = "spec.cce.", "spec.pools[1].", "spec.pools[1].zones[1]."
	secret := &Secret{Name: "pem"}
	autoscale := func(s *Spec) { s.Pools[1].SizePerZone, s.Pools[1].Autoscale = nil, &Autoscale{Min: 1, Max: 3} }
	turbo := func(s *Spec) { s.CCE.NetworkMode, s.CCE.PodSubnets = "eni", []string{s.CCE.Subnet} }
	auth := func(mode string, proxy *CCEProxy) func(*Spec) {
		return func(s *Spec) { s.CCE.Authentication = &CCEAuthentication{Mode: mode, Proxy: proxy} }
	}
	for name, test := range map[string]struct {
		edit func(*Spec)
		want string
	}{
		"the example":              {func(*Spec) {}, ""},
		"no block":                 {func(s *Spec) { s.CCE = nil }, "spec.cce"},
		"a short name":             {func(s *Spec) { s.CloudName = "abc" }, "spec.cloudName"},
		"a region in capitals":     {func(s *Spec) { s.Region = "EU-DE" }, "spec.region"},
		"a name for an id":         {func(s *Spec) { s.CCE.VPC = "main" }, block + "vpc"},
		"one large master":         {func(s *Spec) { s.ControlPlane, s.CCE.Size = nil, "large" }, ""},
		"one large master on OTC":  {func(s *Spec) { s.Cloud, s.ControlPlane, s.CCE.Size = OTC, nil, "large" }, block + "size"},
		"two master zones":         {func(s *Spec) { s.CCE.MasterZones = []string{"a", "b"} }, block + "masterZones"},
		"repeated master zones":    {func(s *Spec) { s.CCE.MasterZones = []string{"a", "b", "a"} }, ""},
		"x509":                     {auth("x509", nil), ""},
		"an unknown mode":          {auth("RBAC", nil), block + "authentication.mode"},
		"a proxy":                  {auth("authenticating_proxy", &CCEProxy{secret, secret, secret}), ""},
		"a proxy's CA alone":       {auth("authenticating_proxy", &CCEProxy{CA: secret}), block + "authentication.proxy"},
		"certificates with rbac":   {auth("rbac", &CCEProxy{secret, secret, secret}), block + "authentication.proxy"},
		"turbo":                    {turbo, ""},
		"turbo with no subnets":    {func(s *Spec) { s.CCE.NetworkMode = "eni" }, block + "podSubnets"},
		"turbo on OTC, no range":   {func(s *Spec) { turbo(s); s.Cloud = OTC }, block + "podCIDR"},
		"ranges that overlap":      {func(s *Spec) { s.CCE.PodCIDR, s.CCE.ServiceCIDR = "10.0.0.0/8", "10.247.0.0/16" }, block + "serviceCIDR"},
		"an address for a range":   {func(s *Spec) { s.CCE.PodCIDR = "10.1.2.3/16" }, block + "podCIDR"},
		"an elastic IP's id":       {func(s *Spec) { s.CCE.PublicIP = s.CCE.VPC }, block + "publicIP"},
		"a repeated SAN":           {func(s *Spec) { s.CCE.CustomSANs = []string{"a.example", "a.example"} }, block + "customSANs[1]"},
		"no room for the marker":   {func(s *Spec) { s.CCE.Description = strings.Repeat("x", 160) }, block + "description"},
		"a marker of one's own":    {func(s *Spec) { s.CCE.Description = "slipway-owner=me" }, block + "description"},
		"brackets":                 {func(s *Spec) { s.CCE.Description = "shop (old)" }, block + "description"},
		"a total":                  {func(s *Spec) { s.Pools[1].SizePerZone, s.Pools[1].Size = nil, new(2) }, pool + "size"},
		"autoscale with no addon":  {autoscale, pool + "autoscale"},
		"autoscale":                {func(s *Spec) { autoscale(s); s.Addons = []Addon{{Name: "autoscaler"}} }, ""},
		"an external autoscaler":   {func(s *Spec) { autoscale(s); s.Pools[1].Autoscale.External = true }, ""},
		"no pools":                 {func(s *Spec) { s.Pools = []Pool{} }, ""},
		"forgotten pools":          {func(s *Spec) { s.Pools = nil }, "spec.pools"},
		"nftables":                 {func(s *Spec) { s.Version, s.CCE.KubeProxyMode = "1.35", "nftables" }, ""},
		"nftables too early":       {func(s *Spec) { s.CCE.KubeProxyMode = "nftables" }, block + "kubeProxyMode"},
		"more ranges in a tunnel":  {func(s *Spec) { s.CCE.MorePodCIDRs = []string{"172.21.0.0/16"} }, block + "morePodCIDRs"},
		"a slash in a tag":         {func(s *Spec) { s.Tags = map[string]string{"a/b": "c"} }, "spec.tags.a/b"},
		"a key for secrets on OTC": {func(s *Spec) { s.Cloud, s.Encryption = OTC, &Encryption{s.CCE.VPC} }, "spec.encryption.secretsKey"},
		"a pool's own version":     {func(s *Spec) { s.Pools[1].Version = "1.33" }, pool + "version"},
		"a long script":            {func(s *Spec) { s.Pools[1].CCE.PreInstall = strings.Repeat("x", 7700) }, pool + "cce.postInstall"},
		"iops on a plain disk":     {func(s *Spec) { s.Pools[1].CCE.RootVolume.IOPS = 3000 }, pool + "cce.rootVolume.iops"},
		"no login":                 {func(s *Spec) { s.Pools[1].CCE = nil }, pool + "cce.keyPair"},
		"a password":               {func(s *Spec) { s.Pools[1].CCE = &CCEPool{Password: secret} }, ""},
		"a password on OTC":        {func(s *Spec) { s.Cloud, s.Pools[1].CCE = OTC, &CCEPool{Password: secret} }, pool + "cce.password"},
		"a small disk":             {func(s *Spec) { s.Pools[1].CCE.DataVolumes[0].SizeGB = 99 }, pool + "cce.dataVolumes[0].sizeGB"},
		"the cloud's own label":    {func(s *Spec) { s.Pools[1].Labels["cce.cloud.com/x"] = "y" }, pool + "labels.cce.cloud.com/x"},
		"any zone":                 {func(s *Spec) { s.Pools[1].Zones[1].Name = "random" }, ""},
		"another cloud's zone":     {func(s *Spec) { s.Pools[1].Zones[1].Name = "AD-1" }, zone + "name"},
		"a long name with its zone": {func(s *Spec) { s.Pools[1].Name, s.Pools[1].Zones[0].CloudName = strings.Repeat("p", 35), "short" },
			zone + "cloudName"},
		"values with no section": {func(s *Spec) { s.Addons[0].Values = Values{"logLevel": "2"} }, "spec.addons[0].values.logLevel"},
		"a flavor as text":       {func(s *Spec) { s.Addons[0].Values = Values{"flavor": "HA"} }, "spec.addons[0].values.flavor"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.want, refusedAfter(t, "../examples/huawei.yaml", test.edit))
		})
	}
}
