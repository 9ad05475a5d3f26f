package ibm

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// knownPoolKeys are those of a pool that the adapter reads, or that only say what or how it is.
var knownPoolKeys = []string{
	"id", "name", "poolName", "provider", "region", "vpcID", "state", "lifecycle", "reasonForDelete", "isBalanced",
	"flavor", "machineType", "isolation", "operatingSystem", "labels", "taints", "zones", "workerCount", "sizePerZone",
	"autoscaleEnabled", "openshiftLicense", "reservationName",
	"workerVolumeEncryption", "secondaryStorageOption", "dedicatedHostPoolId",
}

func (r *poolReply) UnmarshalJSON(data []byte) error {
	type fields poolReply
	if err := cmp.Or(json.Unmarshal(data, (*fields)(r)), json.Unmarshal(data, &r.unknown)); err != nil {
		return err
	}
	maps.DeleteFunc(r.unknown, func(key string, value any) bool { return slices.Contains(knownPoolKeys, key) || blank(value) })
	return nil
}

func blank(value any) bool {
	v := reflect.ValueOf(value)
	return value == nil || v.IsZero() || (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0
}

type volumeKey struct {
	Instance string `json:"kmsInstanceID"`
	Key      string `json:"workerVolumeCRKID"`
	Account  string `json:"kmsAccountID,omitempty"`
}

// uncommon returns the settings that no field describes, under the keys of a create request.
func (r poolReply) uncommon() spec.Values {
	settings := adapt.Overlay(r.unknown)
	if key := adapt.Deref(r.VolumeKey); key.Key != "" {
		settings["workerVolumeEncryption"] = key
	}
	if r.Storage.Name != "" {
		settings["secondaryStorageOption"] = r.Storage.Name
	}
	if r.HostPool != "" {
		settings["hostPool"] = r.HostPool
	}
	return settings
}

func (r poolReply) unexpressed() (phrases []string) {
	for _, key := range slices.Sorted(maps.Keys(r.uncommon())) {
		phrases = append(phrases, "the setting "+key)
	}
	return phrases
}

// like fills in what want leaves unset from another pool. What has no field goes into its extra.
func (p *provider) like(ctx context.Context, clusterID, id string, want spec.Pool) (spec.Pool, error) {
	reply, err := p.readPool(ctx, clusterID, id)
	if err != nil {
		return want, adapt.Aside(err)
	}
	own, other := optionsOf(want), optionsOf(p.poolConfig(reply.name(), reply))
	own.OperatingSystem = cmp.Or(own.OperatingSystem, other.OperatingSystem)
	own.Dedicated = cmp.Or(own.Dedicated, other.Dedicated)
	if flavorOf(want) == want.Flavor {
		own.DiskEncryption = cmp.Or(own.DiskEncryption, other.DiskEncryption)
	}
	want.IBM, want.Extra = &own, adapt.Overlay(reply.uncommon(), want.Extra)
	return want, nil
}
