package oci

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxClockSkew = 5 * time.Minute

// signer returns the tenancy whose key signed the request. Like Oracle, it
// does not say what is wrong with a bad signature.
func signer(r *http.Request, body []byte) (tenancy string, ok bool) {
	list, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Signature ")
	if !ok {
		return "", false
	}
	params := map[string]string{}
	for param := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(param), "=")
		params[name] = strings.Trim(value, `"`)
	}
	tenancy, keyName, _ := strings.Cut(params["keyId"], "/")
	key, known := keyNamed(keyName)
	if tenancy != firstTenancy && tenancy != otherTenancy || !known {
		return "", false
	}
	if params["version"] != "1" || params["algorithm"] != "rsa-sha256" {
		return "", false
	}
	date, err := http.ParseTime(r.Header.Get("Date"))
	if err != nil || time.Since(date).Abs() > maxClockSkew {
		return "", false
	}

	required := []string{"date", "(request-target)", "host"}
	if r.Method == http.MethodPost || r.Method == http.MethodPut {
		required = append(required, "content-length", "content-type", "x-content-sha256")
		digest := sha256.Sum256(body)
		if r.Header.Get("X-Content-Sha256") != base64.StdEncoding.EncodeToString(digest[:]) {
			return "", false
		}
	}
	signed := strings.Fields(params["headers"])
	for _, name := range required {
		if !slices.Contains(signed, name) {
			return "", false
		}
	}

	signature, err := base64.StdEncoding.DecodeString(params["signature"])
	if err != nil {
		return "", false
	}
	digest := sha256.Sum256([]byte(signingString(r, signed, len(body))))
	return tenancy, rsa.VerifyPKCS1v15(&key.PublicKey, crypto.SHA256, digest[:], signature) == nil
}

func signingString(r *http.Request, headers []string, length int) string {
	lines := make([]string, len(headers))
	for i, name := range headers {
		value := r.Header.Get(name)
		switch name {
		case "(request-target)":
			value = strings.ToLower(r.Method) + " " + r.URL.RequestURI()
		case "host":
			value = r.Host
		case "content-length":
			value = strconv.Itoa(length)
		}
		lines[i] = name + ": " + value
	}
	return strings.Join(lines, "\n")
}
