package activities

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

func TestAStuckJobsMessageBeginsWithItsCause(t *testing.T) {
	rec := record.Record{Name: "shop", Running: &record.Job{Number: 2, Kind: record.Apply}}
	progress := step.Progress{Stall: cloud.Errorf(cloud.Quota, "No quota is left."), Spent: time.Hour}
	assert.Equal(t, "No quota is left; pool web has made no progress for 1h0m0s",
		stuckEvent(rec, "run", "pool/web", progress).Message)
}
