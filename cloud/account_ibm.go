package cloud

// IBMAccount is the ibm block of an account.
type IBMAccount struct {
	// APIKey is an IAM API key, of a user or a service id, or the JSON file in which IBM hands one out.
	APIKey *Source `json:"apiKey,omitempty"`
	// TrustedProfile is the id of a profile that the key's owner assumes.
	TrustedProfile string `json:"trustedProfile,omitempty"`
	// ResourceGroup is the name or id of the group for clusters that name none.
	ResourceGroup string `json:"resourceGroup,omitempty"`
	// Endpoints replace IBM's public ones.
	Endpoints IBMEndpoints `json:"endpoints,omitzero"`
}

// IBMEndpoints are base URLs, each https.
type IBMEndpoints struct {
	// Containers includes the path, /global.
	Containers string `json:"containers,omitempty"`
	IAM        string `json:"iam,omitempty"`
	Tagging    string `json:"tagging,omitempty"`
	// Search reads tags. It follows Tagging unless it is set.
	Search         string `json:"search,omitempty"`
	ResourceGroups string `json:"resourceGroups,omitempty"`
}
