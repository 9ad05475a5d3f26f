package adapt

import (
	"cmp"
	"encoding/base64"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/cloud"
)

// kubeconfig has only what is safe to take from a cloud: no command, no file, no proxy and no way to skip TLS.
type kubeconfig struct {
	Current  string            `yaml:"current-context"`
	Contexts []kubeconfigEntry `yaml:"contexts"`
	Clusters []kubeconfigEntry `yaml:"clusters"`
	Users    []kubeconfigEntry `yaml:"users"`
}

type kubeconfigEntry struct {
	Name    string
	Context struct{ Cluster, User string }
	Cluster struct {
		Server string
		CA     string `yaml:"certificate-authority-data"`
	}
	User struct {
		Certificate string `yaml:"client-certificate-data"`
		Key         string `yaml:"client-key-data"`
	}
}

func entryNamed(entries []kubeconfigEntry, name string) kubeconfigEntry {
	return Find(entries, func(entry kubeconfigEntry) bool { return entry.Name == name })
}

// KubeAccess reads a kubeconfig, and conceals its key. It takes the first of the preferred contexts that is
// there, or else the current one, or else the first. Its errors quote nothing.
func KubeAccess(conn *cloud.Conn, text []byte, preferred ...string) (cloud.KubeAccess, error) {
	var config kubeconfig
	if yaml.Unmarshal(text, &config) != nil || len(config.Contexts) == 0 {
		return cloud.KubeAccess{}, cloud.Errorf(cloud.Transient, "the cloud's reply is not a kubeconfig")
	}
	var chosen kubeconfigEntry
	for _, name := range append(preferred, config.Current, config.Contexts[0].Name) {
		chosen = cmp.Or(chosen, entryNamed(config.Contexts, name))
	}
	cluster := entryNamed(config.Clusters, chosen.Context.Cluster).Cluster
	user := entryNamed(config.Users, chosen.Context.User).User
	if _, plain := PlainHTTPS(cluster.Server); !plain {
		return cloud.KubeAccess{}, cloud.Errorf(cloud.Transient, "the cloud's kubeconfig names no https server")
	}

	ca, caErr := base64.StdEncoding.DecodeString(cluster.CA)
	certificate, certificateErr := base64.StdEncoding.DecodeString(user.Certificate)
	key, keyErr := base64.StdEncoding.DecodeString(user.Key)
	conn.Conceal(string(key))
	if cmp.Or(caErr, certificateErr, keyErr) != nil {
		return cloud.KubeAccess{}, cloud.Errorf(cloud.Transient, "a certificate in the cloud's kubeconfig is damaged")
	}
	return cloud.KubeAccess{Server: cluster.Server, CA: ca, Certificate: certificate, Key: key}, nil
}
