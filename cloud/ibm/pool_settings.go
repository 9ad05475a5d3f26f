package ibm

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// uncopiedKeys say which pool a reply is about or how it is doing, or hold what the engine gives a new pool itself.
var uncopiedKeys = []string{
	"id", "name", "poolName", "provider", "region", "vpcID", "state", "lifecycle", "reasonForDelete", "isBalanced",
	"autoscaleEnabled", "openshiftLicense", "reservationName",
	"flavor", "machineType", "labels", "taints", "zones", "workerCount", "sizePerZone",
}

const keyDiskKey = "workerVolumeEncryption"

func (p *provider) observePoolSettings(ctx context.Context, reply poolReply, pool *cloud.Pool) (err error) {
	declared := p.declaredPool(pool.Name)
	pool.Config, pool.Raw = p.poolConfig(reply, declared), p.poolLike(reply)
	p.poolFields.Read(reply.raw, declared, &pool.Config)
	known := append([]string{keyDiskKey, "secondaryStorageOption", "isolation"}, uncopiedKeys...)
	pool.Unexpressed = append(pool.Unexpressed, p.poolFields.Unexpressed(reply.raw, declared, known...)...)
	pool.Config.Encryption, err = p.observeDiskKey(ctx, reply.DiskKey, declared)
	return err
}

// poolLike returns a pool's settings, known or not, as a create request has them.
func (p *provider) poolLike(reply poolReply) spec.Values {
	request := p.poolFields.Like(reply.raw, uncopiedKeys...)
	maps.DeleteFunc(request, func(_ string, value any) bool { return value == nil || value == "" })
	if _, unnamed := request["secondaryStorageOption"].(map[string]any); unnamed {
		delete(request, "secondaryStorageOption")
	}
	if p.ibm.Classic {
		request["diskEncryption"] = strings.HasSuffix(reply.MachineType, encryptedSuffix)
	} else {
		delete(request, "isolation")
	}
	return request
}

func (p *provider) poolConfig(reply poolReply, declared spec.Pool) spec.Pool {
	config := spec.Pool{Name: reply.name(), Flavor: reply.Flavor, SizePerZone: new(reply.WorkerCount),
		IBM: &spec.IBMPool{}}
	if p.ibm.Classic {
		flavor, encrypted := strings.CutSuffix(reply.MachineType, encryptedSuffix)
		if declared.Flavor == reply.MachineType {
			flavor = declared.Flavor
		}
		config.Flavor, config.SizePerZone = flavor, new(reply.SizePerZone)
		if !encrypted || optionsOf(declared).DiskEncryption != nil {
			config.IBM.DiskEncryption = &encrypted
		}
	}
	if labels := customLabels(reply.Labels); len(labels) > 0 {
		config.Labels = labels
	}
	for _, key := range slices.Sorted(maps.Keys(reply.Taints)) {
		value, effect, hasValue := strings.Cut(reply.Taints[key], ":")
		if !hasValue {
			value, effect = "", value
		}
		config.Taints = append(config.Taints, spec.Taint{Key: key, Value: value, Effect: effect})
	}
	for _, attached := range reply.Zones {
		zone := spec.Zone{Name: attached.ID}
		if p.ibm.Classic {
			zone.IBM = &spec.IBMZone{PrivateVLAN: attached.Private, PublicVLAN: attached.Public}
		}
		for _, subnet := range attached.Subnets {
			if subnet.Primary || zone.Subnet == "" {
				zone.Subnet = subnet.ID
			}
		}
		config.Zones = append(config.Zones, zone)
	}
	return config
}

// encryptedSuffix is what IBM appends to the flavor of a classic pool with encrypted disks.
const encryptedSuffix = ".encrypted"

// customLabels leaves out the marker and what IBM manages.
func customLabels(labels map[string]string) map[string]string {
	custom := maps.Clone(labels)
	maps.DeleteFunc(custom, func(key, _ string) bool {
		domain, name, _ := strings.Cut(key, "/")
		managed := name != "" && slices.Contains([]string{"ibm-cloud.kubernetes.io", "kubernetes.io", "k8s.io"}, domain)
		return key == cloud.OwnerKey || managed && name != "node-local-dns-enabled"
	})
	return custom
}
