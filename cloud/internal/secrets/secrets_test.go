package secrets

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.yaml.in/yaml/v3"
)

func key() string {
	random := make([]byte, 300)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: random})))
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func inYAML(text string) string {
	document, _ := yaml.Marshal(map[string]any{"a": map[string]string{"b": text}})
	return string(document)
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestASecretIsMaskedHoweverItIsQuoted(t *testing.T) {
	quotes := map[string]func(string) string{
		"as it is":           func(s string) string { return s },
		"on one line":        func(s string) string { return strings.Join(strings.Fields(s), " ") },
		"by Go":              func(s string) string { return fmt.Sprintf("%q", s) },
		"JSON":               inJSON,
		"JSON twice":         func(s string) string { return inJSON(inJSON(s)) },
		"JSON of PHP":        func(s string) string { return strings.ReplaceAll(inJSON(s), "/", `\/`) },
		"YAML":               inYAML,
		"YAML in JSON":       func(s string) string { return inJSON(inYAML(s)) },
		"query":              url.QueryEscape,
		"path":               url.PathEscape,
		"HTML":               html.EscapeString,
		"base64":             inBase64,
		"YAML in base64":     func(s string) string { return inBase64(inYAML(s)) },
		"base64, cut before": func(s string) string { return inBase64("some user:" + s)[3:] },
	}
	for _, secret := range []string{key(), `Zq&"<it's>: #\n/ é Zq`, "Zq12"} {
		var set Set
		set.Add(secret)
		for name, quote := range quotes {
			masked := set.Mask("bad value " + quote(secret) + " given")
			assert.Regexp(t, `^bad value [ab:|\-\s"'\\n]*\(secret\)[\s"'\\n]* given$`, masked, "%s: %.10s", name, secret)
		}
	}
}

func TestPartsOfASecretAreMasked(t *testing.T) {
	var set Set
	set.Add(key())
	set.Add(`a&b"ж`)
	set.Add("overlap")
	set.Add("lapping")
	for text, want := range map[string]string{
		"got " + key()[:50] + "...":                "got (secret)...",
		"line 3: " + strings.Split(key(), "\n")[2]: "line 3: (secret)",
		`Python says "a&b\"\u0436"`:                `Python says "(secret)"`,
		"<b>a&amp;b&quot;ж</b>":                    "<b>(secret)</b>",
		"overlapping, overlap":                     "(secret), (secret)",
	} {
		assert.Equal(t, want, set.Mask(text))
	}
}

func TestOtherTextIsLeftAlone(t *testing.T) {
	var set Set
	for _, value := range []string{"", "the", " \n\t ", key()} {
		set.Add(value)
	}
	const text = "the file starts with -----BEGIN,\n\tand holds b3RoZXIgdGV4dA=="
	assert.Equal(t, text, set.Mask(text))
}
