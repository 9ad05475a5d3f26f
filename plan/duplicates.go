package plan

import (
	"fmt"

	"github.com/slipway/slipway/record"
)

// Duplicate is a cluster or a pool that has our marker or one of our names, and is not the one that we manage.
type Duplicate struct {
	// Pool is false for a cluster.
	Pool            bool
	ID, Name, Owner string
}

func (d Duplicate) describe(owner string) string {
	kind, whose := "cluster", identity{marker: d.Owner}.whose()
	if d.Pool {
		kind = "pool"
	}
	if d.Owner == owner {
		whose = "it carries our marker"
	}
	return fmt.Sprintf("there is another %s named %q (%s), and %s", kind, d.Name, d.ID, whose)
}

// reportDuplicates warns of each, since a plan that is empty would otherwise hide what somebody pays for.
func (b *builder) reportDuplicates() {
	if b.DuplicatesErr != nil {
		b.warn("duplicates and undeclared pools could not all be looked for: %s", b.DuplicatesErr)
	}
	for _, duplicate := range b.Duplicates {
		fate := "it is left alone"
		if duplicate.Owner == b.Owner {
			fate = "it is not managed: delete it in the cloud, or it stays until a destroy"
		}
		b.warn("%s; %s", duplicate.describe(b.Owner), fate)
	}
}

// destroyDuplicates deletes the duplicates that are ours. The cluster's own step takes the pools among them.
func (b *builder) destroyDuplicates() {
	if b.DuplicatesErr != nil {
		b.unknown(record.ClusterStep, b.DuplicatesErr)
	}
	for _, duplicate := range b.Duplicates {
		switch what := duplicate.describe(b.Owner); {
		case duplicate.Pool:
			b.warn("%s; it goes with the cluster", what)
		case duplicate.Owner != b.Owner:
			b.warn("%s; it is left alone", what)
		default:
			key := record.ClusterStep + "/" + duplicate.ID
			b.entry.Items[key] = &record.Item{ID: duplicate.ID, Name: duplicate.Name}
			b.add(Step{Step: record.Step{
				ID: key, Action: record.Delete, Disruptive: true, Target: duplicate.ID,
				Note: fmt.Sprintf("a duplicate named %q, which carries our marker; %s",
					duplicate.Name, b.deletionNote()),
			}})
		}
	}
}

// dropDuplicates lets go of what a destroy that was given up had entered in the ledger.
func (b *builder) dropDuplicates() {
	for key := range b.Ledger.Items {
		if key != record.ClusterStep && record.SubjectOf(key) == (record.Subject{}) {
			b.drop(key)
		}
	}
}
