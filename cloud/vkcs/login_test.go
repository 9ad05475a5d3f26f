package vkcs

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/spec"
)

type variables = map[string]string

func TestCredentials(t *testing.T) {
	t.Parallel()
	env := sim.Env("vkcs")
	user, password, project := env["OS_USERNAME"], env["OS_PASSWORD"], env["OS_PROJECT_ID"]
	h := small(t, gen2Example)
	session, err := shared(h).login(t.Context())
	require.NoError(t, err)
	token := session.client.TokenID
	file := filepath.Join(t.TempDir(), "clouds.yaml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil,
		"clouds: {vk: {auth: {username: %q, password: %q, project_id: %q, user_domain_name: users}}}", user, password, project), 0o600))
	with := func(name, value string) variables {
		return merged(variables{"OS_USERNAME": user, "OS_PASSWORD": password, "OS_PROJECT_ID": project}, variables{name: value})
	}
	const keystone = "https://infra.mail.ru:5000/v3/"
	block := &cloud.VKCSAccount{Username: user, Password: &cloud.Source{Value: password}, ProjectID: project}

	for name, test := range map[string]struct {
		env   variables
		block *cloud.VKCSAccount
		class cloud.Class
	}{
		"an openrc file":                               {env: with("OS_USER_DOMAIN_NAME", "users")},
		"Keystone under a path":                        {env: with("OS_AUTH_URL", "https://msk.cloud.vk.com/infra/identity/v3/")},
		"Keystone without /v3":                         {env: with("OS_AUTH_URL", "https://infra.mail.ru:5000")},
		"a password beats a token":                     {env: with("OS_AUTH_TOKEN", "stale")},
		"a token":                                      {env: variables{"OS_AUTH_URL": keystone, "OS_AUTH_TOKEN": token}},
		"Keystone's other port":                        {env: with("OS_AUTH_URL", "https://infra.mail.ru:35357/v3/")},
		"the account beside another cloud's variables": {env: variables{"OS_AUTH_URL": otcIAM, "OS_PASSWORD": "other"}, block: block},
		"the account beats variables":                  {env: variables{"OS_USERNAME": "other", "OS_PASSWORD": "other"}, block: block},
		"OS_CLOUD":                                     {env: variables{"OS_CLOUD": "vk", "OS_CLIENT_CONFIG_FILE": file, "OS_PASSWORD": "other"}},
		"the account's clouds.yaml":                    {block: &cloud.VKCSAccount{CloudsFile: file, Cloud: "vk"}},

		"nothing":                 {class: cloud.Auth},
		"a wrong password":        {env: with("OS_PASSWORD", "a-wrong-password"), class: cloud.Auth},
		"a wrong domain":          {env: with("OS_USER_DOMAIN_NAME", "other"), class: cloud.Auth},
		"no project":              {env: with("OS_PROJECT_ID", ""), class: cloud.Auth},
		"an unknown token":        {env: variables{"OS_AUTH_URL": keystone, "OS_AUTH_TOKEN": "stale"}, class: cloud.Auth},
		"another project's token": {env: variables{"OS_AUTH_URL": keystone, "OS_AUTH_TOKEN": token, "OS_PROJECT_ID": "other"}, class: cloud.Auth},
		"a token of another name": {env: variables{"OS_AUTH_URL": keystone, "OS_AUTH_TOKEN": token, "OS_PROJECT_NAME": "other"}, class: cloud.Auth},
		"Keystone without TLS":    {env: with("OS_AUTH_URL", "http://infra.mail.ru:5000/v3/"), class: cloud.Invalid},
		"an endpoint without TLS": {env: with("OS_MANAGED_K8S_ENDPOINT_OVERRIDE", "http://msk.cloud.vk.ru/"), class: cloud.Invalid},
	} {
		h.Env, h.Account.VKCS = test.env, test.block
		h.Reconnect()
		place, err := h.Provider().Locate(t.Context())
		if test.class != "" {
			require.True(t, cloud.Is(err, test.class), "%s: %v", name, err)
			assert.NotEmpty(t, cloud.AsError(err).Hint, name)
			continue
		}
		require.NoError(t, err, name)
		assert.Equal(t, cloud.Place{Generation: "gen2", Tenant: project}, place, name)
		assert.NoError(t, h.Provider().Ping(t.Context()), name)
	}
}

const otcIAM = "https://iam.eu-de.otc.t-systems.com/v3"

func TestDoubtfulCredentialsAreNotSent(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "clouds.yaml")
	require.NoError(t, os.WriteFile(file, []byte(`
login: &login {username: ann, password: theirs, project_id: p}
clouds:
  profile: {profile: otc, auth: *login}
  old: {cloud: ovh, auth: *login}
  domain: {auth: {<<: *login, user_domain_name: OTC0001}}
  half: {auth: {auth_url: "https://infra.mail.ru:5000/v3/", username: ann, project_id: p}}
  oidc: {auth_type: v3oidcpassword, auth: *login}
`), 0o600))
	openrc := func(name, value string) variables {
		return variables{"OS_USERNAME": "ann", "OS_PASSWORD": "theirs", "OS_PROJECT_ID": "p", name: value}
	}
	entry := func(name string) variables {
		return merged(openrc("OS_CLOUD", name), variables{"OS_CLIENT_CONFIG_FILE": file})
	}
	own := &cloud.VKCSAccount{Username: "ann", Password: &cloud.Source{Value: "ours"}, ProjectID: "p"}
	h := small(t, gen2Example)
	for _, test := range []struct {
		env   variables
		block *cloud.VKCSAccount
		says  string
	}{
		{env: entry("profile"), says: "is for otc"},
		{env: entry("old"), says: "is for another OpenStack cloud"},
		{env: entry("domain"), says: "does not say which cloud"},
		{env: entry("half"), says: "no VK Cloud password"},
		{env: entry("oidc"), says: "auth_type"},
		{block: &cloud.VKCSAccount{CloudsFile: file, Cloud: "profile"}, says: "is for otc"},
		{env: openrc("OS_AUTH_URL", otcIAM), says: "is for otc"},
		{env: openrc("OS_AUTH_URL", otcIAM), block: &cloud.VKCSAccount{AuthURL: authURLs["kz"]}, says: "is for otc"},
		{env: openrc("OS_AUTH_URL", "https://a.example"), block: &cloud.VKCSAccount{AuthURL: authURLs["kz"]}, says: "is for another"},
		{env: openrc("OS_AUTH_URL", "https://a.example"), block: own, says: "is for another"},
		{env: openrc("OS_DOMAIN_NAME", "OTC0001"), says: "does not say which cloud"},
		{env: variables{"OS_TOKEN": "theirs"}, says: "does not say which cloud"},
		{env: openrc("OS_TRUST_ID", "t"), says: "OS_TRUST_ID"},
		{env: openrc("OS_APPLICATION_CREDENTIAL_ID", "a"), says: "OS_APPLICATION_CREDENTIAL_ID"},
	} {
		h.Env, h.Account.VKCS = test.env, test.block
		h.Reconnect()
		_, err := h.Provider().Locate(t.Context())
		assert.ErrorContains(t, err, test.says, test.env)
	}
	assert.Zero(t, h.Sim.Totals().Count)
}

func TestPrivateInstallationGetsItsOwnPassword(t *testing.T) {
	h := small(t, gen2Example)
	h.Env["OS_AUTH_URL"] = "https://keystone.example:5000"
	from, err := shared(h).source()
	require.NoError(t, err)
	options, err := shared(h).credentials(from)
	require.NoError(t, err)
	assert.Equal(t, "https://keystone.example:5000/v3/", options.IdentityEndpoint)
}

func TestCredentialsAreConcealed(t *testing.T) {
	h := small(t, gen1Example)
	p := shared(h)
	session, err := p.login(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "(secret) (secret)", p.conn.Redact(session.client.TokenID+" "+h.Env["OS_PASSWORD"]))
}

func TestKazakhstan(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h := small(t, example)
		delete(h.Env, "OS_AUTH_URL")
		h.Spec.Spec.Region, h.Spec.Spec.Pools[0].Zones, h.Spec.Spec.VKCS.MasterFlavor = "kz", []spec.Zone{{Name: "QAZ"}}, ""
		h.Converge()
	})
}

func TestAnotherProjectIsRefused(t *testing.T) {
	t.Parallel()
	h := small(t, gen2Example)
	h.Converge()
	h.Env["OS_USERNAME"] += "-other"
	h.Reconnect()
	assert.Equal(t, cloud.Refused, h.Plan().Error.Class)
}
