package workflows

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/record"
)

// forgetRegion keeps a region at which nobody looks any more from hiding the account's later outages.
const forgetRegion = 24 * time.Hour

// outage is the state of an Outage workflow.
type outage struct {
	notify.Outage
	outbox outbox
	// answered is when the last failing region came back, and calm how long that must last.
	answered time.Time
	calm     time.Duration
}

// runOutage makes two events of all that any worker says about an account's regions in one cloud:
// account.parked when the first fails, and account.recovered once all have answered for a while.
func (o Options) runOutage(ctx workflow.Context, known notify.Outage) error {
	s := &outage{Outage: known, outbox: outbox{options: o}}
	signals := workflow.GetSignalChannel(ctx, notify.HealthSignal)
	for {
		var health notify.Health
		if s.Since.IsZero() || len(s.Failing) > 0 {
			signals.Receive(ctx, &health)
			s.hear(ctx, health)
		} else if heard, _ := signals.ReceiveWithTimeout(ctx, s.answered.Add(s.calm).Sub(now(ctx)), &health); heard {
			s.hear(ctx, health)
		} else {
			lasted := s.answered.Sub(s.Since).Round(time.Second)
			s.announce(ctx, record.Event{
				Type:    record.AccountRecovered,
				Message: fmt.Sprintf("%s answers the account %s again, after %s", s.Cloud, s.Account, lasted),
			})
			s.Since = time.Time{}
		}

		switch {
		case signals.Len() > 0:
		case s.Since.IsZero():
			return nil
		case len(s.Failing) > 0 && workflow.GetInfo(ctx).GetContinueAsNewSuggested():
			return workflow.NewContinueAsNewError(ctx, notify.OutageWorkflow, s.Outage)
		}
	}
}

func (s *outage) hear(ctx workflow.Context, health notify.Health) {
	wasFailing := len(s.Failing) > 0
	failing := map[string]time.Time{}
	for _, region := range workflow.DeterministicKeys(s.Failing) {
		if heard := s.Failing[region]; now(ctx).Sub(heard) < forgetRegion {
			failing[region] = heard
		}
	}
	s.Failing = failing

	if health.Error == nil {
		delete(s.Failing, health.Region)
		if wasFailing {
			s.answered, s.calm = now(ctx), health.Calm
		}
		return
	}
	forgotten := wasFailing && len(s.Failing) == 0
	s.Failing[health.Region] = now(ctx)
	if s.Since.IsZero() || forgotten {
		s.Number, s.Since = s.Number+1, now(ctx)
		s.announce(ctx, record.Event{
			Type: record.AccountParked, Region: health.Region, Error: health.Error,
			Message: fmt.Sprintf("%s; the account %s is parked on %s %s",
				strings.TrimSuffix(fmt.Sprint(health.Error), "."), s.Account, s.Cloud, health.Region),
		})
	}
}

func (s *outage) announce(ctx workflow.Context, event record.Event) {
	event.ID = record.EventID(event.Type, workflow.GetInfo(ctx).FirstRunID, strconv.Itoa(s.Number))
	event.Cloud, event.Account = s.Cloud, s.Account
	s.outbox.add(ctx, event)
	s.outbox.flush(ctx)
}
