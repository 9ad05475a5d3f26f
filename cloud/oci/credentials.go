package oci

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/slipway/slipway/cloud"
)

const (
	credentialsHint = "set OCI_CLI_TENANCY, OCI_CLI_USER, OCI_CLI_FINGERPRINT and OCI_CLI_KEY_FILE or " +
		"OCI_CLI_KEY_CONTENT, write ~/.oci/config, or give the account an oci block"
	principalHint = "only the accounts file can allow that: give the account oci: {instancePrincipal: true}, " +
		"in Cloud Shell with delegationToken and tenancy, or oci: {workloadIdentity: true}"
)

// variables are those in which one of Oracle's tools looks for an API key.
type variables struct{ tenancy, user, fingerprint, key, keyFile, passphrase string }

// toolVariables has the CLI's, and the two sets of Terraform's provider.
var toolVariables = []variables{
	{
		"OCI_CLI_TENANCY", "OCI_CLI_USER", "OCI_CLI_FINGERPRINT",
		"OCI_CLI_KEY_CONTENT", "OCI_CLI_KEY_FILE", "OCI_CLI_PASSPHRASE",
	},
	terraformVariables("TF_VAR_", strings.ToLower),
	terraformVariables("OCI_", strings.ToUpper),
}

func terraformVariables(prefix string, spell func(string) string) variables {
	name := func(argument string) string { return prefix + spell(argument) }
	return variables{
		name("tenancy_ocid"), name("user_ocid"), name("fingerprint"),
		name("private_key"), name("private_key_path"), name("private_key_password"),
	}
}

// identify takes all of an identity from one place, so that none is pieced together from two.
func (p *provider) identify() (identity, error) {
	account := p.account
	delegates := account.DelegationToken != nil
	hasKey := account.User+account.Fingerprint != "" || account.PrivateKey != nil || account.Tenancy != "" && !delegates
	hasProfile := account.ConfigFile+account.Profile != ""
	ways := []bool{hasKey, hasProfile, account.InstancePrincipal, account.WorkloadIdentity}

	read := p.fromEnvironment
	switch {
	case len(slices.DeleteFunc(ways, func(named bool) bool { return !named })) > 1:
		return identity{}, cloud.Errorf(cloud.Auth, "the account's oci block names more than one identity").WithHint(
			"keep one of the API key, the profile, instancePrincipal and workloadIdentity")
	case delegates && (!account.InstancePrincipal || account.Tenancy == ""):
		return identity{}, cloud.Errorf(cloud.Auth, "delegationToken needs instancePrincipal, and the user's tenancy")
	case account.InstancePrincipal || account.WorkloadIdentity:
		return p.asPrincipal()
	case hasKey:
		read = p.fromAccount
	case hasProfile:
		read = p.fromProfile
	}
	found, err := read()
	if err != nil {
		return identity{}, err
	}
	// A pass phrase opens a key and picks no identity, so it may come from anywhere.
	passphrase, err := p.conn.Credential(account.Passphrase, "OCI_CLI_PASSPHRASE", "TF_VAR_private_key_password")
	if err != nil {
		return identity{}, err
	}
	found.passphrases = slices.DeleteFunc(append(found.passphrases, passphrase), func(s string) bool { return s == "" })
	for _, passphrase := range found.passphrases {
		p.conn.Conceal(passphrase)
	}
	return found.identity()
}

func (p *provider) fromAccount() (found credentials, err error) {
	account := p.account
	found = credentials{
		origin:  "the account's oci block",
		tenancy: account.Tenancy, user: account.User, fingerprint: account.Fingerprint,
	}
	found.pem, err = p.conn.Credential(account.PrivateKey)
	return found, err
}

// fromEnvironment obeys each variable with which Oracle's tools pick an identity, or refuses it by name.
func (p *provider) fromEnvironment() (credentials, error) {
	session := false
	for _, name := range []string{"OCI_CLI_AUTH", "TF_VAR_auth", "OCI_AUTH"} {
		switch way := strings.ToLower(strings.ReplaceAll(p.conn.Getenv(name), "_", "")); way {
		case "", "apikey":
		case "securitytoken":
			session = true
		default:
			return credentials{}, cloud.Errorf(cloud.Auth, "%s asks for %.40q", name, p.conn.Getenv(name)).
				WithHint(principalHint)
		}
	}
	if name := "OCI_CLI_DELEGATION_TOKEN_FILE"; p.conn.Getenv(name) != "" {
		return credentials{}, cloud.Errorf(cloud.Auth, "%s asks for the instance principal", name).
			WithHint(principalHint)
	}
	for _, tool := range toolVariables {
		if !session && p.conn.Getenv(tool.user) != "" {
			return p.fromVariables(tool)
		}
	}

	found, err := p.fromProfile()
	if err != nil {
		return found, err
	}
	// Oracle's tools would lay these over the profile.
	for _, tool := range toolVariables {
		for _, part := range [][2]string{{tool.tenancy, found.tenancy}, {tool.fingerprint, found.fingerprint}} {
			if value := p.conn.Getenv(part[0]); value != "" && value != part[1] {
				return found, cloud.Errorf(cloud.Auth, "%s disagrees with %s", part[0], found.origin).WithHint(
					"unset it, or give the whole API key in variables, with %s", tool.user)
			}
		}
	}
	if path := p.conn.Getenv("OCI_CLI_SECURITY_TOKEN_FILE"); path != "" {
		found.token, err = p.secretFile(path)
	}
	if session && found.token == "" && err == nil {
		err = noCredentials("a session token is asked for, and %s has no security_token_file", found.origin)
	}
	return found, err
}

func (p *provider) fromVariables(tool variables) (found credentials, err error) {
	get := p.conn.Getenv
	found = credentials{
		origin:  "the environment of " + tool.user,
		tenancy: get(tool.tenancy), user: get(tool.user), fingerprint: get(tool.fingerprint),
		passphrases: []string{get(tool.passphrase)},
	}
	if found.pem, err = p.conn.Credential(nil, tool.key); found.pem == "" {
		found.pem, err = p.secretFile(get(tool.keyFile))
	}
	// Terraform's provider takes a key on one line, with its line ends escaped.
	found.pem = strings.ReplaceAll(found.pem, `\n`, "\n")
	p.conn.Conceal(found.pem)
	return found, err
}

// fromProfile reads the file itself, because the SDK keeps what it has read for
// the life of the process and would never see a rotated key.
func (p *provider) fromProfile() (found credentials, err error) {
	path := cmp.Or(p.account.ConfigFile, p.conn.Getenv("OCI_CLI_CONFIG_FILE", "OCI_CONFIG_FILE"), "~/.oci/config")
	name := cmp.Or(p.account.Profile,
		p.conn.Getenv("OCI_CLI_PROFILE", "TF_VAR_config_file_profile", "OCI_CONFIG_FILE_PROFILE"), ini.DefaultSection)
	file, err := p.configFile(path)
	if err != nil {
		return found, err
	}
	if !file.HasSection(name) {
		return found, noCredentials("%s has no profile %s", path, name)
	}
	own := func(key string) string { return file.Section(name).Key(key).Value() }
	verbatim := func(key string) string { return cmp.Or(own(key), file.Section(ini.DefaultSection).Key(key).Value()) }
	get := func(key string) string { return unadorned(verbatim(key)) }

	// Oracle's tools take quotes and # for a part of the pass phrase, though its author may not have.
	passphrase := cmp.Or(verbatim("pass_phrase"), verbatim("passphrase"))
	found = credentials{
		origin:  fmt.Sprintf("profile %s of %s", name, path),
		tenancy: get("tenancy"), user: get("user"), fingerprint: get("fingerprint"),
		passphrases: []string{passphrase, unadorned(passphrase)},
	}
	if get("authentication_type") == "instance_principal" || get("delegation_token_file") != "" {
		return found, cloud.Errorf(cloud.Auth, "%s asks for the instance principal", found.origin).
			WithHint(principalHint)
	}
	// A token is not inherited: it would replace the profile's own user.
	if found.token, err = p.secretFile(unadorned(own("security_token_file"))); err != nil {
		return found, err
	}
	found.pem, err = p.secretFile(get("key_file"))
	return found, err
}

func (p *provider) configFile(path string) (*ini.File, error) {
	expanded, err := p.expand(path)
	if err != nil {
		return nil, noCredentials("there are no credentials for Oracle: %v", err)
	}
	data, err := os.ReadFile(expanded)
	if err != nil {
		return nil, noCredentials("there are no credentials for Oracle: %v", err)
	}
	file, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys: true, IgnoreInlineComment: true, PreserveSurroundedQuote: true, IgnoreContinuation: true,
	}, data)
	if err != nil {
		// The parser's error quotes the line, which may hold a passphrase.
		return nil, noCredentials("%s holds a line that is not a [profile], a key=value or a comment", path)
	}
	return file, nil
}

// unadorned returns a value without a comment after it, or quotes around it.
func unadorned(value string) string {
	value, _, _ = strings.Cut(value, " #")
	value, _, _ = strings.Cut(value, " ;")
	return strings.Trim(strings.TrimSpace(value), `"'`)
}

// secretFile returns "" for no path.
func (p *provider) secretFile(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	expanded, err := p.expand(path)
	if err != nil {
		return "", noCredentials("%v", err)
	}
	return p.conn.Credential(&cloud.Source{File: expanded})
}

func (p *provider) expand(path string) (string, error) {
	rest, relative := strings.CutPrefix(path, "~/")
	if !relative {
		return filepath.Abs(path)
	}
	home := p.conn.Getenv("HOME", "USERPROFILE")
	if home == "" {
		return "", fmt.Errorf("this account has no home directory in which to find %s", path)
	}
	return filepath.Join(home, rest), nil
}

func noCredentials(format string, args ...any) error {
	return cloud.Errorf(cloud.Auth, format, args...).WithHint(credentialsHint)
}
