package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// defaultSpeed makes ten minutes take a second.
const defaultSpeed = 600

// Config has the fields of sim.Options, which documents them.
type Config struct {
	Dir     string
	Cloud   string
	Speed   float64
	Faults  []string
	Latency time.Duration
	Seed    uint64
	Spread  float64
}

// Server serves a set of clouds and the /_sim routes.
type Server struct {
	config  Config
	clouds  []*running
	control http.Handler
	faults  *faultSet
	journal journal
	pace    pace

	closing   chan struct{}
	closeOnce sync.Once
}

// running is a cloud that has started.
type running struct {
	*World
	service Service
	router  router
	limits  []*limiter
	// kube is nil unless the service is a KubeService.
	kube   *kubernetes
	closed bool // under the cloud's lock
}

// New starts the clouds.
func New(config Config, clouds ...Cloud) (*Server, error) {
	switch {
	case !(config.Speed >= 0) || math.IsInf(config.Speed, 0):
		return nil, errors.New("speed must be a positive number")
	case !(config.Spread >= 0 && config.Spread <= 1):
		return nil, errors.New("spread must be from 0 to 1")
	case config.Latency < 0:
		return nil, errors.New("latency cannot be negative")
	}
	config.Speed = cmp.Or(config.Speed, defaultSpeed)
	s := &Server{config: config, faults: newFaultSet(clouds, config.Seed), closing: make(chan struct{})}
	s.journal.calls = map[callKey]callCount{}
	s.pace.random, s.pace.overrides = rand.New(rand.NewPCG(config.Seed, 2)), map[[2]string]time.Duration{}
	s.control = s.controlRoutes()
	if config.Cloud != "" && !slices.Contains(s.faults.clouds, config.Cloud) {
		return nil, unknown("cloud", config.Cloud, s.faults.clouds)
	}
	for _, name := range config.Faults {
		if err := s.faults.add(Rule{Name: name}); err != nil {
			return nil, err
		}
	}
	for _, cloud := range clouds {
		if config.Cloud != "" && cloud.Name != config.Cloud {
			continue
		}
		world := &World{cloud: cloud.Name, server: s}
		service, err := cloud.Start(world)
		if err != nil {
			return nil, fmt.Errorf("starting the %s simulator: %w", cloud.Name, err)
		}
		r := &running{World: world, service: service, router: newRouter(service.Routes())}
		if kubeService, ok := service.(KubeService); ok {
			states, err := Open[kubeState](world, kubeAPI)
			if err != nil {
				return nil, fmt.Errorf("starting the %s simulator: %w", cloud.Name, err)
			}
			r.kube = &kubernetes{world: world, cloud: kubeService, states: states}
		}
		for _, limit := range cloud.Limits {
			r.limits = append(r.limits, &limiter{Limit: limit})
		}
		s.clouds = append(s.clouds, r)
	}
	return s, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	req.Body = http.MaxBytesReader(w, req.Body, maxBody)
	if strings.HasPrefix(req.URL.Path, "/_sim/") {
		s.control.ServeHTTP(w, req)
		return
	}
	if isKube(req) {
		s.serveKube(w, req)
		return
	}
	for _, cloud := range s.clouds {
		if s.config.Cloud != "" || cloud.router.serves(hostOf(req)) {
			cloud.serve(w, req)
			return
		}
	}
	http.Error(w, fmt.Sprintf("no simulated cloud has the host %q; send the cloud's own Host header, or serve one cloud with --cloud", req.Host),
		http.StatusMisdirectedRequest)
}

// Close cuts off the calls that are being delayed and waits for those that are
// acting. Nothing is written after it returns.
func (s *Server) Close() {
	s.closeOnce.Do(func() { close(s.closing) })
	for _, cloud := range s.clouds {
		cloud.mu.Lock()
		cloud.closed = true
		cloud.mu.Unlock()
	}
}

// locked runs f under the cloud's lock, and reports a save that failed in it.
func (r *running) locked(f func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return &Error{Status: http.StatusServiceUnavailable, Cause: Internal, Message: "the simulator has stopped"}
	}
	r.saveErr = nil
	r.kube.catchUp(time.Now())
	r.events, r.longest = nil, 0
	err := f()
	for _, event := range r.events {
		event.Seconds = r.longest.Seconds()
		r.server.journal.record(event)
	}
	r.kube.react(time.Now())
	if err != nil || r.saveErr == nil {
		return err
	}
	return fmt.Errorf("the simulator could not save its state: %w", r.saveErr)
}
