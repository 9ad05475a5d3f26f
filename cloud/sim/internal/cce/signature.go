package cce

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	signatureAlgorithm = "SDK-HMAC-SHA256"
	maxClockSkew       = 15 * time.Minute
)

var authorizationPattern = regexp.MustCompile(`^` + signatureAlgorithm +
	` (?:Access=([^,]+)|Credential=([^,/]+)/(\d{8}/[^,/]*/[^,/]*/sdk_request))` +
	`, ?SignedHeaders=([^,]+), ?Signature=([0-9a-f]{64})$`)

// signature is a parsed Authorization header.
type signature struct {
	accessKey string
	// scope is the date, region and service from which OTC's own client derives its key. Other clients have none.
	scope   string
	headers []string
	digest  string
}

func parseSignature(header string) (signature, bool) {
	m := authorizationPattern.FindStringSubmatch(header)
	if m == nil {
		return signature{}, false
	}
	return signature{accessKey: m[1] + m[2], scope: m[3], headers: strings.Split(m[4], ";"), digest: m[5]}, true
}

// verify checks the request against the headers that it says it signed, as the gateway does.
func (s signature) verify(r *http.Request, body []byte, secret string, now time.Time) error {
	date := r.Header.Get("X-Sdk-Date")
	signedAt, err := time.Parse("20060102T150405Z", date)
	if err != nil || !slices.Contains(s.headers, "x-sdk-date") {
		return errors.New("x-sdk-date not found")
	}
	if now.Sub(signedAt).Abs() > maxClockSkew {
		return fmt.Errorf("signature expired, signature time:%s", date)
	}
	if r.Header.Get("X-Security-Token") != "" && !slices.Contains(s.headers, "x-security-token") {
		return errors.New("x-security-token is not signed")
	}
	key, text := []byte(secret), signatureAlgorithm+"\n"+date+"\n"
	if s.scope != "" {
		key, text = []byte("SDK"+secret), text+s.scope+"\n"
		for part := range strings.SplitSeq(s.scope, "/") {
			key = sign(key, part)
		}
	}
	digest := sign(key, text+hashHex([]byte(s.canonicalRequest(r, body))))
	if !hmac.Equal([]byte(hex.EncodeToString(digest)), []byte(s.digest)) {
		return errors.New("verify aksk signature fail")
	}
	return nil
}

func (s signature) canonicalRequest(r *http.Request, body []byte) string {
	segments := strings.Split(strings.TrimSuffix(r.URL.Path, "/"), "/")
	for i, segment := range segments {
		segments[i] = escape(segment)
	}
	var pairs []string
	query := r.URL.Query()
	for _, key := range slices.Sorted(maps.Keys(query)) {
		for _, value := range slices.Sorted(slices.Values(query[key])) {
			pairs = append(pairs, escape(key)+"="+escape(value))
		}
	}
	var headers strings.Builder
	for _, name := range s.headers {
		value := r.Header.Get(name)
		if name == "host" {
			value = r.Host
		}
		headers.WriteString(name + ":" + strings.TrimSpace(value) + "\n")
	}
	payload := hashHex(body)
	if declared := r.Header.Get("X-Sdk-Content-Sha256"); declared == "UNSIGNED-PAYLOAD" {
		payload = declared
	}
	return strings.Join([]string{
		r.Method, strings.Join(segments, "/") + "/", strings.Join(pairs, "&"), headers.String(), strings.Join(s.headers, ";"), payload,
	}, "\n")
}

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func escape(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

func hashHex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
