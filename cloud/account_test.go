package cloud

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/spec"
)

const accountsHeader = "apiVersion: slipway/v1\nkind: Accounts\naccounts:\n"

func builtins() map[string]Account {
	return map[string]Account{"sim": {
		Simulator: "http://127.0.0.1:1", Timing: Timing{Poll: 1, Retry: 2},
		Variables: func(_ spec.Cloud, name string) string {
			return map[string]string{"KEY": "lying around", "SLIPWAY_SECRET_A_B_C": "from a variable"}[name]
		},
	}}
}

func save(t *testing.T, path, text string) string {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func withAccounts(t *testing.T, accounts string) *Connector {
	return &Connector{Builtin: builtins(), File: save(t, filepath.Join(t.TempDir(), "accounts.yaml"), accountsHeader+accounts)}
}

func connect(t *testing.T, connector *Connector, account string) *Conn {
	conn, err := connector.conn(connKey{spec.IBM, account, "region"}, Driver{})
	require.NoError(t, err)
	return conn
}

func TestOnlyABaseLendsItsVariables(t *testing.T) {
	connector := withAccounts(t, "  sim: {timing: {poll: 1s}}\n  based: {base: sim}\n  named: {}\n")
	for account, want := range map[string]string{"sim": "lying around", "based": "lying around", "named": ""} {
		assert.Equal(t, want, connect(t, connector, account).Getenv("OTHER", "KEY"), account)
	}
	want := realTiming
	want.Poll, want.Retry = spec.Duration(time.Second), 2
	assert.Equal(t, want, connect(t, connector, "sim").Account.Timing)
	assert.Equal(t, realTiming, connect(t, connector, "named").Account.Timing)

	_, err := connector.conn(connKey{account: "typo"}, Driver{})
	assert.Contains(t, AsError(err).Hint, "based, named, sim")
}

func TestAccountsFileAsPeopleSaveIt(t *testing.T) {
	const clean = accountsHeader + "  prod:\n    budget: {requestsPerSecond: 2.5}\n"
	for _, text := range []string{
		clean,
		"\ufeff# ours\r\n---\r\n" + strings.ReplaceAll(clean, "\n", "\r\n"),
		`{"apiVersion": "slipway/v1", "kind": "Accounts", "accounts": {"prod": {"budget": {"requestsPerSecond": 2.5}}}}`,
	} {
		accounts, err := parseAccounts("accounts.yaml", []byte(text), nil, nil)
		require.NoError(t, err)
		assert.Equal(t, map[string]Account{"prod": {Budget: &Budget{RequestsPerSecond: 2.5}}}, accounts.Accounts)
	}
}

func TestAccountsFileProblemsHaveALine(t *testing.T) {
	for entry, want := range map[string]string{
		"{secret: {}}":                          "secret",
		"{base: prod}":                          "not a built-in account",
		"{timing: {settle: 1m}}":                "settle must exceed",
		"{timing: {step: 1m}}":                  "step must exceed",
		"{budget: {writesPerMinute: -1}}":       "negative",
		"{simulator: 'https://127.0.0.1'}":      "not an http URL",
		"{secrets: {a: {env: A, value: word}}}": "exactly one of",
		"{secrets: {a: {}}}":                    "exactly one of",
	} {
		_, err := withAccounts(t, "  prod: "+entry+"\n").Accounts()
		assert.ErrorContains(t, err, want, entry)
		assert.ErrorContains(t, err, "accounts.yaml:4", entry)
	}
	_, err := parseAccounts("cluster.yaml", []byte("apiVersion: slipway/v1\nkind: Cluster\n"), nil, nil)
	assert.ErrorContains(t, err, "not an accounts file")
}

func TestAccountsAreReadAgainAndABadSaveLosesNothing(t *testing.T) {
	connector := withAccounts(t, "  one: {}\n")
	first := connect(t, connector, "one")

	save(t, connector.File, accountsHeader+"  one: {")
	assert.Same(t, first, connect(t, connector, "one"))
	_, err := connector.Accounts()
	require.Error(t, err)

	save(t, connector.File, accountsHeader+"  one: {}\n  two: {}\n")
	assert.NotSame(t, first, connect(t, connector, "one"))
	connect(t, connector, "two")
}

func TestSecrets(t *testing.T) {
	t.Setenv("SLIPWAY_TEST_VALUE", "from the environment")
	connector := withAccounts(t, `  sim:
    secrets:
      env: {env: SLIPWAY_TEST_VALUE}
      beside: {file: key.txt}
      inline: {value: from the file itself}
      unset: {env: SLIPWAY_TEST_UNSET}
`)
	save(t, filepath.Join(filepath.Dir(connector.File), "key.txt"), "\ufefffrom a file\r\n")
	conn := connect(t, connector, "sim")
	secret := func(name string) map[string]any { return map[string]any{"$secret": name} }

	declared := spec.Values{"a": secret("env"), "b": map[string]any{"c": []any{secret("beside"), secret("inline"), secret("a-b.c"), true}}}
	revealed, err := conn.Reveal(declared)
	require.NoError(t, err)
	assert.Equal(t, spec.Values{
		"a": "from the environment", "b": map[string]any{"c": []any{"from a file", "from the file itself", "from a variable", true}},
	}, revealed)
	assert.Equal(t, secret("env"), declared["a"])
	assert.Equal(t, "(secret), (secret)", conn.Redact("from a file, from a variable"))

	for name, want := range map[string]string{"unset": "SLIPWAY_TEST_UNSET is not set", "KEY": `no secret "KEY"`} {
		_, err := conn.Secret(spec.Secret{Name: name})
		assert.ErrorContains(t, err, want)
		assert.True(t, Is(err, Invalid), err)
	}
}

func TestRedact(t *testing.T) {
	var conn Conn
	for _, value := range []string{`pa"ss/word`, `pa"ss/word-longer`, "an"} {
		conn.Conceal(value)
	}
	for _, quoted := range []string{`pa"ss/word`, `pa"ss/word-longer`, `pa\"ss/word`, "pa%22ss%2Fword", "cGEic3Mvd29yZA=="} {
		assert.Equal(t, "an (secret).", conn.Redact("an "+quoted+"."))
	}
	assert.Equal(t, strings.Repeat("x", 995)+"(secr…", conn.Redact(strings.Repeat("x", 995)+`pa"ss/word`), "it is cut after it is redacted")

	leaky := &Error{Code: `pa"ss/word`, Message: `pa"ss/word`, RequestID: `pa"ss/word`, Hint: `pa"ss/word`}
	assert.Equal(t, &Error{Code: "(secret)", Message: "(secret)", RequestID: "(secret)", Hint: "(secret)"}, conn.Scrub(leaky))
}

func TestAShortDeadlineThatTheFirstReleaseTookStillLoads(t *testing.T) {
	short := Timing{Step: spec.Duration(5 * time.Minute)}.orDefaults()
	require.NoError(t, short.check())
	assert.Equal(t, spec.Duration(3*time.Minute), short.Settle)
	assert.Equal(t, realTiming.Settle, Timing{Step: spec.Duration(time.Hour)}.orDefaults().Settle)
}
