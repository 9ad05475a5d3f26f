package oci

import "github.com/slipway/slipway/internal/simkey"

const (
	firstTenancy = "ocid1.tenancy.oc1..example"
	otherTenancy = firstTenancy + "-other"
	userID       = "ocid1.user.oc1..example"
)

// env returns the throwaway credentials, as the variables that Oracle's CLI reads.
func env() map[string]string {
	variables := simkey.Ordinary().Env()
	variables["OCI_CLI_TENANCY"], variables["OCI_CLI_USER"] = firstTenancy, userID
	return variables
}

// keyNamed finds one of the user's keys by what follows the tenancy in a signature's keyId.
func keyNamed(name string) (simkey.Key, bool) {
	for _, derive := range []func() simkey.Key{simkey.Ordinary, simkey.Short} {
		if key := derive(); name == userID+"/"+key.Fingerprint {
			return key, true
		}
	}
	return simkey.Key{}, false
}
