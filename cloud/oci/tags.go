package oci

import (
	"maps"

	"github.com/slipway/slipway/cloud"
)

// defaultTags is the namespace of the defined tags that a tenancy puts on whatever is made in it.
const defaultTags = "Oracle-Tags"

// usersTags returns the free-form tags that are not Slipway's, or nil.
func usersTags(tags map[string]string) map[string]string {
	theirs := withBounds(tags, "", nil, 0)
	delete(theirs, cloud.OwnerKey)
	if len(theirs) == 0 {
		return nil
	}
	return theirs
}

// withOwnTags returns the user's tags, and those of live that are Slipway's.
func withOwnTags(users, live map[string]string) map[string]string {
	tags, theirs := map[string]string{}, usersTags(live)
	maps.Copy(tags, users)
	for key, value := range live {
		if _, isTheirs := theirs[key]; !isTheirs {
			tags[key] = value
		}
	}
	return tags
}

// usersDefinedTags leaves out the tenancy's own, unless some of those are declared.
func usersDefinedTags(have, declared map[string]map[string]string) map[string]map[string]string {
	if declared[defaultTags] == nil {
		delete(have, defaultTags)
	}
	if len(have) == 0 {
		return nil
	}
	return have
}
