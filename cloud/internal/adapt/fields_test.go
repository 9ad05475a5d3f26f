package adapt

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

func sampleFields(t *testing.T) Fields[spec.Values] {
	table, err := field.Source{"oci": {Types: map[string]field.Type{
		"Spec": {Members: []field.Member{{Key: "oci", Type: "*Block", Markers: []string{"api=spec"}}}},
		"Block": {Members: []field.Member{
			{Key: "key", Type: "string", Markers: []string{"api=kms"}},
			{Key: "groups", Type: "[]string", Markers: []string{"api=groups", "update=newGroups", "change=new-nodes"}},
			{Key: "password", Type: "*Secret", Markers: []string{"create=password", "read=password"}},
		}},
	}}}.Table(field.For("oci").Variant)
	require.NoError(t, err)
	conn := &cloud.Conn{Account: cloud.Account{Secrets: map[string]cloud.Source{"key": {Value: "hunter2"}}}}
	return Fields[spec.Values]{conn: conn, fields: table.Scopes[field.Cluster]}
}

func TestASecretIsSentByValueAndReadByName(t *testing.T) {
	fields, declared := sampleFields(t), values(t, `{"oci":{"password":{"$secret":"key"}}}`)
	body, err := fields.Create(nil, declared)
	require.NoError(t, err)
	assert.Equal(t, values(t, `{"spec":{"password":"hunter2"}}`), body)

	var same, other, undeclared spec.Values
	fields.Read(body, declared, &same)
	fields.Read(values(t, `{"spec":{"password":"changed"}}`), declared, &other)
	fields.Read(body, nil, &undeclared)
	assert.Equal(t, declared, same)
	assert.Equal(t, values(t, `{"oci":{"password":{"$secret":"another-value"}}}`), other)
	assert.Empty(t, undeclared)
	assert.Equal(t, []string{"the setting spec.password"}, fields.Unexpressed(body, nil))
}

func TestRulesFollowMarkers(t *testing.T) {
	fields := sampleFields(t)
	rules := fields.Rules(fields.ExtraRules("spec.version"))
	assert.Equal(t, cloud.Rule{FormerExtra: "extra.spec.kms"}, rules["oci.key"])
	assert.Equal(t, "reaches new nodes only", rules["oci.groups"].Note)
	for path, want := range map[string]cloud.Mutability{
		"extra.spec.kms": cloud.Fixed, "extra.spec.version": cloud.Fixed, "extra.spec.groups": cloud.InPlace, "extra.new": cloud.InPlace,
	} {
		rule, _ := rules.For(path)
		assert.Equal(t, want, rule.Mutability, path)
	}
}

func TestUpdateExtraKeepsWhatIsBesideAKey(t *testing.T) {
	live := values(t, `{"spec":{"size":3,"tags":{"marker":"us"},"disks":[{"gb":1}],"groups":["a"]}}`)
	extra := values(t, `{"spec":{"tags":{"a.b":{"$secret":"key"}},"disks":[{"iops":2}],"groups":["b"],"same":1}}`)
	changed := []string{`extra.spec.tags["a.b"]`, "extra.spec.disks", "extra.spec.groups"}
	body, err := sampleFields(t).UpdateExtra(nil, extra, changed, live, "spec")
	require.NoError(t, err)
	assert.Equal(t, values(t, `{"spec":{"tags":{"marker":"us","a.b":"hunter2"},"disks":[{"gb":1,"iops":2}],"newGroups":["b"]}}`), body)
}

func TestExtraReachesIntoAList(t *testing.T) {
	request := json.RawMessage(`{"disks":[{"gb":1},{"gb":2}]}`)
	body, err := WithExtra(&cloud.Conn{}, request, values(t, `{"disks":[{},{"iops":3}]}`))
	require.NoError(t, err)
	assert.JSONEq(t, `{"disks":[{"gb":1},{"gb":2,"iops":3}]}`, string(body))

	_, err = WithExtra(&cloud.Conn{}, request, values(t, `{"disks":[{"gb":5}]}`))
	assert.ErrorContains(t, err, "extra.disks[0].gb would replace")
	_, err = WithExtra(&cloud.Conn{}, request, values(t, `{"disks":[{},{},{"gb":5}]}`))
	assert.ErrorContains(t, err, "extra.disks would replace")
}
