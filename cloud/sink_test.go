package cloud

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func connectorWithSinks(t *testing.T, sinks string) *Connector {
	t.Helper()
	connector := &Connector{File: filepath.Join(t.TempDir(), "accounts.yaml"), EventTypes: []string{"job.failed"}}
	text := "apiVersion: slipway/v1\nkind: Accounts\nnotify: [" + sinks + "]\n"
	require.NoError(t, os.WriteFile(connector.File, []byte(text), 0o600))
	return connector
}

func TestAMistakeInASinkIsRefusedWithoutItsAddress(t *testing.T) {
	for sinks, want := range map[string]string{
		`{}`:                                "exactly one of url and file",
		`{url: {env: A}, file: a}`:          "exactly one of url and file",
		`{url: "http://127.0.0.1/hunter2"}`: "url should be",
		`{url: {env: "http://127.0.0.1/hunter2"}}`:       "{value: URL}",
		`{file: "http://127.0.0.1/hunter2"}`:             "not a path",
		`{url: {env: A}, secret: whsec_hunter2}`:         "secret should be",
		`{url: {env: A}, secret: {env: whsec_hunter2}}`:  "{value: KEY}",
		`{url: {env: A}, secret: {file: whsec_hunter2}}`: "{value: KEY}",
		`{url: {http://127.0.0.1/hunter2}}`:              "a URL stands where a key should",
		`{url: {value: hunter2}}`:                        "not an http or https URL",
		`{url: {env: A, file: a}}`:                       "exactly one of env, file and value",
		`{url: {env: A}, secret: {}}`:                    "exactly one of env, file and value",
		`{url: {env: A}, format: slak}`:                  `did you mean "slack"?`,
		`{file: a, format: slack}`:                       "go with a url",
		`{file: a, on: [slipway.job.failed]}`:            `did you mean "job.failed"?`,
		`{file: a, on: []}`:                              "no event would be sent",
		`{file: a, selector: "env in prod"}`:             "as for -l",
		`{file: a, selector: ""}`:                        "would match every cluster",
		`{file: a, selector: slipway-clod=ibm}`:          `did you mean "slipway-cloud"?`,
		`{file: a, selector: slipway-state=faild}`:       `did you mean "failed"?`,
		`{file: a, name: a/b}`:                           "not a sink's name",
		`{file: a, name: a}, {file: b, name: a}`:         `another sink is named "a"`,
		`{file: a, dir: b}`:                              "dir",
	} {
		_, err := connectorWithSinks(t, sinks).Accounts()
		require.ErrorContains(t, err, want, sinks)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestEachSinkGetsANameOfItsOwnThatIsNoSecret(t *testing.T) {
	connector := connectorWithSinks(t, `{url: {env: HOOK}}, {url: {env: HOOK}, format: slack},
  {url: {file: /run/pager}}, {file: logs/events.jsonl}, {file: b, name: pager},
  {url: {value: "http://127.0.0.1/hunter2"}}`)
	sinks := connector.Sinks()
	require.Len(t, sinks, 6)
	for i, want := range []string{"HOOK", "HOOK-2", "pager-2", "events.jsonl", "pager", "cloudevents-[0-9a-f]{8}"} {
		assert.Regexp(t, "^"+want+"$", sinks[i].Name)
	}
	assert.Equal(t, CloudEvents, sinks[0].Format)
	assert.Equal(t, filepath.Join(filepath.Dir(connector.File), "logs", "events.jsonl"), sinks[3].File)

	t.Setenv("HOOK", "hunter2")
	_, _, err := sinks[0].Endpoint()
	assert.EqualError(t, err, "its url is not an http or https URL")
}
