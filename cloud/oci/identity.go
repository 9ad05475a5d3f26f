package oci

import (
	"cmp"
	"crypto/rsa"
	"net/http"
	"strings"

	"github.com/oracle/oci-go-sdk/v65/common"
	"github.com/oracle/oci-go-sdk/v65/common/auth"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// identity is who signs the requests. It hides the SDK's Refreshable, under which that would retry a 401.
type identity struct {
	keys    common.KeyProvider
	tenancy string
	// delegation is the token with which an instance acts for a user, as in Cloud Shell.
	delegation string
	// refusalHint says what to do about a 401, where the usual advice would mislead.
	refusalHint string
}

// Sign also tells a refusal from a failure in a principal's token exchange, which happens here and returns bare text.
func (i identity) Sign(request *http.Request) error {
	const delegationHeader = "opc-obo-token"
	signed := common.DefaultGenericHeaders()
	if i.delegation != "" {
		request.Header.Set(delegationHeader, i.delegation)
		signed = append(signed, delegationHeader)
	}
	err := common.RequestSigner(i.keys, signed, common.DefaultBodyHeaders()).Sign(request)
	if err != nil && adapt.Mentions(err.Error(), exchangeRefusals...) {
		return cloud.Errorf(cloud.Auth, "Oracle refused to give the principal a token: %v", err).WithHint(
			"check the dynamic group or the workload's policy; a workload identity needs an enhanced cluster")
	}
	return err
}

// exchangeRefusals are how the SDK words one, for an instance and for a workload.
var exchangeRefusals = []string{"error 400", "error 401", "error 403", "error 404", "status: 401", "status: 403"}

// principalFunc obtains the identity of the instance or the pod, which dials the metadata service or the cluster.
type principalFunc func(cloud.OCIAccount, *http.Client) (identity, error)

func principal(account cloud.OCIAccount, client *http.Client) (_ identity, err error) {
	// The SDK looks up the principal's own region.
	regionTables.Lock()
	defer regionTables.Unlock()
	var keys common.ConfigurationProvider
	if account.WorkloadIdentity {
		keys, err = auth.OkeWorkloadIdentityConfigurationProvider()
	} else {
		keys, err = auth.InstancePrincipalConfigurationProviderWithCustomClient(
			func(common.HTTPRequestDispatcher) (common.HTTPRequestDispatcher, error) { return client, nil })
	}
	if err != nil {
		return identity{}, err
	}
	tenancy, err := keys.TenancyOCID()
	return identity{keys: keys, tenancy: tenancy}, err
}

func (p *provider) asPrincipal() (identity, error) {
	delegation, err := p.conn.Credential(p.account.DelegationToken)
	if err != nil {
		return identity{}, err
	}
	who, err := p.principal(p.account, p.conn.HTTP)
	if err != nil {
		return identity{}, cloud.Errorf(cloud.Auth, "the principal is not available: %v", err).WithHint(
			"instancePrincipal works only on an Oracle compute instance in a dynamic group, and workloadIdentity " +
				"only in an OKE pod that has OCI_RESOURCE_PRINCIPAL_VERSION=2.2 and OCI_RESOURCE_PRINCIPAL_REGION")
	}
	// Under delegation the instance is Oracle's own, and so is its tenancy.
	who.delegation, who.tenancy = strings.TrimSpace(delegation), cmp.Or(p.account.Tenancy, who.tenancy)
	who.refusalHint = "check the principal's policies, and that the worker's clock is right to within 5 minutes"
	return who, nil
}

// signingKey holds a parsed key. The SDK's own providers parse theirs for every request.
type signingKey struct {
	id  string
	key *rsa.PrivateKey
}

func (k signingKey) KeyID() (string, error)                  { return k.id, nil }
func (k signingKey) PrivateRSAKey() (*rsa.PrivateKey, error) { return k.key, nil }

// credentials are an API key or, with a token, a session.
type credentials struct {
	origin                            string
	tenancy, user, fingerprint, token string
	pem                               string
	// passphrases are tried in order.
	passphrases []string
}

func (c credentials) identity() (identity, error) {
	var missing []string
	need := func(what, value string) {
		if value == "" {
			missing = append(missing, what)
		}
	}
	need("tenancy", c.tenancy)
	id, hint := "ST$"+c.token, "the session of "+c.origin+" has probably expired; run `oci session authenticate`"
	if c.token == "" {
		need("user", c.user)
		need("fingerprint", c.fingerprint)
		id, hint = c.tenancy+"/"+c.user+"/"+c.fingerprint, ""
	}
	need("private key", c.pem)
	if missing != nil {
		return identity{}, noCredentials("%s gives no %s", c.origin, strings.Join(missing, ", "))
	}

	var firstErr error
	for _, passphrase := range append(c.passphrases, "") {
		key, err := common.PrivateKeyFromBytes([]byte(c.pem), optional(passphrase))
		if err == nil {
			return identity{keys: signingKey{id, key}, tenancy: c.tenancy, refusalHint: hint}, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return identity{}, cloud.Errorf(cloud.Auth, "the private key from %s cannot be used: %v", c.origin, firstErr).
		WithHint("it must be an RSA private key in PEM, with its passphrase if it is encrypted")
}
