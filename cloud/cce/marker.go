package cce

import (
	"context"
	"regexp"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/field"
)

// A cluster's marker ends its description, the one free text that a create stores
// on both clouds. A cluster that is adopted with a description that cannot be
// written back gets a tag instead.

var markerInText = regexp.MustCompile(`\s*` + cloud.OwnerKey + `=(\S*)`)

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
	return len(text)+len(" "+cloud.OwnerKey+"=")+ownerLength <= longest &&
		!strings.ContainsAny(text, "~$%^&*<>[]{}()'\"#\\\r\n\t")
}

func ownerIn(tags []tag) string {
	return adapt.Find(tags, func(t tag) bool { return t.Key == cloud.OwnerKey }).Value
}

func (p *provider) MarkCluster(ctx context.Context, have cloud.Cluster, owner string) error {
	c, err := p.readCluster(ctx, have.ID)
	if err != nil {
		return err
	}
	text, described := splitMarker(c.Spec.Description)
	if described != "" || takesMarker(text) && ownerIn(c.Spec.ClusterTags) == "" {
		return p.putCluster(ctx, have.ID, field.Tree{"spec": field.Tree{"description": withMarker(text, owner)}})
	}
	if owner == "" {
		return p.writeTags(ctx, have.ID, "delete", []tag{{cloud.OwnerKey, have.Owner}})
	}
	return p.writeTags(ctx, have.ID, "create", []tag{{cloud.OwnerKey, owner}})
}
