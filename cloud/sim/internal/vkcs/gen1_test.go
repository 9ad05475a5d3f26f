package vkcs

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func with(base, changes object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

var gen1Shop = object{
	"name": "shop", "cluster_template_id": stableID("template", "1.34"), "network_id": networkID, "subnet_id": subnetID,
	"floating_ip_enabled": true, "availability_zone": "MS1", "labels": object{frame.OwnerKey: "me"}, "registry_auth_password": "hush",
}

func replace(path string, value any) []object {
	return []object{{"op": "replace", "path": path, "value": value}}
}

func installNginx(r *rig, status int, cluster string) answer {
	values := r.addons.get("addons/clusters/" + cluster + "/available/" + charts[0].id()).text("addon.values_template")
	return r.addons.call(status, "POST addons/"+charts[0].id()+"/clusters/"+cluster, object{"values": values, "payload": object{"name": "ingress-nginx", "namespace": "ingress"}})
}

func TestGen1LifeCycle(t *testing.T) {
	config := frame.Config{Speed: instant, Dir: t.TempDir()}
	r := newRig(t, config)
	id := r.gen1.call(202, "POST clusters", gen1Shop).text("uuid")
	r.gen1.call(409, "POST clusters", gen1Shop)
	r.second.call(404, "GET clusters/shop", nil)
	installNginx(r, 400, id)
	group := "nodegroups/" + r.gen1.call(202, "POST nodegroups", object{"cluster_id": id, "name": "web", "node_count": 2, "max_nodes": 4}).text("uuid")

	r = newRig(t, config) // all of it survives a restart
	shop := r.gen1.get("clusters/shop")
	assert.Equal(t, running, shop.at("new_status"))
	assert.Equal(t, "false", shop.at("labels.clean_volumes"))
	assert.NotContains(t, string(inspect[frame.Resource](r, "resources")[0].Created), "hush")
	assert.Contains(t, r.gen1.get("clusters/"+id+"/kube_config"), "client-keystone-auth")

	r.gen1.call(202, "PATCH "+group+"/actions/scale", object{"delta": 1})
	r.gen1.call(202, "PATCH "+group+"/actions/scale", object{"delta": 1})
	assert.Len(t, r.gen1.get(group).at("nodes"), 4, "a replay scales twice")
	r.gen1.call(400, "PATCH "+group+"/actions/scale", object{"delta": 1})
	r.gen1.call(400, "PATCH "+group, replace("/autoscaling_enabled", true))
	r.gen1.call(200, "PATCH "+group, replace("/autoscaling_enabled", "true"))
	r.gen1.call(400, "PATCH "+group+"/actions/scale", object{"delta": -1})

	r.gen1.call(400, "PATCH clusters/"+id+"/actions/upgrade", object{"cluster_template_id": r.gen1.get("clustertemplates/1.36").at("uuid")})
	r.gen1.call(202, "PATCH clusters/"+id+"/actions/upgrade", object{"cluster_template_id": r.gen1.get("clustertemplates/1.35").at("uuid")})
	assert.Equal(t, "v1.35.1", r.gen1.get(group).at("nodes.0.version"))

	old := installNginx(r, 200, id).text("addon.cluster_addon_id")
	installNginx(r, 409, id)
	next := r.addons.call(200, "POST cluster_addons/"+old, object{"new_addon_id": charts[1].id(), "values": encodeValues("a: 1")}).text("addon.cluster_addon_id")
	assert.Equal(t, replaced, r.addons.get("cluster_addons/"+old).at("addon.status"))
	assert.Equal(t, installed, r.addons.get("cluster_addons/"+next).at("addon.status"))
	r.addons.call(200, "DELETE cluster_addons/"+next, nil)

	r.gen1.call(202, "POST clusters/"+id+"/actions", object{"action": "turn_off_cluster"})
	assert.Contains(t, r.gen1.call(409, "DELETE "+group, nil).text("errors.0.detail"), shutoff)
	r.gen1.call(204, "DELETE clusters/"+id, nil)
	r.gen1.call(404, "GET clusters/"+id, nil)
	assert.Empty(t, inspect[frame.Resource](r, "resources"))

	var log []string
	for _, e := range inspect[frame.Event](r, "events") {
		assert.Equal(t, "me", e.Owner)
		log = append(log, e.Kind+" "+e.Action+map[bool]string{true: "!"}[e.Disruptive])
	}
	assert.Equal(t, []string{
		"pool resize", "pool resize", "pool update", "cluster upgrade!",
		"addon create", "addon upgrade", "addon delete!", "cluster update!", "cluster delete",
	}, log)
}

func TestGen1RefusesBadClusters(t *testing.T) {
	r := newRig(t, frame.Config{})
	for want, change := range map[string]object{
		"24 characters":       {"name": "a-name-that-is-25-letters"},
		"deprecated":          {"cluster_template_id": stableID("template", "1.31")},
		"router":              {"subnet_id": unroutedSubnetID},
		"floating_ip_enabled": {"floating_ip_enabled": nil},
		"unknown in":          {"availability_zone": "QAZ"},
		"too small":           {"master_flavor_id": defaultFlavor.ID},
		"not offered in PA2":  {"master_flavor_id": stableID("flavor", "STD2-2-8"), "availability_zone": "PA2"},
		"1, 3 or 5":           {"master_count": 2},
		"3 masters":           {"cluster_type": "regional", "availability_zone": nil},
	} {
		assert.Contains(t, r.gen1.call(400, "POST clusters", with(gen1Shop, change)).text("errors.0.detail"), want)
	}
	api{r, r.gen1.base, nil}.call(400, "GET clusters", nil)
	assert.Empty(t, inspect[frame.Resource](r, "resources"))
}

func TestGen1TakesOneOperationAtATime(t *testing.T) {
	for fault, want := range map[string]struct{ count, group, cluster int }{
		staysBusy: {3, 409, 400}, busy400: {3, 400, 400}, busy409: {3, 409, 409}, countOnCompletion: {2, 409, 400},
	} {
		t.Run(fault, func(t *testing.T) {
			r := newRig(t, frame.Config{Speed: realSpeed, Faults: []string{fault}})
			id, group := r.plant("gen1")
			r.gen1.call(202, "PATCH nodegroups/"+group+"/actions/scale", object{"delta": 1})
			assert.Equal(t, running, r.gen1.get("clusters/"+id).at("new_status"), "the status lags")
			assert.EqualValues(t, want.count, r.gen1.get("nodegroups/"+group).at("node_count"))
			r.gen1.call(want.group, "DELETE nodegroups/"+group, nil)
			r.gen1.call(want.cluster, "DELETE clusters/"+id, nil)
		})
	}
}

func TestGen1FieldReports(t *testing.T) {
	t.Run(group404, func(t *testing.T) {
		r := newRig(t, frame.Config{Speed: realSpeed}, frame.PoolCreate)
		id, _ := r.plant("gen1")
		lost := r.gen1.call(202, "POST nodegroups", object{"cluster_id": id, "name": "lost", "node_count": 1, "min_nodes": 2}).text("uuid")
		r.gen1.call(404, "GET nodegroups/"+lost, nil)
		r.fault(group404)
		late := r.gen1.call(202, "POST nodegroups", object{"cluster_id": id, "name": "late"}).text("uuid")
		assert.Equal(t, running, r.gen1.get("clusters/"+id).at("new_status"))
		r.gen1.call(404, "GET nodegroups/"+late, nil)
		assert.Len(t, r.gen1.get("nodegroups?cluster_id="+id).at("node_groups"), 1)
		assert.Len(t, inspect[frame.Resource](r, "resources"), 3)
	})
	t.Run(deletedLingers, func(t *testing.T) {
		r := newRig(t, frame.Config{Speed: realSpeed, Faults: []string{deletedLingers, duplicateNames}}, "cluster-delete")
		id, _ := r.plant("gen1")
		r.gen1.call(204, "DELETE clusters/"+id, nil)
		assert.Equal(t, deleted, r.gen1.get("clusters/"+id).at("new_status"))
		r.gen1.call(409, "POST clusters", gen1Shop)
	})
	t.Run(addonReconciling, func(t *testing.T) {
		r := newRig(t, frame.Config{Speed: 60, Faults: []string{addonReconciling}}, frame.AddonInstall)
		id, group := r.plant("gen1")
		assert.Equal(t, installed, installNginx(r, 200, id).at("addon.status"))
		r.gen1.call(409, "DELETE nodegroups/"+group, nil)
		require.Eventually(t, func() bool { return inspect[frame.Resource](r, "resources")[0].State == reconciling }, 15*time.Second, 20*time.Millisecond)
	})
	t.Run(addonRewrite, func(t *testing.T) {
		r := newRig(t, frame.Config{Speed: instant})
		id, _ := r.plant("gen1")
		stored, err := decodeValues(installNginx(r, 200, id).text("addon.user_chart_values"))
		require.NoError(t, err)
		assert.Contains(t, stored, "  tolerations:\n    - key: addonNodes")
	})
}

func TestGen1Variants(t *testing.T) {
	r := newRig(t, frame.Config{Speed: instant, Faults: []string{dropClusterLabels, wrappedTemplate, noAddonUpdate, masterGrows}})
	id := r.gen1.call(202, "POST clusters", gen1Shop).text("uuid")
	assert.Nil(t, r.gen1.get("clusters/"+id).at("labels."+frame.OwnerKey))
	assert.Equal(t, grownMasterFlavor.ID, r.gen1.get("clusters/"+id).at("master_flavor_id"))
	assert.Equal(t, "1.34", r.gen1.get("clustertemplates/1.34").at("clustertemplates.0.version"))

	group := "nodegroups/" + r.gen1.call(202, "POST nodegroups", object{"cluster_id": id, "name": "web"}).text("uuid")
	assert.Equal(t, []any{}, r.gen1.get(group).at("labels"))
	r.fault(noGroupLabels)
	assert.Nil(t, r.gen1.get(group).at("labels"))
	r.addons.call(405, "PATCH cluster_addons/"+installNginx(r, 200, id).text("addon.cluster_addon_id"), object{"values": encodeValues("a: 1")})

	r.fault(duplicateNames)
	r.fault(clusterError)
	twin := r.gen1.get("clusters/" + r.gen1.call(202, "POST clusters", gen1Shop).text("uuid"))
	assert.Equal(t, errored, twin.at("new_status"))
	assert.NotEmpty(t, twin.at("status_reason"))
	r.gen1.call(409, "GET clusters/shop", nil)
}

func TestGen1EndsOnAnEmptyPage(t *testing.T) {
	r := newRig(t, frame.Config{})
	for _, name := range []string{"a", "b", "c"} {
		r.gen1.call(202, "POST clusters", with(gen1Shop, object{"name": name}))
	}
	first := r.gen1.get("clusters")
	assert.Len(t, first.at("clusters"), 3)
	assert.JSONEq(t, `{"clusters":[]}`, string(api{r, "", r.gen1.headers}.get(first.text("next"))))
}

func TestGen1NodeCalls(t *testing.T) {
	r := newRig(t, frame.Config{Speed: instant})
	_, id := r.plant("gen1")
	group := "nodegroups/" + id
	r.drift("fail-node", object{"pool": "web"})
	node := group + "/node/" + r.gen1.get(group).text("nodes.0.uuid")
	r.gen1.call(204, "POST "+node+"/recreate", nil)
	assert.Equal(t, "DEPLOYED", r.gen1.get(group).at("nodes.0.deploy_status"))

	r.gen1.call(200, "PATCH "+group, replace("/min_nodes", 2))
	r.gen1.call(400, "DELETE "+node, nil)
	r.gen1.call(200, "PATCH "+group, replace("/min_nodes", 1))
	r.gen1.call(204, "DELETE "+node, nil)
	assert.EqualValues(t, 1, r.gen1.get(group).at("node_count"))
}
