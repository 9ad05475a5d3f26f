package engine

import (
	"context"
	"fmt"
	"slices"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// ScheduleFaults says, by name, what is wrong with the schedules that applied specs ask for. An apply mends each.
func (c Client) ScheduleFaults(ctx context.Context, applied []spec.Cluster) (map[string]string, error) {
	applied = slices.DeleteFunc(slices.Clone(applied), func(c spec.Cluster) bool { return c.Spec.Reconcile == nil })
	if len(applied) == 0 {
		return nil, nil
	}
	listed, err := c.schedules(ctx)
	if err != nil {
		return nil, err
	}
	faults := map[string]string{}
	for _, cluster := range applied {
		name, reconcile := cluster.Metadata.Name, cluster.Spec.Reconcile
		if scheduleFault(name, reconcile, listed[record.ScheduleID(name)]) == "" {
			continue
		}
		// The list lags, so only the schedule itself can prove a fault.
		times, err := c.schedule(ctx, name)
		if err != nil {
			return nil, err
		}
		if fault := scheduleFault(name, reconcile, times); fault != "" {
			faults[name] = fault
		}
	}
	return faults, nil
}

func scheduleFault(name string, want *spec.Reconcile, times *client.ScheduleSpec) string {
	switch id := record.ScheduleID(name); {
	case times == nil:
		return fmt.Sprintf("the schedule %s is missing, so nothing checks this cluster; an apply brings it back", id)
	case want.Mode == spec.Repair && want.Window != nil && len(times.Calendars) == 0:
		return fmt.Sprintf("the schedule %s has no check at the opening of the repair window; an apply adds one", id)
	}
	return ""
}

// schedules maps the id of each schedule to its times.
func (c Client) schedules(ctx context.Context) (map[string]*client.ScheduleSpec, error) {
	listed := map[string]*client.ScheduleSpec{}
	err := persist(ctx, func() error {
		entries, err := c.Temporal.ScheduleClient().List(ctx, client.ScheduleListOptions{PageSize: 1000})
		for err == nil && entries.HasNext() {
			var entry *client.ScheduleListEntry
			entry, err = entries.Next()
			if err == nil {
				listed[entry.ID] = entry.Spec
			}
		}
		return err
	})
	return listed, err
}

// schedule returns nil for one that does not exist.
func (c Client) schedule(ctx context.Context, name string) (times *client.ScheduleSpec, err error) {
	err = persist(ctx, func() error {
		described, err := c.Temporal.ScheduleClient().GetHandle(ctx, record.ScheduleID(name)).Describe(ctx)
		if err == nil {
			times = described.Schedule.Spec
		}
		return err
	})
	if is[*serviceerror.NotFound](err) {
		return nil, nil
	}
	return times, err
}
