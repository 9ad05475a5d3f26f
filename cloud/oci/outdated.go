package oci

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// instance is the machine behind a node. OKE shows a node's version alone; the compute service has the rest.
type instance struct {
	ID, Shape     string
	ShapeConfig   struct{ OCPUs, MemoryInGBs float32 }
	SourceDetails struct {
		ImageID, KmsKeyID   string
		BootVolumeSizeInGBs int64
	}
}

// instances returns a compartment's by id, from a list that is no older than age.
func (p *provider) instances(ctx context.Context, compartment string, age time.Duration) (map[string]instance, error) {
	get := func(ctx context.Context) (map[string]instance, error) {
		api, err := p.api(ctx)
		if err != nil {
			return nil, err
		}
		request := plainGet(api.network, "/instances", url.Values{"compartmentId": {compartment}})
		id := func(i instance) string { return i.ID }
		listed, err := list(ctx, "instances", request, id)
		if forbidden(err) { // which is cached, and so must be more than one false 404
			listed, err = list(ctx, "instances", request, id)
		}
		if forbidden(err) {
			return nil, nil
		}
		byID := make(map[string]instance, len(listed))
		for _, machine := range listed {
			byID[machine.ID] = machine
		}
		return byID, err
	}
	return cloud.Cached(ctx, p.conn, "instances "+compartment, age, get)
}

// instancesOf is nil if the credentials may not list instances. They seldom change, so the list
// is read again only for a working node that it lacks.
func (p *provider) instancesOf(ctx context.Context, live livePool) (map[string]instance, error) {
	compartment := adapt.Deref(live.CompartmentId)
	known, err := p.instances(ctx, compartment, adapt.CatalogueTTL)
	isNew := func(node ce.Node) bool {
		_, listed := known[adapt.Deref(node.Id)]
		return !listed && node.LifecycleState == ce.NodeLifecycleStateActive
	}
	if err != nil || known == nil || !slices.ContainsFunc(live.Nodes, isNew) {
		return known, err
	}
	return p.instances(ctx, compartment, 0)
}

// observeOutdated says of each node what the pool would give a new one.
func (p *provider) observeOutdated(ctx context.Context, pool *cloud.Pool, live livePool) error {
	if !slices.ContainsFunc(pool.Nodes, func(node cloud.Node) bool { return node.State == cloud.Ready }) {
		return nil
	}
	machines, err := p.instancesOf(ctx, live)
	for i, node := range pool.Nodes {
		var lacks []string
		if node.Version != "" && adapt.CompareVersions(node.Version, pool.Version) < 0 {
			lacks = append(lacks, "version "+pool.Version)
		}
		if machine, known := machines[node.ID]; known {
			lacks = append(lacks, machine.lacks(live)...)
		}
		pool.Nodes[i].Outdated = strings.Join(lacks, ", ")
	}
	return err
}

// lacks compares only what both sides show, or a new node might never count as up to date.
func (i instance) lacks(pool livePool) (lacks []string) {
	shape, size := adapt.Deref(pool.NodeShape), adapt.Deref(pool.NodeShapeConfig)
	switch {
	case differ(i.Shape, shape):
		lacks = append(lacks, "flavor "+shape)
	case !strings.HasSuffix(shape, ".Flex"):
	case differ(i.ShapeConfig.OCPUs, adapt.Deref(size.Ocpus)):
		lacks = append(lacks, fmt.Sprintf("%g OCPUs", *size.Ocpus))
	case differ(i.ShapeConfig.MemoryInGBs, adapt.Deref(size.MemoryInGBs)):
		lacks = append(lacks, fmt.Sprintf("%g GB of memory", *size.MemoryInGBs))
	}
	if image := pool.image(); differ(i.SourceDetails.ImageID, image.id) {
		lacks = append(lacks, "image "+image.name)
	}
	source, _ := pool.NodeSourceDetails.(ce.NodeSourceViaImageDetails)
	if disk := adapt.Deref(source.BootVolumeSizeInGBs); differ(i.SourceDetails.BootVolumeSizeInGBs, disk) {
		lacks = append(lacks, fmt.Sprintf("a boot volume of %d GB", disk))
	}
	if differ(i.SourceDetails.KmsKeyID, adapt.Deref(adapt.Deref(pool.NodeConfigDetails).KmsKeyId)) {
		lacks = append(lacks, "the pool's disk key")
	}
	return lacks
}

func differ[T comparable](a, b T) bool {
	var unknown T
	return a != b && a != unknown && b != unknown
}

// patchedImage returns the newest OKE image that is of the pool's minor version, system and hardware, and that does
// not lead the control plane. A declared or a custom image has none newer.
func (p *provider) patchedImage(ctx context.Context, clusterID string, live livePool) (image, error) {
	current := live.image()
	if adapt.Deref(adapt.DeclaredPool(p.cluster, adapt.Deref(live.Name)).OCI).Image != "" {
		return current, nil
	}
	// A patch should show soon after its release, and a wait should not fetch the catalogue at each poll.
	const polls = 6
	age := polls * time.Duration(p.conn.Account.Timing.Poll)
	options, err := p.nodeOptionsWithin(ctx, adapt.Deref(live.CompartmentId), age)
	if err != nil {
		return current, err
	}
	newest, isStock := options.stock(current.id)
	if !isStock {
		return current, nil
	}
	newer := slices.DeleteFunc(slices.Clone(options.images), func(i image) bool {
		alike := i.system == newest.system && i.arm == newest.arm && i.gpu == newest.gpu
		return !alike || minor(i.version) != minor(newest.version) || compareImages(i, newest) <= 0
	})
	if len(newer) == 0 {
		return current, nil
	}
	cluster, err := p.findCluster(ctx, clusterID)
	for _, i := range newer {
		if adapt.CompareVersions(i.version, cluster.KubernetesVersion) <= 0 && compareImages(i, newest) > 0 {
			newest = i
		}
	}
	return newest, err
}

func (p *provider) observePatch(ctx context.Context, clusterID string, pool *cloud.Pool, live livePool) error {
	if pool.State == cloud.Creating {
		return nil
	}
	patched, err := p.patchedImage(ctx, clusterID, live)
	if current := live.image(); patched.id != current.id {
		pool.Patch = []cloud.SideEffect{{Field: "oci.image", From: current.name, To: cmp.Or(patched.name, patched.id)}}
	}
	return err
}
