package simulate

import (
	"math/rand/v2"
	"slices"
)

// fault is something that goes wrong, by the name under which it is counted.
type fault string

// The faults of single calls.
const (
	lostReply    fault = "lost reply"
	failsBefore  fault = "5xx before acting"
	failsAfter   fault = "5xx after acting"
	gatewayPage  fault = "gateway's page in place of a reply"
	quotingError fault = "error that quotes its request"
	cutReply     fault = "reply cut short"
	foreignReply fault = "200 that is not JSON"
	slowCall     fault = "call delayed, up to past its timeout"
	false404     fault = "false 404"
	throttled    fault = "throttled call"
	tokensExpire fault = "all tokens revoked"
	outage       fault = "outage of hours"
)

// The faults that the simulator plays for the length of a phase, by its names for them.
const (
	laggingLists fault = "lagging-lists"
	failingNode  fault = "node-failure"
)

// The faults of the engine.
const (
	crash     fault = "crash"
	freeze    fault = "freeze"
	cancel    fault = "cancel"
	terminate fault = "terminate"
	skew      fault = "worker whose clock is off"
)

// rate is how often a fault strikes. Writes are few and are where the danger is, so they fail far more often.
type rate struct {
	fault         fault
	writes, reads float64
}

var callRates = []rate{
	{lostReply, 0.12, 0.003},
	{failsBefore, 0.05, 0.003},
	{failsAfter, 0.08, 0},
	{gatewayPage, 0.01, 0.002},
	{quotingError, 0.04, 0},
	{cutReply, 0.04, 0.003},
	{foreignReply, 0.02, 0.002},
	{slowCall, 0.1, 0.001},
	{false404, 0.02, 0.015},
	{throttled, 0.02, 0.003},
	{tokensExpire, 0.02, 0.001},
	{outage, 0.005, 0.0001},
}

// engineRates hold for each moment of a write, and for each read.
var engineRates = []rate{
	{crash, 0.05, 0.001},
	{freeze, 0.025, 0.0005},
	{cancel, 0.01, 0.0003},
	{terminate, 0.01, 0.0003},
}

// moment is where in its work a fault finds a worker.
type moment string

const (
	beforeAnnouncing moment = "before a write is announced"
	beforeWriting    moment = "between a write's announcement and the write"
	afterWriting     moment = "between a write and its reply"
	beforeRecording  moment = "between a write's reply and its record"
	afterRecording   moment = "after a write's record"
	beforeCompleting moment = "before an activity's result is stored"
	reading          moment = "during a read"
)

// weather is the faults that are on during one phase.
type weather []fault

// forecast brings each fault to half of the phases.
func forecast(random *rand.Rand) (on weather) {
	all := weather{laggingLists, failingNode, skew}
	for _, r := range slices.Concat(callRates, engineRates) {
		all = append(all, r.fault)
	}
	return slices.DeleteFunc(all, func(fault) bool { return random.IntN(2) == 0 })
}

// draw returns the fault that strikes, or "".
func (w weather) draw(random *rand.Rand, rates []rate, writes bool) fault {
	left := random.Float64()
	for _, r := range rates {
		chance := r.reads
		if writes {
			chance = r.writes
		}
		if left -= chance; left < 0 {
			if slices.Contains(w, r.fault) {
				return r.fault
			}
			break
		}
	}
	return ""
}
