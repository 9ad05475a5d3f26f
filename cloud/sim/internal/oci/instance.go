package oci

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// machine is what the compute service shows of how an instance was launched.
type machine struct {
	Shape       string       `json:"shape"`
	ShapeConfig *shapeConfig `json:"shapeConfig,omitempty"`
	Source      struct {
		nodeSource
		KmsKeyID *string `json:"kmsKeyId"`
	} `json:"sourceDetails"`
}

func (ps poolSettings) machine() *machine {
	m := &machine{Shape: ps.NodeShape, ShapeConfig: ps.ShapeConfig}
	m.Source.nodeSource, m.Source.KmsKeyID = *ps.Source, ps.Config.KmsKeyID
	m.Source.SourceType = "image"
	return m
}

type instanceReply struct {
	ID             string `json:"id"`
	CompartmentID  string `json:"compartmentId"`
	LifecycleState string `json:"lifecycleState"`
	*machine
}

func (s *service) listInstances(c *frame.Call) (frame.Reply, error) {
	compartment, err := compartmentAsked(c)
	if err != nil {
		return frame.Reply{}, err
	}
	var views []instanceReply
	for _, cl := range s.holders(c, "") {
		for _, p := range cl.livePools() {
			for _, n := range p.liveNodes() {
				if n.launched() && p.Settings.CompartmentID == compartment {
					views = append(views, instanceReply{n.ID, compartment, "RUNNING", cmp.Or(n.Machine, p.Settings.machine())})
				}
			}
		}
	}
	return answerPage(s, c, views, itself)
}

// Each new-patch rebuilds the latest image of every version, for all clusters.
const (
	latestBuild = 1410
	rebuiltMark = "-rebuilt-"
)

func (i image) rebuilt(times int) image {
	i.id += fmt.Sprint(rebuiltMark, times)
	i.name = strings.TrimSuffix(i.name, fmt.Sprint(latestBuild)) + fmt.Sprint(latestBuild+times)
	return i
}

func (s *service) rebuilds() (times int) {
	for _, cl := range s.clusters.All() {
		times = max(times, cl.Rebuilds)
	}
	return times
}

// offeredImages has the rebuilt images last, in the order of their release.
func (s *service) offeredImages() []image {
	offered := slices.Clone(images)
	for times := range s.rebuilds() {
		for _, i := range images {
			if strings.HasSuffix(i.name, fmt.Sprint("-", latestBuild)) {
				offered = append(offered, i.rebuilt(times+1))
			}
		}
	}
	return offered
}

// outdated counts the nodes that were launched with other settings, or from an image that has been rebuilt since.
func (p *pool) outdated(rebuilds int, now time.Time) int {
	image, template := p.Settings.Source.ImageID, p.Settings.template()
	superseded := rebuilds > 0 && !strings.HasPrefix(image, customImage.id) &&
		!strings.HasSuffix(image, fmt.Sprint(rebuiltMark, rebuilds))
	return len(frame.Where(p.nodesThatAre(frame.Ready, now), func(n *node) bool {
		return superseded || n.Template != template
	}))
}
