package trace

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/field"
)

// A reply brings secrets that nobody knows yet, such as a new token. So they are told by where they stand.

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join(patterns, "|"))
}

var (
	// plainHeader are the only headers whose values are shown.
	plainHeader = anyOf(
		`^(accept|content-type|content-length|date|etag|host|if-match|retry-after|server|user-agent)$`,
		`request-?id$`, `(transaction|correlation|trace)-id$`, `api-version$`, `^x-ratelimit-`,
		`^opc-(next-page|retry-token)$`, `^x-(region|sdn|project-id|domain-id|auth-resource-group|sdk-date)$`)

	// secretKey are the keys of JSON, and of a query, under which no value is shown.
	secretKey = anyOf(
		`passw`, `pass_?phrase`, `secret`, `token`, `credential`, `authorization`, `signature`, `cookie`, `assertion`,
		`(private|api|access)[-_]?key`, `key-?data`, `^(ak|sk)$`, `cert`, `pem$`, `kube_?config`, `webhook`,
		// Scripts, and whatever holds the values of an addon.
		`user_?data`, `cloud_?init`, `(pre|post)_?install`, `scripts?$`, `(node|extended)metadata`,
		`values`, `^configurations`, `^content$`, `optionstemplate`)

	// workloadKey are the keys of a Kubernetes object under which its owner may have put a secret.
	workloadKey = anyOf(`containers$`, `containerstatuses$`, `^(volumes|annotations|data|binarydata)$`)

	// harmlessKey are the exceptions to secretKey.
	harmlessKey = anyOf(`page_?token$`, `^token_type$`)

	// secretRoute are the paths whose bodies are a secret whole.
	secretRoute = anyOf(`kube_?config`, `/clustercert$`, `/config$`, `/webhooks`)

	// secretText gives a secret away wherever it stands: a PEM, a JWT, or the password or the query of a URL.
	secretText = regexp.MustCompile(
		`(?s)-----BEGIN .*?(-----END [A-Z ]*-----|$)|\beyJ[\w-]{8,}\.[\w.-]+|\bhttps?://([^\s/]*@|[^\s?]*\?)\S*`)

	// plainFormKey are the only fields of a form that are shown: every form is a login.
	plainFormKey = anyOf(`^(grant|response)_type$`)
)

// declaredSecrets holds the last two keys of each wire path that the field table marks as a secret or as sensitive.
var declaredSecrets = sync.OnceValue(func() (ends [][]string) {
	for _, variant := range field.Variants {
		for f := range field.For(variant.Name).All() {
			if f.Kind == field.Struct || !f.Sensitive && f.Kind != field.Secret {
				continue
			}
			for _, path := range append([]field.Path{f.Create, f.Update}, f.Read...) {
				if keys := keysOf(path); len(keys) > 0 {
					ends = append(ends, keys[max(0, len(keys)-2):])
				}
			}
		}
	}
	return ends
})

func keysOf(path field.Path) (keys []string) {
	for _, step := range path {
		if key, isKey := step.(string); isKey {
			keys = append(keys, key)
		}
	}
	return keys
}

func namesSecret(key string) bool { return secretKey.MatchString(key) && !harmlessKey.MatchString(key) }

// holdsSecret reports whether the value at a path of keys may be a secret, or hold one.
func holdsSecret(path []string, value any) bool {
	key := path[len(path)-1]
	// Keystone describes a login, with its project and its catalog, under this key. The token comes in a header.
	if _, isObject := value.(field.Tree); isObject && len(path) == 1 && key == "token" {
		return false
	}
	// IBM has an addon's values as one text under this key. Oracle has a cluster's settings there.
	if _, isText := value.(string); isText && key == "options" {
		return true
	}
	return namesSecret(key) || slices.ContainsFunc(declaredSecrets(), func(end []string) bool {
		return len(path) >= len(end) && slices.Equal(path[len(path)-len(end):], end)
	})
}
