package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// parse reads steps of the form "action id [target] [!]".
func parse(texts ...string) (steps []Step) {
	for _, text := range texts {
		text, disruptive := strings.CutSuffix(text, " !")
		words := append(strings.Fields(text), "")
		steps = append(steps, Step{Step: record.Step{Action: record.Action(words[0]), ID: words[1], Target: words[2], Disruptive: disruptive}})
	}
	return steps
}

func TestExceeds(t *testing.T) {
	for _, test := range []struct {
		approved, step string
		covered        bool
	}{
		{"update pool/web x", "update pool/web x", true},
		{"update pool/web x !", "update pool/web x", true},
		{"update pool/web x,y", "update pool/web y", true},
		{"create pool/web", "update pool/web x", true},
		{"create pool/web", "mend pool/web/zone/a x", true},
		{"replace addon/a x !", "create addon/a", true},
		{"create addon/a", "wait cluster x", true},
		{"replace pool/web x !", "delete pool/web@1 x !", true},
		{"replace pool/web x !", "delete pool/web@1 y !", false},
		{"replace pool/web x !", "delete pool/web x !", false},
		{"update pool/web x", "update pool/web x !", false},
		{"update pool/web x !", "mend pool/web x !", false},
		{"update pool/web x !", "mend pool/web/zone/a x !", false},
		{"create addon/a", "wait pool/web x !", false},
		{"update pool/web x", "update pool/web y", false},
		{"update pool/web x", "update pool/web x,y", false},
		{"update pool/web x", "update pool/other x", false},
		{"update pool/web x", "create pool/web", false},
		{"update cluster x", "upgrade cluster x", false},
		{"create pool/web", "mend pool/web2/zone/a x", false},
		{"delete pool/web x !", "mend pool/web/zone/a x", false},
		{"delete cluster x !", "delete cluster y !", false},
		{"update addon/a x !", "delete addon/a x !", false},
		{"create cluster", "adopt cluster x", false},
	} {
		refusal := Exceeds(parse(test.step), Public(parse(test.approved)))
		if assert.Equal(t, test.covered, refusal == nil, test) && refusal != nil {
			assert.Equal(t, record.CodeStale, refusal.Code)
		}
	}
	assert.Nil(t, Exceeds(nil, Public(parse("create cluster"))), "a job may do less")
}

func TestAnApprovalCoversTheRestOfARollThatStopped(t *testing.T) {
	approve := func(added, removed int) []record.Step {
		approved := Public(parse("update pool/web x !"))
		approved[0].NodesAdded, approved[0].NodesRemoved = added, removed
		return approved
	}
	rest := func(working, failed int) []Step {
		steps := parse("roll pool/web x !")
		steps[0].NodesRemoved = working + failed
		steps[0].takes = slices.Repeat([]cloud.Node{{Health: cloud.Health{State: cloud.Failed}}}, failed)
		return steps
	}
	assert.Nil(t, Exceeds(rest(2, 0), approve(4, 4)))
	assert.Nil(t, Exceeds(rest(4, 1), approve(4, 4)), "it stopped at the first new node")
	assert.NotNil(t, Exceeds(rest(5, 0), approve(4, 4)))
	assert.NotNil(t, Exceeds(rest(2, 0), approve(0, 4)), "a shrink replaces nothing")
}

func TestRepairs(t *testing.T) {
	missing := []string{"create pool/web", "create pool/web/zone/a"}
	for name, test := range map[string]struct {
		steps, before, want []string
		reason              string
	}{
		"harmless":         {steps: []string{"update pool/web", "mend addon/a"}, want: []string{"update pool/web", "mend addon/a"}},
		"disruptive":       {steps: []string{"update pool/web !", "update addon/a"}, want: []string{"update addon/a"}, reason: "disruptive"},
		"an upgrade":       {steps: []string{"upgrade addon/a"}, reason: "upgrades"},
		"under way":        {steps: []string{"wait cluster"}, reason: "still at work"},
		"missing once":     {steps: missing, reason: "second check"},
		"missing twice":    {steps: missing, before: missing, want: missing},
		"only its zone":    {steps: missing, before: missing[1:], reason: "second check"},
		"the whole is not": {steps: append([]string{"create cluster"}, missing...), before: append([]string{"create cluster"}, missing...), reason: "only an apply"},
	} {
		repairs, reason := Repairs(parse(test.steps...), &record.Check{Drift: Public(parse(test.before...))})
		assert.Equal(t, test.want, lines(repairs), name)
		assert.Contains(t, reason, test.reason, name)
		assert.Equal(t, test.reason == "", reason == "", name)
	}
}

func TestOnlyFreesWhatItKeepsFromWhatItDrops(t *testing.T) {
	steps := parse("wait cluster", "update pool/web !", "update addon/a")
	steps[2].After, steps[2].Behind = []string{"cluster"}, []string{"pool/web"}
	kept := Only(steps, Public(parse("update pool/web", "update addon/a")))
	assert.Equal(t, []string{"update addon/a"}, lines(kept))
	assert.Empty(t, append(kept[0].After, kept[0].Behind...))
	assert.Equal(t, []string{"cluster"}, steps[2].After)
}
