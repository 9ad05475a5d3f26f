package tfstate

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/field"
)

// The providers mark hardly any secret as sensitive, so one is known by its key or its form. In doubt, it is one.
var (
	secretKey = regexp.MustCompile(
		`(?i)pass|pwd|secret|token|credential|auth(?:$|[^a-z]|oriz)|private|licen[sc]e|dsn|webhook|salt|cookie|.key|` +
			`(?:^|[^a-z])(?:ak|sk|pw|pin)$`)
	secretText = regexp.MustCompile(
		`(?i)passw|passphrase|pwd|secret|token|credential|api.?key|access.?key|bearer |basic |-----BEGIN|\n.|` +
			`://[^/\s]*@|://\S*\?|hook|\S:\S+@`)
	// Ids look as random as keys do.
	cloudID = regexp.MustCompile(`\b(?:ocid1\.[\w.-]+|crn:v1:\S+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`)
	longRun = regexp.MustCompile(`[A-Za-z0-9+]{16,}`)
	notWord = regexp.MustCompile(`[^a-z0-9]+`)
)

// isSecret judges a single value, under its key.
func isSecret(key string, value any) bool {
	switch value := value.(type) {
	case hidden:
		return true
	case json.Number:
		const longestCount = 3
		return secretKey.MatchString(key) && len(value) > longestCount
	case string:
		if value == "" || value == "true" || value == "false" {
			return false
		}
		rest := cloudID.ReplaceAllString(value, "")
		random := slices.ContainsFunc(longRun.FindAllString(rest, -1), func(run string) bool {
			return strings.ContainsAny(run, "0123456789") && key != "tenant_id" && key != "project_id"
		})
		return random || secretKey.MatchString(key) || key != "name" && secretText.MatchString(rest)
	}
	return false
}

// holdsSecret judges a typed field. Only in a map can it hold what its author chose to put there.
func holdsSecret(value any) bool {
	for key, entry := range object(value) {
		if isSecret(key, entry) {
			return true
		}
	}
	return false
}

// withoutSecrets returns a copy of an addon's values with {$secret: NAME} in the place of each secret.
func (v *conversion) withoutSecrets(from *Resource, addon string, values map[string]any) any {
	var walk func(at field.Path, key string, value any) any
	walk = func(at field.Path, key string, value any) any {
		switch value := value.(type) {
		case map[string]any:
			clean := make(map[string]any, len(value))
			for _, name := range slices.Sorted(maps.Keys(value)) {
				clean[name] = walk(at.Join(field.Path{name}), keyWithin(key, name, value), value[name])
			}
			return clean
		case []any:
			clean := make([]any, len(value))
			for i, item := range value {
				clean[i] = walk(at.Join(field.Path{i}), key, item)
			}
			return clean
		}
		if isSecret(key, value) {
			return v.secret(fmt.Sprintf("the value %s of %s", at, from), addon, at[max(0, len(at)-2):].String())
		}
		return value
	}
	return walk(field.Path{}, "", values)
}

// keyWithin is the key to judge an entry by: all that is under secrets is one, and so is the value beside such a name.
func keyWithin(outer, name string, entries map[string]any) string {
	switch sibling, _ := entries["name"].(string); {
	case secretKey.MatchString(outer):
		return outer
	case name == "value" && sibling != "":
		return sibling
	}
	return name
}

// secret names a secret after the cluster and some words, and says where its value can be had.
func (v *conversion) secret(source string, words ...string) field.Tree {
	const longest = 58 // leaves room for a number
	base := notWord.ReplaceAllString(strings.ToLower(v.name+" "+strings.Join(words, " ")), "-")
	base = strings.Trim(base[:min(len(base), longest)], "-")
	name := base
	for n := 2; v.taken.secrets[name]; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	v.taken.secrets[name] = true
	v.warn("give the account the secret %s: %s", name, source)
	return field.Tree{"$secret": name}
}
