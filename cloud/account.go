package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/spec"
)

// Account is one entry of the accounts file: where credentials and secrets come
// from, and how fast to go.
type Account struct {
	// Base names a built-in account whose variables and settings fill what is left out.
	Base string       `json:"base,omitempty"`
	IBM  *IBMAccount  `json:"ibm,omitempty"`
	OCI  *OCIAccount  `json:"oci,omitempty"`
	CCE  *CCEAccount  `json:"cce,omitempty"`
	VKCS *VKCSAccount `json:"vkcs,omitempty"`
	// Secrets are what {$secret: NAME} may refer to.
	Secrets map[string]Source `json:"secrets,omitempty"`
	// Budget replaces the cloud's default.
	Budget *Budget `json:"budget,omitempty"`
	Timing Timing  `json:"timing,omitzero"`
	// Kubernetes is about the clusters' own API, through which nodes are drained.
	Kubernetes KubernetesAccount `json:"kubernetes,omitzero"`
	// Simulator is a URL that gets every request, as plain HTTP with its Host header kept.
	Simulator string `json:"simulator,omitempty"`

	// Variables stands in for the environment, in a built-in account and those based on it.
	Variables func(cloud spec.Cloud, name string) string `json:"-"`
}

// Clouds lists those that the account may hold credentials for.
func (a Account) Clouds() (clouds []spec.Cloud) {
	for cloud, hasBlock := range map[spec.Cloud]bool{
		spec.IBM: a.IBM != nil, spec.OCI: a.OCI != nil, spec.Huawei: a.CCE != nil, spec.OTC: a.CCE != nil,
		spec.VKCS: a.VKCS != nil,
	} {
		if hasBlock {
			clouds = append(clouds, cloud)
		}
	}
	slices.Sort(clouds)
	return clouds
}

// Source says where a credential or secret is kept. Exactly one field is set.
type Source struct {
	Env   string `json:"env,omitempty"`
	File  string `json:"file,omitempty"`
	Value string `json:"value,omitempty"`
}

func (s Source) check() error {
	if len(slices.DeleteFunc([]string{s.Env, s.File, s.Value}, func(f string) bool { return f == "" })) != 1 {
		return errors.New("a source needs exactly one of env, file and value")
	}
	return nil
}

// read takes a relative path to start at dir.
func (s Source) read(dir string) (string, error) {
	if err := s.check(); err != nil {
		return "", err
	}
	switch {
	case s.Env != "":
		if value := os.Getenv(s.Env); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("the variable %s is not set", s.Env)
	case s.File != "":
		if !filepath.IsAbs(s.File) {
			s.File = filepath.Join(dir, s.File)
		}
		data, err := os.ReadFile(s.File)
		value := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
		if err == nil && value == "" {
			err = fmt.Errorf("%s is empty", s.File)
		}
		return value, err
	}
	return s.Value, nil
}

type accountsFile struct {
	APIVersion string                 `json:"apiVersion"`
	Kind       string                 `json:"kind"`
	Accounts   map[string]Account     `json:"accounts"`
	Checks     map[string]healthCheck `json:"checks,omitempty"`
	Notify     []Sink                 `json:"notify,omitempty"`
}

// parseAccounts returns the file, with the built-in accounts beside its own. An entry
// with a built-in name is based on that account.
func parseAccounts(path string, data []byte, builtin map[string]Account, eventTypes []string) (*accountsFile, error) {
	var file accountsFile
	at, problems := strict.DecodeOne(path, data, &file)
	if len(problems) > 0 {
		return nil, problems
	}
	if file.APIVersion != spec.APIVersion || file.Kind != "Accounts" {
		problems = append(problems, at.Problem("kind", "this is not an accounts file",
			"start it with apiVersion: "+spec.APIVersion+" and kind: Accounts"))
	}
	accounts := map[string]Account{}
	maps.Copy(accounts, builtin)
	for _, name := range slices.Sorted(maps.Keys(file.Accounts)) {
		account, path := file.Accounts[name], "accounts."+name
		base, known := builtin[cmp.Or(account.Base, name)]
		if account.Base != "" && !known {
			problems = append(problems, at.Problem(path+".base",
				fmt.Sprintf("%q is not a built-in account", account.Base),
				"use one of "+strings.Join(slices.Sorted(maps.Keys(builtin)), ", ")))
		}
		account = account.on(base)
		if err := account.Timing.orDefaults().check(); err != nil {
			problems = append(problems, at.Problem(path+".timing", err.Error(), "docs/accounts.md lists the defaults"))
		}
		if b := account.Budget; b != nil && min(b.RequestsPerSecond, b.WritesPerMinute) < 0 {
			problems = append(problems, at.Problem(path+".budget", "a rate is negative", "use 0 for no limit"))
		}
		if _, err := simulatorHost(account.Simulator); err != nil {
			problems = append(problems, at.Problem(path+".simulator", err.Error(), "write it as http://127.0.0.1:PORT"))
		}
		if proxy := account.Kubernetes.Proxy; proxy != nil && proxy.check() != nil {
			problems = append(problems,
				at.Problem(path+".kubernetes.proxy", proxy.check().Error(), "write it as {value: URL} or {env: NAME}"))
		}
		for _, secret := range slices.Sorted(maps.Keys(account.Secrets)) {
			if err := account.Secrets[secret].check(); err != nil {
				problems = append(problems,
					at.Problem(path+".secrets."+secret, err.Error(), "write it as {env: NAME} or {file: PATH}"))
			}
		}
		accounts[name] = account
	}
	problems = append(problems, checkProblems(file.Checks, at)...)
	problems = append(problems, completeSinks(file.Notify, filepath.Dir(path), eventTypes, at)...)
	if len(problems) > 0 {
		return nil, problems
	}
	file.Accounts = accounts
	return &file, nil
}

func (a Account) on(base Account) Account {
	a.Variables = base.Variables
	a.Simulator = cmp.Or(a.Simulator, base.Simulator)
	a.Budget = cmp.Or(a.Budget, base.Budget)
	a.Timing = a.Timing.or(base.Timing)
	return a
}

func simulatorHost(address string) (string, error) {
	if address == "" {
		return "", nil
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" || parsed.Host == "" || strings.Trim(parsed.Path, "/") != "" {
		return "", fmt.Errorf("the simulator's address %q is not an http URL without a path", address)
	}
	return parsed.Host, nil
}
