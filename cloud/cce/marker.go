package cce

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// A cluster's marker ends its description, the one free text that a create stores
// on both clouds. A cluster that is adopted with a description that cannot be
// written back gets a tag instead.

var markerInText = regexp.MustCompile(`\s*` + cloud.OwnerKey + `=(\S*)`)

type tag struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func splitMarker(description string) (text, owner string) {
	if match := markerInText.FindStringSubmatch(description); match != nil {
		owner = match[1]
	}
	return strings.TrimSpace(markerInText.ReplaceAllString(description, "")), owner
}

func withMarker(text, owner string) string {
	if owner == "" {
		return text
	}
	return strings.TrimSpace(text + " " + cloud.OwnerKey + "=" + owner)
}

// takesMarker reports whether an update would accept the text with a marker after it.
func takesMarker(text string) bool {
	const longest, ownerLength = 200, 26
	return len(text)+len(" "+cloud.OwnerKey+"=")+ownerLength <= longest && !strings.ContainsAny(text, "~$%^&*<>[]{}()'\"#\\\r\n\t")
}

func ownerIn(tags []tag) string {
	return adapt.Find(tags, func(t tag) bool { return t.Key == cloud.OwnerKey }).Value
}

// taggedOwner asks for the tags only where the marker could be nowhere else.
func (p *provider) taggedOwner(ctx context.Context, c wireCluster) (string, error) {
	if text, _ := splitMarker(c.Spec.Description); len(c.Spec.ClusterTags) > 0 || takesMarker(text) {
		return ownerIn(c.Spec.ClusterTags), nil
	}
	reply, err := read[struct{ Tags []tag }](ctx, p, get("/cce/v1/{project}/cce-cluster/{}/tags", c.Metadata.UID))
	if cloud.Is(err, cloud.RouteMissing) {
		return "", nil // the cluster's own tags are then all that there is to read
	}
	return ownerIn(reply.Tags), adapt.Aside(err)
}

func (p *provider) MarkCluster(ctx context.Context, have cloud.Cluster, owner string) error {
	c, err := p.readCluster(ctx, have.ID)
	if err != nil {
		return err
	}
	text, described := splitMarker(c.Spec.Description)
	if described != "" || takesMarker(text) && ownerIn(c.Spec.ClusterTags) == "" {
		return p.putCluster(ctx, have.ID, clusterUpdate{Description: new(withMarker(text, owner))})
	}
	path, marker := clusterPath+"/tags/create", tag{cloud.OwnerKey, owner}
	if owner == "" {
		path, marker.Value = clusterPath+"/tags/delete", have.Owner
	}
	body := struct {
		Tags []tag `json:"tags"`
	}{[]tag{marker}}
	return p.change(ctx, have.ID, write(http.MethodPost, body, path, have.ID), nil)
}
