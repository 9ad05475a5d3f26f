package plan

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// saved passes steps through JSON, as a saved plan and a job's history do.
func saved[T any](t *testing.T, value T) (copied T) {
	encoded, err := json.MarshalIndent(value, "", "  ")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &copied))
	return copied
}

func firstRelease(steps []record.Step) (old []record.Step) {
	for _, step := range steps {
		step.Binding, step.Loses = nil, nil
		old = append(old, step)
	}
	return old
}

func manyLabels(in Input) {
	in.web().Labels = map[string]string{"tier": "web"}
	for i := range 2 * mostChanges {
		in.web().Labels[fmt.Sprintf("k%03d", i)] = "<new>"
	}
}

func TestAnApprovalBindsEachField(t *testing.T) {
	label := func(key, value string) func(Input) {
		return func(in Input) { in.liveWeb().Config.Labels[key] = value }
	}
	resize := func(size int) func(Input) { return func(in Input) { in.liveWeb().Config.SizePerZone = &size } }
	addLabel := func(in Input) { in.web().Labels = map[string]string{"tier": "web", "team": "<a>"} }
	grow := func(in Input) { in.web().SizePerZone = new(6) }
	setValue := func(value any) func(Input) { return func(in Input) { in.liveCerts().Values["replicas"] = value } }
	autoscaled := func(in Input) { in.liveWeb().Config.Autoscale = &spec.Autoscale{Min: 1, Max: 9} }
	dropWeb := func(in *Input) { in.Spec.Spec.Pools = in.Spec.Spec.Pools[:1] }
	with := func(edits ...func(Input)) func(*Input) {
		return func(in *Input) {
			for _, edit := range edits {
				edit(*in)
			}
		}
	}
	for name, test := range map[string]struct {
		edit  func(*Input)
		drift func(Input)
		stale string
		// undisplayed drift is of a kind that an approval of the first release cannot tell.
		undisplayed bool
	}{
		"nothing drifts":               {edit: with(addLabel), drift: func(Input) {}},
		"another field":                {edit: with(addLabel), drift: resize(1), stale: "did not show a change to sizePerZone"},
		"another label":                {edit: with(addLabel), drift: label("tier", "db"), stale: "labels.tier"},
		"an undeclared label":          {edit: with(addLabel), drift: label("theirs", "x")},
		"the old value":                {edit: with(addLabel), drift: label("team", "b"), stale: "no longer what the plan showed"},
		"the old size":                 {edit: with(grow), drift: resize(4), stale: "no longer what the plan showed"},
		"one field reaches its target": {edit: with(addLabel, grow), drift: resize(6)},
		"the marker":                   {edit: with(addLabel), drift: func(in Input) { in.liveWeb().Owner = "" }, stale: cloud.OwnerKey},
		"a field past the display":     {edit: with(manyLabels), drift: label("k099", "x"), stale: "labels.k099", undisplayed: true},
		"many fields and no drift":     {edit: with(manyLabels), drift: func(Input) {}},
		"an autoscaler's size":         {edit: with(autoscaled, grow), drift: resize(4)},
		"one that was as declared":     {edit: with(autoscaled), drift: resize(1)},
		"a concealed value":            {edit: with(setValue("one")), drift: setValue("two"), stale: "values.replicas", undisplayed: true},
		"a pool that is to go":         {edit: dropWeb, drift: resize(30), stale: "size of pool web", undisplayed: true},
		"an autoscaled one":            {edit: func(in *Input) { autoscaled(*in); dropWeb(in) }, drift: resize(30)},
	} {
		t.Run(name, func(t *testing.T) {
			in := settled(attached)
			test.edit(&in)
			made := saved(t, Make(in, nil))
			require.Len(t, made.Steps, 1, made.Error)
			test.drift(in)

			fresh := Make(in, nil).Steps
			refusal, oldRefusal := Exceeds(fresh, Public(made.Steps)), Exceeds(fresh, firstRelease(Public(made.Steps)))
			repairs := Only(fresh, Public(made.Steps))
			in.Ledger = made.Ledger
			step := made.Steps[0]
			step.Changes = nil // as in an activity's input
			move := Next(in, step, Past{})

			assert.Equal(t, test.stale == "" || test.undisplayed, oldRefusal == nil, oldRefusal)
			if test.stale == "" {
				assert.Nil(t, refusal)
				assert.NotEmpty(t, repairs)
				assert.NotNil(t, move.Write, move.Fail)
				return
			}
			assert.Empty(t, repairs)
			for _, err := range []*cloud.Error{refusal, move.Fail} {
				require.NotNil(t, err)
				assert.Equal(t, record.CodeStale, err.Code)
				assert.Contains(t, err.Message, test.stale)
			}
			step.Binding = nil
			assert.NotNil(t, Next(in, step, Past{}).Write, "a job of the first release goes on as it did")
		})
	}
}

func TestEachZoneIsBoundApart(t *testing.T) {
	in := settled(separate)
	in.Pools["pool/web/zone/a"].Found.Config.Labels = map[string]string{"tier": "db"}
	approved := Public(Make(in, nil).Steps)
	in.Pools["pool/web/zone/b"].Found.Config.Labels = map[string]string{"tier": "db"}
	assert.ErrorContains(t, Exceeds(Make(in, nil).Steps, approved), "labels.tier of zone b of pool web")
}

func TestAStepMayGoOnFromWhatItWrote(t *testing.T) {
	in := settled(attached)
	in.web().Labels, in.web().SizePerZone = map[string]string{"tier": "db"}, new(4)
	step := accept(t, &in)
	past := Past{}.After(*step.First)
	in.liveWeb().Config.Labels["tier"] = "half-way"
	assert.NotNil(t, Next(in, step, past).Write)

	in.liveWeb().Config.SizePerZone = new(3)
	assert.ErrorContains(t, Next(in, step, past).Fail, "sizePerZone", "no size is on the way to another")
}

func TestAnInstallDoesNotTakeOverAnothersAddon(t *testing.T) {
	in := settled(placed)
	theirs := in.Addons["addon/certs"]
	theirs.Found.Values = spec.Values{"replicas": json.Number("7")}
	delete(in.Addons, "addon/certs")
	step := accept(t, &in)
	in.Addons["addon/certs"] = theirs

	assert.NotNil(t, Exceeds(Make(in, nil).Steps, []record.Step{step.Step}))
	assert.Equal(t, record.CodeStale, Next(in, step, Past{}).Fail.Code)
	assert.Equal(t, UpdateAddon, Next(in, step, Past{Installed: true}).Write.Op, "what it installed is its own")
}

func TestAnApprovalBindsLosses(t *testing.T) {
	step := Step{Step: record.Step{ID: "pool/web", Action: record.Create, Binding: &record.Binding{New: true}}}
	approved := Public([]Step{step})
	step.Loses = []string{"its boot script"}
	assert.ErrorContains(t, Exceeds([]Step{step}, approved), "loses its boot script")
}

func TestAPlanOfTheFirstReleaseIsReadAsItWasSpelt(t *testing.T) {
	in := settled(attached)
	in.Spec.Spec.Version, in.Traits.UpgradeRollsNodes = "1.35", true
	in.Spec.Spec.Addons[1].Version, in.liveCerts().Values["replicas"] = "1.1", json.Number("7")
	var approved []record.Step
	require.NoError(t, json.Unmarshal([]byte(`[
		{"id": "cluster", "action": "upgrade", "disruptive": true, "changes": [{"field": "version", "from": "v1.34.5", "to": "1.35"}]},
		{"id": "addon/certs", "action": "upgrade", "changes": [
			{"field": "version", "from": "v1.0", "to": "1.1"}, {"field": "values.replicas", "from": 7, "to": 2}
		]}
	]`), &approved))
	assert.Nil(t, Exceeds(Make(in, nil).Steps, approved))

	in.liveCerts().Values["replicas"] = json.Number("8")
	assert.NotNil(t, Exceeds(Make(in, nil).Steps, approved))
}

func TestWhatComesWithAnUpgradeIsBound(t *testing.T) {
	in := settled(placed)
	in.Spec.Spec.Version = "1.35"
	old := firstRelease(Public(Make(in, nil).Steps))
	in.liveWeb().Upgrade = []cloud.SideEffect{{Field: "image", From: "a", To: "b"}}
	approved := Public(Make(in, nil).Steps)
	assert.Nil(t, Exceeds(Make(in, nil).Steps, old), "the first release could not show it")

	in.liveWeb().Upgrade[0].To = "c"
	assert.ErrorContains(t, Exceeds(Make(in, nil).Steps, approved), "image of pool web")
}

func TestABindingConfirmsNoGuessAtAConcealedValue(t *testing.T) {
	bindings := map[string]int{}
	for pin := range 5000 {
		change := fieldChange{difference: difference{path: "values.pin", from: encode(fmt.Sprintf("%04d", pin))}.concealed("")}
		bindings[string(bindingOf([]fieldChange{change}, false).Fields)]++
	}
	assert.Len(t, bindings, 256)
	for _, alike := range bindings {
		assert.Greater(t, alike, 1)
	}
}

func TestFreeFormValuesOfOthersAreNotShown(t *testing.T) {
	for path, shown := range map[string]string{
		"values.replicas": shownAsChanged, "oci.userData": shownAsChanged, "cce.preInstall": shownAsChanged,
		"values.dbPassword": shownAsSecret, "cce.description": `"theirs"`, "labels.script": `"theirs"`, "flavor": `"theirs"`,
	} {
		d := difference{path: path, from: `"theirs"`, to: `"ours"`}
		assert.Equal(t, shown, string(d.concealed(`"ours"`).change().From), path)
		if shown == shownAsChanged {
			assert.Equal(t, `"theirs"`, d.concealed(`"theirs"`).from, "what we applied is no news")
		}
	}
}

func spelt(changes []record.Change) (all []string) {
	for _, change := range changes {
		all = append(all, strings.TrimSpace(fmt.Sprintf("%s: %s -> %s %s", change.Field, change.From, change.To, change.Note)))
	}
	return all
}
