package cloud

// VKCSAccount is the vkcs block of an account. What it leaves out comes from
// its clouds.yaml entry or else from the OS_ variables, if those are for VK Cloud.
type VKCSAccount struct {
	Username string  `json:"username,omitempty"`
	Password *Source `json:"password,omitempty"`
	// Token stands in for a user and a password, and cannot be renewed.
	Token     *Source `json:"token,omitempty"`
	ProjectID string  `json:"projectId,omitempty"`
	// UserDomain is the name of the user's domain. The default is users.
	UserDomain string `json:"userDomain,omitempty"`
	// AuthURL is Keystone's. The default is the region's.
	AuthURL string `json:"authUrl,omitempty"`

	// CloudsFile is the path of a clouds.yaml, and Cloud the name of an entry in it.
	CloudsFile string `json:"cloudsFile,omitempty"`
	Cloud      string `json:"cloud,omitempty"`

	Endpoints VKCSEndpoints `json:"endpoints,omitzero"`
}

// VKCSEndpoints are https URLs that replace those of Keystone's catalog.
type VKCSEndpoints struct {
	// ManagedK8s is generation 2.
	ManagedK8s string `json:"managedK8s,omitempty"`
	// ContainerInfra and Addons are generation 1.
	ContainerInfra string `json:"containerInfra,omitempty"`
	Addons         string `json:"addons,omitempty"`
	Compute        string `json:"compute,omitempty"`
}
