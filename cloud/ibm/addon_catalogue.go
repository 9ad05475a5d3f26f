package ibm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

func (p *provider) addonCatalogue(ctx context.Context) ([]addonReply, error) {
	return catalogue[addonReply](ctx, p, get(at("/v1/addons")))
}

// runsOn is false only on proof: a range that IBM gives, and that holds no patch of the release.
func (a addonReply) runsOn(r release) bool {
	stated := a.KubeRange
	if r.openShift() {
		stated = a.OpenShiftRange
	}
	supported, err := semver.NewConstraint(stated)
	if stated == "" || err != nil {
		return true
	}
	const lastPatch = 999
	major, minor := uint64(r.Major), uint64(r.Minor)
	return supported.Check(semver.New(major, minor, 0, "", "")) ||
		supported.Check(semver.New(major, minor, lastPatch, "", ""))
}

// installsOn also knows an addon that is for Kubernetes alone, by its range for that and none for OpenShift.
func (a addonReply) installsOn(r release) bool {
	kubernetesOnly := a.KubeRange != "" && a.OpenShiftRange == "" && a.MinOpenShift == ""
	return a.runsOn(r) && (!r.openShift() || !kubernetesOnly)
}

// versionsFor lists the versions of an addon that can be installed on a release.
func versionsFor(offered []addonReply, name string, r release) (versions []string) {
	for _, entry := range offered {
		if entry.Name == name && entry.installsOn(r) {
			versions = append(versions, entry.Version)
		}
	}
	return versions
}

// offeredAddon finds the wanted version or, if none is named, the one that IBM steers towards.
// It refuses one that cannot be installed on the spec's release.
func (p *provider) offeredAddon(ctx context.Context, want spec.Addon) (addonReply, error) {
	offered, err := p.addonCatalogue(ctx)
	if err != nil {
		return addonReply{}, err
	}
	target := releaseOf(p.spec.Version)
	var names []string
	var found addonReply
	for _, entry := range offered {
		names = append(names, entry.Name)
		if entry.Name != want.Name || !entry.installsOn(target) {
			continue
		}
		if entry.Version == cmp.Or(want.Version, entry.TargetVersion) || want.Version == "" && found.Name == "" {
			found = entry
		}
	}
	switch versions := versionsFor(offered, want.Name, target); {
	case !slices.Contains(names, want.Name):
		return found, notOffered("IBM offers no addon "+want.Name, names)
	case len(versions) == 0:
		return found, cloud.Errorf(cloud.Invalid, "IBM offers no version of addon %s for %s", want.Name, target).WithHint(
			"leave the addon out")
	case found.Name == "":
		return found, notOffered(fmt.Sprintf("IBM offers no version %s of addon %s for %s", want.Version, want.Name,
			target), versions)
	}
	return found, nil
}

// addonOptions is a ConfigMap, whose data are an addon's values.
type addonOptions struct {
	document map[string]any
	data     map[string]string
}

func parseOptions(text string) (addonOptions, error) {
	var options addonOptions
	var typed struct{ Data map[string]string }
	if err := cmp.Or(yaml.Unmarshal([]byte(text), &options.document), yaml.Unmarshal([]byte(text), &typed)); err != nil {
		return addonOptions{}, err
	}
	options.data = typed.Data
	return options, nil
}

func (o addonOptions) values() spec.Values {
	values := spec.Values{}
	for key, value := range o.data {
		values[key] = value
	}
	return values
}

// hold reports whether the options have just these values.
func (o addonOptions) hold(values spec.Values) bool {
	return maps.EqualFunc(o.data, values, func(have string, want any) bool { return have == cloud.ValueText(want) })
}

// optionsWith lays values over the data of an offer's template.
// All else comes from the installed options, if there are any.
func (a addonReply) optionsWith(values spec.Values, installed string) (string, error) {
	options, err := parseOptions(a.Template.Content)
	if err != nil {
		return "", cloud.Errorf(cloud.Transient, "IBM's template for addon %s cannot be read: %v", a.Name, err)
	}
	if kept, _ := parseOptions(installed); kept.data != nil {
		options.document = kept.document
	} else if options.data == nil {
		return "", takesNoValues(a.Name)
	}
	data := map[string]string{}
	maps.Copy(data, options.data)
	for key, value := range values {
		data[key] = cloud.ValueText(value)
	}
	options.document["data"] = data
	// JSON is YAML in which every value is sure to stay a string.
	text, err := json.Marshal(options.document)
	return string(text), err
}

func takesNoValues(name string) error {
	return cloud.Errorf(cloud.Invalid, "addon %s takes no values", name).WithHint(
		"remove them; such addons are configured inside the cluster")
}

// checkValues refuses a declared key that neither the template nor the installed addon has.
func (a addonReply) checkValues(declared spec.Values, installed string) error {
	template, _ := parseOptions(a.Template.Content)
	kept, _ := parseOptions(installed)
	known := slices.Collect(maps.Keys(adapt.Overlay(template.values(), kept.values())))
	for _, key := range slices.Sorted(maps.Keys(declared)) {
		if len(known) == 0 {
			return takesNoValues(a.Name)
		}
		if !slices.Contains(known, key) {
			return notOffered("addon "+a.Name+" has no value "+key, known)
		}
	}
	return nil
}
