package vkcs

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

var (
	gen2Shop = object{
		"name": "shop", "uuid": stableID("shop"), "version": "v1.34.2", "labels": object{frame.OwnerKey: "me"},
		"master_spec":     object{"engine": object{"nova_engine": object{"flavor_id": defaultMasterFlavor.ID}}, "replicas": 1},
		"deployment_type": object{"zonal_deployment": object{"zone": "MS1"}},
		"network_config": object{
			"plugin": object{"calico": object{"pods_ipv4_cidr": "10.100.0.0/16"}},
			"engine": object{"sprut_engine": object{"network_id": networkID, "subnet_id": subnetID}},
		},
	}
	gen2Web = object{
		"name": "web-ms1", "zones": []string{"MS1"}, "scale_spec": fixed(2), "parallel_upgrade_chunk": 25, "labels": object{"tier": "web"},
		"disk_type": object{"cinder_volume_type": object{"type": "ceph-ssd", "size": 50}},
	}
)

func fixed(size int) object { return object{"fixed_scale": object{"size": size}} }

func TestGen2LifeCycle(t *testing.T) {
	r := newRig(t, frame.Config{Speed: instant})
	api := r.second
	id := api.call(200, "POST clusters", gen2Shop).text("id")
	assert.Len(t, id, 27)
	assert.EqualValues(t, 6, api.call(409, "POST clusters", with(gen2Shop, object{"name": "other"})).at("code"), "the uuid is taken")
	assert.Equal(t, defaultMasterFlavor.ID, api.get("clusters/"+stableID("shop")).at("master.vm_engine.nova_engine.flavor_id"))
	r.gen1.call(404, "GET clusters/shop", nil)

	create := func(status int, change object) answer {
		return api.call(status, "POST node-groups", object{"cluster_id": id, "node_group_spec": with(gen2Web, change)})
	}
	for _, bad := range []object{{"name": "master"}, {"name": "a--b"}, {"zones": nil}, {"parallel_upgrade_chunk": nil}, {"scale_spec": object{}}, {"labels": object{"a b": ""}}} {
		assert.EqualValues(t, 3, create(400, bad).at("code"))
	}
	group := "node-groups/" + create(200, nil).text("node_group_id")
	create(409, nil)
	api.call(200, "PATCH "+group, object{"scale_spec": object{"auto_scale": object{"min_size": 3, "max_size": 5}}})
	web := api.get("clusters/" + id + "/node-groups/web-ms1")
	assert.EqualValues(t, 3, web.at("node_group.scale_spec.auto_scale.size"))
	assert.Equal(t, "web", web.at("node_group.labels.tier"))
	assert.Equal(t, "ACTIVE", api.get(group+"/nodes").at("nodes.2.status"))

	version := api.get("addons/cert-manager/versions/1.12.3")
	r.fault(frame.AddonFailure)
	addon := "clusters/" + id + "/addons/" + api.call(200, "POST clusters/"+id+"/addons", object{
		"addon_id": version.at("addon_id"), "addon_version_id": version.at("id"), "addon_name": "certs",
		"namespace": "certs", "values": version.at("values_template"),
	}).text("id")
	assert.Equal(t, errored, api.get(addon).at("status"))
	api.call(200, "PATCH "+addon, object{"addon_version_id": api.get("addons/cert-manager/versions/1.16.3").at("id")})
	assert.Equal(t, version.at("values_template"), api.get(addon).at("last_success_values"), "values are echoed")
	api.call(400, "PATCH "+addon, object{"addon_version_id": version.at("id")})

	api.call(200, "PATCH clusters/"+id+":upgrade", object{"target_version": "v1.35.1"})
	api.call(200, "PATCH clusters/"+id+":update", object{"labels": object{}})
	assert.Equal(t, "v1.35.1", api.get("clusters/shop").at("version"))
	assert.Empty(t, api.get("clusters/shop").at("labels"))

	r.fault(omitZero)
	api.call(200, "PATCH "+group, object{"scale_spec": fixed(0), "labels": object{}})
	assert.Equal(t, object{"fixed_scale": object{}}, api.get(group).at("node_group.scale_spec"))
	assert.Nil(t, api.get(group).at("node_group.labels"))
	assert.JSONEq(t, "{}", string(api.get(group+"/nodes")))

	api.call(200, "DELETE clusters/"+id, nil)
	assert.EqualValues(t, 5, api.call(404, "GET "+group, nil).at("code"))
}

func TestGen2IsBusyWhileProvisioning(t *testing.T) {
	r := newRig(t, frame.Config{Speed: realSpeed})
	id := r.second.call(200, "POST clusters", gen2Shop).text("id")
	assert.EqualValues(t, 9, r.second.call(400, "POST node-groups", object{"cluster_id": id, "node_group_spec": gen2Web}).at("code"))
}

func TestGen2DeletesANamedNode(t *testing.T) {
	r := newRig(t, frame.Config{Speed: instant})
	_, id := r.plant("gen2")
	group := "node-groups/" + id
	r.drift("fail-node", object{"pool": "web"})
	assert.Equal(t, errored, r.second.get(group+"/nodes").at("nodes.0.status"))
	name := r.second.get(group + "/nodes").text("nodes.0.name")
	r.second.call(404, "POST "+group+"/nodes:batchDelete", object{"node_names": []string{name, "other"}})
	r.second.call(200, "POST "+group+"/nodes:batchDelete", object{"node_names": []string{name}})
	assert.EqualValues(t, 1, r.second.get(group).at("node_group.scale_spec.fixed_scale.size"))
	assert.Equal(t, "ACTIVE", r.second.get(group+"/nodes").at("nodes.0.status"))
	assert.False(t, inspect[frame.Event](r, "events")[0].Disruptive)

	r.fault(frame.NoQuota)
	assert.Contains(t, r.second.call(429, "PATCH "+group, object{"scale_spec": fixed(2)}).text("message"), "Quota")
}

func TestDrift(t *testing.T) {
	r := newRig(t, frame.Config{Speed: realSpeed, Faults: []string{frame.LaggingLists}})
	r.drift("create-cluster", object{"addons": []string{"cert-manager"}, "pools": []object{{"name": "web", "zones": []string{"MS1", "ME1"}, "size": 2}}})
	r.drift("set-owner", object{"owner": "them"})
	r.drift("detach-zone", object{"pool": "web-me1", "zone": "ME1"})
	r.drift("resize", object{"pool": "web-ms1", "size": 5})
	r.drift("set-addon-value", object{"addon": "cert-manager", "key": "webhook.replicaCount", "value": 3})

	resources := inspect[frame.Resource](r, "resources")
	assert.Len(t, resources, 3)
	assert.Equal(t, "them", resources[0].Owner)
	assert.Equal(t, 5, resources[0].Nodes)
	values, err := decodeValues(r.second.get("clusters/shop/addons/cert-manager").text("values"))
	assert.NoError(t, err)
	assert.Contains(t, values, "webhook:\n  replicaCount: 3\n")
	assert.Empty(t, inspect[frame.Event](r, "events"))

	r.drift("delete-cluster", object{})
	assert.Empty(t, inspect[frame.Resource](r, "resources"))
}

func TestOverlapsThatTerraformMakes(t *testing.T) {
	r := newRig(t, frame.Config{Speed: realSpeed})
	id, group := r.plant("gen1")
	for _, name := range []string{"one", "two", "three"} {
		r.gen1.call(202, "POST nodegroups", object{"cluster_id": id, "name": name})
	}
	r.gen1.call(409, "DELETE nodegroups/"+group, nil)

	r = newRig(t, frame.Config{Speed: realSpeed})
	id, group = r.plant("gen2")
	r.second.call(200, "POST node-groups", object{"cluster_id": id, "node_group_spec": gen2Web})
	r.second.call(200, "DELETE node-groups/"+group, nil)
	r.second.call(400, "DELETE node-groups/"+group, nil)
	r.second.call(400, "DELETE clusters/"+id, nil)

	r = newRig(t, frame.Config{Speed: realSpeed})
	id, _ = r.plant("gen2")
	r.second.call(200, "PATCH clusters/"+id+":upgrade", object{"target_version": "v1.35.1"})
	r.second.call(200, "POST clusters/"+id+":scaleControlPlane", object{"master_spec": gen2Shop["master_spec"]})
}
