package adapt

import (
	"net/url"
	"strings"
)

// PlainHTTPS parses a base URL, and reports whether it may be trusted with credentials.
func PlainHTTPS(address string) (*url.URL, bool) {
	parsed, err := url.Parse(address)
	return parsed, err == nil && parsed.Scheme == "https" && parsed.Host != "" && parsed.User == nil &&
		!strings.ContainsAny(address, "?#")
}
