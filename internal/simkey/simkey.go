// Package simkey holds the API keys of the simulated Oracle cloud's user. They are
// the same in every process, which rsa.GenerateKey cannot give, and guard nothing.
package simkey

import (
	"crypto/md5"
	"crypto/rsa"
	"crypto/sha3"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"strings"
	"sync"
)

// Key is an API key.
type Key struct {
	*rsa.PrivateKey
	// Fingerprint names the key as Oracle does: the MD5 of its public half.
	Fingerprint string
}

var (
	// Ordinary has 2,048 bits, the least that Oracle takes.
	Ordinary = sync.OnceValue(func() Key { return newKey(2048, 26, 705) })
	// Short has 512, and is for runs that would else spend much of their time signing.
	// Go takes it only in a program with the setting rsa1024min=0.
	Short = sync.OnceValue(func() Key { return newKey(512, 555, 51) })
)

// Env returns the key as the variables that Oracle's CLI reads.
func (k Key) Env() map[string]string {
	content := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(k.PrivateKey)})
	return map[string]string{"OCI_CLI_FINGERPRINT": k.Fingerprint, "OCI_CLI_KEY_CONTENT": string(content)}
}

func newKey(bits int, gapP, gapQ int64) Key {
	p, q := seededPrime("slipway simulator p", bits/2, gapP), seededPrime("slipway simulator q", bits/2, gapQ)
	one := big.NewInt(1)
	totient := new(big.Int).Mul(new(big.Int).Sub(p, one), new(big.Int).Sub(q, one))
	key := &rsa.PrivateKey{
		PublicKey: rsa.PublicKey{N: new(big.Int).Mul(p, q), E: 65537},
		D:         new(big.Int).ModInverse(big.NewInt(65537), totient),
		Primes:    []*big.Int{p, q},
	}
	key.Precompute()
	der, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	if err != nil {
		panic(err) // only for a key of an unknown type
	}
	return Key{key, strings.ReplaceAll(fmt.Sprintf("% x", md5.Sum(der)), " ", ":")}
}

// seededPrime expands seed to so many bits. The gap from there to the next prime
// is given, to spare every process the search.
func seededPrime(seed string, bits int, gap int64) *big.Int {
	expanded := sha3.SumSHAKE128([]byte(seed), bits/8)
	expanded[0] |= 0xc0
	n := new(big.Int).SetBytes(expanded)
	return n.Add(n, big.NewInt(gap))
}
