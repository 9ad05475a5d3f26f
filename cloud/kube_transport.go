package cloud

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"

	"github.com/slipway/slipway/cloud/internal/trace"
	"github.com/slipway/slipway/cloud/internal/transport"
)

// KubernetesAccount says how an account's workers reach the Kubernetes API of its clusters.
type KubernetesAccount struct {
	// Proxy is an http or socks5 URL. It is a source, since it may hold a password.
	Proxy *Source `json:"proxy,omitempty"`
}

// KubeHTTP returns a client that is logged in to a cluster's Kubernetes API, and dials nothing yet.
// It keeps the request timeout and each attempt's send-by time, but is outside the cloud's budget.
func (c *Conn) KubeHTTP(access KubeAccess) (*http.Client, error) {
	if server, err := url.Parse(access.Server); err != nil || server.Scheme != "https" || server.Host == "" {
		return nil, Errorf(Invalid, "the address of the cluster's Kubernetes API is not an https URL")
	}
	config, err := kubeTLS(access)
	if err != nil {
		return nil, err
	}
	proxy, err := c.kubeProxy()
	if err != nil {
		return nil, err
	}

	own := *c.transport
	own.Limiter, own.OnCall = Budget{}.limiter(1, c.Account.Timing), nil
	login := kubeLogin{next: &own, token: access.Token}
	switch {
	case own.Simulator == "":
		network := transport.NewNetwork()
		network.TLSClientConfig = config
		if proxy != nil {
			network.Proxy = http.ProxyURL(proxy)
		}
		own.Network = network
	case len(config.Certificates) > 0:
		// Plain HTTP has no handshake, so the certificate goes as a proxy that ends TLS would pass it on (RFC 9440).
		login.certificate = ":" + base64.StdEncoding.EncodeToString(config.Certificates[0].Certificate[0]) + ":"
	}

	client := &http.Client{Transport: login, CheckRedirect: c.HTTP.CheckRedirect}
	if c.trace != nil {
		client.Transport = trace.Transport{
			Next: login, Out: c.trace, Cloud: string(c.key.cloud), Account: c.key.account, Mask: c.Mask,
			Kubernetes: true,
		}
	}
	return client, nil
}

func kubeTLS(access KubeAccess) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(access.CA) > 0 {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(access.CA) {
			return nil, Errorf(Invalid, "the CA that the cloud gave for the cluster is not a certificate in PEM")
		}
	}
	if len(access.Certificate) > 0 || len(access.Key) > 0 {
		pair, err := tls.X509KeyPair(access.Certificate, access.Key)
		if err != nil {
			return nil, Errorf(Invalid, "the client certificate that the cloud gave for the cluster: %v", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// kubeProxy returns nil if the account names none.
func (c *Conn) kubeProxy() (*url.URL, error) {
	if c.Account.Kubernetes.Proxy == nil {
		return nil, nil
	}
	address, err := c.Account.Kubernetes.Proxy.read(c.dir)
	if err != nil {
		return nil, Errorf(Invalid, "account %s: kubernetes.proxy: %v", c.key.account, err)
	}
	// An https proxy would be verified against the cluster's CA, and shown its client certificate.
	proxy, err := url.Parse(address)
	if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "socks5"}, proxy.Scheme) {
		// The parser's error would quote the password.
		return nil, Errorf(Invalid, "account %s: kubernetes.proxy is not an http or socks5 URL", c.key.account)
	}
	if password, has := proxy.User.Password(); has {
		c.Conceal(password)
	}
	return proxy, nil
}

// kubeLogin adds the credentials that travel in a header.
type kubeLogin struct {
	next        http.RoundTripper
	token       func(context.Context) (string, error)
	certificate string
}

func (l kubeLogin) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	if l.certificate != "" {
		req.Header.Set("Client-Cert", l.certificate)
	}
	if l.token != nil {
		token, err := l.token(req.Context())
		if err != nil {
			if req.Body != nil {
				_ = req.Body.Close()
			}
			return nil, err
		}
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return l.next.RoundTrip(req)
}
