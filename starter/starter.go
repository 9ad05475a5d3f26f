// Package starter is the slipway command line: a file for each command.
//
// Results go to stdout, and progress and errors to stderr. A command hands its
// result to app.show and returns; exit.go alone turns that into an exit code.
package starter

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"golang.org/x/term"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/view"
	"github.com/slipway/slipway/worker"
)

// Main runs the command in os.Args and returns its exit code. It uses host when
// no existing Temporal is named. An empty version is taken from the build.
func Main(host worker.Host, version string) int {
	// The runtime exits 2 after a panic that nothing can recover, and 2 means "there are changes".
	debug.SetTraceback("crash")
	forbidCoreDumps()

	// A closed pipe is then a failed write, after which the command still stops its engine and tidies up.
	signal.Ignore(syscall.SIGPIPE)
	interrupts := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		interrupts = append(interrupts, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), interrupts...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	a := &app{
		in: os.Stdin, out: view.NewStream(os.Stdout), log: view.NewStream(os.Stderr),
		interactive: term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())),
		config:      worker.Config{Host: host, Version: versionOf(version)},
	}
	a.connect = a.connectEngine
	return a.run(ctx, os.Args[1:])
}

// app is one run of one command.
type app struct {
	in       io.Reader
	out, log *view.Stream
	// interactive means that somebody is there to be asked.
	interactive bool
	connect     func(context.Context, worker.Config, worker.Role) (*session, error)

	config   worker.Config
	output   outputFormat
	logLevel string

	// detailed is --detailed-exitcode.
	detailed bool
	// full and undeclared are the flags of those names.
	full, undeclared bool
	// reason and ignoreFreeze are too, and go with the command's requests.
	reason       string
	ignoreFreeze bool
	// begun is set once the command line has been understood.
	begun bool
	// document is the result, for -o json and the exit code, and printed says that stdout has its object.
	document result.Document
	printed  bool
	// cleanups run last to first. A context that is done tells them to hurry.
	cleanups []func(context.Context)
}

func (a *app) run(ctx context.Context, args []string) int {
	err := a.execute(ctx, args)
	if !a.begun && err != nil && asksForJSON(args) {
		a.output = jsonOutput // the parser may have given up before it got that far
	}
	code := a.finish(a.explain(ctx, err))

	ctx, hurry := context.WithCancel(ctx)
	defer hurry()
	if _, timedOut := errors.AsType[*stopped](err); timedOut {
		hurry()
	}
	a.cleanUp(ctx, 0)
	return code
}

// cleanUp runs the cleanups, all but so many of the first.
func (a *app) cleanUp(ctx context.Context, keep int) {
	for _, cleanup := range slices.Backward(a.cleanups[keep:]) {
		cleanup(ctx)
	}
	a.cleanups = a.cleanups[:keep]
}

func (a *app) execute(ctx context.Context, args []string) (err error) {
	defer recoverInto(&err)
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...))
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !a.begun {
		return usage("%v", err).WithHint("see `%s --help`", command.CommandPath())
	}
	return err
}

// show makes document the command's result. Unless JSON was asked for, it calls human at once.
func (a *app) show(document result.Document, human func()) {
	a.document = document
	if a.output != jsonOutput {
		human()
	}
}

// announce is show for a command that goes on running.
func (a *app) announce(document result.Document, human func()) {
	if a.show(document, human); a.output == jsonOutput {
		document.Head().FormatVersion = record.FormatVersion
		a.printJSON(document)
	}
}

// printJSON returns how many bytes it has written.
func (a *app) printJSON(object any) int {
	a.printed = true
	return a.out.JSON(object)
}

func (a *app) warnAll(warnings []string) {
	for _, warning := range warnings {
		a.log.Warn("%s", warning)
	}
}
