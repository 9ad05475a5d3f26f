package cce

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
)

type variables = map[string]string

const otcLogin = "https://iam.eu-de.otc.t-systems.com/v3"

func literal(value string) *cloud.Source { return &cloud.Source{Value: value} }

// reach logs in afresh, and returns the project in which CCE accepted a call.
func (b *bench) reach(env variables, account cloud.CCEAccount) (string, error) {
	b.Env, b.Account.CCE = env, &account
	b.Reconnect()
	place, err := b.Provider().Locate(b.t.Context())
	if err == nil {
		err = b.Provider().Ping(b.t.Context())
	}
	return place.Tenant, err
}

// token logs in with the simulated password.
func (b *bench) token(project string) login {
	_, err := b.reach(nil, cloud.CCEAccount{Username: "slipway", Password: literal(simPassword), Domain: "slipway-sim", ProjectName: project})
	require.NoError(b.t, err)
	l, err := b.Provider().(*provider).login(b.t.Context())
	require.NoError(b.t, err)
	return l
}

func TestWaysToLogIn(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		b := newBench(t, name, name+"-agency-needs-domain")
		region := b.Spec.Spec.Region
		main, team := b.token(""), b.token(region+"_team")
		require.NotEqual(t, main.project, team.project)
		key, secret := literal(simAccessKey), literal(simSecretKey)
		other, err := b.reach(nil, cloud.CCEAccount{AccessKey: literal(simAccessKey + "-other"), SecretKey: secret})
		require.NoError(t, err)

		var temporary struct {
			Credential struct{ Access, Secret, SecurityToken string }
		}
		p := b.Provider().(*provider)
		_, iamHost := p.hosts(region)
		ask := json.RawMessage(`{"auth": {"identity": {"methods": ["token"]}}}`)
		_, err = p.send(t.Context(), main, iamHost, write(http.MethodPost, ask, "/v3.0/OS-CREDENTIAL/securitytokens"), &temporary)
		require.NoError(t, err)
		lent := temporary.Credential

		clouds := saved(t, fmt.Sprintf("clouds:\r\n  mine:\r\n    auth: {auth_url: 'https://%s/v3', ak: %s, sk: %s, project_name: %s_team}\r\n",
			iamHost, simAccessKey, simSecretKey, region))
		type way struct {
			env     variables
			account cloud.CCEAccount
			want    string
		}
		ways := map[string]way{
			"a key":                   {nil, cloud.CCEAccount{AccessKey: key, SecretKey: secret}, main.project},
			"a project's name":        {nil, cloud.CCEAccount{AccessKey: key, SecretKey: secret, ProjectName: "{region}_team"}, team.project},
			"a project's id":          {nil, cloud.CCEAccount{AccessKey: key, SecretKey: secret, ProjectID: &team.project}, team.project},
			"a token":                 {variables{"OS_TOKEN": team.token, "OS_AUTH_URL": "https://" + iamHost}, cloud.CCEAccount{}, team.project},
			"a temporary key":         {variables{"OS_ACCESS_KEY": lent.Access, "OS_SECRET_KEY": lent.Secret, "OS_SECURITY_TOKEN": lent.SecurityToken}, cloud.CCEAccount{}, main.project},
			"an entry of clouds.yaml": {nil, cloud.CCEAccount{Cloud: "mine", CloudsFile: clouds}, team.project},
			"OS_CLOUD":                {variables{"OS_CLOUD": "mine", "OS_CLIENT_CONFIG_FILE": clouds}, cloud.CCEAccount{}, team.project},
			"the file over variables": {variables{"OS_TOKEN": "stale"}, cloud.CCEAccount{AccessKey: key, SecretKey: secret}, main.project},
			"an agency, by key":       {nil, cloud.CCEAccount{AccessKey: key, SecretKey: secret, Agency: "slipway-agency", AgencyDomain: "slipway-sim-other"}, other},
			"an agency, by password": {variables{
				"OS_USERNAME": "slipway", "OS_PASSWORD": simPassword, "OS_DOMAIN_NAME": "slipway-sim", "OS_AUTH_URL": "https://" + iamHost,
				"OS_AGENCY_NAME": "slipway-agency", "OS_AGENCY_DOMAIN_NAME": "slipway-sim-other", "OS_DELEGATED_PROJECT": region,
			}, cloud.CCEAccount{}, other},
		}
		if name == "huawei" {
			file := saved(t, fmt.Sprintf("\ufeff[basic]\r\nak = %s\r\nsk = %s\r\nproject_id = %s\r\n", simAccessKey, simSecretKey, team.project))
			ways["the SDK's file"] = way{variables{"HUAWEICLOUD_SDK_CREDENTIALS_FILE": file}, cloud.CCEAccount{}, team.project}
			profiles := saved(t, fmt.Sprintf("\ufeff"+`{"current": "team", "profiles": [
				{"name": "team", "mode": "AKSK", "accessKeyId": %q, "secretAccessKey": %q, "projectId": %q},
				{"name": "sso", "mode": "SSO", "ssoAuth": {"stsToken": {"accessKeyId": %q, "secretAccessKey": %q, "securityToken": %q}}}]}`,
				simAccessKey, simSecretKey, team.project, lent.Access, lent.Secret, lent.SecurityToken))
			ways["the current profile"] = way{variables{"HW_SHARED_CONFIG_FILE": profiles}, cloud.CCEAccount{}, team.project}
			ways["a named profile"] = way{variables{"HW_SHARED_CONFIG_FILE": profiles, "HW_PROFILE": "sso"}, cloud.CCEAccount{}, main.project}
			ways["an assumed role"] = way{variables{
				"HW_ACCESS_KEY": simAccessKey, "HW_SECRET_KEY": simSecretKey,
				"HW_ASSUME_ROLE_AGENCY_NAME": "slipway-agency", "HW_ASSUME_ROLE_DOMAIN_NAME": "slipway-sim-other",
			}, cloud.CCEAccount{}, other}
			ways["a key beside another cloud's variables"] = way{variables{
				"HW_ACCESS_KEY": simAccessKey, "HW_SECRET_KEY": simSecretKey, "OS_AUTH_URL": otcLogin, "OS_PROJECT_NAME": "eu-de",
			}, cloud.CCEAccount{}, main.project}
			ways["the SDK's variables"] = way{variables{"HUAWEICLOUD_SDK_AK": simAccessKey, "HUAWEICLOUD_SDK_SK": simSecretKey}, cloud.CCEAccount{}, main.project}
		}
		for what, way := range ways {
			project, err := b.reach(way.env, way.account)
			require.NoError(t, err, what)
			require.Equal(t, way.want, project, what)
		}

		for what, account := range map[string]cloud.CCEAccount{
			"a wrong secret key":      {AccessKey: key, SecretKey: literal("wrong")},
			"a wrong password":        {Username: "slipway", Password: literal("wrong"), Domain: "slipway-sim"},
			"an unknown project":      {AccessKey: key, SecretKey: secret, ProjectName: region + "_none"},
			"another project's token": {Token: literal(team.token), ProjectName: region},
		} {
			_, err := b.reach(nil, account)
			require.True(t, cloud.Is(err, cloud.Auth), "%s: %v", what, err)
		}
	})
}

func TestRefusedBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	b := newBench(t, "otc")
	key := variables{"OS_ACCESS_KEY": simAccessKey, "OS_SECRET_KEY": simSecretKey}
	foreign := saved(t, "clouds: {vk: {auth: {auth_url: 'https://keystone.example/v3', username: u, password: theirs, domain_name: d}}}")
	for refusal, test := range map[string]struct {
		env     variables
		account cloud.CCEAccount
	}{
		"cce.projectId, is empty":           {key, cloud.CCEAccount{ProjectID: new("")}},
		`project id "a/b" is not valid`:     {key, cloud.CCEAccount{ProjectID: new("a/b")}},
		"does not stand in for a project":   {key, cloud.CCEAccount{DelegatedProject: "eu-de"}},
		"OS_DELEGATED_PROJECT":              {variables{"OS_AUTH_URL": otcLogin, "OS_TOKEN": "token", "OS_DELEGATED_PROJECT": "eu-de"}, cloud.CCEAccount{}},
		"only one of agency":                {key, cloud.CCEAccount{Agency: "a"}},
		"is not in the region eu-de":        {key, cloud.CCEAccount{ProjectName: "eu-nl_team"}},
		"not an https URL":                  {key, cloud.CCEAccount{Endpoints: cloud.CCEEndpoints{CCE: "http://cce.example"}}},
		"more than one of":                  {nil, cloud.CCEAccount{Token: literal("token"), Password: literal("hunter2")}},
		"only one of an access key":         {key, cloud.CCEAccount{AccessKey: literal("half")}},
		"not both a user's name":            {variables{"OS_AUTH_URL": otcLogin, "OS_PASSWORD": "hunter2"}, cloud.CCEAccount{}},
		"are for another OpenStack cloud":   {variables{"OS_AUTH_URL": "https://keystone.example/v3", "OS_TOKEN": "theirs"}, cloud.CCEAccount{}},
		"is not for Open Telekom Cloud":     {nil, cloud.CCEAccount{Cloud: "vk", CloudsFile: foreign}},
		"no Open Telekom Cloud credentials": {variables{"OS_CLOUD": "vk", "OS_CLIENT_CONFIG_FILE": foreign, "HW_AUTH_TOKEN": "theirs"}, cloud.CCEAccount{}},
	} {
		_, err := b.reach(test.env, test.account)
		require.ErrorContains(t, err, refusal)
		require.NotEmpty(t, cloud.AsError(err).Hint, refusal)
	}
	require.Empty(t, b.sent("", ""))
}

func TestNoCredentialGoesAstray(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei")
	withKey := func(name, value string) variables {
		return variables{"HW_ACCESS_KEY": simAccessKey, "HW_SECRET_KEY": simSecretKey, name: value}
	}
	entry := func(text string) variables {
		return variables{"OS_CLOUD": "e", "OS_CLIENT_CONFIG_FILE": saved(t, "clouds: {e: "+text+"}")}
	}
	mixed := entry("{auth: {ak: key, sk: secret}}")
	mixed["HW_ASSUME_ROLE_AGENCY_NAME"] = "admin"
	for refusal, env := range map[string]variables{
		"clouds.yaml are not used, since they are for otc": entry("{profile: otc, auth: {username: u, password: theirs, domain_name: d}}"),
		"variables are not used, since they are for otc":   {"OS_USERNAME": "u", "OS_PASSWORD": "theirs", "OS_DOMAIN_NAME": "OTC0001"},
		"they are for vkcs":               {"OS_USERNAME": "u", "OS_PASSWORD": "theirs"},
		"no OS_AUTH_URL or auth_url says": {"OS_TOKEN": "theirs"},
		"trust_id":                        entry("{profile: huawei, auth: {token: mine, trust_id: t}}"),
		"HW_ASSUME_ROLE_AGENCY_NAME is set, but the credentials come from clouds.yaml": mixed,
		"OS_AGENCY_NAME is set, but":   withKey("OS_AGENCY_NAME", "admin"),
		"only one of agency":           withKey("HW_ASSUME_ROLE_AGENCY_NAME", "admin"),
		"HW_ASSUME_ROLE_IDP_ID is set": withKey("HW_ASSUME_ROLE_IDP_ID", "okta"),
		"HW_CLOUD names another cloud": withKey("HW_CLOUD", "cloud.example"),
		"is not one of Huawei Cloud":   withKey("HW_AUTH_URL", otcLogin),
		"are encrypted":                withKey("HW_SHARED_CONFIG_FILE", saved(t, `{"authEncrypt": "true"}`)),
		`has no profile "gone"`:        withKey("HW_SHARED_CONFIG_FILE", saved(t, `{"current": "gone"}`)),
	} {
		_, err := b.reach(env, cloud.CCEAccount{})
		require.ErrorContains(t, err, refusal)
		require.NotEmpty(t, cloud.AsError(err).Hint, refusal)
	}
	require.Empty(t, b.sent("", ""))
}

func TestATokenReplacedInMidJobIsPickedUp(t *testing.T) {
	t.Parallel()
	b := newBench(t, "otc")
	first := b.token("").token
	path := saved(t, first+"\n")
	b.Account.CCE = &cloud.CCEAccount{Token: &cloud.Source{File: path}}
	b.Reconnect()
	b.Converge()

	// The plan passes with the old token. The job's first write finds it reset.
	b.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut {
			b.intercept(nil)
			b.Sim.Inject(simclient.Fault{Kind: "expire-tokens"})
			operator := &bench{Harness: b.Sibling("operator"), t: t}
			operator.Account.Simulator = b.Sim.URL
			if err := os.WriteFile(path, []byte(operator.token("").token), 0o600); err != nil {
				t.Error(err)
			}
		}
		return false
	})
	b.pool().SizePerZone = new(2)
	result := b.Converge()
	require.True(t, result.Retried(cloud.Auth, ""))
	require.NotContains(t, fmt.Sprint(result.Retries), first)
}

func TestHosts(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ cloud, region, cce, iam string }{
		{"huawei", "cn-north-4", "cce.cn-north-4.myhuaweicloud.com", "iam.cn-north-4.myhuaweicloud.com"},
		{"huawei", "eu-west-101", "cce.eu-west-101.myhuaweicloud.eu", "iam.eu-west-101.myhuaweicloud.eu"},
		{"otc", "eu-nl", "cce.eu-nl.otc.t-systems.com", "iam.eu-nl.otc.t-systems.com"},
		{"otc", "eu-ch2", "cce.eu-ch2.sc.otc.t-systems.com", "iam-pub.eu-ch2.sc.otc.t-systems.com"},
	} {
		b := newBench(t, test.cloud)
		b.Spec.Spec.Region = test.region
		require.NoError(t, b.Provider().Ping(t.Context()))
		require.Equal(t, []string{test.iam, test.cce}, []string{b.sent("", "")[0].host, b.last("", "/quotas").host})
	}

	b := newBench(t, "otc")
	b.Spec.Spec.Region = "eu-nl"
	_, err := b.reach(b.Env, cloud.CCEAccount{Endpoints: cloud.CCEEndpoints{CCE: "https://cce.{region}.example:8443/", IAM: "https://iam.eu-de.otc.t-systems.com/v3"}})
	require.Error(t, err, "the simulator serves no such host")
	require.Equal(t, []string{"iam.eu-de.otc.t-systems.com", "cce.eu-nl.example:8443"}, []string{b.sent("", "")[0].host, b.last("", "/quotas").host})
}
