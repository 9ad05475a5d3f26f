package cce

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

const pathDiskKey = "metadata.__system__cmkid"

// volumesOf lists a pool's disks, the root first. That one is zero if the pool does not describe it.
func volumesOf(pool spec.Pool) []*spec.CCEVolume {
	block := adapt.Deref(pool.CCE)
	volumes := []*spec.CCEVolume{cmp.Or(block.RootVolume, &spec.CCEVolume{})}
	for i := range block.DataVolumes {
		volumes = append(volumes, &block.DataVolumes[i])
	}
	return volumes
}

// declaresOwnKey reports whether the spec gives a disk that is so encrypted a key of its own. The root is number 0.
func declaresOwnKey(declared spec.Pool, number int, key string) bool {
	volumes := volumesOf(declared)
	if number == 0 {
		return volumes[0].Key != ""
	}
	return key != "" && slices.ContainsFunc(volumes[1:], func(v *spec.CCEVolume) bool { return v.Key == key })
}

// foldDiskKeys spells as encryption.diskKey the one key of all the disks for which the spec names no other.
func foldDiskKeys(observed *spec.Pool, declared spec.Pool) {
	var shared []*spec.CCEVolume
	for number, volume := range volumesOf(*observed) {
		if !declaresOwnKey(declared, number, volume.Key) {
			shared = append(shared, volume)
		}
	}
	if len(shared) == 0 {
		observed.Encryption = declared.Encryption
		return
	}
	key := shared[0].Key
	if key == "" || slices.ContainsFunc(shared, func(v *spec.CCEVolume) bool { return v.Key != key }) {
		return
	}
	observed.Encryption = &spec.PoolEncryption{DiskKey: key}
	for _, volume := range shared {
		volume.Key = ""
	}
}

// fitDisks finishes the disks of a request, whose names end in suffix.
// before is the template that they come from, if any.
func fitDisks(template field.Tree, suffix string, before field.Tree, want spec.Pool) {
	data, oldData := objectsAt(template, "dataVolumes"+suffix), objectsAt(before, "dataVolumes")
	declaredKey := adapt.Deref(want.Encryption).DiskKey
	for number, disk := range append([]field.Tree{objectAt(template, "rootVolume"+suffix)}, data...) {
		if disk == nil {
			continue
		}
		key := textAt(disk, pathDiskKey)
		if declaredKey != "" && !declaresOwnKey(want, number, key) {
			key = declaredKey
		} else if key == "" && number > 0 {
			key = commonKey(oldData) // a disk that joins encrypted ones is not left in the clear
		}
		if key != "" {
			field.MustPath(pathDiskKey).Set(disk, key)
			field.MustPath("metadata.__system__encrypted").Set(disk, "1")
		}
		// A disk of another type does not take the old one's tuning.
		if kind := textAt(disk, "volumetype"); kind != "GPSSD2" {
			delete(disk, "throughput")
			if kind != "ESSD2" {
				delete(disk, "iops")
			}
		}
	}
	if adapt.Deref(want.CCE).Storage == nil && len(data) > 0 && before["storage"] != nil {
		template["storage"] = field.Clone(before["storage"])
		followDisks(objectsAt(template, "storage.storageSelectors"), oldData, data)
	}
}

func commonKey(disks []field.Tree) (key string) {
	for i, disk := range disks {
		if i > 0 && textAt(disk, pathDiskKey) != key {
			return ""
		}
		key = textAt(disk, pathDiskKey)
	}
	return key
}

// followDisks points the selectors of a layout that the spec does not declare at the disks that replace theirs.
func followDisks(selectors, old, disks []field.Tree) {
	labelsOf := func(disk field.Tree) map[string]string {
		return map[string]string{
			"size": cloud.ValueText(disk["size"]), "volumeType": textAt(disk, "volumetype"),
			"metadataCmkid":     textAt(disk, pathDiskKey),
			"metadataEncrypted": cmp.Or(textAt(disk, "metadata.__system__encrypted"), "0"),
		}
	}
	for _, selector := range selectors {
		match := objectAt(selector, "matchLabels")
		place := slices.IndexFunc(old, func(disk field.Tree) bool {
			for label, value := range labelsOf(disk) {
				if cmp.Or(textAt(match, label), value) != value {
					return false
				}
			}
			return true
		})
		if place < 0 || place >= len(disks) {
			continue
		}
		for label, value := range labelsOf(disks[place]) {
			if textAt(match, label) != "" {
				match[label] = value
			}
		}
	}
}
