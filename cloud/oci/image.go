package oci

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

// image is a node image, as its name describes it. Only OKE's own have a version, and those that are named after one.
type image struct {
	id, name, version, build string
	// system is the distribution and its major release.
	system   string
	arm, gpu bool
}

var (
	okeImageName = regexp.MustCompile(`^(\D*\d+).*-OKE-(\d+\.\d+\.\d+)-(\d+)`)
	armShape     = regexp.MustCompile(`\.Standard\.A\d`)
)

func imageNamed(id, name string) image {
	parsed := image{id: id, name: name, arm: adapt.Mentions(name, "aarch64"), gpu: adapt.Mentions(name, "gpu")}
	if parts := okeImageName.FindStringSubmatch(name); parts != nil {
		parsed.system, parsed.version, parsed.build = parts[1], "v"+parts[2], parts[3]
	}
	return parsed
}

// image returns what the pool's new nodes boot.
func (l livePool) image() image {
	option, _ := l.NodeSource.(ce.NodeSourceViaImageOption)
	source, _ := l.NodeSourceDetails.(ce.NodeSourceViaImageDetails)
	id := cmp.Or(adapt.Deref(source.ImageId), adapt.Deref(option.ImageId), adapt.Deref(l.NodeImageId))
	booted := imageNamed(id, cmp.Or(adapt.Deref(option.SourceName), adapt.Deref(l.NodeImageName), id))
	booted.arm = armShape.MatchString(adapt.Deref(l.NodeShape))
	return booted
}

// bootsOn reports whether the pool's image suits another shape's processors.
func (l livePool) bootsOn(shape string) bool {
	own := adapt.Deref(l.NodeShape)
	return armShape.MatchString(own) == armShape.MatchString(shape) &&
		strings.Contains(own, "GPU") == strings.Contains(shape, "GPU")
}

type nodeOptions struct {
	shapes []string
	images []image
}

func (p *provider) nodeOptions(ctx context.Context, compartment string) (nodeOptions, error) {
	return p.nodeOptionsWithin(ctx, compartment, adapt.CatalogueTTL)
}

// nodeOptionsWithin answers from a read that is no older than age.
func (p *provider) nodeOptionsWithin(ctx context.Context, compartment string, age time.Duration) (nodeOptions, error) {
	const what = "node shapes or images"
	get := func(ctx context.Context) (nodeOptions, error) {
		request := p.fromEngine(ctx, "/nodePoolOptions/{nodePoolOptionId}", ce.GetNodePoolOptionsRequest{
			NodePoolOptionId: new("all"), CompartmentId: optional(compartment), ShouldListAllPatchVersions: new(true),
		})
		reply, _, err := read[struct {
			Shapes  []string
			Sources []struct{ ImageID, SourceName string }
		}](ctx, what, request)
		if err != nil {
			return nodeOptions{}, err
		}
		if len(reply.Shapes) == 0 || len(reply.Sources) == 0 {
			return nodeOptions{}, emptyCatalogue(what)
		}
		options := nodeOptions{shapes: reply.Shapes}
		for _, source := range reply.Sources {
			options.images = append(options.images, imageNamed(source.ImageID, source.SourceName))
		}
		return options, nil
	}
	return cloud.Cached(ctx, p.conn, "node options "+compartment, age, get)
}

// stock returns the OKE image with an id. A name proves nothing, since a custom image may be named after its base.
func (o nodeOptions) stock(id string) (image, bool) {
	listed := adapt.Find(o.images, func(i image) bool { return i.id == id })
	return listed, listed.version != ""
}

// imageFor returns the image and version for a pool's new nodes, which never lead the given version. current is
// the image that it or its model has: that stays if it fits or is a custom one, and else its operating system does.
func (o nodeOptions) imageFor(pool spec.Pool, version string, current image) (image, error) {
	forVersion := func(i image) bool {
		return minor(i.version) == minor(version) && adapt.CompareVersions(i.version, version) <= 0
	}
	if id := adapt.Deref(pool.OCI).Image; id != "" {
		pinned, isStock := o.stock(id)
		if !isStock {
			return image{id: id, version: version}, nil
		}
		if !forVersion(pinned) {
			return image{}, cloud.Errorf(cloud.Invalid, "the image of pool %s is for Kubernetes %s, not %s",
				pool.Name, pinned.version, version).
				WithHint("set oci.image to an image for %s, or remove it to let Slipway choose", version)
		}
		return pinned, nil
	}

	arm, gpu := armShape.MatchString(pool.Flavor), strings.Contains(pool.Flavor, "GPU")
	fits := func(i image) bool { return forVersion(i) && i.arm == arm && i.gpu == gpu }
	switch listed, isStock := o.stock(current.id); {
	case isStock && fits(listed):
		return listed, nil
	case !isStock && current.id != "" && current.arm == arm:
		current.version = version
		return current, nil
	}
	fitting := slices.DeleteFunc(slices.Clone(o.images), func(i image) bool { return !fits(i) })
	if len(fitting) == 0 {
		return image{}, cloud.Errorf(cloud.Invalid, "this region has no OKE image of Kubernetes %s for the shape %s",
			version, pool.Flavor).WithHint("use another version, or set oci.image on pool %s", pool.Name)
	}
	if slices.ContainsFunc(fitting, func(i image) bool { return i.system == current.system }) {
		fitting = slices.DeleteFunc(fitting, func(i image) bool { return i.system != current.system })
	}
	return slices.MaxFunc(fitting, compareImages), nil
}

func compareImages(a, b image) int {
	return adapt.CompareVersions(a.version+" "+a.build+" "+a.name, b.version+" "+b.build+" "+b.name)
}

// nodeImage is imageFor under a control plane, which the pool may be held behind.
func (p *provider) nodeImage(ctx context.Context, want spec.Pool, controlPlane string, current image) (image, error) {
	options, err := p.nodeOptions(ctx, p.compartmentFor(want))
	if err != nil {
		return image{}, err
	}
	version := controlPlane
	if want.Version != "" && !adapt.Satisfies(controlPlane, want.Version) {
		if version, err = p.offeredVersion(ctx, want.Version); err != nil {
			return image{}, err
		}
	}
	return options.imageFor(want, version, current)
}

// setImage gives a request an image and its version, which Oracle takes only together.
func (p *provider) setImage(
	ctx context.Context, body spec.Values, clusterID string, want spec.Pool, live livePool,
) error {
	cluster, err := p.findCluster(ctx, clusterID)
	if err != nil {
		return err
	}
	chosen, err := p.nodeImage(ctx, want, cluster.KubernetesVersion, live.image())
	if err != nil {
		return err
	}
	chosen.setIn(body)
	return nil
}

func (i image) setIn(body spec.Values) {
	body["kubernetesVersion"] = i.version
	field.Path{"nodeSourceDetails", "sourceType"}.Set(body, "IMAGE")
	field.Path{"nodeSourceDetails", "imageId"}.Set(body, i.id)
}

// observeImage shows a pool's image unless it follows the version, and the one that an upgrade would bring.
func (p *provider) observeImage(ctx context.Context, pool *cloud.Pool, live livePool) error {
	declared, current := adapt.DeclaredPool(p.cluster, pool.Name), live.image()
	if adapt.Deref(declared.OCI).Image != "" {
		pool.Config.OCI.Image = current.id
		return nil
	}
	options, err := p.nodeOptions(ctx, adapt.Deref(live.CompartmentId))
	if err != nil {
		return err
	}
	if _, isStock := options.stock(current.id); !isStock {
		pool.Config.OCI.Image = current.id
	}
	if declared.Name == "" || minor(pool.Version) >= minor(cmp.Or(declared.Version, p.cluster.Spec.Version)) {
		return nil
	}

	var next image
	version, err := p.version(ctx)
	if err == nil {
		next, err = p.nodeImage(ctx, declared, version, current)
	}
	switch {
	case cloud.Is(err, cloud.Invalid):
		return nil // the preflight says so
	case err == nil && next.id != current.id:
		pool.Upgrade = []cloud.SideEffect{{Field: "oci.image", From: current.name, To: next.name}}
	}
	return err
}
