package step

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/calls"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
)

// Attempt is one try at a step, as whatever retries it sees it.
type Attempt interface {
	// Announce stores that a write is about to leave, and returns a recent time at which
	// the attempt had not been given up for dead. The write leaves soon after that, or never.
	Announce(ctx context.Context, progress Progress) (alive time.Time, err error)
	// Report hears of the progress after each write and each look. Its error ends the attempt.
	Report(progress Progress) error
	// Ran returns how long the attempt has run since it was last asked.
	Ran() time.Duration
}

// stalled is an error that the cloud reports of a resource rather than of a request. It may pass.
type stalled struct{ cause *cloud.Error }

func (s stalled) Error() string { return s.cause.Error() }
func (s stalled) Unwrap() error { return s.cause }

// Run takes a step on from its progress: write, wait, diagnose, and again. It returns nil once the
// task's part is done. Progress.Retry says whether, and when, to call it again after an error.
func (s *Session) Run(ctx context.Context, task *Task, attempt Attempt) error {
	progress := &task.Progress
	if progress.Streak > 0 && progress.LastRetry != nil && progress.LastRetry.Class == cloud.Parked {
		if err := s.sitOut(ctx); err != nil {
			return err
		}
	}
	for !progress.Done {
		var err error
		switch {
		case progress.Next != nil && task.Part == UntilWrite:
			return nil
		case progress.Next != nil:
			err = s.write(ctx, task, attempt)
		case task.Part == OneWrite:
			return nil
		case progress.Broken != nil:
			err = s.diagnose(ctx, task)
		default:
			err = s.await(ctx, task, attempt)
		}
		if task.HoldsLane && progress.Next != nil && lacksCapacity(err) {
			return nil
		}
		if err != nil {
			return err
		}
		progress.Streak = 0
	}
	progress.Waiting, progress.Since = "", time.Time{}
	return nil
}

func lacksCapacity(err error) bool {
	return cloud.Is(err, cloud.Quota) || cloud.Is(err, cloud.Capacity)
}

// write sends the write that is due, unless a fresh look shows that it is under way, done or no longer the thing to do.
func (s *Session) write(ctx context.Context, task *Task, attempt Attempt) error {
	progress := &task.Progress
	write, looked := *progress.Next, time.Now()
	progress.WaitFor("the cloud to accept: " + write.String())
	move, err := s.decide(cloud.Since(ctx, looked), task)
	if err != nil {
		return err
	}
	if move.Write == nil || idOf(*move.Write) != idOf(write) || s.held(*progress, move, looked) != "" {
		progress.Next, progress.Done = nil, move.Done && !move.Unproven
		return nil
	}
	write = *move.Write // it may name other nodes than when it fell due
	alive, err := attempt.Announce(ctx, *progress)
	err = cmp.Or(ctx.Err(), err)
	if err != nil {
		return err
	}

	// A write in flight is seen through, so that a cancelled job knows its outcome.
	ctx, sending := cloud.SendBy(context.WithoutCancel(ctx), alive.Add(time.Duration(s.Timing().Send)))
	id, err := s.send(cloud.Since(ctx, time.Now()), task, write)
	_, again := progress.last(write)
	if err == nil || sending.MayHaveActed() {
		progress.took(move.Drain)
	}
	if err != nil {
		// A cloud may begin to build a cluster and yet answer that its name is taken.
		began := !again && write.Op == plan.CreateCluster && !s.in.Traits.ClusterBornMarked &&
			cloud.Is(err, cloud.Conflict)
		// Even a write that is safe to repeat must not be overtaken, since it may undo those that follow it.
		if write.Once && sending.MayHaveActed() || sending.TimedOut() || began {
			progress.note(write, time.Now(), true)
		}
		return progress.writeFailed(cloud.AsError(s.outward(err)))
	}

	if !again && move.Stall == nil {
		progress.advance()
	}
	progress.note(write, time.Now(), false)
	progress.Next, progress.FailedWrite, progress.Past = nil, nil, progress.Past.After(write)
	if id != "" {
		item := s.in.Ledger.With(record.Entry{Items: progress.Items}).Items[write.Key]
		item.ID = id
		progress.learn(map[string]*record.Item{write.Key: &item})
	}
	progress.WaitFor("the cloud to " + write.String())
	return attempt.Report(*progress)
}

func (p *Progress) writeFailed(failure *cloud.Error) error {
	switch {
	case failure.Advanced:
		p.advance()
		p.Streak, p.FailedWrite = 0, nil
	case lacksCapacity(failure):
		p.Stall = failure
	case failure.Class != cloud.Waiting:
		p.FailedWrite = failure
	}
	return failure
}

// await polls until the step is done, or needs another write or a diagnosis.
func (s *Session) await(ctx context.Context, task *Task, attempt Attempt) error {
	progress, timing := &task.Progress, s.Timing()
	pace := pace{conn: s.conn, began: time.Now()}
	defer pace.share(false)
	var gap time.Duration
	if progress.wroteWithin(timing.Poll) && !progress.replacedNodeLast() {
		gap = time.Duration(timing.Poll) // nothing is ready the moment that it was asked for
	}
	for {
		if err := cloud.Sleep(ctx, gap); err != nil {
			return err
		}
		since := time.Now().Add(-gap / 2)
		look, ownCalls := calls.Count(cloud.Since(ctx, since))
		move, err := s.decide(look, task)
		if err != nil {
			return err
		}
		progress.Streak = 0
		if move.OutsideWindow {
			return s.awaitWindow(ctx, task, attempt)
		}
		waiting, err := s.follow(progress, move, since)
		if waiting == "" {
			return err
		}
		progress.WaitFor(waiting)
		if err != nil {
			return err
		}

		// The deadline must have passed before the look that has just ended began.
		if deadline := time.Duration(timing.Step); progress.Spent > deadline {
			return progress.TimedOut(deadline)
		}
		progress.spend(attempt.Ran())
		if err := attempt.Report(*progress); err != nil {
			return err
		}
		pace.share(ownCalls.Load() == 0)
		gap = pace.gap(time.Now())
	}
}

// follow enters a move in the progress. It returns what there is to wait for, or "" once the wait is over.
func (s *Session) follow(progress *Progress, move plan.Move, looked time.Time) (waiting string, err error) {
	stall := func() (string, error) {
		progress.Stall = s.conn.Scrub(move.Stall)
		return cmp.Or(s.conn.Redact(move.Wait), awaited(move.Stall)), stalled{progress.Stall}
	}
	if move.Stall != nil && len(progress.Sent) > 0 && !progress.Told {
		// Why the last write did not help is said before another is sent.
		progress.Told = true
		return stall()
	}
	waiting = s.conn.Redact(move.Wait)
	if move.Write == nil {
		progress.FailedWrite = nil // it acted after all, or is no longer needed
	} else {
		waiting = s.held(*progress, move, looked)
		if waiting == "" && !progress.overdue(s.Timing(), *move.Write) {
			progress.Next = move.Write
			return "", nil
		}
	}
	switch {
	case move.Done && move.Unproven && progress.wroteWithin(s.Timing().Settle):
		return "the dropped values to go back to their defaults", nil
	case move.Done && progress.statusMayLag(s.Timing()):
		return awaitedStatus, nil
	case move.Done:
		progress.Done = true
		return "", nil
	case move.Broken != nil:
		move.Broken.Cause = s.conn.Scrub(move.Broken.Cause)
		progress.Broken = move.Broken
		return "", nil
	case move.Stall != nil:
		return stall()
	case waiting == "":
		return "the cloud to act on: " + move.Write.String(), nil
	}
	return waiting, nil
}

const awaitedStatus = "the addon's status to catch up with its update"

// awaited words a stall as what the step waits for.
func awaited(stall *cloud.Error) string {
	if lacksCapacity(stall) {
		return string(stall.Class)
	}
	return "the cloud to get past what it objects to"
}

// decide looks, and returns the move that the step needs now. It updates the task's progress.
func (s *Session) decide(ctx context.Context, task *Task) (plan.Move, error) {
	progress := &task.Progress
	s.in.Ledger = task.Ledger.With(record.Entry{Items: progress.Items})
	// Until one of our creates has left, the intent gives no claim on a namesake.
	if progress.Settled(s.Timing()).IsZero() {
		s.in.Ledger.Intents = nil
	}
	if err := s.guarded(ctx, func() error { return s.look(ctx, *task) }); err != nil {
		return plan.Move{}, err
	}
	if task.Step.Drains {
		if err := s.lookAtKubernetes(ctx); err != nil {
			return plan.Move{}, err
		}
	}
	s.in.WindowClosed = isClosed(task.Step.Window)

	move, err := s.next(ctx, task)
	if err != nil {
		return plan.Move{}, err
	}
	if s.failedAnew(*progress, move.Write) {
		progress.Past.Mending = slices.DeleteFunc(slices.Clone(progress.Past.Mending), func(id string) bool {
			return id == move.Write.Node
		})
		move = plan.Next(s.in, task.Step, progress.Past)
	}
	progress.learn(move.Items)
	s.forgetRebuilds(progress)
	if move.Nodes != nil {
		if progress.Nodes != nil && move.Nodes.Ready > progress.MostReady {
			progress.advance()
		}
		progress.Nodes, progress.MostReady = cmp.Or(move.Share, move.Nodes), max(progress.MostReady, move.Nodes.Ready)
	}
	if move.Recovering {
		progress.Past.Mending = nil
	}
	if move.Fail != nil {
		return move, s.conn.Scrub(move.Fail)
	}
	return move, nil
}

// failedAnew reports whether a write would reinstall a node that was reinstalled
// long enough ago to show. Its id is the same, but its failure is another.
func (s *Session) failedAnew(progress Progress, write *plan.Write) bool {
	if write == nil || write.Op != plan.ReplaceNode || !s.in.Traits.ReinstallsNodes {
		return false
	}
	sent, again := progress.last(*write)
	return again && !sent.Unanswered && time.Since(sent.At) > time.Duration(s.Timing().Settle)
}

// held says what a write has to wait for, or is empty if it may be sent. The
// look that called for it began at looked, which must be after any settle time.
func (s *Session) held(progress Progress, move plan.Move, looked time.Time) string {
	timing := s.Timing()
	sent, again := progress.last(*move.Write)
	switch {
	case again && sent.Unanswered && s.in.Traits.RetryTokens && slices.Contains(underToken, sent.Op):
		return ""
	case again && sent.Once && !sent.Unanswered:
		return "the cloud to show what it accepted: " + sent.Write
	case again && sent.Unanswered && looked.Sub(sent.At) < time.Duration(timing.Settle):
		return "an unanswered write to show or settle: " + sent.Write
	case move.Write.Op == plan.UpdateAddon && progress.statusMayLag(timing):
		return awaitedStatus
	case move.Stall != nil && progress.wroteWithin(timing.SlowRetry):
		return "the time to try again: " + move.Write.String()
	case again && move.Stall == nil && time.Since(sent.At) < time.Duration(timing.Settle):
		return "the cloud to show what it accepted: " + sent.Write
	}
	return ""
}

// underToken are the writes on which a cloud with RetryTokens acts once, however often they are sent.
var underToken = []plan.Op{plan.CreateCluster, plan.CreatePool, plan.InstallAddon, plan.ReplaceNode, plan.UpgradeNode}

// overdue reports whether sending a write would only repeat one that has not helped within the deadline.
func (p Progress) overdue(timing cloud.Timing, write plan.Write) bool {
	return len(p.Sent) > 0 && p.Sent[len(p.Sent)-1].Op == write.Op && p.Spent > time.Duration(timing.Step)
}

// diagnose explains the task's failure. Unless a repair would be in vain, it clears the way for one.
func (s *Session) diagnose(ctx context.Context, task *Task) error {
	progress := &task.Progress
	broken := progress.Broken
	findings := []string{broken.Cause.Error()}
	s.in.Ledger = task.Ledger.With(record.Entry{Items: progress.Items})

	err := s.guarded(ctx, func() error {
		if record.SubjectOf(broken.Key).Pool == "" {
			return nil
		}
		pool, err := s.pools(broken.Key).find(ctx, s.in.Ledger.Items[broken.Key], false)
		if err != nil || pool == nil {
			return err
		}
		more, err := s.provider.Diagnose(ctx, s.clusterID(), *pool)
		findings = append(findings, more...)
		return err
	})
	if err == nil || cloud.Is(err, cloud.Invalid) {
		progress.Findings = s.redactAll(slices.Compact(findings))
	}
	if err != nil {
		return err
	}
	progress.Broken, progress.Past.Mending = nil, broken.IDs
	progress.Past.Rounds++
	return nil
}
