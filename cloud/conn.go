package cloud

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/slipway/slipway/cloud/internal/secrets"
	"github.com/slipway/slipway/cloud/internal/share"
	"github.com/slipway/slipway/cloud/internal/transport"
	"github.com/slipway/slipway/spec"
)

// Conn is what all the clusters of one account share in one region of one cloud.
type Conn struct {
	// Account has its Timing filled in.
	Account Account
	// HTTP is the only client that an adapter or its SDK may use. It keeps the
	// account's budget, the request timeout and each attempt's send-by time.
	HTTP    *http.Client
	Breaker *Breaker

	key     connKey
	limiter *transport.Limiter
	// transport and trace are those of HTTP.
	transport *classified
	trace     io.Writer
	// dir holds the accounts file.
	dir string

	concealed secrets.Set

	reads share.Reads
}

// Heed acts on what a classified error says of the whole account. A status alone
// would not do: one cloud answers 429 for a single cluster's lock.
func (c *Conn) Heed(err *Error) {
	if err.Class == Auth {
		c.Forget()
	}
	// The limiter's own report of a pause must not prolong it.
	if err.Class == Throttled && err.Code != codeHeldBack {
		c.limiter.Slow(err.RetryAfter)
	}
}

// Getenv returns the first of the vendor's variables that is set. Only built-in
// accounts and those based on them have any, HOME included, so a named account
// never acts with whatever credentials happen to lie around.
func (c *Conn) Getenv(names ...string) string {
	if c.Account.Variables == nil {
		return ""
	}
	for _, name := range names {
		if value := c.Account.Variables(c.key.cloud, name); value != "" {
			return value
		}
	}
	return ""
}

// Credential reads a source or, if that is nil, the first variable that is set,
// and conceals the value. It returns "" when neither is there.
func (c *Conn) Credential(source *Source, variables ...string) (string, error) {
	value := c.Getenv(variables...)
	if source != nil {
		var err error
		value, err = source.read(c.dir)
		if err != nil {
			return "", Errorf(Auth, "account %s: %v", c.key.account, err).WithHint(
				"whoever runs the worker can fix this, in its accounts file or its environment")
		}
	}
	c.Conceal(value)
	return value, nil
}

// Secret reads a named secret from the account, or from SLIPWAY_SECRET_NAME.
func (c *Conn) Secret(secret spec.Secret) (string, error) {
	variable := "SLIPWAY_SECRET_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(secret.Name))
	var source *Source
	if named, ok := c.Account.Secrets[secret.Name]; ok {
		source = &named
	}
	value, err := c.Credential(source, variable)
	if err != nil {
		return "", Errorf(Invalid, "secret %s: %v", secret.Name, err)
	}
	if value == "" {
		return "", Errorf(Invalid, "account %s has no secret %q", c.key.account, secret.Name).WithHint(
			"add it under secrets in the worker's accounts file; the built-in accounts read %s", variable)
	}
	return value, nil
}

// Reveal returns a copy of values with each {$secret: NAME} replaced by its text.
func (c *Conn) Reveal(values spec.Values) (spec.Values, error) {
	if values == nil {
		return nil, nil
	}
	revealed := make(spec.Values, len(values))
	for key, value := range values {
		var err error
		revealed[key], err = c.reveal(value)
		if err != nil {
			return nil, err
		}
	}
	return revealed, nil
}

func (c *Conn) reveal(value any) (any, error) {
	if secret, ok := spec.SecretIn(value); ok {
		return c.Secret(secret)
	}
	switch value := value.(type) {
	case map[string]any:
		revealed, err := c.Reveal(value)
		return map[string]any(revealed), err
	case []any:
		revealed := make([]any, len(value))
		for i, item := range value {
			var err error
			revealed[i], err = c.reveal(item)
			if err != nil {
				return nil, err
			}
		}
		return revealed, nil
	}
	return value, nil
}

// ConcealNamed conceals each secret that a spec names. A cloud may quote one long
// after another worker has sent it. One that is missing fails where it is needed.
func (c *Conn) ConcealNamed(cluster spec.Cluster) {
	encoded, _ := json.Marshal(cluster) // it came as JSON
	for _, match := range namedSecret.FindAllSubmatch(encoded, -1) {
		_, _ = c.Secret(spec.Secret{Name: string(match[1])})
	}
}

var namedSecret = regexp.MustCompile(`\{"\$secret":"([^"]+)"\}`)

// Conceal keeps a value out of all text that passes Redact, in the forms in which a cloud may quote it.
func (c *Conn) Conceal(value string) { c.concealed.Add(value) }

// Mask replaces each concealed value in a text, and changes nothing else. Whoever
// cuts or filters a cloud's text masks it first: a part of a secret cannot be recognised.
func (c *Conn) Mask(text string) string { return c.concealed.Mask(text) }

// Redact makes a cloud's text fit to store: without secrets, and of bounded length.
func (c *Conn) Redact(text string) string {
	const scanned, longest = 256 << 10, 1000
	cut := len(text) > scanned
	text = c.Mask(text[:min(len(text), scanned)])
	if cut || len(text) > longest {
		text = text[:min(len(text), longest)] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// Scrub returns a copy of an error with all its text redacted, or nil for nil.
func (c *Conn) Scrub(err *Error) *Error {
	if err == nil {
		return nil
	}
	clean := *err
	for _, text := range []*string{&clean.Code, &clean.Message, &clean.RequestID, &clean.Hint} {
		*text = c.Redact(*text)
	}
	return &clean
}
