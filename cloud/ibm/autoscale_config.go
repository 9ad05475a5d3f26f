package ibm

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/kube"
	"github.com/slipway/slipway/spec"
)

// IBM's autoscaler reads all pools' bounds from one key of a ConfigMap, which its addon makes.
const (
	scalerNamespace = "kube-system"
	scalerConfigMap = "iks-ca-configmap"
	scalerKey       = "workerPoolsConfig.json"
)

// scaledPool is an entry under scalerKey. IBM takes a pool's name or its id. Slipway writes
// the id, and so knows the pools that it has handed over from those that a person has.
type scaledPool struct {
	Name    string `json:"name"`
	Min     int    `json:"minSize"`
	Max     int    `json:"maxSize"`
	Enabled bool   `json:"enabled"`
}

func (e scaledPool) bounds() *spec.Autoscale {
	if !e.Enabled {
		return nil
	}
	return &spec.Autoscale{Min: e.Min, Max: e.Max}
}

// scalerConfig is one read of the ConfigMap.
type scalerConfig struct {
	// found is false until the addon has made it.
	found   bool
	client  *kube.Client
	read    kube.ConfigMap
	entries []adapt.Whole[scaledPool]
}

// readScaler needs the cluster's API only if the addon is installed.
func (p *provider) readScaler(ctx context.Context, clusterID string) (scalerConfig, error) {
	if _, err := p.findAddon(ctx, clusterID, autoscalerAddon); err != nil {
		if cloud.Is(err, cloud.NotFound) {
			err = nil
		}
		return scalerConfig{}, err
	}
	return cloud.Shared(ctx, p.conn, "autoscaler of "+clusterID, func(ctx context.Context) (scalerConfig, error) {
		return p.fetchScaler(ctx, clusterID)
	})
}

func (p *provider) fetchScaler(ctx context.Context, clusterID string) (config scalerConfig, err error) {
	access, err := p.KubeAccess(ctx, clusterID)
	if err != nil {
		return config, adapt.Aside(err)
	}
	config.client, err = kube.New(p.conn, access)
	if err != nil {
		return config, err
	}
	config.read, config.found, err = config.client.ConfigMap(ctx, scalerNamespace, scalerConfigMap)
	text := strings.TrimSpace(config.read.Data[scalerKey])
	if err == nil && text != "" && json.Unmarshal([]byte(text), &config.entries) != nil {
		err = cloud.Errorf(cloud.Invalid, "%s in the ConfigMap %s/%s is not a list of pools",
			scalerKey, scalerNamespace, scalerConfigMap).WithHint("correct it there; Slipway does not overwrite it")
	}
	return config, err
}

func names(id, name string) func(adapt.Whole[scaledPool]) bool {
	return func(entry adapt.Whole[scaledPool]) bool { return entry.Typed.Name == id || entry.Typed.Name == name }
}

// entry returns a pool's entry, or the zero one. Of two, one that is enabled counts.
func (c scalerConfig) entry(id, name string) (found scaledPool) {
	for _, entry := range c.entries {
		if names(id, name)(entry) && !found.Enabled {
			found = entry.Typed
		}
	}
	return found
}

// with returns the configuration with a pool turned on or, for nil, off. All else stays, known or not.
func (c scalerConfig) with(id, name string, bounds *spec.Autoscale) scalerConfig {
	want := c.entry(id, name)
	if want.Enabled = false; want.Name == "" {
		want.Name = id
	}
	if bounds != nil {
		want = scaledPool{Name: id, Min: bounds.Min, Max: bounds.Max, Enabled: true}
	}
	raw := spec.Values{}
	maps.Copy(raw, adapt.Find(c.entries, names(id, name)).Raw)
	maps.Copy(raw, spec.Values{"name": want.Name, "minSize": want.Min, "maxSize": want.Max, "enabled": want.Enabled})
	c.entries = append(c.without(id, name).entries, adapt.Whole[scaledPool]{Typed: want, Raw: raw})
	return c
}

func (c scalerConfig) without(id, name string) scalerConfig {
	c.entries = slices.DeleteFunc(slices.Clone(c.entries), names(id, name))
	return c
}

// save fails as Busy if somebody has changed the ConfigMap since it was read.
func (c scalerConfig) save(ctx context.Context) error {
	entries := []spec.Values{}
	for _, entry := range c.entries {
		entries = append(entries, entry.Raw)
	}
	text, _ := json.MarshalIndent(entries, "", "  ") // it came as JSON
	return c.client.SetConfigMapKey(ctx, c.read, scalerKey, string(text))
}
