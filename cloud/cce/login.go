package cce

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// login is a key or a token, and the project that it is used in.
type login struct {
	identity
	hosts   hosts
	project string
}

func (p *provider) login(ctx context.Context) (login, error) {
	// The shortest temporary key lasts 15 minutes.
	const ttl = 10 * time.Minute
	return cloud.Cached(ctx, p.conn, "login", ttl, func(ctx context.Context) (login, error) {
		c, err := p.credentials()
		if err != nil {
			return login{}, err
		}
		hosts, err := p.endpoints(c)
		if err != nil {
			return login{}, err
		}
		l, err := iam{p, hosts.iam}.logIn(ctx, c)
		if err != nil {
			return login{}, ofLogin(err)
		}
		if !plainID.MatchString(l.project) {
			return login{}, cloud.Errorf(cloud.Auth, "the token is scoped to no project, and CCE needs a project id").WithHint(
				"get one for the project %s, or use an access key", p.cluster.Spec.Region)
		}
		l.hosts = hosts
		return l, nil
	})
}

type iam struct {
	*provider
	host string
}

type named struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
}

func (n named) id() string { return n.ID }

// idOrName leaves out the name where there is an id, since IAM takes just one.
func idOrName(id, name string) named {
	if id != "" {
		return named{ID: id}
	}
	return named{Name: name}
}

type tokenRequest struct {
	Identity struct {
		Methods    []string       `json:"methods"`
		Password   passwordMethod `json:"password,omitzero"`
		AssumeRole agencyMethod   `json:"assume_role,omitzero"`
	} `json:"identity"`
	Scope tokenScope `json:"scope"`
}

type passwordMethod struct {
	User struct {
		Name     string `json:"name"`
		Password string `json:"password"`
		Domain   named  `json:"domain"`
	} `json:"user"`
}

type agencyMethod struct {
	Agency   string `json:"agency_name"`
	Domain   string `json:"domain_name,omitempty"`
	DomainID string `json:"domain_id,omitempty"`
}

type tokenScope struct {
	Project named `json:"project,omitzero"`
	Domain  named `json:"domain,omitzero"`
}

type tokenReply struct {
	Token struct{ Project named }
}

func (s iam) logIn(ctx context.Context, c credentials) (l login, err error) {
	region := s.cluster.Spec.Region
	project := idOrName(c.projectID, cmp.Or(c.projectName, region))
	if c.delegatedProject != "" {
		project = named{Name: c.delegatedProject}
	}

	l = login{identity: c.identity, project: c.projectID}
	if c.accessKey == "" && c.password != "" {
		var ask tokenRequest
		user := &ask.Identity.Password.User
		user.Name, user.Password, user.Domain = c.username, c.password, idOrName(c.domainID, c.domain)
		ask.Identity.Methods, ask.Scope = []string{"password"}, tokenScope{Project: project}
		if c.agency != "" {
			ask.Scope = tokenScope{Domain: user.Domain}
		}
		l, err = s.issue(ctx, login{}, ask)
		if err != nil || c.agency == "" {
			return l, err
		}
	}

	switch {
	case c.agency != "":
		var ask tokenRequest
		ask.Identity.Methods, ask.Scope = []string{"assume_role"}, tokenScope{Project: project}
		domain := idOrName(c.agencyDomainID, c.agencyDomain)
		ask.Identity.AssumeRole = agencyMethod{c.agency, domain.Name, domain.ID}
		as := login{identity: l.identity}
		if as.accessKey != "" && as.domainID == "" {
			as.domainID, err = s.findDomain(ctx, as)
			if err != nil {
				return l, err
			}
		}
		return s.issue(ctx, as, ask)
	case l.project != "":
		return l, nil
	case c.accessKey != "":
		l.project, err = s.findProject(ctx, l, project.Name)
		return l, err
	}

	var reply tokenReply
	inspect := get("/v3/auth/tokens").with("nocatalog", "true")
	inspect.subject = c.token
	if _, err := s.send(ctx, l, s.host, inspect, &reply); err != nil {
		return l, err
	}
	has := reply.Token.Project
	if has.Name != "" && (!inRegion(has.Name, region) || c.projectName != "" && c.projectName != has.Name) {
		return l, cloud.Errorf(cloud.Auth, "the token is for the project %s, not %s", has.Name, project.Name).WithHint(
			"a token serves one project; get one for this project, or use an access key")
	}
	l.project = has.ID
	return l, nil
}

func (s iam) issue(ctx context.Context, as login, ask tokenRequest) (login, error) {
	var reply tokenReply
	body := struct {
		Auth tokenRequest `json:"auth"`
	}{ask}
	r := write(http.MethodPost, body, "/v3/auth/tokens").with("nocatalog", "true")
	if as.accessKey != "" {
		r.domain = as.domainID
	}
	header, err := s.send(ctx, as, s.host, r, &reply)
	if err != nil {
		return login{}, err
	}
	token := header.Get("X-Subject-Token")
	if token == "" {
		return login{}, cloud.Errorf(cloud.Transient, "IAM's reply holds no token")
	}
	s.conn.Conceal(token)
	return login{identity: identity{token: token}, project: reply.Token.Project.ID}, nil
}

func (s iam) findProject(ctx context.Context, as login, name string) (string, error) {
	var reply struct{ Projects []named }
	if _, err := s.send(ctx, as, s.host, get("/v3/projects").with("name", name), &reply); err != nil {
		return "", err
	}
	if _, err := adapt.List("projects", reply.Projects, named.id); err != nil {
		return "", err
	}
	for _, project := range reply.Projects {
		if project.Name == name {
			return project.ID, nil
		}
	}
	return "", cloud.Errorf(cloud.Auth, "the access key sees no project named %s", name).WithHint(
		"check that the region is enabled for the account, or set cce.projectId in the accounts file")
}

// findDomain returns the id of a key's own account, which the vendors' clients send when they assume an agency.
func (s iam) findDomain(ctx context.Context, as login) (string, error) {
	var reply struct{ Domains []named }
	if _, err := s.send(ctx, as, s.host, get("/v3/auth/domains"), &reply); err != nil {
		return "", err
	}
	if len(reply.Domains) == 0 {
		return "", cloud.Errorf(cloud.Transient, "IAM did not say which account the access key belongs to")
	}
	return reply.Domains[0].ID, nil
}

// ofLogin keeps IAM's answers from being taken for answers about a cluster.
func ofLogin(err error) *cloud.Error {
	failure := cloud.AsError(err)
	switch {
	case failure.Class == cloud.RouteMissing && (failure.Code == "" || fromGateway(failure.Code)):
		failure.Hint = "IAM does not answer at this host; check the region and cce.endpoints"
	case failure.Status >= 400 && failure.Class != cloud.Transient && failure.Class != cloud.Throttled:
		failure.Class, failure.Hint = cloud.Auth, "IAM refused the credentials, the project or the agency; "+
			credentialsHint
	}
	return failure
}
