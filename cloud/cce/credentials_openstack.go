package cce

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/cloudsyaml"
	"github.com/slipway/slipway/spec"
)

const openStackVariables = "the OS_ variables"

var domainIDPattern = regexp.MustCompile(`^[0-9a-f]{32}$`)

// scopeVariables are what a vendor's variables say of the project and the role.
type scopeVariables struct {
	scope
	name string
	// set names those that are.
	set []string
}

// reader returns a Getenv that notes which variables are set.
func (v *scopeVariables) reader(conn *cloud.Conn) func(names ...string) string {
	return func(names ...string) string {
		for _, name := range names {
			if value := conn.Getenv(name); value != "" {
				v.set = append(v.set, name)
				return value
			}
		}
		return ""
	}
}

// disowns says why an entry's secrets may not be sent to this cloud, or nothing if they may.
func (p *provider) disowns(entry cloudsyaml.Entry) string {
	auth, origin := entry.Auth, entry.Origin()
	if origin == "" && strings.HasPrefix(cmp.Or(auth.UserDomainName, auth.DomainName), "OTC") {
		origin = spec.OTC // which names every domain so
	}
	own := strings.ReplaceAll(p.account.Endpoints.IAM, "{region}", p.cluster.Spec.Region)
	switch {
	case origin == p.cluster.Spec.Cloud, auth.URL != "" && sameHost(auth.URL, own):
		return ""
	case origin != "":
		return fmt.Sprintf("they are for %s", origin)
	case auth.AccessKey == "" && auth.Password+auth.Token != "" && own == "":
		// A key only signs, but a password or a token would be disclosed.
		return "no OS_AUTH_URL or auth_url says which cloud they are for"
	}
	return ""
}

func sameHost(a, b string) bool {
	first, errFirst := url.Parse(a)
	second, errSecond := url.Parse(b)
	return errFirst == nil && errSecond == nil && first.Host != "" && strings.EqualFold(first.Host, second.Host)
}

func (p *provider) fromEntry(entry cloudsyaml.Entry, name string, trusted bool) (credentials, error) {
	auth := entry.Auth
	c := credentials{name: name, identity: identity{
		accessKey: auth.AccessKey, secretKey: auth.SecretKey, securityToken: auth.SecurityToken, token: auth.Token,
		username: auth.Username, password: auth.Password,
		domain: cmp.Or(auth.UserDomainName, auth.DomainName), domainID: cmp.Or(auth.UserDomainID, auth.DomainID),
	}}
	if why := p.disowns(entry); why != "" && !trusted {
		if !c.given() {
			return credentials{}, nil
		}
		return credentials{passedOver: fmt.Sprintf("those of %s are not used, since %s", name, why)}, nil
	}
	if key := entry.Unsupported(); key != "" {
		return c, cloud.Errorf(cloud.Invalid, "%s (OS_%s) is set in %s, and Slipway cannot log in that way",
			key, strings.ToUpper(key), name).WithHint("use an access key, a token, or a user's name and password")
	}
	c.scope = scope{
		projectID: auth.ProjectID, projectName: auth.ProjectName,
		agency: auth.TargetAgencyName, agencyDomainID: auth.TargetDomainID, delegatedProject: auth.TargetProjectName,
	}
	// Open Telekom Cloud's client reads target_domain_id as a name.
	if !domainIDPattern.MatchString(c.agencyDomainID) {
		c.agencyDomain, c.agencyDomainID = c.agencyDomainID, ""
	}
	return c, nil
}

// fromCloudsFile takes the account's word for an entry that it names, unless the entry is provably another cloud's.
func (p *provider) fromCloudsFile() (credentials, error) {
	entry, err := cloudsyaml.Read(p.conn, p.account.CloudsFile, p.account.Cloud)
	if err != nil {
		return credentials{}, err
	}
	named, origin := p.account.Cloud != "", entry.Origin()
	trusted := named && (origin == "" || origin == cloudsyaml.Elsewhere && p.account.Endpoints.IAM != "")
	c, err := p.fromEntry(entry, "clouds.yaml", trusted)
	if named && c.passedOver != "" {
		return c, cloud.Errorf(cloud.Invalid, "the entry %q of clouds.yaml is not for %s", p.account.Cloud, p.title).WithHint(
			"name another, correct its auth_url, or set cce.endpoints if this cloud has hosts of its own")
	}
	if named && err == nil && !c.given() {
		return c, p.complete(c.identity, []string{
			fmt.Sprintf("the entry %q of clouds.yaml holds none", p.account.Cloud),
		})
	}
	return c, err
}

func (p *provider) fromOpenStackVariables() (credentials, error) {
	c, err := p.fromEntry(cloudsyaml.Variables(p.conn), openStackVariables, false)
	// Huawei's provider takes each setting from its own variable, and else from OpenStack's.
	c.scope, c.obeys = scope{}, []string{huaweiVariables, openStackVariables}
	if c.accessKey == "" && c.password != "" && p.conn.Getenv("OS_PASSCODE") != "" {
		return c, cloud.Errorf(cloud.Invalid, "OS_PASSCODE is set, and a worker cannot answer a second factor").WithHint(
			"use an access key")
	}
	return c, err
}

// openStackScope is empty if the variables are another cloud's.
func (p *provider) openStackScope() scopeVariables {
	v := scopeVariables{name: openStackVariables}
	if p.disowns(cloudsyaml.Variables(p.conn)) != "" {
		return v
	}
	env := v.reader(p.conn)
	v.scope = scope{
		projectID: env("OS_PROJECT_ID", "OS_TENANT_ID"), projectName: env("OS_PROJECT_NAME", "OS_TENANT_NAME"),
		agency: env("OS_AGENCY_NAME"), agencyDomain: env("OS_AGENCY_DOMAIN_NAME"),
		delegatedProject: env("OS_DELEGATED_PROJECT"),
	}
	return v
}
