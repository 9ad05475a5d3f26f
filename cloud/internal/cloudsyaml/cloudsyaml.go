// Package cloudsyaml reads an OpenStack login from clouds.yaml or the OS_ variables, and tells which cloud it is for.
package cloudsyaml

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/cloud"
)

// Entry is one cloud of the file. Keys that only other tools read are left out.
type Entry struct {
	Auth      Auth   `yaml:"auth"`
	Region    string `yaml:"region_name"`
	Interface string `yaml:"interface"`
	AuthType  string `yaml:"auth_type"`
	// Profile names a vendor whose defaults apply, such as otc. OldProfile is its earlier key.
	Profile    string `yaml:"profile"`
	OldProfile string `yaml:"cloud"`
}

// Auth is an entry's credentials and scope.
type Auth struct {
	URL            string `yaml:"auth_url"`
	Username       string `yaml:"username"`
	Password       string `yaml:"password"`
	Token          string `yaml:"token"`
	UserDomainName string `yaml:"user_domain_name"`
	UserDomainID   string `yaml:"user_domain_id"`
	DomainName     string `yaml:"domain_name"`
	DomainID       string `yaml:"domain_id"`
	ProjectID      string `yaml:"project_id"`
	ProjectName    string `yaml:"project_name"`

	// These are read only to be refused; see Unsupported.
	UserID                    string `yaml:"user_id"`
	TrustID                   string `yaml:"trust_id"`
	SystemScope               string `yaml:"system_scope"`
	ApplicationCredentialID   string `yaml:"application_credential_id"`
	ApplicationCredentialName string `yaml:"application_credential_name"`

	// The rest are Open Telekom Cloud's.
	AccessKey         string `yaml:"ak"`
	SecretKey         string `yaml:"sk"`
	SecurityToken     string `yaml:"security_token"`
	TargetAgencyName  string `yaml:"target_agency_name"`
	TargetDomainID    string `yaml:"target_domain_id"`
	TargetProjectName string `yaml:"target_project_name"`
}

// Read returns the named entry, with that of secure.yaml laid over it, and
// conceals its secrets. The name defaults to OS_CLOUD; with neither a name nor
// a path the entry is empty. Without a path it looks where OpenStack's tools
// do, unless the account has no environment. Its errors are of class Auth.
func Read(conn *cloud.Conn, path, name string) (Entry, error) {
	name = cmp.Or(name, conn.Getenv("OS_CLOUD"))
	switch {
	case name == "" && path == "":
		return Entry{}, nil
	case name == "":
		return Entry{}, cloud.Errorf(cloud.Auth, "no entry of %s is named", path).
			WithHint("name one beside the path, in the accounts file")
	}

	secure := existing("secure", filepath.Dir(path))
	if path == "" {
		places := directories(conn)
		path = cmp.Or(conn.Getenv("OS_CLIENT_CONFIG_FILE"), existing("clouds", places...))
		if path == "" {
			return Entry{}, cloud.Errorf(cloud.Auth, "there is no clouds.yaml to read the entry %q from", name).WithHint(
				"give its path in the accounts file or, for the default account, in OS_CLIENT_CONFIG_FILE")
		}
		secure = cmp.Or(conn.Getenv("OS_CLIENT_SECURE_FILE"),
			existing("secure", append([]string{filepath.Dir(path)}, places...)...))
	}

	var entry Entry
	names, err := overlay(&entry, path, name)
	if err == nil && !slices.Contains(names, name) {
		err = cloud.Errorf(cloud.Auth, "%s has no entry %q", path, name).
			WithHint("under clouds it has: %s", cmp.Or(strings.Join(names, ", "), "nothing"))
	}
	if err == nil && secure != "" {
		_, err = overlay(&entry, secure, name)
	}
	if err != nil {
		return Entry{}, err
	}
	entry.conceal(conn)
	return entry, nil
}

func (e Entry) conceal(conn *cloud.Conn) {
	auth := e.Auth
	for _, secret := range []string{auth.Password, auth.Token, auth.AccessKey, auth.SecretKey, auth.SecurityToken} {
		conn.Conceal(secret)
	}
}

func directories(conn *cloud.Conn) []string {
	if conn.Account.Variables == nil {
		return nil
	}
	places := []string{"."}
	if config := conn.Getenv("XDG_CONFIG_HOME"); config != "" {
		places = append(places, filepath.Join(config, "openstack"))
	}
	if home := conn.Getenv("HOME", "USERPROFILE"); home != "" {
		places = append(places, filepath.Join(home, ".config", "openstack"))
	}
	return append(places, "/etc/openstack")
}

func existing(stem string, directories ...string) string {
	for _, directory := range directories {
		for _, extension := range []string{".yaml", ".yml", ".json"} {
			path := filepath.Join(directory, stem+extension)
			if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
				return path
			}
		}
	}
	return ""
}

var lineNumber = regexp.MustCompile(`line \d+`)

// overlay sets the fields that a file's entry has, and returns the names of all its entries.
func overlay(entry *Entry, path, name string) ([]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, cloud.Errorf(cloud.Auth, "%v", err).
			WithHint("whoever runs the worker can correct the path or the file's permissions")
	}
	// Another cloud's entry may have any shape.
	var file struct {
		Clouds map[string]yaml.Node `yaml:"clouds"`
	}
	err = yaml.Unmarshal(data, &file)
	if node, ok := file.Clouds[name]; ok && err == nil {
		err = node.Decode(entry)
	}
	if err != nil {
		// The parser's own words may quote a password.
		return nil, cloud.Errorf(cloud.Auth, "%s is not a valid clouds.yaml, near %s",
			path, cmp.Or(lineNumber.FindString(err.Error()), "a value")).
			WithHint("check its indentation, remove repeated keys, and quote a password that holds punctuation")
	}
	return slices.Sorted(maps.Keys(file.Clouds)), nil
}
