package cce

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	accessKey = "SIMCCEACCESSKEY"
	secretKey = "simulated-cce-secret-key"
	userName  = "slipway"
	password  = "simulated-cce-password"
	agency    = "slipway-agency"

	// A tenant goes by the name of its domain.
	firstTenant  = "slipway-sim"
	secondTenant = firstTenant + other
	other        = "-other"

	tokenLifetime = 24 * time.Hour
	iamTime       = "2006-01-02T15:04:05.000000Z"

	// keyScope starts the scope of a security token, which ties it to its temporary access key.
	keyScope = "key:"
)

// reference names an IAM object by id or by name.
type reference struct {
	ID     string     `json:"id,omitempty"`
	Name   string     `json:"name,omitempty"`
	Domain *reference `json:"domain,omitempty"`
}

func (r *reference) means(o *reference) bool {
	return r != nil && (r.ID == o.ID || r.ID == "" && r.Name == o.Name)
}

func idOf(names ...string) string { return hashHex([]byte(strings.Join(names, "/")))[:32] }

func domainOf(tenant string) *reference { return &reference{ID: idOf(tenant), Name: tenant} }

type project struct {
	reference
	region *region
}

func projectsOf(d dialect) []*project {
	var projects []*project
	for _, tenant := range []string{firstTenant, secondTenant} {
		for _, r := range d.regions {
			for _, name := range []string{r.name, r.name + "_team"} {
				projects = append(projects, &project{reference{idOf(d.name, tenant, name), name, domainOf(tenant)}, r})
			}
		}
	}
	return projects
}

func (s *service) project(tenant string, ref reference) *project {
	for _, p := range s.projects {
		if p.Domain.Name == tenant && ref.means(&p.reference) {
			return p
		}
	}
	return nil
}

func temporarySecret(access string) string { return idOf("secret", access) }

// Authenticate accepts a token or a signature. It leaves in Scope the id of the project that the caller acts in.
func (s *service) Authenticate(c *frame.Call) error {
	if token := c.Header("X-Auth-Token"); token != "" {
		return s.verifyToken(c, token)
	}
	sig, ok := parseSignature(c.Header("Authorization"))
	if !ok {
		return badCredentials("x-auth-token not found")
	}
	secret := secretKey
	switch token := c.Header("X-Security-Token"); {
	case token != "":
		if err := s.world.Verify(c, token); err != nil {
			return err
		}
		if c.Scope != keyScope+sig.accessKey {
			return badCredentials("the security token belongs to another access key")
		}
		secret = temporarySecret(sig.accessKey)
	case sig.accessKey == accessKey:
		c.Tenant = firstTenant
	case sig.accessKey == accessKey+other:
		c.Tenant = secondTenant
	default:
		return badCredentials("ak not exist")
	}
	if err := sig.verify(c.Request, c.Body, secret, c.Now); err != nil {
		return badCredentials(err.Error())
	}
	c.Scope = cmp.Or(c.Header("X-Project-Id"), c.Var("project_id"))
	return nil
}

func (s *service) verifyToken(c *frame.Call, token string) error {
	if err := s.world.Verify(c, token); err != nil {
		return err
	}
	if strings.HasPrefix(c.Scope, keyScope) {
		return badCredentials("a security token is not an IAM token")
	}
	return nil
}

type authRequest struct {
	Auth struct {
		Identity struct {
			Methods  []string `json:"methods"`
			Password struct {
				User struct {
					reference
					Password string `json:"password"`
				} `json:"user"`
			} `json:"password"`
			Token struct {
				ID      string `json:"id"`
				Seconds int    `json:"duration_seconds"`
			} `json:"token"`
			AssumeRole struct {
				Agency     string `json:"agency_name"`
				Role       string `json:"xrole_name"`
				DomainID   string `json:"domain_id"`
				DomainName string `json:"domain_name"`
			} `json:"assume_role"`
		} `json:"identity"`
		Scope struct {
			Project *reference `json:"project"`
		} `json:"scope"`
	} `json:"auth"`
}

// identify sets the call's tenant from the identity in its body.
func (s *service) identify(c *frame.Call, req authRequest) error {
	identity := req.Auth.Identity
	switch strings.Join(identity.Methods, ",") {
	case "password":
		user := identity.Password.User
		suffix, known := strings.CutPrefix(user.Name, userName)
		c.Tenant = firstTenant + suffix
		inDomain := user.Domain.means(domainOf(firstTenant)) || user.Domain.means(domainOf(c.Tenant))
		if !known || suffix != "" && suffix != other || !inDomain || user.Password != password {
			return badCredentials("The username or password is wrong.")
		}
		return nil
	case "token":
		if identity.Token.ID == "" {
			return s.Authenticate(c)
		}
		return s.verifyToken(c, identity.Token.ID)
	case "assume_role":
		if err := s.Authenticate(c); err != nil {
			return err
		}
		if c.Header("X-Auth-Token") == "" && c.Header("X-Domain-Id") != domainOf(c.Tenant).ID && s.on(agencyNeedsDomain) {
			return badCredentials("X-Domain-Id is missing.")
		}
		role := identity.AssumeRole
		domain := &reference{ID: role.DomainID, Name: role.DomainName}
		if cmp.Or(role.Agency, role.Role) != agency || !domain.means(domainOf(secondTenant)) {
			return frame.Errorf(http.StatusNotFound, "", "Could not find the agency.")
		}
		c.Tenant = secondTenant
		return nil
	}
	return frame.Errorf(http.StatusBadRequest, "", "auth.identity.methods must be password, token or assume_role.")
}

type tokenView struct {
	Expires string         `json:"expires_at,omitempty"`
	User    reference      `json:"user"`
	Project *reference     `json:"project,omitempty"`
	Domain  *reference     `json:"domain,omitempty"`
	Catalog []catalogEntry `json:"catalog,omitempty"`
}

func (s *service) viewToken(c *frame.Call, tenant, scope, expires string) map[string]tokenView {
	view := tokenView{Expires: expires, User: reference{idOf(tenant, userName), userName, domainOf(tenant)}}
	if p := s.project(tenant, reference{ID: scope}); p != nil {
		view.Project = &p.reference
	} else {
		view.Domain = domainOf(tenant)
	}
	if c.Query("nocatalog") == "" {
		view.Catalog = s.catalog(c, tenant, scope)
	}
	return map[string]tokenView{"token": view}
}

func (s *service) createToken(c *frame.Call) (frame.Reply, error) {
	req, err := frame.Decode[authRequest](c)
	if err != nil {
		return frame.Reply{}, err
	}
	if err := s.identify(c, req); err != nil {
		return frame.Reply{}, err
	}
	scope := ""
	if ref := req.Auth.Scope.Project; ref != nil {
		p := s.project(c.Tenant, *ref)
		if p == nil {
			return frame.Reply{}, badCredentials("The user has no access to the project.")
		}
		scope = p.ID
	}
	token := s.world.Issue(c.Tenant, scope, tokenLifetime, nil)
	view := s.viewToken(c, c.Tenant, scope, token.Expires.UTC().Format(iamTime))
	return frame.JSON(http.StatusCreated, view).With("X-Subject-Token", token.Value), nil
}

func (s *service) showToken(c *frame.Call) (frame.Reply, error) {
	var subject frame.Call
	if s.verifyToken(&subject, c.Header("X-Subject-Token")) != nil || subject.Tenant != c.Tenant {
		return frame.Reply{}, frame.Errorf(http.StatusNotFound, "", "X-Subject-Token is invalid in the request.")
	}
	return frame.JSON(http.StatusOK, s.viewToken(c, subject.Tenant, subject.Scope, "")), nil
}

func (s *service) createTemporaryKey(c *frame.Call) (frame.Reply, error) {
	req, err := frame.Decode[authRequest](c)
	if err != nil {
		return frame.Reply{}, err
	}
	seconds := cmp.Or(req.Auth.Identity.Token.Seconds, 900)
	if seconds < 900 || seconds > 86400 || slices.Contains(req.Auth.Identity.Methods, "password") {
		return frame.Reply{}, frame.Errorf(http.StatusBadRequest, "", "A temporary key needs a token or an agency, and lasts 900 to 86400 seconds.")
	}
	if err := s.identify(c, req); err != nil {
		return frame.Reply{}, err
	}
	access := strings.ToUpper(frame.RandomID(frame.Alphanum, 20))
	token := s.world.Issue(c.Tenant, keyScope+access, time.Duration(seconds)*time.Second, nil)
	return frame.JSON(http.StatusCreated, map[string]map[string]string{"credential": {
		"access": access, "secret": temporarySecret(access), "securitytoken": token.Value, "expires_at": token.Expires.UTC().Format(iamTime),
	}}), nil
}

type projectView struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	DomainID string `json:"domain_id"`
	Enabled  bool   `json:"enabled"`
}

func (s *service) listProjects(c *frame.Call) (frame.Reply, error) {
	views := []projectView{}
	for _, p := range s.projects {
		if p.Domain.Name == c.Tenant && cmp.Or(c.Query("name"), p.Name) == p.Name {
			views = append(views, projectView{p.ID, p.Name, p.Domain.ID, true})
		}
	}
	return frame.JSON(http.StatusOK, map[string][]projectView{"projects": views}), nil
}

func (s *service) listDomains(c *frame.Call) (frame.Reply, error) {
	return frame.JSON(http.StatusOK, map[string][]*reference{"domains": {domainOf(c.Tenant)}}), nil
}
