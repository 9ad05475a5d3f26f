package cce

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/slipway/slipway/cloud"
)

const (
	huaweiVariables           = "Huawei's variables"
	enterpriseProjectVariable = "HW_ENTERPRISE_PROJECT_ID"
)

// huaweiEnv is Getenv for the variables of Huawei's tools, which say nothing of Open Telekom Cloud.
func (p *provider) huaweiEnv(names ...string) string {
	if !p.huaweiTools {
		return ""
	}
	return p.conn.Getenv(names...)
}

// refuseUnfollowed names a variable with which Huawei's tools would reach another account than Slipway does.
func (p *provider) refuseUnfollowed() error {
	federated := []string{
		"HW_ASSUME_ROLE_IDP_ID", "HW_ASSUME_ROLE_ID_TOKEN", "HW_ASSUME_ROLE_ID_TOKEN_FILE",
		"HUAWEICLOUD_SDK_IDP_ID", "HUAWEICLOUD_SDK_ID_TOKEN_FILE",
	}
	for _, name := range federated {
		if p.huaweiEnv(name) != "" {
			return cloud.Errorf(cloud.Invalid, "%s is set, and Slipway cannot log in through an identity provider",
				name).
				WithHint("exchange the ID token for a temporary access key, give that, and unset the variable")
		}
	}
	public := []string{"", "myhuaweicloud.com", "myhuaweicloud.eu"}
	if !slices.Contains(public, p.huaweiEnv("HW_CLOUD")) &&
		(p.account.Endpoints.CCE == "" || p.account.Endpoints.IAM == "") {
		return cloud.Errorf(cloud.Invalid, "HW_CLOUD names another cloud than %s", p.title).WithHint(
			"unset it, or give that cloud's hosts under cce.endpoints in the accounts file")
	}
	return nil
}

func (p *provider) huaweiScope() scopeVariables {
	v := scopeVariables{name: huaweiVariables}
	if !p.huaweiTools {
		return v
	}
	env := v.reader(p.conn)
	v.scope = scope{
		projectID: env("HW_PROJECT_ID", "HUAWEICLOUD_SDK_PROJECT_ID"), projectName: env("HW_PROJECT_NAME"),
		agency:       env("HW_ASSUME_ROLE_AGENCY_NAME"),
		agencyDomain: env("HW_ASSUME_ROLE_DOMAIN_NAME"), agencyDomainID: env("HW_ASSUME_ROLE_DOMAIN_ID"),
	}
	return v
}

func (p *provider) fromHuaweiVariables() (credentials, error) {
	env := p.huaweiEnv
	c := credentials{
		name: huaweiVariables, obeys: []string{huaweiVariables},
		iam: env("HW_AUTH_URL", "HUAWEICLOUD_SDK_IAM_ENDPOINT"),
		identity: identity{
			accessKey: env("HW_ACCESS_KEY"), secretKey: env("HW_SECRET_KEY"), securityToken: env("HW_SECURITY_TOKEN"),
			username: env("HW_USER_NAME"), password: env("HW_USER_PASSWORD"), token: env("HW_AUTH_TOKEN"),
			domain: env("HW_DOMAIN_NAME"), domainID: env("HW_DOMAIN_ID"),
		},
	}
	if c.accessKey == "" && c.password != "" && c.username == "" && env("HW_USER_ID") != "" {
		return c, cloud.Errorf(cloud.Invalid, "HW_USER_ID is set, and Slipway logs a user in by name").
			WithHint("set HW_USER_NAME")
	}
	if !c.given() {
		c.identity = identity{
			accessKey: env("HUAWEICLOUD_SDK_AK"), secretKey: env("HUAWEICLOUD_SDK_SK"),
			securityToken: env("HUAWEICLOUD_SDK_SECURITY_TOKEN"),
		}
	}
	return c, nil
}

func unreadableFile(err error) error {
	return cloud.Errorf(cloud.Auth, "%v", err).
		WithHint("whoever runs the worker can correct the path or the file's permissions")
}

// fromSDKFile reads the file that Huawei's SDKs keep, if there is one.
func (p *provider) fromSDKFile() (credentials, error) {
	named, home := p.huaweiEnv("HUAWEICLOUD_SDK_CREDENTIALS_FILE"), p.huaweiEnv("HOME", "USERPROFILE")
	if named+home == "" {
		return credentials{}, nil
	}
	path := cmp.Or(named, filepath.Join(home, ".huaweicloud", "credentials"))
	data, err := os.ReadFile(path)
	if named == "" && errors.Is(err, os.ErrNotExist) {
		return credentials{}, nil
	}
	if err != nil {
		return credentials{}, unreadableFile(err)
	}
	file, err := ini.Load(data)
	if err != nil {
		// The parser's own words may quote a key.
		return credentials{}, cloud.Errorf(cloud.Auth, "%s is not an INI file", path).WithHint(
			"it needs a section [basic] with ak = and sk =")
	}
	key := func(name string) string { return file.Section("basic").Key(name).String() }
	if key("idp_id") != "" {
		return credentials{}, cloud.Errorf(cloud.Invalid,
			"%s sets idp_id, and Slipway cannot log in through an identity provider",
			path).WithHint("give ak and sk in its place")
	}
	return credentials{
		name: path, obeys: []string{huaweiVariables}, iam: key("iam_endpoint"),
		scope:    scope{projectID: key("project_id")},
		identity: identity{accessKey: key("ak"), secretKey: key("sk"), securityToken: key("security_token")},
	}, nil
}

type profileKey struct{ AccessKeyID, SecretAccessKey, SecurityToken string }

// profile is an entry in the file of KooCLI, Huawei's command line.
type profile struct {
	profileKey
	Name, Mode, Region, ProjectID                string
	AgencyName, AgencyDomainName, AgencyDomainID string
	SSOAuth                                      struct{ STSToken profileKey }
}

// fromProfile reads KooCLI's file only when a variable asks for it, as Huawei's provider does.
func (p *provider) fromProfile() (credentials, error) {
	name, path, home := p.huaweiEnv("HW_PROFILE"), p.huaweiEnv(
		"HW_SHARED_CONFIG_FILE"), p.huaweiEnv("HOME", "USERPROFILE")
	if name+path == "" {
		return credentials{}, nil
	}
	path = cmp.Or(path, "~/.hcloud/config.json")
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome && home != "" {
		path = filepath.Join(home, rest)
	}
	found, err := readProfile(path, name)
	if err != nil {
		return credentials{}, err
	}
	key := found.profileKey
	if found.Mode == "SSO" {
		key = found.SSOAuth.STSToken
	}
	if key.AccessKeyID == "" {
		return credentials{}, cloud.Errorf(cloud.Auth, "the profile %q of %s holds no access key", found.Name, path).WithHint(
			"set HW_PROFILE to one whose mode is AKSK or SSO")
	}
	c := credentials{
		name: path, obeys: []string{huaweiVariables}, iam: p.huaweiEnv("HW_AUTH_URL"),
		identity: identity{
			accessKey: key.AccessKeyID, secretKey: key.SecretAccessKey, securityToken: key.SecurityToken,
		},
		scope: scope{
			agency: found.AgencyName, agencyDomain: found.AgencyDomainName, agencyDomainID: found.AgencyDomainID,
		},
	}
	// A project's id serves one region.
	if found.Region == "" || found.Region == p.cluster.Spec.Region {
		c.projectID = found.ProjectID
	}
	return c, nil
}

func readProfile(path, name string) (profile, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return profile{}, unreadableFile(err)
	}
	var file struct {
		Current, AuthEncrypt string
		Profiles             []profile
	}
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file) != nil {
		// The parser's own words may quote a key.
		return profile{}, cloud.Errorf(cloud.Auth, "%s is not a file of KooCLI",
			path).WithHint("correct HW_SHARED_CONFIG_FILE")
	}
	if file.AuthEncrypt == "true" {
		return profile{}, cloud.Errorf(cloud.Auth, "the keys in %s are encrypted", path).WithHint(
			"run hcloud configure set --cli-auth-encrypt=false, or unset HW_PROFILE and give the key another way")
	}
	name = cmp.Or(name, file.Current)
	i := slices.IndexFunc(file.Profiles, func(p profile) bool { return p.Name == name })
	if i < 0 {
		return profile{}, cloud.Errorf(cloud.Auth, "%s has no profile %q", path, name).WithHint("correct HW_PROFILE")
	}
	return file.Profiles[i], nil
}
