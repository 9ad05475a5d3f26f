package starter

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/view"
	"github.com/slipway/slipway/worker"
)

const exitInterrupted = 130

var exitCodes = map[result.Standing]int{
	result.Done: 0, result.Failed: 1, result.Changes: 2, result.Refused: 3, result.Incomplete: 4,
}

// The codes of the errors that the command line raises itself.
const (
	codeUsage       = "usage"
	codeSpec        = "spec"
	codeEngine      = "engine"
	codeDeclined    = "declined"
	codeInterrupted = "interrupted"
	codeUnfinished  = "unfinished"
	codeSuspended   = "suspended"
)

func usage(format string, args ...any) *cloud.Error {
	return &cloud.Error{Class: cloud.Invalid, Code: codeUsage, Message: fmt.Sprintf(format, args...)}
}

// recoverInto, when deferred, turns a panic into an error.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = result.Crash(cause)
	}
}

// stopped is a command that left jobs unfinished: by an interrupt, or because --timeout passed.
type stopped struct {
	// what became of the jobs, and how to go on.
	what, hint string
}

func (s *stopped) Error() string { return s.what }

// explain gives any error of a command its class, its code and a way forward.
func (a *app) explain(ctx context.Context, err error) (header result.Header) {
	halt, halted := errors.AsType[*stopped](err)
	problems, badSpec := errors.AsType[spec.Problems](err)
	classified, isClassified := errors.AsType[*cloud.Error](err)
	switch {
	case err == nil:
	case halted && ctx.Err() == nil:
		header.Error = &cloud.Error{
			Class: cloud.Timeout, Code: codeUnfinished, Message: "--timeout has passed; " + halt.what, Hint: halt.hint,
		}
	case halted:
		header.Error = &cloud.Error{
			Class: cloud.Cancelled, Code: codeInterrupted, Message: "interrupted; " + halt.what, Hint: halt.hint,
		}
	case ctx.Err() != nil:
		header.Error = &cloud.Error{
			Class: cloud.Cancelled, Code: codeInterrupted, Message: "interrupted",
			Hint: "run the same command again to go on",
		}
	case errors.Is(err, worker.ErrBusy):
		header.Error = record.Refusal(record.CodeBusy, "%v", err)
	case isClassified && !badSpec:
		header.Error = classified
	case badSpec:
		header.Problems = problems
		header.Error = &cloud.Error{Class: cloud.Invalid, Code: codeSpec, Message: err.Error()}
	default:
		header.Error = &cloud.Error{Class: cloud.Transient, Code: codeEngine, Message: err.Error()}
	}
	return header
}

// finish prints what is still owed, and decides the exit code.
func (a *app) finish(header result.Header) int {
	document := a.document
	if document == nil {
		document = result.NewReport("")
	}
	switch {
	case header.Problems != nil:
		a.log.Problems(header.Problems)
		a.log.Error(&cloud.Error{Message: view.Count(len(header.Problems), "problem") + " in the input"})
	case header.Error != nil:
		a.log.Error(header.Error)
	}
	if a.output == jsonOutput && !a.printed && (a.document != nil || header.Error != nil) {
		header.FormatVersion = record.FormatVersion
		*document.Head() = header
		a.printJSON(document)
	}

	standing := document.Standing()
	if standing == result.Changes && !a.detailed {
		standing = result.Done
	}
	switch err := header.Error; {
	case err == nil:
	case err.Code == codeInterrupted:
		return exitInterrupted
	case err.Code == codeUnfinished:
		standing = max(standing, result.Incomplete)
	default:
		standing = max(standing, result.StandingOf(err))
	}
	if err := a.out.Err(); err != nil {
		a.log.Error(&cloud.Error{Message: "cannot write the result: " + err.Error()})
		standing = result.Failed
	}
	return exitCodes[standing]
}
