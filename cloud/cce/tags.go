package cce

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

type tag struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// usersTags leaves out the marker and the cloud's own.
func usersTags(tags []tag) map[string]string {
	var kept map[string]string
	for _, t := range tags {
		if t.Key == cloud.OwnerKey || strings.HasPrefix(t.Key, "_sys_") || strings.HasPrefix(t.Key, "CCE-") {
			continue
		}
		if kept == nil {
			kept = map[string]string{}
		}
		kept[t.Key] = t.Value
	}
	return kept
}

func tagList(tags map[string]string) []tag {
	list := []tag{}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, tag{key, tags[key]})
	}
	return list
}

// clusterTags asks for the tags where a read leaves them out. That may fail unnoticed
// unless the spec declares some, or the marker could be nowhere else.
func (p *provider) clusterTags(ctx context.Context, c wireCluster) ([]tag, error) {
	text, owner := splitMarker(c.Spec.Description)
	holdsMarker := owner == "" && !takesMarker(text)
	if len(c.Spec.ClusterTags) > 0 || !holdsMarker && (p.showsTags || c.health().State == cloud.Creating) {
		return c.Spec.ClusterTags, nil
	}
	tags, err := cloud.Shared(ctx, p.conn, "tags "+c.id(), func(ctx context.Context) ([]tag, error) {
		reply, err := read[struct{ Tags []tag }](ctx, p, get("/cce/v1/{project}/cce-cluster/{}/tags", c.id()))
		if err != nil {
			return nil, adapt.Aside(err)
		}
		return adapt.List("tags", reply.Tags, func(t tag) string { return t.Key })
	})
	needed := len(p.cluster.Spec.Tags) > 0 || holdsMarker && !cloud.Is(err, cloud.RouteMissing)
	if !needed || c.health().State == cloud.Deleting {
		return tags, nil
	}
	return tags, err
}

// TagCluster takes two requests, each safe to repeat. It removes first, to make room under the limit.
func (p *provider) TagCluster(ctx context.Context, have cloud.Cluster, tags map[string]string) error {
	dropped := slices.DeleteFunc(tagList(have.Settings.Tags), func(t tag) bool {
		_, stays := tags[t.Key]
		return stays
	})
	changed := slices.DeleteFunc(tagList(tags), func(t tag) bool {
		value, there := have.Settings.Tags[t.Key]
		return there && value == t.Value
	})
	if err := p.writeTags(ctx, have.ID, "delete", dropped); err != nil {
		return err
	}
	return p.writeTags(ctx, have.ID, "create", changed)
}

func (p *provider) writeTags(ctx context.Context, clusterID, action string, tags []tag) error {
	if len(tags) == 0 {
		return nil
	}
	body := map[string][]tag{"tags": tags}
	return p.change(ctx, clusterID, write(http.MethodPost, body, clusterPath+"/tags/"+action, clusterID), nil)
}
