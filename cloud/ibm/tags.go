package ibm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// markerPrefix starts the user tag that marks a cluster.
const markerPrefix = cloud.OwnerKey + ":"

// tagSet is the user tags of a cluster, in lower case and sorted.
type tagSet struct {
	crn   string
	names []string
}

// under returns the tags that start with a prefix.
func (t tagSet) under(prefix string) []string {
	return slices.DeleteFunc(slices.Clone(t.names), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// owner reads two markers as neither owner's.
func (t tagSet) owner() string {
	return strings.ReplaceAll(strings.Join(t.under(markerPrefix), ","), markerPrefix, "")
}

// valuesByKey reads KEY:VALUE and a bare KEY. It leaves out Slipway's own tags.
func (t tagSet) valuesByKey() map[string][]string {
	values := map[string][]string{}
	for _, name := range t.names {
		if key, value, _ := strings.Cut(name, ":"); key != "" && !strings.HasPrefix(key, "slipway-") {
			values[key] = append(values[key], value)
		}
	}
	return values
}

// custom returns the tags as a spec has them.
// A key with several values is left out, unless it is declared and so should have one.
func (t tagSet) custom(declared map[string]string) (tags map[string]string, leftOut []string) {
	tags = map[string]string{}
	for key, values := range t.valuesByKey() {
		if _, isDeclared := declared[key]; len(values) > 1 && !isDeclared {
			leftOut = append(leftOut, fmt.Sprintf("the tag %s is left out, since it has %d values", key, len(values)))
			continue
		}
		tags[key] = strings.Join(values, ",")
	}
	slices.Sort(leftOut)
	return tags, leftOut
}

func tagName(key, value string) string {
	if value == "" {
		return key
	}
	return key + ":" + value
}

// TagCluster touches only the keys that differ from have's, so a tag that has come since then stays.
func (p *provider) TagCluster(ctx context.Context, have cloud.Cluster, want map[string]string) error {
	_, tags, err := p.freshTags(ctx, have.ID)
	if err != nil {
		return err
	}
	var set, dropped []string
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if value, has := have.Settings.Tags[key]; !has || value != want[key] {
			set = append(set, tagName(key, want[key]))
		}
	}
	for _, name := range tags.names {
		key, _, hasValue := strings.Cut(name, ":")
		was, had := have.Settings.Tags[key]
		value, wanted := want[key]
		// IBM itself swaps one KEY:VALUE for another, in one step.
		swapped := hasValue && value != ""
		if had && (!wanted || value != was && !swapped && name != tagName(key, value)) {
			dropped = append(dropped, name)
		}
	}
	if err := p.changeTags(ctx, "attach", tags.crn, set, "update", "true"); err != nil {
		return err
	}
	return p.detach(ctx, tags, dropped...)
}

var errUnmarked = errors.New("the cluster has no marker")

// observeTags spares the long wait for a create a call for each cluster and poll:
// a marker that was seen is believed for less time than a write may take to show.
func (p *provider) observeTags(ctx context.Context, cluster clusterReply) (tagSet, error) {
	if !cluster.beingCreated() {
		return p.readTags(ctx, cluster)
	}
	ttl := time.Duration(p.conn.Account.Timing.Settle) / 2
	tags, err := cloud.Cached(ctx, p.conn, "tags "+cluster.ID, ttl, func(ctx context.Context) (tagSet, error) {
		tags, err := p.readTags(ctx, cluster)
		if err == nil && tags.owner() == "" {
			err = errUnmarked
		}
		return tags, err
	})
	if errors.Is(err, errUnmarked) {
		return tags, nil
	}
	return tags, err
}

// readTags asks the search service, as IBM tells callers to: the tagging service throttles such reads.
func (p *provider) readTags(ctx context.Context, cluster clusterReply) (tagSet, error) {
	login, err := p.login(ctx)
	if err != nil {
		return tagSet{}, err
	}
	// The VPC list leaves the CRN out.
	tags := tagSet{crn: cmp.Or(cluster.CRN,
		fmt.Sprintf("crn:v1:bluemix:public:containers-kubernetes:%s:a/%s:%s::",
			cluster.Region, login.accountID, cluster.ID))}
	search := post(at("/v3/resources/search"), struct {
		Query  string   `json:"query"`
		Fields []string `json:"fields"`
	}{fmt.Sprintf("crn:%q", tags.crn), []string{"tags"}})
	var found struct {
		Items []struct {
			CRN  string
			Tags []string
		}
	}
	if err := p.send(ctx, p.endpoints.Search, search, &found); err != nil {
		return tags, adapt.Aside(err)
	}
	for _, item := range found.Items {
		if item.CRN != tags.crn {
			continue
		}
		for _, name := range item.Tags {
			tags.names = append(tags.names, strings.ToLower(name))
		}
		slices.Sort(tags.names)
		tags.names = slices.Compact(tags.names)
		return tags, nil
	}
	// A cluster reaches the index after it is made, and leaves it before it is gone.
	if found.Items != nil && (cluster.beingCreated() || cluster.health().State == cloud.Deleting) {
		return tags, nil
	}
	return tags, cloud.Errorf(cloud.Transient, "IBM's search does not find cluster %s, so its tags are unknown",
		cluster.ID)
}

// freshTags reads a cluster and its tags for a write.
func (p *provider) freshTags(ctx context.Context, clusterID string) (clusterReply, tagSet, error) {
	cluster, err := p.getCluster(ctx, clusterID)
	if err != nil {
		return cluster, tagSet{}, err
	}
	tags, err := p.readTags(ctx, cluster)
	return cluster, tags, err
}

// MarkCluster detaches before it attaches, so that a cluster never has two owners.
func (p *provider) MarkCluster(ctx context.Context, have cloud.Cluster, owner string) error {
	_, tags, err := p.freshTags(ctx, have.ID)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(tags.under(markerPrefix), func(name string) bool { return name == markerPrefix+owner })
	if err := p.detach(ctx, tags, others...); err != nil || owner == "" {
		return err
	}
	return p.attach(ctx, tags, markerPrefix+owner)
}

func (p *provider) attach(ctx context.Context, to tagSet, names ...string) error {
	return p.changeTags(ctx, "attach", to.crn, names)
}

func (p *provider) detach(ctx context.Context, from tagSet, names ...string) error {
	return p.changeTags(ctx, "detach", from.crn, names)
}

func (p *provider) changeTags(ctx context.Context, verb, crn string, names []string, query ...string) error {
	if len(names) == 0 {
		return nil
	}
	type resource struct {
		ID string `json:"resource_id"`
	}
	change := post(at("/v3/tags/{}", verb), struct {
		Resources []resource `json:"resources"`
		TagNames  []string   `json:"tag_names"`
	}{[]resource{{crn}}, names})
	change.query = append([]string{"tag_type", "user"}, query...)
	var reply struct {
		Results []struct {
			IsError bool   `json:"is_error"`
			Message string `json:"message"`
		} `json:"results"`
	}
	if err := p.send(ctx, p.endpoints.Tagging, change, &reply); err != nil {
		// The tagging service's 404 does not mean that the cluster is gone.
		return adapt.Aside(err)
	}
	for _, result := range reply.Results {
		if result.IsError {
			// A new cluster takes a while to reach the tagging service.
			return cloud.Errorf(cloud.Transient, "IBM could not %s the cluster's tags: %s", verb, result.Message).WithHint(
				"if this lasts, check that the credentials have the Editor role on the cluster")
		}
	}
	return nil
}
