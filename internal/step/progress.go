package step

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Progress is all that an activity hands to the job, as its result, or to its own next attempt, as its heartbeat.
type Progress struct {
	record.Activity
	// Next is the write that is due.
	Next *plan.Write `json:"next,omitempty"`
	// Broken is a failure that is yet to be diagnosed.
	Broken *plan.Broken `json:"broken,omitempty"`
	Done   bool         `json:"done,omitempty"`
	// Items is what the ledger has yet to learn.
	Items map[string]*record.Item `json:"items,omitempty"`

	Past plan.Past `json:"past,omitzero"`
	// Sent holds the latest writes, oldest first.
	Sent []Sent `json:"sent,omitempty"`
	// Cordons are by the name of the Node.
	Cordons map[string]Cordon `json:"cordons,omitempty"`
	// Sending is in an attempt's heartbeat while its write may leave. Found there, it means that the attempt died.
	Sending bool `json:"sending,omitempty"`

	// Spent is how long the step has gone without progress while an engine ran.
	Spent time.Duration `json:"spent,omitempty"`
	// MostReady is the most nodes that were ready at once. Each further one is progress.
	MostReady int `json:"mostReady,omitempty"`
	// Parked is how long the step has sat out outages, which Spent leaves out.
	Parked time.Duration `json:"parked,omitempty"`
	// Streak counts the latest attempts that failed alike.
	Streak int `json:"streak,omitempty"`
	// Stall is what the cloud has lacked or objected to since the step last made progress.
	Stall *cloud.Error `json:"stall,omitempty"`
	// FailedWrite is why the last write failed, until one succeeds.
	FailedWrite *cloud.Error `json:"failedWrite,omitempty"`
	// Told means that a stall was reported since the last write.
	Told bool `json:"told,omitempty"`
	// Shown is what the job was last told for its details in the web UI.
	Shown Shown `json:"shown,omitzero"`
	// Stuck means that the event log has heard that the step makes no progress.
	Stuck bool `json:"stuck,omitempty"`

	// advanced is when this attempt last made progress.
	advanced time.Time
}

// Shown identifies the last news that a step gave its job.
type Shown struct {
	Digest uint32    `json:"digest"`
	At     time.Time `json:"at"`
	Count  int       `json:"count"`
}

// Sent is a write that left, or may have.
type Sent struct {
	Op plan.Op `json:"op"`
	// ID tells the write from the step's others. The first release left it out, and compared Write.
	ID string `json:"id,omitempty"`
	// Write describes it.
	Write string    `json:"write"`
	At    time.Time `json:"at"`
	Once  bool      `json:"once,omitempty"`
	// Unanswered means that the outcome is unknown.
	Unanswered bool `json:"unanswered,omitempty"`
}

// idOf is a stored format: a job in flight would send a write again if its id changed.
func idOf(write plan.Write) string {
	parts := []string{string(write.Op), write.Key, write.Zone, write.Node, strings.Join(write.Fields, ","), write.From}
	return strings.Join(parts, "|")
}

func (p *Progress) note(write plan.Write, at time.Time, unanswered bool) {
	const kept = 16
	p.Told = false
	p.Past = p.Past.AfterMaybe(write)
	p.Sent = append(slices.Clone(p.Sent[max(0, len(p.Sent)-kept+1):]), Sent{
		Op: write.Op, ID: idOf(write), Write: write.String(), At: at.UTC(), Once: write.Once, Unanswered: unanswered,
	})
}

func (p Progress) last(write plan.Write) (Sent, bool) {
	for _, sent := range slices.Backward(p.Sent) {
		if sent.ID == idOf(write) || sent.ID == "" && sent.Write == write.String() {
			return sent, true
		}
	}
	return Sent{}, false
}

func (p Progress) wroteWithin(d spec.Duration) bool {
	return len(p.Sent) > 0 && time.Since(p.Sent[len(p.Sent)-1].At) < time.Duration(d)
}

// replacedNodeLast reports whether the latest write was for one node of a batch, whose others need not wait for it.
func (p Progress) replacedNodeLast() bool {
	return len(p.Sent) > 0 && p.Sent[len(p.Sent)-1].Op == plan.UpgradeNode
}

// statusMayLag reports whether an addon has just been sent values that no read shows. Only its status
// tells of that update, and may still be the one from before it.
func (p Progress) statusMayLag(timing cloud.Timing) bool {
	const polls = 12
	return p.wroteWithin(polls*timing.Poll) && p.Sent[len(p.Sent)-1].Op == plan.UpdateAddon && len(p.Past.Unseen) > 0
}

func (p *Progress) learn(items map[string]*record.Item) {
	if len(items) > 0 {
		learnt := map[string]*record.Item{}
		maps.Copy(learnt, p.Items)
		maps.Copy(learnt, items)
		p.Items = learnt
	}
}

// advance gives the step its whole deadline again.
func (p *Progress) advance() { p.Spent, p.Stall, p.advanced = 0, nil, time.Now() }

// spend counts against the deadline the time that has just passed, less what came before the last progress.
func (p *Progress) spend(ran time.Duration) { p.Spent += min(ran, time.Since(p.advanced)) }

// WaitFor says what the step waits for, and since when. A stall is one wait, however often it is tried again.
func (p *Progress) WaitFor(what string) {
	if p.Since.IsZero() || what != p.Waiting && p.Stall == nil {
		p.Since = time.Now().UTC().Truncate(time.Second)
	}
	p.Waiting = what
}

// Doubt records that an attempt died, and may have sent the write that was due at any time up to now.
func (p *Progress) Doubt(now time.Time) {
	if p.Next != nil {
		p.note(*p.Next, now, true)
	}
}

// Resume takes up the progress that an earlier attempt left in its heartbeat.
func (p *Progress) Resume(now time.Time) {
	if p.Sending {
		p.Doubt(now)
	}
	p.Sending = false
}

// creating reports whether the next write makes something under a name.
func (p Progress) creating() bool {
	return p.Next != nil && (p.Next.Op == plan.CreateCluster || p.Next.Op == plan.CreatePool)
}

// Settled returns when the step's unsafe writes will have shown. It is zero if none may have left.
func (p Progress) Settled(timing cloud.Timing) (at time.Time) {
	for _, sent := range p.Sent {
		if sent.Once {
			at = sent.At.Add(time.Duration(timing.Settle))
		}
	}
	return at
}
