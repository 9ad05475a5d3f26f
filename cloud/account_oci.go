package cloud

// OCIAccount is the oci block of an account. It gives at most one of an API
// key, a profile, the instance principal and the workload identity.
type OCIAccount struct {
	// Tenancy, User, Fingerprint and PrivateKey, in PEM, make up an API key.
	Tenancy     string  `json:"tenancy,omitempty"`
	User        string  `json:"user,omitempty"`
	Fingerprint string  `json:"fingerprint,omitempty"`
	PrivateKey  *Source `json:"privateKey,omitempty"`
	// Passphrase opens an encrypted key, be it PrivateKey or a profile's.
	Passphrase *Source `json:"passphrase,omitempty"`

	// ConfigFile and Profile name a profile in a file of the form of ~/.oci/config.
	ConfigFile string `json:"configFile,omitempty"`
	Profile    string `json:"profile,omitempty"`

	// InstancePrincipal acts as the compute instance that the worker runs on. It
	// is the only setting under which the metadata service is asked.
	InstancePrincipal bool `json:"instancePrincipal,omitempty"`
	// DelegationToken lets the instance act for a user of Tenancy, as Cloud Shell does.
	DelegationToken *Source `json:"delegationToken,omitempty"`
	// WorkloadIdentity acts as the service account of the OKE pod that the worker runs in.
	WorkloadIdentity bool `json:"workloadIdentity,omitempty"`

	// Compartments are the OCIDs that discovery searches. The default is all that can be listed.
	Compartments []string     `json:"compartments,omitempty"`
	Endpoints    OCIEndpoints `json:"endpoints,omitzero"`
}

// OCIEndpoints replace Oracle's hosts with https URLs, in which {region} stands for the region.
type OCIEndpoints struct {
	ContainerEngine string `json:"containerEngine,omitempty"`
	Networking      string `json:"networking,omitempty"`
	Identity        string `json:"identity,omitempty"`
}
