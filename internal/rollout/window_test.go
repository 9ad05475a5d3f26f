package rollout

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func TestOnlyDisruptionWaitsForTheWindow(t *testing.T) {
	march := func(day, hour, minute int) time.Time { return time.Date(2030, 3, day, hour, minute, 0, 0, time.UTC) }
	window := &spec.Window{Days: []string{"sun"}, Start: "02:10", End: "05:00", TimeZone: "Europe/Zurich"}
	request := record.Request{
		Goal:     record.Goal{Spec: &spec.Cluster{Spec: spec.Spec{Maintenance: &spec.Maintenance{Window: window}}}},
		Approval: record.Approval{Steps: []record.Step{{Disruptive: true}}},
	}
	assert.Equal(t, march(24, 1, 10), Opens(request, march(20, 12, 7)))
	assert.Zero(t, Opens(request, march(24, 1, 10)))
	assert.Equal(t, march(31, 1, 0), Opens(request, march(24, 4, 0)), "the clocks skip 02:10 that day")

	request.IgnoreWindow = true
	assert.Zero(t, Opens(request, march(20, 12, 7)))
	request.IgnoreWindow, request.Approval.Steps[0].Disruptive = false, false
	assert.Zero(t, Opens(request, march(20, 12, 7)))
}
