package oci

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const autoscaler = "ClusterAutoscaler"

// bounds says within what the ClusterAutoscaler addon scales a pool, or nil.
// Discovery, once it is set, overrules nodes.
func (cl *cluster) bounds(p *pool) *frame.Bounds {
	a := cl.addon(autoscaler)
	if a == nil {
		return nil
	}
	if discovery := a.Settings.value("nodeGroupAutoDiscovery"); discovery != "" {
		return p.discoveredBy(discovery)
	}
	for entry := range strings.SplitSeq(a.Settings.value("nodes"), ",") {
		if parts := strings.Split(strings.TrimSpace(entry), ":"); len(parts) == 3 && parts[2] == p.ID {
			return parseBounds(parts[0], parts[1])
		}
	}
	return nil
}

// discoveredBy reads a setting such as compartmentId:C,nodepoolTags:a=b&space.c=d,min:1,max:5.
func (p *pool) discoveredBy(setting string) *frame.Bounds {
	options := map[string]string{}
	for option := range strings.SplitSeq(setting, ",") {
		key, value, _ := strings.Cut(option, ":")
		options[key] = value
	}
	own := p.Settings.tags
	for term := range strings.SplitSeq(options["nodepoolTags"], "&") {
		key, value, _ := strings.Cut(term, "=")
		namespace, name, _ := strings.Cut(key, ".")
		if own.FreeformTags[key] != value && string(own.DefinedTags[namespace][name]) != strconv.Quote(value) {
			return nil
		}
	}
	if options["compartmentId"] != p.Settings.CompartmentID {
		return nil
	}
	least, most := options["min"], options["max"]
	replace(&least, own.FreeformTags["minSize"])
	replace(&most, own.FreeformTags["maxSize"])
	return parseBounds(least, most)
}

func parseBounds(least, most string) *frame.Bounds {
	low, lowErr := strconv.Atoi(least)
	high, highErr := strconv.Atoi(most)
	if lowErr != nil || highErr != nil {
		return nil
	}
	return &frame.Bounds{Min: low, Max: high}
}

// handToAutoscaler names a pool in the addon's nodes, as Oracle's documentation does.
func (cl *cluster) handToAutoscaler(p *pool, bounds frame.Bounds, now time.Time) {
	a := cl.conjureAddon(autoscaler, now)
	nodes := fmt.Sprintf("%s,%d:%d:%s", a.Settings.value("nodes"), bounds.Min, bounds.Max, p.ID)
	a.Settings.Configurations = withValue(a.Settings.Configurations, "nodes", strings.TrimPrefix(nodes, ","))
}
