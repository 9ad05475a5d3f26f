package cloudsyaml

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// Every OpenStack cloud uses clouds.yaml and the OS_ variables, so what they hold may be another cloud's.

// Elsewhere stands for an address or a profile of no public cloud that Slipway knows.
const Elsewhere spec.Cloud = "another OpenStack cloud"

var domains = map[spec.Cloud][]string{
	spec.Huawei: {"myhuaweicloud.com", "myhuaweicloud.eu"},
	spec.OTC:    {"otc.t-systems.com"},
	spec.VKCS:   {"infra.mail.ru", "mcs.mail.ru", "cloud.vk.com", "cloud.vk.ru"},
}

var profiles = map[string]spec.Cloud{"huawei": spec.Huawei, "otc": spec.OTC, "otc-swiss": spec.OTC, "vkcs": spec.VKCS}

// CloudAt returns the cloud that an address leads to.
func CloudAt(address string) spec.Cloud {
	parsed, err := url.Parse(address)
	if err != nil {
		return Elsewhere
	}
	host := "." + strings.ToLower(parsed.Hostname())
	for name, own := range domains {
		if slices.ContainsFunc(own, func(domain string) bool { return strings.HasSuffix(host, "."+domain) }) {
			return name
		}
	}
	return Elsewhere
}

// Origin returns the cloud that an entry is provably for, or "" if the entry does not say.
func (e Entry) Origin() spec.Cloud {
	auth, profile := e.Auth, cmp.Or(e.Profile, e.OldProfile)
	domain := cmp.Or(auth.UserDomainName, auth.DomainName, auth.UserDomainID, auth.DomainID)
	switch {
	case auth.URL != "":
		return CloudAt(auth.URL)
	case profile != "":
		return cmp.Or(profiles[profile], Elsewhere)
	case auth.AccessKey != "":
		return ""
	// VK Cloud's Terraform provider alone takes a password with neither an address nor a domain, which is users there.
	case domain == "users", domain == "" && auth.Password != "":
		return spec.VKCS
	}
	return ""
}

// Variables returns the entry that the OS_ variables amount to, and conceals its secrets.
func Variables(conn *cloud.Conn) Entry {
	env := conn.Getenv
	entry := Entry{
		Region: env("OS_REGION_NAME"), Interface: env("OS_INTERFACE"), AuthType: env("OS_AUTH_TYPE"),
		Auth: Auth{
			URL: env("OS_AUTH_URL"), Token: env("OS_AUTH_TOKEN", "OS_TOKEN"),
			Username: env("OS_USERNAME"), UserID: env("OS_USER_ID"), Password: env("OS_PASSWORD"),
			UserDomainName: env("OS_USER_DOMAIN_NAME"), UserDomainID: env("OS_USER_DOMAIN_ID"),
			DomainName: env("OS_DOMAIN_NAME"), DomainID: env("OS_DOMAIN_ID"),
			ProjectID: env("OS_PROJECT_ID", "OS_TENANT_ID"), ProjectName: env("OS_PROJECT_NAME", "OS_TENANT_NAME"),
			TrustID: env("OS_TRUST_ID"), SystemScope: env("OS_SYSTEM_SCOPE"),
			ApplicationCredentialID:   env("OS_APPLICATION_CREDENTIAL_ID"),
			ApplicationCredentialName: env("OS_APPLICATION_CREDENTIAL_NAME"),

			AccessKey: env("OS_ACCESS_KEY"), SecretKey: env("OS_SECRET_KEY"), SecurityToken: env("OS_SECURITY_TOKEN"),
		},
	}
	entry.conceal(conn)
	return entry
}

// Unsupported returns the key, as clouds.yaml spells it, of a setting that picks
// the user or the role in a way that no adapter follows, or "".
func (e Entry) Unsupported() string {
	plain := []string{"", "password", "v3password", "token", "v3token", "aksk", "agency"}
	switch auth := e.Auth; {
	case auth.ApplicationCredentialID != "":
		return "application_credential_id"
	case auth.ApplicationCredentialName != "":
		return "application_credential_name"
	case auth.TrustID != "":
		return "trust_id"
	case auth.SystemScope != "":
		return "system_scope"
	case auth.UserID != "" && auth.Username == "" && auth.Password != "":
		return "user_id"
	case !slices.Contains(plain, e.AuthType):
		return "auth_type"
	}
	return ""
}
