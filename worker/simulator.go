package worker

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"go.uber.org/zap"

	"github.com/slipway/slipway/cloud/sim"
)

const (
	// simLock is held by the process that has simState loaded, and whose URL is in simURLFile.
	simLock    = "sim.lock"
	simURLFile = "sim.url"
	simState   = "sim"
)

// simulator is this process's way to the state directory's simulated clouds. It is
// an idle port until a request comes. Then it loads them or, while another process
// has them, forwards to that one, so that all who share a directory see the same clouds.
type simulator struct {
	url    string
	server *http.Server
	config Config
	faults []string

	mu     sync.Mutex
	dir    stateDir
	lock   *flock.Flock // nil unless held
	loaded *sim.Simulator
	closed bool
}

func newSimulator(config Config) (*simulator, error) {
	s := &simulator{
		config: config, faults: strings.Fields(strings.ReplaceAll(os.Getenv("SLIPWAY_SIM_FAULTS"), ",", " ")),
	}
	if len(s.faults) > 0 {
		trial, err := sim.New(sim.Options{Faults: s.faults})
		if err != nil {
			return nil, fmt.Errorf("SLIPWAY_SIM_FAULTS: %w", err)
		}
		if err := trial.Close(); err != nil {
			return nil, err
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot serve the built-in simulator: %w", err)
	}
	s.url, s.server = "http://"+listener.Addr().String(), serveHTTP(listener, s, config.logger().Named("sim"))
	return s, nil
}

func (s *simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	handler, err := s.handler()
	if err != nil {
		http.Error(w, "the built-in simulator cannot start: "+err.Error(), http.StatusInternalServerError)
		return
	}
	handler.ServeHTTP(w, r)
}

func (s *simulator) handler() (http.Handler, error) {
	ours, err := s.claim()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, http.ErrServerClosed
	case !ours:
		return s.forwarder(), nil
	case s.loaded == nil:
		s.loaded, err = sim.New(sim.Options{Dir: s.dir.path(simState), Faults: s.faults})
	}
	return s.loaded, err
}

// claim reports whether the simulated clouds are this process's to serve, and takes them if they are free.
func (s *simulator) claim() (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock != nil || s.closed {
		return !s.closed, nil
	}
	path, err := StateDir(s.config.StateDir)
	if err != nil {
		return false, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return false, err
	}
	s.dir = stateDir(path)
	lock := s.dir.lock(simLock)
	if free, err := lock.TryLock(); !free {
		return false, err
	}
	if err := s.dir.write(simURLFile, []byte(s.url)); err != nil {
		return false, errors.Join(err, lock.Unlock())
	}
	s.lock = lock
	return true, nil
}

// forwarder drops the connection when the other process does or has gone, as a cloud would.
func (s *simulator) forwarder() http.Handler {
	published, _ := os.ReadFile(s.dir.path(simURLFile)) // if it is not there yet, the request fails and is retried
	host := strings.TrimPrefix(strings.TrimSpace(string(published)), "http://")
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: host})
			r.Out.Host = r.In.Host
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:     s.server.ErrorLog,
	}
}

func (s *simulator) close() error {
	err := s.server.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.loaded != nil {
		err = errors.Join(err, s.loaded.Close())
	}
	if s.lock != nil {
		err = errors.Join(err, s.dir.withdraw(simURLFile, []byte(s.url)), s.lock.Unlock())
	}
	return err
}

func serveHTTP(listener net.Listener, handler http.Handler, logger *zap.Logger) *http.Server {
	server := &http.Server{Handler: handler, ErrorLog: zap.NewStdLog(logger), ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("The HTTP server stopped", zap.Error(err))
		}
	}()
	return server
}
