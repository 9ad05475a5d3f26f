package worker

import (
	"context"

	"go.uber.org/zap"
)

// Host starts a Temporal server in this process.
// worker/embedded provides it, so that no other package compiles the server.
type Host func(context.Context, HostOptions) (Hosted, error)

// HostOptions says where a Host keeps its state and listens.
type HostOptions struct {
	Dir      string // the state directory, which exists and whose lock the caller holds
	Listen   string // loopback address of the gRPC frontend; empty picks a free port
	UIListen string // loopback address of the web UI; empty picks a free port
	NoUI     bool   // for commands that are over before anyone could look
	NoTicks  bool   // for an engine that would skip them: schedules rest, unless somebody asks about one
	Logger   *zap.Logger
}

// Hosted is a running server.
type Hosted struct {
	UI   string // base URL of the web UI, or empty
	Stop func() error
}

// ProfileFile is the Temporal client profile that a running host publishes in its state directory.
const ProfileFile = "temporal.toml"
