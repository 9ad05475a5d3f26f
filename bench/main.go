//go:build linux

// Bench measures the real binary against its targets, and races it against
// OpenTofu. docs/benchmarks.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

type scenario struct {
	name string
	run  func(context.Context, *bench, *line) error
	// waits marks one that mostly waits for the cloud, and so may run beside its like.
	waits bool
}

var scenarios = []scenario{
	{name: "start", run: start},
	{name: "apply-200", run: applyFleet},
	{name: "plan-200", run: planFleet},
	{name: "sink", run: applyWithSink},
	{name: "import-200", run: importFleet},
	{name: "recover", run: recoverFromKill},
	{name: "scale", run: scale},
	{name: "distributed", run: distributed},
	{name: "rollout", run: rollOut},
	{name: "events", run: readEvents},
	{name: "apply-1", run: applyOne, waits: true},
	{name: "faults", run: faults, waits: true},
	{name: "throttle", run: throttle, waits: true},
	{name: "outage", run: outage, waits: true},
	{name: "steady", run: steady, waits: true},
	{name: "replace", run: replaceNodes, waits: true},
}

// patience ends a scenario that hangs.
const patience = 90 * time.Minute

// bench is what the scenarios of one run share.
type bench struct {
	dir, binary string
	seed        uint64
	fraction    float64

	// built is left by whichever of apply-200 and plan-200 runs first.
	built *builtFleet
}

// size is how many clusters stand in for a stated number.
func (b *bench) size(stated int) int { return int(math.Ceil(float64(stated) * b.fraction)) }

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b := &bench{}
	flag.StringVar(&b.binary, "binary", "", "measure this `slipway` instead of a fresh build")
	flag.Uint64Var(&b.seed, "seed", rand.Uint64N(1e6), "decides the cloud's durations and faults")
	flag.Float64Var(&b.fraction, "fraction", 1, "run with this share of each fleet, as a trial that meets no target")
	keep := flag.Bool("keep", false, "keep the state directories and each command's output")
	flag.Parse()
	if !(b.fraction > 0 && b.fraction <= 1) {
		return errors.New("-fraction must be above 0 and at most 1")
	}
	chosen, err := choose(os.Getenv("ONLY"))
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if b.dir, err = os.MkdirTemp("", "slipway-bench-"); err != nil {
		return err
	}
	if !*keep {
		defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	}
	if err := b.build(ctx); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "seed %d, %d cores, %s, in %s\n", b.seed, runtime.NumCPU(), runtime.Version(), b.dir)

	var (
		waiting sync.WaitGroup
		missed  atomic.Int32
	)
	for _, s := range chosen {
		play := func() {
			if !b.play(ctx, s) {
				missed.Add(1)
			}
		}
		if s.waits {
			waiting.Go(play)
		} else {
			play()
		}
	}
	waiting.Wait()
	if missed.Load() > 0 {
		return fmt.Errorf("%d of %d scenarios did not meet their targets", missed.Load(), len(chosen))
	}
	return nil
}

// choose returns the scenarios in a comma-separated list, or all for an empty one.
func choose(only string) ([]scenario, error) {
	var known []string
	for _, s := range scenarios {
		known = append(known, s.name)
	}
	asked := strings.Fields(strings.ReplaceAll(only, ",", " "))
	for _, name := range asked {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no scenario %q; ONLY takes %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return len(asked) > 0 && !slices.Contains(asked, s.name) }), nil
}

func (b *bench) build(ctx context.Context) (err error) {
	if b.binary != "" {
		b.binary, err = filepath.Abs(b.binary)
		return err
	}
	b.binary = filepath.Join(b.dir, "slipway")
	if output, err := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", b.binary, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("go build, which must run in the repository's root: %w\n%s", err, output)
	}
	return nil
}

// play prints a scenario's line, and reports whether it met its targets.
func (b *bench) play(ctx context.Context, s scenario) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	l := &line{name: s.name}
	if err := s.run(ctx, b, l); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", s.name, err)
		l.want(false, "a run without an error")
	}
	l.want(b.fraction == 1, "the stated size")
	fmt.Println(l)
	return len(l.missed) == 0
}
