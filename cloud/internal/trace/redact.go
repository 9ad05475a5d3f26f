package trace

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud/internal/secrets"
	"github.com/slipway/slipway/internal/field"
)

const (
	hidden = "(secret)"
	// longestBody bounds a line, and the time that it takes to redact.
	longestBody = 1 << 20
	// shortestQuote is the least length of a withheld value that is looked for in a refusal. Shorter ones are words.
	shortestQuote = 8
)

// configurationKey is where Oracle names a value of an addon.
var configurationKey = []string{"configurations", "key"}

// redactor serves one request and its reply.
type redactor struct {
	mask       func(string) string
	kubernetes bool
	// withheld are the values that have been hidden so far.
	withheld []string
}

func (r *redactor) request(req *http.Request, body []byte) message {
	address := url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host, Path: req.URL.Path, RawPath: req.URL.RawPath}
	m := message{Method: req.Method, URL: r.mask(address.String())}
	if query := r.form(req.URL.Query(), namesSecret); query != "" {
		m.URL += "?" + query
	}
	if strings.HasPrefix(req.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		form, _ := url.ParseQuery(string(body)) // what cannot be read is left out
		m.Body = r.form(form, func(key string) bool { return !plainFormKey.MatchString(key) })
	} else {
		m.Body = r.body(body, secretRoute.MatchString(req.URL.Path))
	}
	m.Headers = r.headers(req.Header)
	return m
}

func (r *redactor) response(req *http.Request, resp *http.Response, body []byte) message {
	refused := resp.StatusCode >= http.StatusBadRequest
	if refused {
		r.maskWithheld()
	}
	m := message{Status: resp.StatusCode, Headers: r.headers(resp.Header)}
	if refused && len(body) <= longestBody && !json.Valid(body) {
		m.Body = r.text(string(body))
	} else {
		m.Body = r.body(body, !refused && secretRoute.MatchString(req.URL.Path))
	}
	return m
}

// maskWithheld has all further text searched for what the request held, since a refusal may quote that.
func (r *redactor) maskWithheld() {
	var sent secrets.Set
	for _, value := range r.withheld {
		if len(value) >= shortestQuote {
			sent.Add(value)
		}
	}
	known := r.mask
	r.mask = func(text string) string { return sent.Mask(known(text)) }
}

func (r *redactor) text(text string) string { return secretText.ReplaceAllString(r.mask(text), hidden) }

func (r *redactor) hide(value string) string {
	r.withheld = append(r.withheld, value)
	return hidden
}

func (r *redactor) headers(header http.Header) map[string]string {
	shown := map[string]string{}
	for name, values := range header {
		if value := strings.Join(values, ", "); plainHeader.MatchString(name) {
			shown[name] = r.text(value)
		} else {
			shown[name] = r.hide(value)
		}
	}
	return shown
}

func (r *redactor) form(form url.Values, secret func(key string) bool) string {
	shown := url.Values{}
	for key, values := range form {
		for _, value := range values {
			if secret(key) {
				value = r.hide(value)
			}
			shown.Add(r.text(key), r.text(value))
		}
	}
	return strings.ReplaceAll(shown.Encode(), url.QueryEscape(hidden), hidden)
}

// body shows JSON, and only the length of anything else: that may be a key or a kubeconfig.
func (r *redactor) body(body []byte, secret bool) any {
	if len(body) == 0 {
		return nil
	}
	if len(body) <= longestBody && json.Valid(body) {
		tree, _ := field.TreeOf(map[string]json.RawMessage{"body": body}) // it is valid
		if _, bare := tree["body"].(string); !bare {
			redacted, _ := json.Marshal(r.value(nil, tree["body"], secret))
			return json.RawMessage(redacted)
		}
	}
	return fmt.Sprintf("(%d bytes that are not shown)", len(body))
}

// value keeps the shape of a secret, with its keys, booleans and empty texts, since that is what a bug report needs.
func (r *redactor) value(path []string, value any, secret bool) any {
	switch value := value.(type) {
	case field.Tree:
		// Some lists stand for maps, with an entry for each key.
		name := fmt.Sprint(value["key"], value["name"])
		shown := field.Tree{}
		for key, inner := range value {
			at := append(slices.Clip(path), key)
			hide := secret || holdsSecret(at, inner) || key == "value" && namesSecret(name)
			hide = hide || r.kubernetes && workloadKey.MatchString(key)
			shown[r.text(key)] = r.value(at, inner, hide && !slices.Equal(at, configurationKey))
		}
		return shown
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = r.value(path, item, secret)
		}
		return shown
	case string:
		if secret && value != "" {
			return r.hide(value)
		}
		return r.text(value)
	case json.Number:
		if secret {
			return r.hide(string(value))
		}
	}
	return value
}
