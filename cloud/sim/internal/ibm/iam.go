package ibm

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	apiKey         = "slipway-sim-ibm-key"
	firstAccount   = "5a1b0000000000000000000000000001"
	trustedProfile = "Profile-example"
)

var accounts = map[string]string{apiKey: firstAccount, apiKey + "-other": "5a1b0000000000000000000000000002"}

type tokenReply struct {
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	Expiration   int64  `json:"expiration"`
}

func (s *service) token(c *frame.Call) (frame.Reply, error) {
	form, err := url.ParseQuery(string(c.Body))
	if err != nil || !strings.HasPrefix(c.Header("Content-Type"), "application/x-www-form-urlencoded") {
		return frame.Reply{}, invalid("The request must be a form.")
	}
	switch form.Get("grant_type") {
	case "urn:ibm:params:oauth:grant-type:apikey":
		if c.Tenant = accounts[form.Get("apikey")]; c.Tenant == "" {
			return frame.Reply{}, frame.Errorf(http.StatusBadRequest, "BXNIM0415E", "Provided API key could not be found.")
		}
	case "urn:ibm:params:oauth:grant-type:assume":
		if s.world.Verify(c, form.Get("access_token")) != nil {
			return frame.Reply{}, frame.Errorf(http.StatusBadRequest, "BXNIM0407E", "Provided token is not valid.")
		}
		named := form.Get("profile_name") == "example" && form.Get("account") == c.Tenant
		if !named && form.Get("profile_id") != trustedProfile {
			return frame.Reply{}, invalid("The trusted profile could not be found.")
		}
	default:
		return frame.Reply{}, invalid("The grant type is missing or not supported.")
	}
	token := s.world.Issue(c.Tenant, "", time.Hour, map[string]any{"account": map[string]string{"bss": c.Tenant}})
	return ok(tokenReply{
		AccessToken:  token.Value,
		RefreshToken: "not_supported",
		TokenType:    "Bearer",
		ExpiresIn:    int(token.Expires.Sub(c.Now).Seconds()),
		Expiration:   token.Expires.Unix(),
	})
}

// Authenticate leaves the resource group that the call names in c.Scope.
func (s *service) Authenticate(c *frame.Call) error {
	scheme, token, _ := strings.Cut(c.Header("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	if err := s.world.Verify(c, token); err != nil {
		return err
	}
	if account := c.Header("X-Auth-Resource-Account"); account != "" && account != c.Tenant {
		return errOtherAccount
	}
	if c.Scope = c.Header("X-Auth-Resource-Group"); c.Scope != "" && groupName(c.Tenant, c.Scope) == "" {
		return invalid("No resource group of this account has the id in X-Auth-Resource-Group.")
	}
	return nil
}

var errOtherAccount = frame.Errorf(http.StatusForbidden, unknownCode, "The token does not belong to that account.")

type group struct {
	ID        string `json:"id"`
	AccountID string `json:"account_id"`
	Name      string `json:"name"`
	Default   bool   `json:"default"`
	State     string `json:"state"`
}

type groupList struct {
	Resources []group `json:"resources"`
}

// groups returns an account's resource groups, the default one first.
func groups(account string) []group {
	return []group{
		{ID: "defa" + account[4:], AccountID: account, Name: "Default", Default: true, State: "ACTIVE"},
		{ID: "b1a7" + account[4:], AccountID: account, Name: "platform", State: "ACTIVE"},
	}
}

func groupName(account, id string) string {
	g, _ := frame.Find(groups(account), func(g group) bool { return g.ID == id })
	return g.Name
}

func listGroups(c *frame.Call) (frame.Reply, error) {
	if account := c.Query("account_id"); account != "" && account != c.Tenant {
		return frame.Reply{}, errOtherAccount
	}
	return ok(groupList{slices.DeleteFunc(groups(c.Tenant), func(g group) bool {
		return c.Query("name") != "" && c.Query("name") != g.Name || c.Query("default") == "true" && !g.Default
	})})
}
