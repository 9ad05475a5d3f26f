package event

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

func TestACheckThatChangesTheStateThatAJobLeftHasOneEvent(t *testing.T) {
	at := func(hour int) time.Time { return time.Date(2030, 1, 1, hour, 0, 0, 0, time.UTC) }
	denied := cloud.Errorf(cloud.Auth, "no")
	for name, c := range map[string]struct {
		before, after *cloud.Error
		job           record.Outcome
		want          []record.EventType
	}{
		"ready stays ready":     {nil, nil, record.Succeeded, nil},
		"cancelled, then ready": {nil, nil, record.Cancelled, []record.EventType{record.ClusterRecovered}},
		"unknown, then ready":   {nil, nil, record.Incomplete, []record.EventType{record.ClusterRecovered}},
		"unknown throughout":    {denied, denied, record.Incomplete, nil},
		"readable at last":      {denied, nil, record.Incomplete, []record.EventType{record.ClusterReadable}},
		"ready, then unknown":   {denied, denied, record.Succeeded, []record.EventType{record.ClusterUnreadable}},
	} {
		rec := record.Record{
			Name: "shop", Check: &record.Check{At: at(3), Error: c.after},
			Jobs: []record.Job{{Number: 1, Ended: at(2), Report: record.Report{Outcome: c.job}}},
		}
		events, reported := Checked(rec, &record.Check{At: at(1), Error: c.before})
		var types []record.EventType
		for _, event := range events {
			types = append(types, event.Type)
		}
		assert.Equal(t, c.want, types, name)

		rec.Reported = reported
		again, _ := Checked(rec, rec.Check)
		assert.Empty(t, again, name)
	}
}
