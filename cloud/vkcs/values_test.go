package vkcs

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestDecodeValues(t *testing.T) {
	for text, want := range map[string]string{
		"": `{}`,
		"\ufeff# комментарий\r\n---\r\n":        `{}`,
		`{a: "True", b: true, c: '10254'}`:      `{"a":"True","b":true,"c":"10254"}`,
		"a:\nb: ''\nc: {}\nd: []":               `{"a":null,"b":"","c":{},"d":[]}`,
		"{a: 2.0, b: 0x10, c: 2020-01-01}":      `{"a":2.0,"b":16,"c":"2020-01-01"}`,
		"a: 123456789012345678901234567890":     `{"a":123456789012345678901234567890}`,
		"{a: yes, b: 'yes', c: Off, d: 0644}":   `{"a":true,"b":"yes","c":false,"d":420}`,
		"tcp: {8080: web}":                      `{"tcp":{"8080":"web"}}`,
		"a: &x {p: 1, q: 1}\nb: {q: 2, <<: *x}": `{"a":{"p":1,"q":1},"b":{"p":1,"q":2}}`,
	} {
		values, err := decodeValues(encoded(text))
		require.NoError(t, err, text)
		have, err := json.Marshal(values)
		require.NoError(t, err)
		assert.Equal(t, want, string(have))
	}
	for _, bad := range []string{"not base64!", encoded("a: [hunter2"), encoded("hunter2"), encoded("a: 1\na: 2"), encoded("a: &a [*a]")} {
		_, err := decodeValues(bad)
		require.Error(t, err, bad)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestPlainValuesAreReadAndSentEncoded(t *testing.T) {
	for _, text := range []string{"a: 1\n", `{"a":1}`} {
		values, err := decodeValues(text)
		require.NoError(t, err)
		assert.Equal(t, spec.Values{"a": json.Number("1")}, values)
		sent, err := overTemplate(text, nil)
		require.NoError(t, err)
		assert.Equal(t, encoded(text), sent)
	}
}

func TestValuesAgainstTheirTemplate(t *testing.T) {
	template := "a: {image: {tag: v1, digest: d1}, size: 1}\nb: {imageTag: v1, tag: v1}\nc: {d: 1}\n"
	defaults, err := decodeValues(template)
	require.NoError(t, err)
	installed, err := decodeValues("a: {image: {tag: mine, digest: d1}}\nb: {imageTag: v1, tag: v1}\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"values.a.image.digest", "values.b.imageTag"}, stockImages("values", defaults, installed))

	sent, err := overTemplate(template, installed, takenOut(defaults, installed)...)
	require.NoError(t, err)
	after, err := decodeValues(sent)
	require.NoError(t, err)
	assert.Equal(t, installed, after, "what was taken out stays out")
}

func TestTemplateKeepsItsSpelling(t *testing.T) {
	template := encoded("mode: 0644\nlegacy: yes\nempty: {a: }\nbase: &base {replicas: 2.0}\ncopy: *base\n")
	sent, err := overTemplate(template, spec.Values{"base": map[string]any{"replicas": json.Number("3")}, "word": "no"})
	require.NoError(t, err)
	text, err := base64.StdEncoding.DecodeString(sent)
	require.NoError(t, err)
	assert.Equal(t, "mode: 0644\nlegacy: yes\nempty:\n  a:\nbase:\n  replicas: 3\ncopy:\n  replicas: 2.0\nword: \"no\"\n", string(text))

	sent, err = overTemplate(template, nil)
	require.NoError(t, err)
	assert.Equal(t, template, sent)
}

func drawValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, 4+min(depth, 2)).Draw(t, "kind") {
	case 0:
		return nil
	case 1:
		return rapid.Bool().Draw(t, "bool")
	case 2:
		return json.Number(strconv.Itoa(rapid.Int().Draw(t, "whole")) + rapid.SampledFrom([]string{"", ".0", ".5", "e3"}).Draw(t, "fraction"))
	case 3:
		return rapid.SampledFrom([]string{"", "True", "null", "yes", "10254", "0644", "1_000", "1e3", "a: b", "two\nlines\n", " padded ", "~"}).Draw(t, "word")
	case 4:
		return rapid.String().Draw(t, "text")
	case 5:
		return drawMap(t, depth-1)
	}
	return []any{drawValue(t, depth-1), drawValue(t, depth-1)}
}

func drawMap(t *rapid.T, depth int) map[string]any {
	object := map[string]any{}
	for _, key := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "80", "true", "<<", "x.io/y"}), 0, 4).Draw(t, "keys") {
		object[key] = drawValue(t, depth)
	}
	return object
}

func TestWhatIsSentMeansTheOverlay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		under, over := drawMap(t, 3), drawMap(t, 3)
		template, err := overTemplate("", under)
		require.NoError(t, err)
		sent, err := overTemplate(template, over)
		require.NoError(t, err)
		read, err := decodeValues(sent)
		require.NoError(t, err)
		require.Equal(t, adapt.Overlay(under, over), read)
	})
}
