package ibm

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const poolsConfigKey = "workerPoolsConfig.json"

// scaledPool is an entry under poolsConfigKey. Name may be an id, and the sizes are per zone.
type scaledPool struct {
	Name    string `json:"name"`
	MinSize int    `json:"minSize"`
	MaxSize int    `json:"maxSize"`
	Enabled bool   `json:"enabled"`
}

func (p *pool) isNamedBy(entry scaledPool) bool { return entry.Name == p.Name || entry.Name == p.ID }

// autoscalerData is the addon's ConfigMap. Until it is edited, it has IBM's example and the pools that are locked.
func (cl *cluster) autoscalerData() map[string]string {
	if cl.AutoscalerData != nil {
		return maps.Clone(cl.AutoscalerData)
	}
	entries := []scaledPool{}
	for _, p := range cl.livePools() {
		if p.Autoscaled || p.Name == "default" {
			entries = append(entries, scaledPool{p.Name, 1, max(p.Size, 2), p.Autoscaled})
		}
	}
	text, _ := json.Marshal(entries) // strings, numbers and booleans
	return map[string]string{poolsConfigKey: string(text), "scanInterval": "1m"}
}

func (cl *cluster) scaledPools() (entries []scaledPool, valid bool) {
	err := json.Unmarshal([]byte(cl.autoscalerData()[poolsConfigKey]), &entries)
	return entries, err == nil
}

// configureAutoscaler has the pools follow the ConfigMap. The autoscaler ignores a list that it cannot read.
func (cl *cluster) configureAutoscaler(data map[string]string) {
	cl.AutoscalerData = maps.Clone(data)
	entries, valid := cl.scaledPools()
	for _, p := range cl.livePools() {
		entry, _ := frame.Find(entries, p.isNamedBy)
		if valid && entry.Enabled != p.Autoscaled && entry.MinSize <= entry.MaxSize {
			p.Autoscaled, p.Unbalanced = entry.Enabled, !entry.Enabled && !p.common().IsBalanced
		}
	}
}

// editAutoscaler changes a pool's entry as a person would.
func (cl *cluster) editAutoscaler(p *pool, edit func(*scaledPool)) {
	entries, _ := cl.scaledPools()
	i := slices.IndexFunc(entries, p.isNamedBy)
	if i < 0 {
		i, entries = len(entries), append(entries, scaledPool{Name: p.Name, MinSize: 1, MaxSize: 10})
	}
	edit(&entries[i])
	text, _ := json.Marshal(entries) // strings, numbers and booleans
	cl.configureAutoscaler(frame.WithLabel(cl.autoscalerData(), poolsConfigKey, string(text)))
}

func (cl *cluster) bounds(p *pool) *frame.Bounds {
	if !p.Autoscaled {
		return nil
	}
	entries, _ := cl.scaledPools()
	entry, _ := frame.Find(entries, p.isNamedBy)
	return &frame.Bounds{Min: entry.MinSize, Max: entry.MaxSize}
}
