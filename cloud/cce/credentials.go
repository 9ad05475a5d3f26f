package cce

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/cloud/internal/cloudsyaml"
)

// identity is who logs in. Of several ways, the key comes first and the token last.
type identity struct {
	accessKey, secretKey, securityToken  string
	username, password, domain, domainID string
	token                                string
}

func (i identity) given() bool { return cmp.Or(i.accessKey, i.secretKey, i.password, i.token) != "" }

// scope is where a login leads.
type scope struct {
	projectID, projectName               string
	agency, agencyDomain, agencyDomainID string
	delegatedProject                     string
}

// credentials are what one source, such as the environment, says.
type credentials struct {
	identity
	scope
	iam string
	// name is the source's, and obeys names the variables that pick its project and role.
	name  string
	obeys []string
	// passedOver says why a source that holds credentials is not used.
	passedOver string
}

// over fills in the project, and the agency, where a scope has none.
func (s scope) over(under scope) scope {
	if s.projectID+s.projectName == "" {
		s.projectID, s.projectName = under.projectID, under.projectName
	}
	if s.agency+s.agencyDomain+s.agencyDomainID+s.delegatedProject == "" {
		under.projectID, under.projectName = s.projectID, s.projectName
		return under
	}
	return s
}

const credentialsHint = "whoever runs the worker can set them, under cce in its accounts file or in the variables that docs/cce.md lists"

// credentials takes the identity whole from the first source that has one, so that half a key is never
// paired with another's. Only the account's own block is laid over that source. It sends no request.
func (p *provider) credentials() (credentials, error) {
	var found credentials
	var passedOver []string
	sources := []func() (credentials, error){
		p.fromAccount, p.fromCloudsFile, p.fromProfile, p.fromHuaweiVariables, p.fromOpenStackVariables, p.fromSDKFile,
	}
	for _, source := range sources {
		var err error
		found, err = source()
		if err != nil {
			return found, err
		}
		if found.given() {
			break
		}
		if found.passedOver != "" {
			passedOver = append(passedOver, found.passedOver)
		}
	}
	for _, secret := range []string{found.accessKey, found.secretKey, found.securityToken, found.password, found.token} {
		p.conn.Conceal(secret)
	}
	if err := cmp.Or(p.complete(found.identity, passedOver), p.refuseUnfollowed()); err != nil {
		return found, err
	}
	var err error
	found.scope, err = p.scopeOf(found)
	if err != nil {
		return found, err
	}
	return found, found.check(p.cluster.Spec.Region)
}

// scopeOf refuses a variable that picks a project or a role for other credentials than those in use:
// to obey it would mix two sources, and to ignore it might lead to the wrong account.
func (p *provider) scopeOf(found credentials) (scope, error) {
	chosen := p.accountScope().over(found.scope)
	for _, variables := range []scopeVariables{p.huaweiScope(), p.openStackScope()} {
		wider := chosen.over(variables.scope)
		if slices.Contains(found.obeys, variables.name) {
			chosen = wider
		} else if wider != chosen {
			return chosen, cloud.Errorf(cloud.Invalid, "%s is set, but the credentials come from %s",
				strings.Join(variables.set, ", "), found.name).
				WithHint(
					"unset it, or name the project and the agency beside the credentials, or under cce in the accounts file")
		}
	}
	return chosen, nil
}

func (p *provider) complete(i identity, passedOver []string) error {
	lacks := func(what string) error {
		return cloud.Errorf(cloud.Auth, "account %s has %s", p.cluster.Spec.Account, what).WithHint(credentialsHint)
	}
	switch {
	case !i.given():
		return lacks(adapt.Words("no "+p.title+" credentials", strings.Join(passedOver, "; ")))
	case (i.accessKey == "") != (i.secretKey == ""):
		return lacks("only one of an access key and its secret key")
	case i.accessKey == "" && i.password != "" && (i.username == "" || i.domain+i.domainID == ""):
		return lacks("a password, but not both a user's name and a domain")
	}
	return nil
}

// check refuses what would otherwise come back as a 404 that names nothing.
func (s scope) check(region string) error {
	name := cmp.Or(s.delegatedProject, s.projectName, region)
	switch hasDomain := s.agencyDomain+s.agencyDomainID != ""; {
	case s.delegatedProject != "" && s.agency == "":
		return cloud.Errorf(cloud.Invalid,
			"delegatedProject (OS_DELEGATED_PROJECT) is set without an agency, and does not stand in for a project id").
			WithHint(
				"set projectId or projectName in its place; to act in another account, add agency and agencyDomain")
	case (s.agency != "") != hasDomain:
		return cloud.Errorf(cloud.Invalid, "only one of agency and agencyDomain is set").
			WithHint("set both, or neither")
	case s.projectID != "" && !plainID.MatchString(s.projectID):
		return cloud.Errorf(cloud.Invalid, "the project id %.80q is not valid", s.projectID).
			WithHint("copy it from My Credentials in the console, or give projectName")
	case s.projectID == "" && !inRegion(name, region):
		return cloud.Errorf(cloud.Invalid, "the project %.80q is not in the region %s", name, region).WithHint(
			"a project is named %s or %s_NAME; with none set, the first is used", region, region)
	}
	return nil
}

func inRegion(project, region string) bool { return strings.HasPrefix(project+"_", region+"_") }

func (p *provider) accountScope() scope {
	a := p.account
	return scope{
		projectID: adapt.Deref(a.ProjectID), projectName: strings.ReplaceAll(a.ProjectName, "{region}",
			p.cluster.Spec.Region),
		agency: a.Agency, agencyDomain: a.AgencyDomain, delegatedProject: a.DelegatedProject,
	}
}

func (p *provider) fromAccount() (credentials, error) {
	a := p.account
	c := credentials{
		name: "the accounts file", obeys: []string{huaweiVariables, openStackVariables},
		identity: identity{username: a.Username, domain: a.Domain},
	}
	if a.ProjectID != nil && strings.TrimSpace(*a.ProjectID) == "" {
		return c, cloud.Errorf(cloud.Invalid, "account %s: the project id, cce.projectId, is empty",
			p.cluster.Spec.Account).
			WithHint("fill it in, or remove it to use the project named %s", p.cluster.Spec.Region)
	}
	ways := 0
	for _, given := range []bool{a.AccessKey != nil, a.Token != nil, a.Password != nil, a.Cloud != ""} {
		if given {
			ways++
		}
	}
	if ways > 1 {
		return c, cloud.Errorf(cloud.Invalid, "account %s gives more than one of accessKey, token, password and cloud",
			p.cluster.Spec.Account).WithHint("keep one")
	}

	var failure error
	read := func(source *cloud.Source) string {
		value, err := p.conn.Credential(source)
		failure = cmp.Or(failure, err)
		return value
	}
	c.accessKey, c.secretKey, c.securityToken = read(a.AccessKey), read(a.SecretKey), read(a.SecurityToken)
	c.token, c.password = read(a.Token), read(a.Password)
	return c, failure
}

// hosts are those of the services that the adapter calls, each perhaps with a port.
type hosts struct {
	cce, iam string
	// ecs and vpc are empty where the account has a host of its own for CCE, and names none for them.
	ecs, vpc string
}

func (p *provider) endpoints(c credentials) (hosts, error) {
	region, given := p.cluster.Spec.Region, p.account.Endpoints
	if p.huaweiTools {
		listed := p.conn.Getenv("HUAWEICLOUD_SDK_REGION_CCE_" + strings.ToUpper(strings.ReplaceAll(region, "-", "_")))
		first, _, _ := strings.Cut(listed, ",")
		given.CCE = cmp.Or(given.CCE, first)
	}
	if given.CCE == "" && c.iam != "" && cloudsyaml.CloudAt(c.iam) != p.cluster.Spec.Cloud {
		return hosts{}, cloud.Errorf(cloud.Invalid, "the login address in %s is not one of %s", c.name, p.title).WithHint(
			"correct it or, for a cloud with hosts of its own, set cce.endpoints.cce in the accounts file")
	}

	var failure error
	host := func(override, public string) string {
		found, err := hostOf(override, public, region)
		failure = cmp.Or(failure, err)
		return found
	}
	cce, iam := p.hosts(region)
	domain := strings.TrimPrefix(cce, "cce.")
	all := hosts{cce: host(given.CCE, cce), iam: host(cmp.Or(given.IAM, c.iam), iam)}
	if all.cce == cce || given.ECS != "" {
		all.ecs = host(given.ECS, "ecs."+domain)
	}
	if all.cce == cce || given.VPC != "" {
		all.vpc = host(given.VPC, "vpc."+domain)
	}
	return all, failure
}

func hostOf(override, public, region string) (string, error) {
	if override == "" {
		return public, nil
	}
	parsed, plain := adapt.PlainHTTPS(strings.ReplaceAll(override, "{region}", region))
	if !plain || strings.TrimSuffix(strings.TrimSuffix(parsed.Path, "/"), "/v3") != "" {
		return "", cloud.Errorf(cloud.Invalid, "the endpoint that replaces %s is not an https URL without a path",
			public).
			WithHint("correct cce.endpoints in the accounts file, or the variable that sets it")
	}
	return parsed.Host, nil
}
