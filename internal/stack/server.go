//go:build unix

package stack

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// Server is a process that can be stopped and started again.
type Server struct {
	log     string
	command func() *exec.Cmd
	ready   func() bool
	// quit is the signal that stops it without ceremony.
	quit syscall.Signal

	process *os.Process
	ended   chan struct{}
}

// Start returns once the server is ready.
func (s *Server) Start(ctx context.Context) error {
	// Temporal may give up at its start while it still sees its former self in the membership table.
	const mostStarts, patience = 3, 10 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for starts := 0; !s.running() || !s.ready(); {
		if !s.running() {
			if starts++; starts > mostStarts {
				return fmt.Errorf("a server keeps exiting. %s", s.Log())
			}
			if err := s.launch(); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("a server is not ready: %w. %s", ctx.Err(), s.Log())
		case <-time.After(250 * time.Millisecond):
		}
	}
	return nil
}

func (s *Server) launch() error {
	log, err := os.OpenFile(s.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }() // the process has its own copy
	cmd, ended := s.command(), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	s.process, s.ended = cmd.Process, ended
	go func() {
		defer close(ended)
		_ = cmd.Wait() // it is meant to be killed
	}()
	return nil
}

func (s *Server) running() bool {
	select {
	case <-s.ended:
		return false
	default:
		return s.ended != nil
	}
}

// Stop ends the server as a crash would.
func (s *Server) Stop() {
	if s.running() {
		_ = s.process.Signal(s.quit) // it may have ended just now
		<-s.ended
	}
}

// PID is that of the server's latest process.
func (s *Server) PID() int { return s.process.Pid }

// Log quotes the end of the server's log.
func (s *Server) Log() string {
	const tail = 6000
	log, err := os.ReadFile(s.log)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s ends:\n%s", s.log, log[max(0, len(log)-tail):])
}

var lastPort = 20_000 + rand.IntN(10_000)

// FreePort stays below the ports that the kernel hands out, so that a restarted server
// finds its own still free. PostgreSQL's schema has no room for higher ones either.
func FreePort() (string, error) {
	for lastPort < 32_000 {
		lastPort++
		port := strconv.Itoa(lastPort)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", errors.New("no port is free")
}
