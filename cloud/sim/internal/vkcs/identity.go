package vkcs

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	username     = "slipway@example.com"
	password     = "throwaway-password"
	userDomain   = "users"
	projectName  = "slipway"
	firstProject = "5a1f0c9e7b3d4e62a8c4d1f09b7e3a01"
	otherProject = "5a1f0c9e7b3d4e62a8c4d1f09b7e3a02"
)

var projectOf = map[string]string{username: firstProject, username + "-other": otherProject}

func env() map[string]string {
	return map[string]string{
		"OS_AUTH_URL":   "https://" + sites[0].identity + "/v3/",
		"OS_USERNAME":   username,
		"OS_PASSWORD":   password,
		"OS_PROJECT_ID": firstProject,
	}
}

func isIdentity(c *frame.Call) bool { return strings.HasSuffix(c.Request.URL.Path, "/v3/auth/tokens") }

func (s *service) identityRoutes() []frame.Route {
	return []frame.Route{
		{Pattern: "POST /auth/tokens", Effect: frame.Login, Handle: on(frame.Decode[loginRequest], s.login)},
		{Pattern: "GET /auth/tokens", Effect: frame.Login, Handle: s.checkToken},
	}
}

type named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type loginRequest struct {
	Auth struct {
		Identity struct {
			Methods  []string
			Token    named
			Password struct {
				User struct {
					Name, Password string
					Domain         named
				}
			}
		}
		Scope struct{ Project *named }
	}
}

type tokenView struct {
	ExpiresAt string         `json:"expires_at"`
	User      named          `json:"user"`
	Project   *named         `json:"project,omitempty"`
	Catalog   []catalogEntry `json:"catalog,omitempty"`
}

type catalogEntry struct {
	Type      string     `json:"type"`
	Endpoints []endpoint `json:"endpoints"`
}

type endpoint struct {
	Interface string `json:"interface"`
	Region    string `json:"region"`
	RegionID  string `json:"region_id"`
	URL       string `json:"url"`
}

func (s *service) login(c *frame.Call, req loginRequest) (frame.Reply, error) {
	refused := frame.Errorf(http.StatusUnauthorized, "", "The request you have made requires authentication.")
	switch identity := req.Auth.Identity; {
	case slices.Contains(identity.Methods, "password"):
		user := identity.Password.User
		if user.Domain == (named{}) {
			return frame.Reply{}, invalid("Expecting to find domain in user.")
		}
		if projectOf[user.Name] == "" || user.Password != password || user.Domain.Name != userDomain && user.Domain.ID != userDomain {
			return frame.Reply{}, refused
		}
		c.Tenant = user.Name
	case slices.Contains(identity.Methods, "token"):
		if err := s.world.Verify(c, identity.Token.ID); err != nil {
			return frame.Reply{}, err
		}
	default:
		return frame.Reply{}, invalid("Expecting the method password or token.")
	}
	c.Scope = ""
	if asked := req.Auth.Scope.Project; asked != nil {
		if c.Scope = projectOf[c.Tenant]; asked.ID != c.Scope && asked.ID != firstProject && asked.Name != projectName {
			return frame.Reply{}, refused
		}
	}
	return tokenReply(c, http.StatusCreated, s.world.Issue(c.Tenant, c.Scope, time.Hour, nil)), nil
}

func (s *service) checkToken(c *frame.Call) (frame.Reply, error) {
	if err := s.Authenticate(c); err != nil {
		return frame.Reply{}, err
	}
	subject := c.Header("X-Subject-Token")
	if s.world.Verify(c, subject) != nil {
		return frame.Reply{}, notFound("Token", "in X-Subject-Token")
	}
	// The frame does not tell a token's expiry, so this is the latest that it can be.
	return tokenReply(c, http.StatusOK, frame.Token{Value: subject, Expires: c.Now.Add(time.Hour)}), nil
}

func tokenReply(c *frame.Call, status int, token frame.Token) frame.Reply {
	view := tokenView{
		ExpiresAt: token.Expires.UTC().Format("2006-01-02T15:04:05.000000Z"),
		User:      named{stableID("user", c.Tenant), c.Tenant},
	}
	if c.Scope != "" {
		view.Project = &named{c.Scope, projectName}
		view.Catalog = []catalogEntry{
			entry(c, "identity", "/v3", func(at site) string { return at.identity }),
			entry(c, "compute", computeBase, func(at site) string { return at.compute }),
			entry(c, "network", "", func(at site) string { return at.network }),
			entry(c, "container-infra", gen1Base, func(at site) string { return at.gen1 }),
			entry(c, "manage-cluster-addons", addonsRoot, func(at site) string { return at.addons }),
			entry(c, "managed-k8s", gen2Base, func(at site) string { return at.gen2 }),
		}
	}
	return frame.JSON(status, map[string]tokenView{"token": view}).With("X-Subject-Token", token.Value)
}

func entry(c *frame.Call, kind, path string, host func(site) string) catalogEntry {
	listed := sites
	if !underOwnHost(c) {
		listed = sites[:1] // only a host tells the regions apart
	}
	return catalogEntry{kind, frame.Map(listed, func(at site) endpoint {
		return endpoint{"public", at.region, at.region, origin(c, host(at)) + path}
	})}
}
