package embedded

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"time"

	"go.temporal.io/server/common/rpc/encryption"
)

const (
	// keyFile holds the certificate and its private key together, so that one rename creates both.
	keyFile    = "temporal.pem"
	serverName = "localhost"
)

// key is one self-signed certificate that both ends of every connection show, and the only one that they trust.
// It is the server's [encryption.TLSConfigProvider].
type key struct {
	certificate tls.Certificate
	trusted     *x509.CertPool
}

func loadKey(path string) (*key, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(data, data)
	if err != nil {
		return nil, err
	}
	k := &key{certificate: certificate, trusted: x509.NewCertPool()}
	k.trusted.AddCert(certificate.Leaf)
	if _, err := certificate.Leaf.Verify(x509.VerifyOptions{DNSName: serverName, Roots: k.trusted}); err != nil {
		return nil, err
	}
	// A trusted certificate's own signature is never verified, so damage would otherwise go unseen.
	return k, certificate.Leaf.CheckSignature(certificate.Leaf.SignatureAlgorithm, certificate.Leaf.RawTBSCertificate,
		certificate.Leaf.Signature)
}

func createKey(path string) (*key, error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Slipway engine"},
		DNSNames:    []string{serverName},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		// Valid whatever the clock says: deleting the file is how it is revoked.
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, err
	}
	pkcs8, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	data := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	data = append(data, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: pkcs8})...)
	if err := writeAtomically(path, data); err != nil {
		return nil, err
	}
	return loadKey(path)
}

// mutualTLS serves clients and servers alike.
func (k *key) mutualTLS() *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{k.certificate},
		ServerName:   serverName,
		RootCAs:      k.trusted,
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    k.trusted,
	}
}

func (k *key) GetInternodeServerConfig() (*tls.Config, error) { return k.mutualTLS(), nil }
func (k *key) GetInternodeClientConfig() (*tls.Config, error) { return k.mutualTLS(), nil }
func (k *key) GetFrontendServerConfig() (*tls.Config, error)  { return k.mutualTLS(), nil }
func (k *key) GetFrontendClientConfig() (*tls.Config, error)  { return k.mutualTLS(), nil }

func (k *key) GetRemoteClusterClientConfig(string) (*tls.Config, error) { return k.mutualTLS(), nil }

func (k *key) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
