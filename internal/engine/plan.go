package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

const (
	batchClusters = 200
	// batchesInFlight holds for each account and region, so that a slow one holds back no other.
	batchesInFlight = 2
	// clustersInFlight holds for all of them together, or a fleet in many accounts would be in the workers all at once.
	clustersInFlight = 5 * batchesInFlight * batchClusters
)

// Plan returns a preview for each goal, in order. It calls progress, if that is not nil, with how many are done.
func (c Client) Plan(ctx context.Context, goals []record.Goal, progress func(done int)) ([]record.Preview, error) {
	var (
		previews = make([]record.Preview, len(goals))
		mu       sync.Mutex
		done     int
		room     = semaphore.NewWeighted(clustersInFlight)
	)
	// planSome plans as much of a batch as one result holds, and returns the rest.
	planSome := func(ctx context.Context, batch []int) ([]int, error) {
		if err := room.Acquire(ctx, int64(len(batch))); err != nil {
			return nil, err
		}
		defer room.Release(int64(len(batch)))
		part := make([]record.Goal, len(batch))
		for i, index := range batch {
			part[i] = goals[index]
		}
		summary := fmt.Sprintf("Plan to %s %s", part[0].Kind, part[0].Name)
		if len(part) > 1 {
			summary += fmt.Sprintf(" and %d more", len(part)-1)
		}
		planned, err := read[[]record.Preview](ctx, c, record.PlanWorkflow, summary, part)
		if err != nil {
			return nil, err
		}
		mu.Lock()
		defer mu.Unlock()
		for i, preview := range planned {
			if refusal := misread(part[i], preview); refusal != nil {
				preview = record.Preview{Name: preview.Name, Account: preview.Account, Error: refusal}
			}
			previews[batch[i]] = preview
		}
		done += len(planned)
		if progress != nil {
			progress(done)
		}
		return batch[len(planned):], nil
	}

	places, planning := errgroup.WithContext(ctx)
	for _, batches := range batchesOf(goals) {
		places.Go(func() error {
			var place errgroup.Group
			place.SetLimit(batchesInFlight)
			for _, batch := range batches {
				place.Go(func() (err error) {
					for len(batch) > 0 && err == nil {
						batch, err = planSome(planning, batch)
					}
					return err
				})
			}
			return place.Wait()
		})
	}
	if err := places.Wait(); err != nil {
		return nil, err
	}
	return previews, c.noteSchedules(ctx, goals, previews)
}

// noteSchedules gives a job to each cluster that is as declared but for its schedule, which its record
// knows nothing of.
func (c Client) noteSchedules(ctx context.Context, goals []record.Goal, previews []record.Preview) error {
	var current []spec.Cluster
	for i, preview := range previews {
		if preview.Current && goals[i].Spec != nil {
			current = append(current, *goals[i].Spec)
		}
	}
	faults, err := c.ScheduleFaults(ctx, current)
	for i := range previews {
		if preview := &previews[i]; faults[preview.Name] != "" {
			preview.Current, preview.Warnings = false, append(preview.Warnings, faults[preview.Name])
		}
	}
	return err
}

// batchesOf groups the goals' indexes by where they read, since a batch shares its list calls.
func batchesOf(goals []record.Goal) map[record.Search][][]int {
	batches, room := map[record.Search][][]int{}, map[record.Search]int{}
	for i, goal := range goals {
		where := cmp.Or(goal.Spec, &spec.Cluster{}).Spec
		place := record.Search{Cloud: where.Cloud, Account: where.Account, Region: where.Region}
		size := max(payload.Size(goal), payload.MaxGoals/batchClusters)
		if size > room[place] {
			batches[place], room[place] = append(batches[place], nil), payload.MaxGoals
		}
		last := &batches[place][len(batches[place])-1]
		*last, room[place] = append(*last, i), room[place]-size
	}
	return batches
}
