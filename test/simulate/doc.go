// Package simulate takes clusters through faulted life cycles on a virtual clock: the real planner, step loop,
// adapters and simulators in one process, at the default timing. docs/simulate.md describes it.
package simulate
