package cloud

// CCEAccount is the cce block of an account, for Huawei Cloud and Open Telekom
// Cloud. It gives at most one of an access key, a token, a password and an entry
// of clouds.yaml.
type CCEAccount struct {
	AccessKey *Source `json:"accessKey,omitempty"`
	SecretKey *Source `json:"secretKey,omitempty"`
	// SecurityToken goes with a temporary access key.
	SecurityToken *Source `json:"securityToken,omitempty"`

	// Token is an IAM token that is scoped to the project.
	Token *Source `json:"token,omitempty"`

	Username string  `json:"username,omitempty"`
	Password *Source `json:"password,omitempty"`
	// Domain is the name of the account that the user belongs to.
	Domain string `json:"domain,omitempty"`

	// Cloud names an entry of CloudsFile, or of the clouds.yaml that OpenStack's tools would find.
	Cloud      string `json:"cloud,omitempty"`
	CloudsFile string `json:"cloudsFile,omitempty"`

	// ProjectID or ProjectName picks the project. The default is the one named as
	// the region is. An id that is given empty is refused, not defaulted.
	ProjectID   *string `json:"projectId,omitempty"`
	ProjectName string  `json:"projectName,omitempty"`

	// Agency and AgencyDomain name an agency of another account to act as, and
	// DelegatedProject the project there.
	Agency           string `json:"agency,omitempty"`
	AgencyDomain     string `json:"agencyDomain,omitempty"`
	DelegatedProject string `json:"delegatedProject,omitempty"`

	Endpoints CCEEndpoints `json:"endpoints,omitzero"`
}

// CCEEndpoints replace the cloud's hosts with https URLs, in which {region} stands for the region.
type CCEEndpoints struct {
	CCE string `json:"cce,omitempty"`
	IAM string `json:"iam,omitempty"`
	// ECS and VPC are read for flavors, zones, subnets and elastic IPs.
	ECS string `json:"ecs,omitempty"`
	VPC string `json:"vpc,omitempty"`
}
