package ibm

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/IBM/go-sdk-core/v5/core"

	"github.com/slipway/slipway/cloud"
)

const credentialsHint = "set IC_API_KEY or IBMCLOUD_API_KEY where the worker runs, or ibm.apiKey in its accounts file"

// credentials come from one source, with what that source says of where to use them.
type credentials struct {
	// renew returns the current token. The SDK fetches the next before that expires.
	renew func() (string, error)
	// account is the one that the tokens must be for, and group the resource group that IBM's CLI targets.
	account, group string
}

func (p *provider) credentials() (credentials, error) {
	var found credentials
	profile := trustedProfile{id: p.account.TrustedProfile}
	// The variables describe the key that is beside them, and no key of the accounts file.
	if p.account.APIKey == nil {
		if p.getenv("ENDPOINTS_FILE_PATH") != "" {
			return found, cloud.Errorf(cloud.Auth,
				"IC_ENDPOINTS_FILE_PATH or IBMCLOUD_ENDPOINTS_FILE_PATH is set, and Slipway does not read that file").
				WithHint("unset it, and name the endpoints under ibm.endpoints in the accounts file")
		}
		found.account = p.getenv("ACCOUNT_ID")
		if profile.id == "" {
			profile = trustedProfile{p.getenv("IAM_PROFILE_ID"), p.getenv("IAM_PROFILE_NAME"), found.account}
		}
	}

	key, err := p.apiKey()
	switch {
	case err != nil:
		return found, err
	case key != "":
		found.renew, err = p.exchange(key, profile)
		return found, err
	case profile.named():
		return found, cloud.Errorf(cloud.Auth, "a trusted profile is set, but no API key to assume it with").WithHint(
			credentialsHint)
	}

	token := p.getenv("IAM_TOKEN")
	if token == "" {
		session, err := p.cliSession()
		if err != nil {
			return found, err
		}
		token, found.group = session.IAMToken, session.ResourceGroup.GUID
	}
	if token == "" {
		return found, cloud.Errorf(cloud.Auth, "account %s has no IBM Cloud credentials", p.spec.Account).WithHint(
			credentialsHint)
	}
	found.renew = func() (string, error) { return strings.TrimPrefix(token, "Bearer "), nil }
	return found, nil
}

// apiKey takes a key in each form that IBM's CLI does: bare, as the JSON file that IAM hands out, or as @FILE.
func (p *provider) apiKey() (string, error) {
	key, err := p.conn.Credential(p.account.APIKey, "IC_API_KEY", "IBMCLOUD_API_KEY")
	if path, isFile := strings.CutPrefix(key, "@"); isFile && p.account.APIKey == nil {
		key, err = p.conn.Credential(&cloud.Source{File: path})
	}
	key = strings.TrimSpace(strings.TrimPrefix(key, "\uFEFF"))
	if err != nil || !strings.HasPrefix(key, "{") {
		p.conn.Conceal(key)
		return key, err
	}
	var file struct{ APIKey string }
	if json.Unmarshal([]byte(key), &file) != nil || file.APIKey == "" {
		return "", cloud.Errorf(cloud.Auth, "the API key looks like JSON, but holds no apikey").WithHint(
			"give the key itself, or the file that IBM Cloud let you download")
	}
	p.conn.Conceal(file.APIKey)
	return file.APIKey, nil
}

// trustedProfile is known by its id, or by its name in an account.
type trustedProfile struct{ id, name, account string }

func (t trustedProfile) named() bool { return t.id != "" || t.name != "" }

func (p *provider) exchange(key string, profile trustedProfile) (func() (string, error), error) {
	unusable := cloud.Errorf(cloud.Auth, "the API key is malformed").WithHint("remove any quotes or braces around it")
	if !profile.named() {
		direct, err := core.NewIamAuthenticatorBuilder().
			SetApiKey(key).SetURL(p.endpoints.IAM).SetClient(p.conn.HTTP).Build()
		if err != nil {
			return nil, unusable
		}
		return direct.GetToken, nil
	}

	builder := core.NewIamAssumeAuthenticatorBuilder().SetApiKey(key).SetURL(p.endpoints.IAM).SetClient(p.conn.HTTP)
	switch {
	case profile.id != "":
		builder.SetIAMProfileID(profile.id)
	case profile.account == "":
		return nil, cloud.Errorf(cloud.Auth, "IC_IAM_PROFILE_NAME names a trusted profile, but not its account").WithHint(
			"set IC_ACCOUNT_ID too, or use IC_IAM_PROFILE_ID")
	default:
		builder.SetIAMProfileName(profile.name).SetIAMAccountID(profile.account)
	}
	assumed, err := builder.Build()
	if err != nil {
		return nil, unusable
	}
	return assumed.GetToken, nil
}

// cliSession is what ibmcloud login and ibmcloud target saved.
type cliSession struct {
	IAMToken, IAMEndpoint string
	ResourceGroup         struct{ GUID string }
}

func (p *provider) cliSession() (cliSession, error) {
	var session cliSession
	home := p.conn.Getenv("IBMCLOUD_HOME", "HOME", "USERPROFILE")
	if home == "" {
		return session, nil
	}
	path := filepath.Join(home, ".bluemix", "config.json")
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return session, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &session)
	}
	if err != nil {
		return session, cloud.Errorf(cloud.Auth, "%s cannot be read: %v", path, err).WithHint(
			"run ibmcloud login again, or %s", credentialsHint)
	}
	if issuer := cmp.Or(session.IAMEndpoint, p.endpoints.IAM); session.IAMToken != "" &&
		cloudOf(issuer) != cloudOf(p.endpoints.IAM) {
		return cliSession{}, cloud.Errorf(cloud.Auth,
			"%s holds a token of %s, which is not sent to another cloud", path,
			issuer).
			WithHint("run ibmcloud login -a cloud.ibm.com, or %s", credentialsHint)
	}
	return session, nil
}

// cloudOf returns what an IAM's public, private and regional addresses share, such as cloud.ibm.com.
func cloudOf(iam string) string {
	address, err := url.Parse(iam)
	if err != nil {
		return iam
	}
	if _, domain, found := strings.Cut(address.Host, "iam."); found {
		return domain
	}
	return address.Host
}
