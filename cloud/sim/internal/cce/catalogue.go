package cce

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	huawei = "huawei"
	otc    = "otc"

	exampleVPC       = "5d3c1f0a-7b1e-4c55-9a60-1f2e3d4c5b6a"
	exampleENISubnet = "2b3c4d5e-6f70-4a81-92a3-b4c5d6e7f809"
	exampleKeyPair   = "slipway"
	exampleEIP       = "203.0.113.10"
	secondEIP        = "203.0.113.11"
	exampleKMSKey    = "7c1e9a52-3b4d-4f60-8a7b-5c6d7e8f9a0b"
	secondENISubnet  = "3c4d5e6f-7081-4b92-a3b4-c5d6e7f8091a"

	oldestMinor   = 32
	exampleMinor  = 34
	nftablesMinor = 35
	newestMinor   = 36

	prepaid = 1 // a billingMode
)

var (
	exampleSubnets = []string{"8e7f6a5b-4c3d-4e2f-8a1b-0c9d8e7f6a5b", "9f8a7b6c-5d4e-4f3a-9b2c-1d0e9f8a7b6c"}
	eniSubnets     = []string{exampleENISubnet, secondENISubnet} // the IPv4 subnet of each
	elasticIPs     = []string{exampleEIP, secondEIP}
	diskTypes      = []string{"SAS", "SSD", "GPSSD", "ESSD", "GPSSD2", "ESSD2"}
	nodeLimits     = map[string]int{"small": 50, "medium": 200, "large": 1000, "xlarge": 2000}
	versionPattern = regexp.MustCompile(`^v1\.(\d\d)(\.\d+(-r\d+)?)?$`)
)

type region struct {
	name   string
	domain string   // what follows the service's name in its host
	iam    []string // the hosts on which IAM answers for it
	zones  []string
}

func (r *region) host() string { return "cce." + r.domain }

// dialect is what one of the two clouds offers.
type dialect struct {
	name           string
	hosts          []string // patterns of the regional CCE hosts
	iamHosts       []string
	regions        []*region // the first is the default
	clusterFlavors []string
	nodeFamilies   []string
	systems        []string
	maxCertDays    int
}

var dialects = map[string]dialect{
	huawei: {
		name:     huawei,
		hosts:    []string{"cce.{region}.myhuaweicloud.{tld}"},
		iamHosts: []string{"iam.myhuaweicloud.{tld}", "iam.{region}.myhuaweicloud.{tld}"},
		regions: []*region{
			huaweiRegion("ap-southeast-3", "com"), huaweiRegion("ap-southeast-1", "com"),
			huaweiRegion("cn-north-4", "com"), huaweiRegion("eu-west-101", "eu"),
		},
		clusterFlavors: []string{"cce.s1.small", "cce.s1.medium", "cce.s1.large", "cce.s2.small", "cce.s2.medium", "cce.s2.large", "cce.s2.xlarge"},
		nodeFamilies:   []string{"s6", "c6", "c7"},
		systems:        []string{"Huawei Cloud EulerOS 2.0", "EulerOS 2.9", "Ubuntu 22.04"},
		maxCertDays:    1827,
	},
	otc: {
		name:     otc,
		hosts:    []string{"cce.{region}.otc.t-systems.com", "cce.{region}.sc.otc.t-systems.com"},
		iamHosts: []string{"iam.{region}.otc.t-systems.com", "iam-pub.{region}.sc.otc.t-systems.com"},
		regions: []*region{otcRegion("eu-de"), otcRegion("eu-nl"), {
			name: "eu-ch2", domain: "eu-ch2.sc.otc.t-systems.com",
			iam: []string{"iam-pub.eu-ch2.sc.otc.t-systems.com"}, zones: []string{"eu-ch2a", "eu-ch2b"},
		}},
		clusterFlavors: []string{"cce.s1.small", "cce.s1.medium", "cce.s2.small", "cce.s2.medium", "cce.s2.large", "cce.s2.xlarge"},
		nodeFamilies:   []string{"s2", "s3", "c4"},
		systems:        []string{"HCE OS 2.0", "EulerOS 2.9", "Ubuntu 22.04"},
		maxCertDays:    1825,
	},
}

func huaweiRegion(name, tld string) *region {
	domain := name + ".myhuaweicloud." + tld
	return &region{name, domain, []string{"iam." + domain, "iam.myhuaweicloud." + tld}, []string{name + "a", name + "b", name + "c"}}
}

func otcRegion(name string) *region {
	domain := name + ".otc.t-systems.com"
	return &region{name, domain, []string{"iam." + domain}, []string{name + "-01", name + "-02", name + "-03"}}
}

func (d dialect) region(name string) *region {
	for _, r := range d.regions {
		if r.name == name {
			return r
		}
	}
	return nil
}

func (d dialect) nodeFlavors() []string {
	var flavors []string
	for _, family := range d.nodeFamilies {
		for _, size := range []string{"large", "xlarge", "2xlarge", "4xlarge"} {
			flavors = append(flavors, family+"."+size+".2", family+"."+size+".4")
		}
	}
	return flavors
}

func masterCount(flavor string) int {
	if strings.HasPrefix(flavor, "cce.s2.") {
		return 3
	}
	return 1
}

func nodeLimit(flavor string) int { return nodeLimits[flavor[strings.LastIndex(flavor, ".")+1:]] }

// minor is a Kubernetes version: 34 is v1.34.
type minor int

func parseVersion(version string) (minor, bool) {
	m := versionPattern.FindStringSubmatch(version)
	if m == nil {
		return 0, false
	}
	n, _ := strconv.Atoi(m[1])
	return minor(n), n >= oldestMinor && n <= newestMinor
}

func (m minor) String() string { return fmt.Sprintf("v1.%d", int(m)) }

func (m minor) release() string { return m.String() + ".5" }

func patchName(latest bool) string {
	if latest {
		return "r10"
	}
	return "r2"
}

func (m minor) exact(patched bool) string { return m.release() + "-" + patchName(patched) }
