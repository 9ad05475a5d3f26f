package v1

import (
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/record"
)

// journal is a job's copy of the ledger, and its line to the record. Entries
// wait until one of them must be safe, and then all go in one note, in order.
type journal struct {
	ledger record.Ledger
	unsent record.Note
	// Entries are counted as they are written, as they must be safe, and as they are.
	written, needed, safe int
	err                   error
}

func openJournal(ctx workflow.Context, cluster workflow.Execution) *journal {
	j := &journal{}
	// A note that is on its way is seen through, even if the job is cancelled.
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	workflow.Go(ctx, func(ctx workflow.Context) {
		for j.err == nil {
			_ = workflow.Await(ctx, func() bool { return j.needed > j.safe })
			note, upTo := j.unsent, j.written
			j.unsent = record.Note{}
			if j.err = workflow.SignalExternalWorkflow(ctx, cluster.ID, cluster.RunID, record.NoteSignal, note).Get(ctx, nil); j.err == nil {
				j.safe = upTo
			}
		}
	})
	return j
}

// accept opens the ledger. Nothing is sent to the cloud before the record knows.
func (j *journal) accept(acceptance record.Acceptance) {
	j.ledger, j.unsent.Accepted = acceptance.Ledger, &acceptance
	j.written++
}

func (j *journal) write(entry record.Entry) {
	j.ledger, j.unsent.Entries = j.ledger.With(entry), append(j.unsent.Entries, entry)
	j.written++
}

// secure returns once the record has the first so many entries.
func (j *journal) secure(ctx workflow.Context, entries int) error {
	j.needed = max(j.needed, entries)
	if err := workflow.Await(ctx, func() bool { return j.safe >= entries || j.err != nil }); err != nil {
		return err
	}
	return j.err
}

// close returns what has not been sent, for the job's result to carry.
func (j *journal) close(ctx workflow.Context) record.Note {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	_ = j.secure(ctx, j.needed) // if the record is gone, so is the job
	return j.unsent
}
