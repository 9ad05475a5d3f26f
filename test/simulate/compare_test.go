package simulate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

// unshown lists what differs in the simulator after a phase, and was in none of its plans.
func unshown(
	shown []record.Step, losses []string, before, after []simclient.Resource, specs ...spec.Cluster,
) (changes []string) {
	for i, r := range slices.Concat(before, after) {
		steps := stepsFor(shown, r, specs)
		is, stays := find(after, r.ID, r.Name)
		_, existed := find(before, r.ID, r.Name)
		switch {
		case i >= len(before) && existed:
		case stays && existed:
			for _, field := range differing(fieldsOf(r), fieldsOf(is)) {
				upgraded := field == "version" && does(shown, record.Upgrade)
				if !showsField(steps, field) && !upgraded && !slices.Contains(losses, field) {
					changes = append(changes, fmt.Sprintf("%s of the %s %s went from %q to %q",
						field, r.Kind, r.Name, fieldsOf(r)[field], fieldsOf(is)[field]))
				}
			}
		case existed && !does(steps, record.Delete, record.Replace, record.Mend):
			changes = append(changes, fmt.Sprintf("the %s %s went", r.Kind, r.Name))
		case !existed && !does(steps, record.Create, record.Replace, record.Mend) && !createsCluster(shown):
			changes = append(changes, fmt.Sprintf("the %s %s came", r.Kind, r.Name))
		}
	}
	return changes
}

func find(resources []simclient.Resource, id, name string) (simclient.Resource, bool) {
	i := slices.IndexFunc(resources, func(r simclient.Resource) bool { return r.ID == id && r.Name == name })
	if i < 0 {
		return simclient.Resource{}, false
	}
	return resources[i], true
}

// stepsFor returns the steps that work on a resource, or on its zones.
func stepsFor(shown []record.Step, r simclient.Resource, specs []spec.Cluster) []record.Step {
	var subject record.Subject
	if r.Kind == "addon" {
		subject.Addon = r.Name
	}
	for _, cluster := range specs {
		for _, pool := range cluster.Spec.Pools {
			if slices.Contains(lifecycle.PoolParts(cluster, pool), lifecycle.PartOf(r.Kind, r.Name)) {
				subject.Pool = pool.Name
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(shown), func(s record.Step) bool {
		of := record.SubjectOf(s.ID)
		return of.Pool != subject.Pool || of.Addon != subject.Addon
	})
}

func does(steps []record.Step, actions ...record.Action) bool {
	return slices.ContainsFunc(steps, func(s record.Step) bool { return slices.Contains(actions, s.Action) })
}

func createsCluster(steps []record.Step) bool {
	return slices.ContainsFunc(steps, func(s record.Step) bool {
		return s.ID == record.ClusterStep && s.Action == record.Create
	})
}

// fieldsOf reads the simulator, and not the adapter, whose mistakes would hide themselves.
func fieldsOf(r simclient.Resource) map[string]string {
	fields := map[string]string{"version": r.Version}
	if r.Kind == "pool" {
		major, minor, _ := spec.Minor(r.Version)
		fields["version"], fields["flavor"] = fmt.Sprintf("%d.%d", major, minor), r.Flavor
		fields["size"], fields["zones"] = fmt.Sprint(r.Size), fmt.Sprint(slices.Sorted(slices.Values(r.Zones)))
		for key, value := range r.Labels {
			fields["labels."+key] = value
		}
	}
	if r.Cloud == string(spec.IBM) && r.Name == "cluster-autoscaler" {
		// Without options it runs on those of its template, which the first write of options has to spell out.
		fields["values.expander"], fields["values.scaleDownUnneededTime"] = "random", "10m"
	}
	for key, value := range r.FlatValues() {
		fields["values."+key] = value
	}
	for key, value := range (simclient.Resource{Values: r.Settings}).FlatValues() {
		fields["settings."+key] = value
	}
	delete(fields, "values.basic.cluster_version") // CCE stamps it on each write to an addon, whatever that sent
	maps.DeleteFunc(fields, func(field, _ string) bool { return strings.HasSuffix(field, "slipway-owner") })
	return fields
}

func differing(a, b map[string]string) (fields []string) {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(field string) bool { return a[field] == b[field] })
}

func showsField(steps []record.Step, field string) bool {
	for _, s := range steps {
		// Where only a pool's total is sized, a zone's nodes are part of it.
		movesZone := record.SubjectOf(s.ID).Zone != "" && (s.Action == record.Create || s.Action == record.Delete)
		if movesZone && (field == "zones" || field == "size") {
			return true
		}
		for _, change := range s.Changes {
			switch {
			case change.Field == field, change.Field == "sizePerZone" && field == "size":
				return true
			case change.Field == "version" && strings.HasPrefix(field, "values."):
				return true // some are bound to an addon's version
			case strings.HasPrefix(field, "settings.") && isSetting(change.Field):
				return true // the simulator has them under the cloud's names
			}
		}
	}
	return false
}

func isSetting(field string) bool {
	block, _, _ := strings.Cut(field, ".")
	return slices.Contains([]string{"ibm", "oci", "cce", "vkcs", "tags", "encryption"}, block)
}

// namedLosses lists what plans said would be lost or emptied, and what an interruption would lose, if one came.
func namedLosses(shown []record.Step, interrupted bool) (named []string) {
	for _, s := range shown {
		named = append(named, s.Loses...)
		for _, change := range s.Changes {
			if isSetting(change.Field) && string(change.To) == "[]" {
				named = append(named, change.Field)
			}
		}
		if _, risked, warns := strings.Cut(s.Note, "changes worker before the install: "); warns && interrupted {
			risked, _, _ = strings.Cut(risked, ";")
			named = append(named, strings.Split(risked, ", ")...)
		}
	}
	return named
}

// lost lists what others had set, and is gone although no plan named it. It follows the web pool to its successors.
func lost(named []string, before, after []simclient.Resource, was, is spec.Cluster) (losses []string) {
	models := webPools(before, was)
	for _, pool := range webPools(after, is) {
		if len(models) == 0 {
			break
		}
		model := models[0]
		if same, stays := find(models, pool.ID, pool.Name); stays {
			model = same
		}
		if model.Labels[theirLabel] != pool.Labels[theirLabel] && !slices.Contains(named, "labels."+theirLabel) {
			losses = append(losses, fmt.Sprintf("the pool %s has the labels %v", pool.Name, pool.Labels))
		}
		// The plan names settings in the spec's words, and the simulator in the cloud's.
		gone := slices.DeleteFunc(slices.Sorted(maps.Keys(model.Settings)), func(key string) bool {
			return pool.Settings[key] != nil
		})
		if len(gone) > len(named) {
			losses = append(losses, fmt.Sprintf("the pool %s lacks %s, and the plans named %s", pool.Name, gone, named))
		}
	}

	tuned := simclient.Tuned(is.Spec.Cloud)
	theirs := func(resources []simclient.Resource) (value string, installed bool) {
		i := slices.IndexFunc(resources, func(r simclient.Resource) bool { return r.Name == tuned.Name })
		if i < 0 {
			return "", false
		}
		return resources[i].FlatValues()[tuned.Theirs.Path], true
	}
	had, _ := theirs(before)
	has, installed := theirs(after)
	if had == tuned.Theirs.Text && installed && has != had && !slices.Contains(named, "values."+tuned.Theirs.Path) {
		losses = append(losses, fmt.Sprintf("%s of the addon %s is now %q", tuned.Theirs.Path, tuned.Name, has))
	}
	return losses
}

func webPools(resources []simclient.Resource, cluster spec.Cluster) []simclient.Resource {
	if len(cluster.Spec.Pools) == 0 {
		return nil
	}
	parts := lifecycle.PoolParts(cluster, *lifecycle.WebPool(cluster))
	return slices.DeleteFunc(slices.Clone(resources), func(r simclient.Resource) bool {
		return !slices.Contains(parts, lifecycle.PartOf(r.Kind, r.Name))
	})
}
