package frame

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"math/big"
	"time"
)

// KubeAdmin is a cluster's CA, with the certificate and key of its administrator. Each is
// PEM in base64, as a kubeconfig holds it.
type KubeAdmin struct{ CA, Certificate, Key string }

// KubeCredentials returns what logs in to the API of the cluster with an id. They follow from
// the id alone, so they outlive the process, and guard nothing.
func KubeCredentials(clusterID string) KubeAdmin {
	caKey, key := kubeKey("CA", clusterID), kubeKey("admin", clusterID)
	from := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	ca := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: clusterID},
		NotBefore: from, NotAfter: from.AddDate(100, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	admin := &x509.Certificate{
		SerialNumber: big.NewInt(2), Subject: pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}},
		NotBefore: ca.NotBefore, NotAfter: ca.NotAfter,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	encode := func(kind string) func([]byte, error) string {
		return func(der []byte, err error) string {
			if err != nil {
				panic(err) // only for a template or a key that is malformed
			}
			return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
		}
	}
	return KubeAdmin{
		CA:          encode("CERTIFICATE")(x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)),
		Certificate: encode("CERTIFICATE")(x509.CreateCertificate(rand.Reader, admin, ca, key.Public(), caKey)),
		Key:         encode("PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(key)),
	}
}

func kubeKey(holder, clusterID string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte("slipway simulator " + holder + " of " + clusterID))
	return ed25519.NewKeyFromSeed(seed[:])
}

// AdminKubeconfig returns a kubeconfig with [KubeCredentials] inline, as JSON, which is YAML too.
func AdminKubeconfig(clusterID, name, server string) json.RawMessage {
	type object = map[string]any
	admin := KubeCredentials(clusterID)
	user := object{"client-certificate-data": admin.Certificate, "client-key-data": admin.Key}
	named := func(kind string, body object) []object { return []object{{"name": name, kind: body}} }
	config, _ := json.Marshal(object{ // strings only
		"apiVersion":      "v1",
		"kind":            "Config",
		"current-context": name,
		"clusters":        named("cluster", object{"server": server, "certificate-authority-data": admin.CA}),
		"users":           named("user", user),
		"contexts":        named("context", object{"cluster": name, "user": name}),
	})
	return config
}
