package ibm

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/IBM/go-sdk-core/v5/core"

	"github.com/slipway/slipway/cloud"
)

// login is a way to get tokens for one account.
type login struct {
	accountID string
	credentials
	// service sends requests as they are, with no retries.
	service *core.BaseService
}

func (p *provider) login(ctx context.Context) (*login, error) {
	return cloud.Cached(ctx, p.conn, "login", time.Hour, func(context.Context) (*login, error) {
		found, err := p.credentials()
		if err != nil {
			return nil, err
		}
		service, err := core.NewBaseService(&core.ServiceOptions{Authenticator: &core.NoAuthAuthenticator{}})
		if err != nil {
			return nil, err
		}
		service.SetHTTPClient(p.conn.HTTP)
		service.SetUserAgent("slipway")

		l := &login{credentials: found, service: service}
		token, err := l.token(p.conn)
		if err != nil {
			return nil, err
		}
		l.accountID = accountIn(token)
		if l.accountID == "" {
			return nil, cloud.Errorf(cloud.Auth, "the IAM token names no account").
				WithHint("use an API key, or log in to an account with ibmcloud login")
		}
		if found.account != "" && found.account != l.accountID {
			return nil, cloud.Errorf(cloud.Auth,
				"the credentials are for account %s, but IC_ACCOUNT_ID or IBMCLOUD_ACCOUNT_ID names %s",
				l.accountID, found.account).
				WithHint("use a key or a trusted profile of that account, or unset the variable")
		}
		return l, nil
	})
}

func (l *login) token(conn *cloud.Conn) (string, error) {
	token, err := l.renew()
	if refusal, ok := errors.AsType[*core.AuthenticationError](err); ok && refusal.Response != nil {
		return "", classifyLogin(replyOf(conn, refusal.Response))
	}
	if err != nil {
		return "", cloud.AsError(err)
	}
	conn.Conceal(token)
	return token, nil
}

// accountIn reads the account's id from a token's claims. IBM, not we, checks the signature.
func accountIn(token string) string {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return ""
	}
	var claims struct {
		Account struct {
			BSS string `json:"bss"`
		} `json:"account"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return ""
	}
	return claims.Account.BSS
}
