package vkcs

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/cloudsyaml"
	"github.com/slipway/slipway/spec"
)

var authURLs = map[string]string{
	"RegionOne": "https://infra.mail.ru:5000/v3/",
	"kz":        "https://kz.infra.mail.ru:5000/v3/",
}

const credentialsHint = "set OS_AUTH_URL, OS_USERNAME, OS_PASSWORD and OS_PROJECT_ID where the worker runs, " +
	"or a vkcs block in its accounts file"

// source is the one place that fills what the account's block leaves out.
type source struct {
	cloudsyaml.Entry
	endpoints cloud.VKCSEndpoints
}

// source returns the clouds.yaml entry if one is named, and else the variables. Neither fills the other's gaps.
func (p *provider) source() (source, error) {
	env := p.conn.Getenv
	from := source{cloudsyaml.Variables(p.conn), cloud.VKCSEndpoints{
		ManagedK8s:     env("OS_MANAGED_K8S_ENDPOINT_OVERRIDE"),
		ContainerInfra: env("OS_CONTAINER_INFRA_ENDPOINT_OVERRIDE"),
		Addons:         env("OS_CONTAINER_INFRA_ADDONS_ENDPOINT_OVERRIDE"),
		Compute:        env("OS_COMPUTE_ENDPOINT_OVERRIDE"),
	}}
	title, unsupported := "the login in the OS_ variables", "OS_"+strings.ToUpper(from.Unsupported())
	if name := cmp.Or(p.account.Cloud, env("OS_CLOUD")); name != "" || p.account.CloudsFile != "" {
		entry, err := cloudsyaml.Read(p.conn, p.account.CloudsFile, name)
		if err != nil {
			return source{}, err
		}
		from = source{Entry: entry}
		title, unsupported = fmt.Sprintf("the entry %q of clouds.yaml", name), entry.Unsupported()
	}

	origin := from.Origin()
	switch {
	case p.mayUse(from.Entry) && from.Unsupported() != "":
		return source{}, cloud.Errorf(cloud.Auth, "%s sets %s, which Slipway cannot follow", title, unsupported).
			WithHint("remove it, and log in with a user name and a password, or with a token")
	case p.mayUse(from.Entry):
		return from, nil
	// A block with a secret of its own does without, unless the source's address may be the one that is meant.
	case p.hasOwnSecret() && p.account.Cloud == "" && (origin != cloudsyaml.Elsewhere || p.account.AuthURL != ""):
		return source{}, nil
	case origin == "":
		return source{}, p.lacks("credentials: " + title + " does not say which cloud it is for")
	}
	return source{}, p.lacks(fmt.Sprintf("credentials: %s is for %s", title, origin))
}

func (p *provider) hasOwnSecret() bool { return p.account.Password != nil || p.account.Token != nil }

// mayUse reports whether a login can be used without any secret reaching a cloud that it is not for.
func (p *provider) mayUse(entry cloudsyaml.Entry) bool {
	named, own := p.account.Cloud != "", p.account.AuthURL
	switch entry.Origin() {
	case spec.VKCS:
		return true
	case cloudsyaml.Elsewhere:
		// This may be a private installation, whose secret goes only to the address that came with it.
		sameAddress := strings.TrimRight(own, "/") == strings.TrimRight(entry.Auth.URL, "/")
		return entry.Auth.URL != "" && (named || sameAddress || own == "" && !p.hasOwnSecret())
	case "":
		return named || entry.Auth.Password+entry.Auth.Token == "" && entry.Auth.AccessKey == ""
	}
	return false
}

func (p *provider) lacks(what string) error {
	return cloud.Errorf(cloud.Auth, "account %s has no VK Cloud %s", p.cluster.Spec.Account, what).
		WithHint(credentialsHint)
}

// credentials lays the account's block over its source.
func (p *provider) credentials(from source) (options gophercloud.AuthOptions, err error) {
	auth := from.Auth
	switch {
	case p.account.Password != nil:
		options.Password, err = p.conn.Credential(p.account.Password)
	case p.account.Token != nil:
		options.TokenID, err = p.conn.Credential(p.account.Token)
	case auth.Password != "": // unlike a token, it can be used again
		options.Password = auth.Password
	default:
		options.TokenID = auth.Token
	}
	if err != nil {
		return options, err
	}
	options.Username = cmp.Or(p.account.Username, auth.Username)
	options.Scope = &gophercloud.AuthScope{ProjectID: cmp.Or(p.account.ProjectID, auth.ProjectID)}
	if p.account.UserDomain == "" && auth.UserDomainID != "" {
		options.DomainID = auth.UserDomainID
	} else {
		options.DomainName = cmp.Or(p.account.UserDomain, auth.UserDomainName, "users")
	}
	switch {
	case options.TokenID != "":
	case options.Password == "":
		return options, p.lacks("password")
	case options.Username == "":
		return options, p.lacks("user name")
	case options.Scope.ProjectID == "":
		return options, p.lacks("project id; a project's name does not stand in for it")
	}

	region := p.cluster.Spec.Region
	address := cmp.Or(p.account.AuthURL, auth.URL, authURLs[region])
	if address == "" {
		return options, cloud.Errorf(cloud.Invalid, "VK Cloud has no public region %q", region).WithHint(
			"use RegionOne or kz; for a private installation set vkcs.authUrl in the accounts file, or OS_AUTH_URL")
	}
	base, err := baseURL("Keystone", address)
	options.IdentityEndpoint = strings.TrimSuffix(base, "/v3") + "/v3/"
	return options, err
}
