package oci

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	maxPoolSize     = 1000
	minBootVolumeGB = 50
	maxGBPerOcpu    = 64
	maxPodsPerNode  = 110
	maxGrace        = time.Hour
)

// updated returns the settings after an update, sharing nothing that complete rewrites.
func (ps poolSettings) updated(sent poolSettings) poolSettings {
	if sent.NodeShape != "" && !flexible(sent.NodeShape) {
		ps.ShapeConfig = nil
	}
	replace(&ps.Name, sent.Name)
	replace(&ps.KubernetesVersion, sent.KubernetesVersion)
	replace(&ps.NodeShape, sent.NodeShape)
	replace(&ps.ShapeConfig, sent.ShapeConfig)
	replace(&ps.Source, sent.Source)
	replace(&ps.NodeMetadata, sent.NodeMetadata)
	replace(&ps.Labels, sent.Labels)
	replace(&ps.SSHPublicKey, sent.SSHPublicKey)
	replace(&ps.Eviction, sent.Eviction)
	replace(&ps.Cycling, sent.Cycling)
	replace(&ps.SecondaryVnics, sent.SecondaryVnics)
	replace(&ps.PrimaryVnic, sent.PrimaryVnic)
	replace(&ps.NetworkLaunchType, sent.NetworkLaunchType)
	replace(&ps.Later, sent.Later)
	ps.updateTags(sent.tags)
	ps.Config = new(*ps.Config)
	if config := sent.Config; config != nil {
		replace(&ps.Config.Size, config.Size)
		replace(&ps.Config.Placements, config.Placements)
		replace(&ps.Config.NsgIDs, config.NsgIDs)
		replace(&ps.Config.KmsKeyID, config.KmsKeyID)
		replace(&ps.Config.EncryptInTransit, config.EncryptInTransit)
		replace(&ps.Config.PodNetwork, config.PodNetwork)
		ps.Config.updateTags(config.tags)
	}
	return ps
}

// complete checks a pool's settings, fills in defaults and rewrites values as the API does.
func (ps *poolSettings) complete(cl *cluster) error {
	switch {
	case ps.NodeShape == "":
		return missing("nodeShape")
	case ps.Source == nil || ps.Source.ImageID == "":
		return missing("nodeSourceDetails.imageId")
	case ps.Config == nil || ps.Config.Size == nil:
		return missing("nodeConfigDetails.size")
	case *ps.Config.Size < 0 || *ps.Config.Size > maxPoolSize:
		return invalid("Invalid size: must be from 0 to %d.", maxPoolSize)
	}
	ps.KubernetesVersion = cmp.Or(ps.KubernetesVersion, cl.Settings.KubernetesVersion)
	ps.Labels = append([]keyValue{}, ps.Labels...)
	ps.Config.NsgIDs = append([]string{}, ps.Config.NsgIDs...)
	return cmp.Or(
		checkName(ps.Name),
		ps.checkTags(),
		ps.Config.checkTags(),
		checkLabels(ps.Labels),
		checkGroups("nsgIds", ps.Config.NsgIDs),
		ps.completeShape(),
		ps.checkImage(cl),
		ps.Config.completePlacements(cl),
		ps.Config.completePodNetwork(cl),
		ps.completeEviction(),
		ps.completeCycling(cl),
		ps.checkUserData(),
		ps.checkFeatures(),
	)
}

func checkLabels(labels []keyValue) error {
	for _, label := range labels {
		if !frame.IsLabel(label.Key, label.Value) {
			return invalid("Invalid initialNodeLabels: %q=%q is not a Kubernetes label.", label.Key, label.Value)
		}
	}
	return nil
}

func (ps *poolSettings) completeShape() error {
	_, known := shapes[ps.NodeShape]
	config := ps.ShapeConfig
	switch {
	case !known:
		return invalid("Invalid nodeShape: %s is not available.", ps.NodeShape)
	case !flexible(ps.NodeShape) && config != nil:
		return invalid("Invalid nodeShapeConfig: %s is not a flexible shape.", ps.NodeShape)
	case !flexible(ps.NodeShape):
		return nil
	case config == nil || config.Ocpus < 1:
		return invalid("Invalid nodeShapeConfig: a flexible shape needs at least 1 OCPU.")
	}
	config.MemoryInGBs = cmp.Or(config.MemoryInGBs, 16*config.Ocpus)
	if config.MemoryInGBs < config.Ocpus || config.MemoryInGBs > maxGBPerOcpu*config.Ocpus {
		return invalid("Invalid nodeShapeConfig: memory must be from 1 to %d GB per OCPU.", maxGBPerOcpu)
	}
	return nil
}

func (ps *poolSettings) checkImage(cl *cluster) error {
	version, source := ps.KubernetesVersion, ps.Source
	image, known := imageByID(source.ImageID)
	switch {
	case !slices.Contains(versions, version):
		return invalid("Invalid kubernetes version.")
	case !poolCanRun(version, cl.Settings.KubernetesVersion):
		return invalid("Invalid kubernetes version: %s cannot join a cluster at %s.", version,
			cl.Settings.KubernetesVersion)
	case source.SourceType != "IMAGE":
		return invalid("Invalid nodeSourceDetails.sourceType.")
	case !known:
		return unknownRelative("imageId", source.ImageID)
	case image.hardware != shapes[ps.NodeShape]:
		return invalid("Invalid nodeShape: Node shape and image are not compatible.")
	case source.BootVolumeSizeInGBs != nil && *source.BootVolumeSizeInGBs < minBootVolumeGB:
		return invalid("Invalid bootVolumeSizeInGBs: must be at least %d.", minBootVolumeGB)
	case image.version != "" && image.version != version:
		return conflict("The node pool's Kubernetes version %s does not match its image's, %s.", version, image.version)
	}
	return nil
}

func (nc *nodeConfig) completePlacements(cl *cluster) error {
	if len(nc.Placements) == 0 {
		return invalid("Invalid placementConfigs: at least one is required.")
	}
	nc.Placements = slices.Clone(nc.Placements)
	zones := regions[cl.Region].zones()
	for i := range nc.Placements {
		place := &nc.Placements[i]
		unused := slices.IndexFunc(zones,
			func(zone string) bool { return strings.EqualFold(zone, place.AvailabilityDomain) })
		switch {
		case unused < 0:
			return invalid("Invalid availabilityDomain: %q is unknown or repeated.", place.AvailabilityDomain)
		case place.SubnetID == "":
			return missing("placementConfigs.subnetId")
		case slices.Contains(cl.Settings.Options.ServiceLbSubnetIDs, place.SubnetID):
			return invalid("Invalid subnetId: %s is one of the cluster's load balancer subnets.", place.SubnetID)
		}
		if err := checkSubnets("placementConfigs.subnetId", place.SubnetID); err != nil {
			return err
		}
		place.AvailabilityDomain = zones[unused]
		zones = slices.Delete(zones, unused, unused+1)
	}
	slices.SortFunc(nc.Placements, func(a, b placement) int {
		return cmp.Compare(a.AvailabilityDomain, b.AvailabilityDomain)
	})
	return nil
}

func (nc *nodeConfig) completePodNetwork(cl *cluster) error {
	nc.PodNetwork = cmp.Or(nc.PodNetwork, &podNetwork{CniType: flannel})
	pods := nc.PodNetwork
	switch {
	case pods.CniType != cl.cni():
		return invalid("Invalid nodePoolPodNetworkOptionDetails: the cluster's cniType is %s.", cl.cni())
	case pods.CniType == flannel:
		return nil
	case len(pods.PodSubnetIDs) == 0:
		return missing("podSubnetIds")
	case subnets[pods.PodSubnetIDs[0]].public:
		return invalid("Invalid podSubnetIds: the subnet must be private.")
	case pods.MaxPodsPerNode < 0 || pods.MaxPodsPerNode > maxPodsPerNode:
		return invalid("Invalid maxPodsPerNode: must be from 1 to %d.", maxPodsPerNode)
	}
	pods.MaxPodsPerNode = cmp.Or(pods.MaxPodsPerNode, 31)
	return cmp.Or(checkSubnets("podSubnetIds", pods.PodSubnetIDs...), checkGroups("podNsgIds", pods.PodNsgIDs))
}

func (ps *poolSettings) completeEviction() error {
	ps.Eviction = cmp.Or(ps.Eviction, &eviction{})
	grace, err := parseGrace(cmp.Or(ps.Eviction.GraceDuration, "PT1H"))
	if err != nil {
		return err
	}
	ps.Eviction.GraceDuration = formatGrace(grace)
	ps.Eviction.ForceDelete = cmp.Or(ps.Eviction.ForceDelete, new(false))
	return nil
}

var isoDuration = regexp.MustCompile(`^PT(\d+H)?(\d+M)?(\d+S)?$`)

func parseGrace(text string) (time.Duration, error) {
	grace, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(text, "PT")))
	if err != nil || !isoDuration.MatchString(text) || grace > maxGrace {
		return 0, invalid("Invalid eviction grace duration: must be from PT0M to PT60M.")
	}
	return grace, nil
}

// formatGrace writes the shortest form, so PT0M reads back as PT0S and PT60M as PT1H.
func formatGrace(grace time.Duration) string {
	switch {
	case grace == time.Hour:
		return "PT1H"
	case grace > 0 && grace%time.Minute == 0:
		return fmt.Sprintf("PT%dM", grace/time.Minute)
	}
	return "PT" + strings.ToUpper(grace.String())
}

func (ps *poolSettings) completeCycling(cl *cluster) error {
	c := ps.Cycling
	if c == nil {
		return nil
	}
	c.MaximumSurge, c.MaximumUnavailable = cmp.Or(c.MaximumSurge, "1"), cmp.Or(c.MaximumUnavailable, "0")
	surge, unavailable := share(c.MaximumSurge, 100), share(c.MaximumUnavailable, 100)
	switch {
	case c.Enabled && cl.Settings.Type != enhanced:
		return invalid("Node cycling is only supported on enhanced clusters.")
	case surge < 0 || unavailable < 0 || c.Enabled && surge+unavailable == 0:
		return invalid("Invalid nodePoolCyclingDetails: maximumSurge and maximumUnavailable are " +
			"counts or percentages, not both 0.")
	}
	return nil
}

// share resolves a count or a percentage of size. It is negative for anything else.
func share(text string, size int) int {
	digits, percent := strings.CutSuffix(text, "%")
	n, err := strconv.ParseUint(digits, 10, 16)
	switch {
	case err != nil:
		return -1
	case percent:
		return int(math.Ceil(float64(n) * float64(size) / 100))
	}
	return int(n)
}

func (ps *poolSettings) userData() ([]byte, error) {
	return base64.StdEncoding.DecodeString(ps.NodeMetadata["user_data"])
}

func (ps *poolSettings) checkUserData() error {
	if _, err := ps.userData(); err != nil {
		return invalid("Invalid nodeMetadata: user_data must be base64.")
	}
	return nil
}

// startsKubelet reports whether a node gets as far as trying to register.
func (ps *poolSettings) startsKubelet() bool {
	image, _ := imageByID(ps.Source.ImageID)
	script, _ := ps.userData() // checked when it was set
	if unzipped, err := gzip.NewReader(bytes.NewReader(script)); err == nil {
		script, _ = io.ReadAll(io.LimitReader(unzipped, 1<<20)) // what is cut off does not run
	}
	hasKubelet := image.version != "" || image.name == customImage.name
	return hasKubelet && (len(script) == 0 || bytes.Contains(script, []byte("oke_init_script")))
}

// template identifies the settings that reach only new nodes.
func (ps poolSettings) template() string {
	config := nodeConfig{
		NsgIDs: slices.Sorted(slices.Values(ps.Config.NsgIDs)), KmsKeyID: ps.Config.KmsKeyID,
		EncryptInTransit: ps.Config.EncryptInTransit, PodNetwork: ps.Config.PodNetwork,
	}
	ps.Labels = slices.SortedFunc(slices.Values(ps.Labels),
		func(a, b keyValue) int { return cmp.Compare(a.Key, b.Key) })
	ps.Name, ps.Config, ps.Eviction, ps.Cycling, ps.tags = "", &config, nil, nil, tags{}
	return digest(ps)
}
