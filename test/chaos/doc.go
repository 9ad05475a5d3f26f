// Package chaos is the fault campaign: the real binary takes batches of clusters
// through their lives while the cloud and the engine fail, and the simulator's
// own view of what happened is the judge. docs/chaos.md describes the method.
//
// It runs on Linux alone, since it mounts file systems and limits the file sizes of a running process.
package chaos
