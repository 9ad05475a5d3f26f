package plan

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func jsonValues(t *testing.T, text string) (values spec.Values) {
	if text != "" {
		require.NoError(t, json.Unmarshal([]byte(text), &values))
	}
	return values
}

// withExtra is a cluster that was created with some extra, and whose update takes all keys but "fixed".
func withExtra(t *testing.T, created, now, raw string) Input {
	traits := placed
	traits.Cluster = cloud.Rules{"extra": {Mutability: cloud.InPlace}, "extra.fixed": {}}
	in := settled(traits)
	in.Spec.Spec.Extra = jsonValues(t, created)
	in.Ledger.Items[record.ClusterStep] = record.Item{ID: "id", Name: "shop", Applied: in.appliedByCreate(record.ClusterStep)}
	in.Spec.Spec.Extra, in.Cluster.Found.Raw = jsonValues(t, now), jsonValues(t, raw)
	return in
}

func TestExtraIsCompared(t *testing.T) {
	const secret = `{"a":{"$secret":"s"}}`
	for name, test := range map[string]struct{ created, now, raw, change, warning string }{
		"echoed":               {`{"a":[1,2]}`, `{"a":[1,2]}`, `{"a":[2,1.0],"b":1}`, "", ""},
		"already so":           {`{"a":1}`, `{"a":2}`, `{"a":2}`, "", ""},
		"edited":               {`{"a":1}`, `{"a":2}`, `{"a":1}`, "1 2", ""},
		"drifted":              {`{"a":1}`, `{"a":1}`, `{"a":"theirs"}`, `"(not shown)" 1`, ""},
		"added":                {``, `{"a":1}`, `{}`, " 1", ""},
		"dropped":              {`{"a":1}`, ``, `{"a":1}`, "", ""},
		"not echoed":           {`{"a":1}`, `{"a":1}`, `{}`, "", "extra.a of the cluster is not in what the cloud returns"},
		"false is left out":    {`{"a":false}`, `{"a":false}`, `{}`, "", ""},
		"in a list":            {`{"a":[{},{"k":1}]}`, `{"a":[{},{"k":1}]}`, `{"a":[{"s":2},{"s":1,"k":1}]}`, "", ""},
		"edited in a list":     {`{"a":[{"k":1}]}`, `{"a":[{"k":2}]}`, `{"a":[{"s":1,"k":1}]}`, `"(not shown)" [{"k":2}]`, ""},
		"unechoed in a list":   {`{"a":[{"k":1}]}`, `{"a":[{"k":1}]}`, `{"a":[{"s":1}]}`, "", "is not in what the cloud returns"},
		"a secret":             {secret, secret, `{"a":"hunter2"}`, "", ""},
		"no update takes it":   {`{"fixed":1}`, `{"fixed":2}`, `{"fixed":1}`, "", "only a create request takes it"},
		"nothing to read":      {`{"fixed":1}`, `{"fixed":2}`, ``, "", "only a create request takes it"},
		"the marker is not it": {``, `{"tags":{"slipway-owner":"me"}}`, `{"tags":{"slipway-owner":"us"}}`, "", "owner marker"},
	} {
		t.Run(name, func(t *testing.T) {
			in := withExtra(t, test.created, test.now, test.raw)
			for range 2 { // to accept a plan settles nothing
				made := Make(in, nil)
				require.Nil(t, made.Error)
				if test.change == "" {
					assert.Empty(t, made.Steps)
				} else if assert.Len(t, made.Steps, 1) {
					change := made.Steps[0].Changes[0]
					assert.Equal(t, test.change, fmt.Sprintf("%s %s", change.From, change.To))
					write := Write{Op: UpdateCluster, Key: "cluster", Fields: []string{"extra.a"}, Blind: true}
					assert.Equal(t, &write, made.Steps[0].First)
				}
				if test.warning == "" {
					assert.Empty(t, made.Warnings)
				} else if assert.Len(t, made.Warnings, 1) {
					assert.Contains(t, made.Warnings[0], test.warning)
				}
				in.Ledger = made.Ledger
			}
		})
	}
}

func TestExtraBlocksNothingAndComesLast(t *testing.T) {
	in := withExtra(t, `{"fixed":1}`, `{"a":1,"b":1,"fixed":2}`, `{"fixed":1}`)
	in.Spec.Spec.Tags = map[string]string{"team": "a"}
	made := Make(in, nil)
	require.Equal(t, []string{"update cluster"}, lines(made.Steps))
	assert.Equal(t, []string{"tags"}, made.Steps[0].First.Fields)

	in.Ledger, in.Cluster.Found.Settings.Tags = made.Ledger, in.Spec.Spec.Tags
	write := Next(in, made.Steps[0], Past{}).Write
	assert.Equal(t, []string{"extra.a", "extra.b"}, write.Fields)
	done := Next(in, made.Steps[0], Past{}.After(*write))
	require.True(t, done.Done)
	assert.Equal(t, "1", done.Items["cluster"].Applied["extra.fixed"], "what was never sent is not applied")
}

func TestExtraThatTheCloudIgnoresIsSentOnce(t *testing.T) {
	in := withExtra(t, ``, `{"a":{"b":[1]}}`, `{"a":{"b":[0]}}`)
	made := Make(in, nil)
	require.Equal(t, []string{"update cluster"}, lines(made.Steps))
	in.Ledger = made.Ledger
	done := Next(in, made.Steps[0], Past{}.After(*made.Steps[0].First))
	require.True(t, done.Done)
	in.Ledger = in.Ledger.With(record.Entry{Items: done.Items})

	for range 2 {
		made = Make(in, nil)
		assert.Empty(t, made.Steps)
		assert.Contains(t, fmt.Sprint(made.Warnings), "extra.a.b of the cluster was sent, but the cloud keeps another")
		in.Ledger = made.Ledger
	}

	edited := in
	edited.Spec.Spec.Extra = jsonValues(t, `{"a":{"b":[2]}}`)
	assert.Equal(t, []string{"update cluster"}, lines(Make(edited, nil).Steps), "another value is tried")

	in.Cluster.Found.Raw = in.Spec.Spec.Extra
	in.Ledger = Make(in, nil).Ledger
	in.Cluster.Found.Raw = jsonValues(t, `{"a":{"b":[0]}}`)
	assert.Equal(t, []string{"update cluster"}, lines(Make(in, nil).Steps), "once the cloud had it, this is drift")
}

func TestOtherStepsDoNotNeedTheClustersExtra(t *testing.T) {
	in := withExtra(t, ``, `{"a":1}`, `{}`)
	in.web().SizePerZone = new(5)
	steps := Make(in, nil).Steps
	require.Equal(t, []string{"update cluster", "update pool/web"}, lines(steps))
	assert.Empty(t, steps[1].After)
	assert.Equal(t, []string{"cluster"}, steps[1].Behind)

	in.Spec.Spec.Tags = map[string]string{"team": "a"}
	assert.Equal(t, []string{"cluster"}, Make(in, nil).Steps[1].After, "they may need a typed field")
}

func TestAdoptionReadsExtra(t *testing.T) {
	in := withExtra(t, ``, `{"a":1,"fixed":1}`, `{"a":2,"fixed":2}`)
	in.Ledger, in.Cluster.Found.Owner = record.Ledger{}, them
	warnings := fmt.Sprint(Adopt(in).Warnings)
	assert.Contains(t, warnings, "left for the next apply: update the cluster (extra.a)")
	assert.Contains(t, warnings, "extra.fixed of the cluster is not as declared")
}

func TestMovingFromExtraToATypedField(t *testing.T) {
	in := withExtra(t, `{"kms":"key"}`, ``, `{}`)
	in.Traits.Cluster["encryption.secretsKey"] = cloud.Rule{FormerExtra: "extra.kms"}
	in.Cluster.Found.Hidden = []string{"encryption.secretsKey"}
	in.Spec.Spec.Encryption = &spec.Encryption{SecretsKey: "other"}
	assert.Contains(t, Make(in, nil).Error.Message, `from "key" to "other"`)

	in.Spec.Spec.Encryption.SecretsKey = "key"
	for range 2 {
		made := Make(in, nil)
		require.Nil(t, made.Error)
		assert.Empty(t, made.Steps)
		in.Ledger = made.Ledger
	}
}

func TestAWriteOnlyFieldIsTakenOnTrustOnlyByAnAdoption(t *testing.T) {
	in := settled(placed)
	in.Cluster.Found.Hidden = []string{"encryption.secretsKey"}
	in.Spec.Spec.Encryption = &spec.Encryption{SecretsKey: "key"}
	assert.Contains(t, Make(in, nil).Error.Hint, "adopt it with the field declared")

	in.Ledger, in.Cluster.Found.Owner = record.Ledger{}, ""
	in.Ledger = Adopt(in).Ledger
	in.Cluster.Found.Owner = us
	made := Make(in, nil)
	require.Nil(t, made.Error)
	assert.Empty(t, made.Steps)
}

func TestListsCompareByDeclaredKeys(t *testing.T) {
	rules := cloud.Rules{"disks.keep": {Uncompared: true}}
	for _, test := range []struct {
		want, have, applied string
		differs             bool
	}{
		{`[{"gb":1}]`, `[{"gb":1,"key":"k"}]`, ``, false},
		{`[{"gb":1},{"gb":1,"key":"k"}]`, `[{"gb":1,"key":"k"},{"gb":1,"key":"z"}]`, ``, false},
		{`[{"gb":1,"keep":true}]`, `[{"gb":1}]`, ``, false},
		{`[]`, ``, ``, false},
		{`[{"gb":1,"hidden":1}]`, `[{"gb":1}]`, `[{"gb":1,"hidden":1}]`, false},
		{`[{"gb":1,"hidden":2}]`, `[{"gb":1}]`, `[{"gb":1,"hidden":1}]`, true},
		{`[{"gb":1,"key":"k"}]`, `[{"gb":1}]`, ``, true},
		{`[{"gb":1}]`, `[{"gb":1},{"gb":1}]`, ``, true},
		{`[]`, `["a"]`, ``, true},
	} {
		want, have, applied := leaves{"disks": test.want}, leaves{"disks": test.have}, leaves{"disks": test.applied}
		found := compare(want, have, applied, []string{"disks.hidden"}, rules)
		assert.Equal(t, test.differs, len(found) > 0, "%s against %s", test.want, test.have)
	}
}

func TestAListThatOnlyGrows(t *testing.T) {
	rules := cloud.Rules{"ranges": {Mutability: cloud.InPlace, Grows: true}}
	for want, refused := range map[string]bool{`["a","b"]`: false, `["b"]`: true, `[]`: true} {
		found := compare(leaves{"ranges": want}, leaves{"ranges": `["a"]`}, nil, nil, rules)
		require.Len(t, found, 1)
		assert.Equal(t, refused, immutable(record.Subject{}, found) != nil, want)
	}
}

func TestSensitiveAndUncomparedFields(t *testing.T) {
	rules := cloud.Rules{"a": {Sensitive: true}, "b": {Uncompared: true}}
	found := compare(leaves{"a": `"new"`, "b": "true"}, leaves{"a": `"hunter2"`}, nil, nil, rules)
	require.Len(t, found, 1)
	assert.Equal(t, shownAsChanged, found[0].from)
}

func TestOnlyOurTagsAreRemoved(t *testing.T) {
	in := settled(placed)
	ours, live := map[string]string{"ours": "1"}, map[string]string{"ours": "1", "theirs": "2"}
	in.Spec.Spec.Tags, in.web().Tags = ours, ours
	in.Cluster.Found.Settings.Tags, in.liveWeb().Config.Tags = live, live
	in.Ledger = Make(in, nil).Ledger

	in.Spec.Spec.Tags, in.web().Tags = nil, nil
	made := Make(in, nil)
	require.Equal(t, []string{"update cluster", "update pool/web"}, lines(made.Steps))
	assert.Equal(t, map[string]string{"theirs": "2"}, in.WantedTags())
	assert.Equal(t, map[string]string{"theirs": "2"}, in.Wanted(*made.Steps[1].First).Tags)
}

func TestAPoolIsHeldAtItsVersion(t *testing.T) {
	in := settled(attached)
	in.Spec.Spec.Version, in.web().Version = "1.36", "1.34"
	assert.Equal(t, []string{"upgrade cluster", "upgrade pool/system !"}, lines(Make(in, nil).Steps))

	in.web().Version = "1.35"
	assert.Equal(t, []record.Change{versionChange("1.34", "1.35")}, Make(in, nil).Steps[2].Changes)

	in.web().Version = "1.33"
	assert.Contains(t, Make(in, nil).Error.Message, "would trail the control plane too far")
	in.Spec.Spec.Version = "1.34"
	assert.Contains(t, Make(in, nil).Error.Message, "cannot be downgraded")
}

func TestAnExternalAutoscalerOwnsTheSize(t *testing.T) {
	in := settled(placed)
	recorded := declared()
	in.web().SizePerZone, in.web().Autoscale = nil, &spec.Autoscale{Min: 0, Max: 1, External: true}
	in.Traits.Pool = cloud.Rules{fieldExternal: {Uncompared: true}}
	assert.Empty(t, Make(in, nil).Steps)
	wanted := in.Wanted(Write{Op: UpdatePool, Key: "pool/web"})
	assert.Nil(t, wanted.Autoscale)
	assert.Equal(t, 4, *wanted.Size)

	in.Traits.Pool, in.web().Autoscale.Max = nil, 9
	assert.Equal(t, []record.Change{setTo("autoscale.max", 9), setTo("autoscale.min", 0)}, Make(in, nil).Steps[0].Changes)

	recorded.Spec.Cloud, in.Spec.Spec.Cloud = spec.OCI, spec.OCI
	assert.Equal(t, []record.Change{setTo("pools.web.autoscale.external", true)}, RecordChanges(&recorded, in.Spec))
}
