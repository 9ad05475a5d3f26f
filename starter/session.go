package starter

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/fleet"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/worker"
)

// client is what commands ask of engine.Client.
type client interface {
	fleet.Jobs
	rollouts
	eventLog
	Plan(ctx context.Context, goals []record.Goal, progress func(done int)) ([]record.Preview, error)
	Submit(ctx context.Context, goal record.Goal, approval record.Approval) (record.Admission, error)
	Cancel(ctx context.Context, name string) (*record.Job, error)
	Records(ctx context.Context, names []string) ([]record.Record, error)
	Lookups(ctx context.Context, names []string) ([]engine.Lookup, error)
	Confirm(ctx context.Context, name string, job record.Job) error
	CheckSpecs(ctx context.Context, specs []spec.Cluster) ([]*cloud.Error, error)
	CheckServer(ctx context.Context) (string, error)
	ScheduleFaults(ctx context.Context, applied []spec.Cluster) (map[string]string, error)
	List(ctx context.Context) ([]engine.Status, error)
	Reconcile(ctx context.Context, name string) (record.Verdict, error)
	Pause(ctx context.Context, name, reason string, length time.Duration) (record.Summary, error)
	Freeze(ctx context.Context, name, reason string, length time.Duration) (record.Summary, error)
	Resume(ctx context.Context, name string) (record.Summary, error)
	Import(ctx context.Context, rec record.Record) error
	Discover(ctx context.Context, search record.Search) ([]record.Discovered, error)
	Doctor(ctx context.Context, searches []record.Search) ([]record.Probe, error)
	Sinks(ctx context.Context, test bool) ([]notify.Status, error)
}

// connection is what they ask of worker.Engine.
type connection interface {
	Work(names ...string) error
	Kubeconfig(ctx context.Context, rec record.Record) ([]byte, error)
	Close(ctx context.Context) error
}

// session is a command's hold on an engine.
type session struct {
	client
	connection
	name, by string
	ui       result.UI
	// hosted means that jobs stop when this command does, and lasting that they outlive every command.
	hosted, lasting bool
	// warnings, if set, returns those that have come up since it was last called.
	warnings func() []string
}

// keepsUI reports whether a link will outlast the command: a one-command engine's web UI ends with it.
func (s *session) keepsUI() bool { return s.lasting || !s.hosted }

func (a *app) connectEngine(ctx context.Context, config worker.Config, role worker.Role) (*session, error) {
	e, err := worker.Connect(ctx, config, role)
	if err != nil {
		return nil, err
	}
	if e.FirstRelease && a.reason != "" {
		a.log.Warn("the worker is older than this command, and keeps no --reason but that of a pause")
	}
	by := whoami()
	return &session{
		client: engine.Client{
			Temporal: e.Client, Namespace: e.Namespace, By: by, FirstRelease: e.FirstRelease, Reports: &engine.Reports{},
			Reason: a.reason, IgnoreFreeze: a.ignoreFreeze,
		},
		connection: e,
		name:       e.Name, by: by, ui: result.UI{URL: e.UI, Namespace: e.Namespace}, hosted: e.Hosted, lasting: e.Lasting,
		warnings: func() (fresh []string) {
			fresh, e.Warnings = e.Warnings, nil
			return fresh
		},
	}, nil
}

// whoami is who a record names as having asked. It informs, and proves nothing.
func whoami() string {
	if name := os.Getenv("SLIPWAY_USER"); name != "" {
		return name
	}
	name := "somebody"
	if current, err := user.Current(); err == nil {
		name = cmp.Or(current.Username, name)
	}
	if host, err := os.Hostname(); err == nil {
		name += "@" + host
	}
	return name
}

// open reaches the engine, and holds it until the command ends.
func (a *app) open(ctx context.Context, role worker.Role) (*session, error) {
	if err := a.logAside(); err != nil {
		return nil, err
	}
	config := a.config
	missing := a.missingStateDir()
	// To look at an engine that was never used is no reason to leave one behind.
	if missing != "" && (role == worker.Reader || role == worker.Lister) {
		scratch, err := os.MkdirTemp("", "slipway-")
		if err != nil {
			return nil, err
		}
		a.cleanups = append(a.cleanups, func(context.Context) { _ = os.RemoveAll(scratch) })
		config.StateDir = scratch
	}

	done := a.waiting("Reaching the engine", "Still waiting for the engine; another command may be using it")
	s, err := a.connect(ctx, config, role)
	done()
	if err != nil {
		return nil, err
	}
	a.warnOf(s)
	if config.StateDir != a.config.StateDir {
		s.name = strings.Replace(s.name, config.StateDir, missing, 1)
	}
	a.cleanups = append(a.cleanups, func(ctx context.Context) {
		done := a.waiting("", "Waiting for the commands that joined this one's engine; Ctrl-C ends them too")
		err := s.Close(ctx)
		if done(); err != nil {
			a.log.Warn("the engine did not stop cleanly: %v", err)
		}
		a.warnOf(s)
	})
	return s, nil
}

func (a *app) warnOf(s *session) {
	if s.warnings != nil {
		a.warnAll(s.warnings())
	}
}

// missingStateDir returns the state directory if it is the engine to use, and does not exist.
func (a *app) missingStateDir() string {
	dir, err := worker.StateDir(a.config.StateDir)
	if err != nil || a.config.Existing() {
		return ""
	}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return dir
}

// waiting shows a spinner with its first text, if any, and explains with the second a wait that drags on.
func (a *app) waiting(text, slow string) (done func()) {
	const usual = 10 * time.Second
	if began := time.Now(); text != "" && a.log.Terminal {
		return a.log.Busy(func() string {
			if time.Since(began) > usual {
				return slow
			}
			return text
		})
	}
	said := make(chan struct{})
	timer := time.AfterFunc(usual, func() {
		defer close(said)
		a.log.Say("%s", slow)
	})
	return func() {
		if !timer.Stop() {
			<-said
		}
	}
}

// record returns a cluster's record, if the engine knows it.
func (s *session) record(ctx context.Context, name string) (record.Record, bool, error) {
	records, err := s.Records(ctx, []string{name})
	if err != nil {
		return record.Record{}, false, err
	}
	return records[0], known(records[0]), nil
}

// known counts a first job that has not yet had its spec accepted.
func known(rec record.Record) bool { return rec.Exists() || rec.Running != nil }

func absent(name string) result.Cluster {
	return result.Cluster{Name: name}.Failing(record.Unrecorded(name))
}

// report makes the clusters the command's result. It shows those that failed after human has shown the rest.
func (a *app) report(s *session, clusters []result.Cluster, human func()) {
	if s.keepsUI() {
		for i, cluster := range clusters {
			clusters[i] = s.ui.Linked(cluster)
		}
	}
	a.show(result.NewReport(s.name, clusters...), human)
	a.log.Failures(clusters)
}

// withRecord runs a command about one cluster, unless the engine does not know it.
func (a *app) withRecord(ctx context.Context, name string, use func(*session, record.Record) error) error {
	s, err := a.open(ctx, worker.Reader)
	if err != nil {
		return err
	}
	rec, found, err := s.record(ctx, name)
	if err != nil {
		return err
	}
	if !found {
		a.report(s, []result.Cluster{absent(name)}, func() {})
		return nil
	}
	return use(s, rec)
}

// describe returns a cluster as it stands, with a look at its job if one runs.
func (s *session) describe(ctx context.Context, rec record.Record) (result.Cluster, error) {
	cluster := result.OfRecord(rec)
	if rec.Running == nil {
		return cluster, nil
	}
	live, err := s.Live(ctx, rec.Name, *rec.Running)
	cluster = cluster.WithLive(live)
	// A reader that had to host the engine is proof that no writer is running.
	cluster.Suspended = s.hosted
	return cluster, err
}
