package step

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

var (
	notFound = cloud.Errorf(cloud.NotFound, "not found")
	down     = cloud.Errorf(cloud.Transient, "down")
)

// script is a cloud whose single reads, and reads of the parent, fail in turn as listed.
type script struct {
	live, listed []cloud.Pool
	gets, parent []error
	list         error
}

func next(answers *[]error) (err error) {
	if len(*answers) > 0 {
		err, *answers = (*answers)[0], (*answers)[1:]
	}
	return err
}

func (s script) finder() finder[cloud.Pool] {
	return finder[cloud.Pool]{
		kind: "pool",
		get: func(_ context.Context, id string) (cloud.Pool, error) {
			if err := next(&s.gets); err != nil {
				return cloud.Pool{}, err
			}
			for _, pool := range s.live {
				if pool.ID == id {
					return pool, nil
				}
			}
			return cloud.Pool{}, notFound
		},
		list:   func(context.Context) ([]cloud.Pool, error) { return s.listed, s.list },
		parent: func(context.Context) error { return next(&s.parent) },
		brief:  func(p cloud.Pool) listed { return listed{p.ID, p.Name, p.Owner, p.State} },
		ours:   func(p *cloud.Pool) bool { return p.Owner == "us" },
	}
}

func TestAbsenceNeedsProof(t *testing.T) {
	known := cloud.Pool{ID: "known", Name: "web"}
	for name, test := range map[string]struct {
		cloud script
		found *cloud.Pool
		err   error
	}{
		"gone":                            {},
		"two false answers":               {cloud: script{live: []cloud.Pool{known}, gets: []error{notFound, notFound}}, found: &known},
		"denied, yet listed":              {cloud: script{listed: []cloud.Pool{known}}, err: notFound},
		"another error among the answers": {cloud: script{gets: []error{notFound, notFound, down}}, err: down},
		"the list fails":                  {cloud: script{list: down}, err: down},
		"the parent fails before":         {cloud: script{parent: []error{down}}, err: down},
		"the parent fails after":          {cloud: script{parent: []error{nil, down}}, err: down},
	} {
		found, err := test.cloud.finder().find(t.Context(), record.Item{ID: "known", Name: "web"}, true)
		assert.Equal(t, test.found, found, name)
		assert.Equal(t, test.err, err, name)
	}
	_, err := script{}.finder().find(t.Context(), record.Item{ID: "known"}, false)
	assert.Equal(t, notFound, err, "without proof it is only an error")
}

func TestNamesakes(t *testing.T) {
	ours, theirs := cloud.Pool{ID: "1", Name: "web", Owner: "us"}, cloud.Pool{ID: "2", Name: "web"}
	dying := cloud.Pool{ID: "3", Name: "web", Owner: "us", Health: cloud.Health{State: cloud.Deleting}}
	among := func(pools ...cloud.Pool) (*cloud.Pool, error) {
		return script{live: pools, listed: pools}.finder().find(t.Context(), record.Item{Name: "web"}, false)
	}
	for want, pools := range map[*cloud.Pool][]cloud.Pool{
		&ours:   {theirs, theirs, ours, dying},
		&theirs: {dying, theirs},
		&dying:  {dying, dying},
		nil:     {{ID: "4", Name: "other"}},
	} {
		found, err := among(pools...)
		require.NoError(t, err)
		assert.Equal(t, want, found)
	}
	_, err := among(ours, theirs, ours)
	assert.True(t, cloud.Is(err, cloud.Foreign), err)
}

func TestObservedSecretsAreMasked(t *testing.T) {
	secret := map[string]any{"$secret": "key"}
	s := &Session{conn: &cloud.Conn{Account: cloud.Account{Secrets: map[string]cloud.Source{"key": {Value: "hunter2"}}}}}
	s.in.Traits.TextValues = true
	s.in.Spec.Spec.Addons = []spec.Addon{{Name: "a", Values: spec.Values{
		"same": secret, "stale": secret, "nested": []any{map[string]any{"k": secret}}, "text": []any{secret}, "staleText": []any{secret},
	}}}
	masked, err := s.withoutSecrets(cloud.Addon{Name: "a", Values: spec.Values{
		"same": "hunter2", "stale": "hunter1", "nested": []any{map[string]any{"k": "hunter2"}}, "text": `["hunter2"]`, "staleText": `["hunter0"]`,
	}})
	require.NoError(t, err)
	encoded, err := json.Marshal(masked.Values)
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"same": {"$secret": "key"}, "stale": "(secret)", "nested": [{"k": {"$secret": "key"}}],
		"text": "[{\"$secret\":\"key\"}]", "staleText": "(secret)"
	}`, string(encoded))
	assert.Equal(t, "(secret)", s.conn.Redact("hunter1"))
}

func TestAReplyAboutNothingIsUnknown(t *testing.T) {
	blank := script{}.finder()
	blank.get = func(context.Context, string) (cloud.Pool, error) { return cloud.Pool{}, nil }
	nameless := script{listed: []cloud.Pool{{}}}.finder()
	for _, f := range []finder[cloud.Pool]{blank, nameless} {
		_, err := f.checked().find(t.Context(), record.Item{ID: "known", Name: "web"}, true)
		assert.True(t, cloud.Is(err, cloud.Transient), err)
	}
}

func TestDuplicatesHaveOurNameOrOurMarker(t *testing.T) {
	pools := []cloud.Pool{
		{ID: "managed", Name: "web", Owner: "us"}, {ID: "namesake", Name: "web"}, {ID: "marked", Name: "old", Owner: "us"},
		{ID: "dying", Name: "web", Health: cloud.Health{State: cloud.Deleting}}, {ID: "stranger", Name: "db", Owner: "them"},
	}
	all := append([]cloud.Pool{{ID: "gone", Name: "web"}}, pools...)
	found, err := script{live: pools}.finder().duplicates(t.Context(), all, "us", map[string]bool{"managed": true}, map[string]bool{"web": true})
	require.NoError(t, err)
	assert.Equal(t, []listed{{id: "namesake", name: "web"}, {id: "marked", name: "old", owner: "us"}}, found)
}
