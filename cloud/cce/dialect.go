package cce

// dialect is how the two clouds differ.
type dialect struct {
	title string
	// region is one that most accounts have.
	region string
	hosts  func(region string) (cce, iam string)
	// huaweiTools means that the variables and files of Huawei's SDK and provider apply.
	huaweiTools bool
	defaultOS   string
	noUpgrade   string

	// clusterHostFirst means that the documented host for addons is the cluster's own.
	clusterHostFirst bool
	// onePodSubnet means that a Turbo network is one subnet with its range, not a list.
	onePodSubnet bool
	// keepsCounts means that a pool's update, and a node's deletion, can be told to leave the count alone.
	keepsCounts bool
	// updatesTemplates means that a pool's update takes more of its template than labels, taints and tags.
	updatesTemplates bool
	// showsTags means that a read of a cluster holds its tags.
	showsTags bool
}

var huawei = &dialect{
	title:  "Huawei Cloud",
	region: "ap-southeast-3",
	hosts: func(region string) (cce, iam string) {
		domain := region + ".myhuaweicloud.com"
		if region == "eu-west-101" {
			domain = region + ".myhuaweicloud.eu"
		}
		return "cce." + domain, "iam." + domain
	},
	huaweiTools:      true,
	defaultOS:        "Huawei Cloud EulerOS 2.0",
	keepsCounts:      true,
	updatesTemplates: true,
	showsTags:        true,
}

var otc = &dialect{
	title:  "Open Telekom Cloud",
	region: "eu-de",
	hosts: func(region string) (cce, iam string) {
		if region == "eu-ch2" {
			return "cce.eu-ch2.sc.otc.t-systems.com", "iam-pub.eu-ch2.sc.otc.t-systems.com"
		}
		domain := region + ".otc.t-systems.com"
		return "cce." + domain, "iam." + domain
	},
	defaultOS:        "HCE OS 2.0",
	noUpgrade:        "Open Telekom Cloud has no API for upgrades, only its console",
	clusterHostFirst: true,
	onePodSubnet:     true,
}
