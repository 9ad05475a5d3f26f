package starter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/worker"
)

func (a *app) doctorCommand() *cobra.Command {
	var (
		from   files
		search record.Search
		test   bool
	)
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the engine, a worker, each account and each sink",
		Long: `Check that the engine answers, that a worker is alive, and that each account's
credentials and endpoints work from that worker. It tries the accounts of the
engine's clusters, those of -f or --account, and any other that has credentials.
Without --region, --account and --cloud show only the accounts that they match.

It also shows each sink of that worker, and fails if one does not take its events.`,
		Example: `  slipway doctor
  slipway doctor -f clusters/
  slipway doctor --account prod
  slipway doctor --test-sinks
  slipway doctor --cloud ibm --account default --region eu-de`,
		Args: onlyFiles,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.doctor(command.Context(), &from, search, test)
		},
	}
	from.register(command)
	registerSearch(command, &search)
	command.Flags().BoolVar(&test, "test-sinks", false, "send a test message to each sink of the accounts file")
	return command
}

func (a *app) doctor(ctx context.Context, from *files, search record.Search, testSinks bool) error {
	var searches []record.Search
	add := func(search record.Search) {
		if !slices.Contains(searches, search) {
			searches = append(searches, search)
		}
	}
	only := search
	if search.Region != "" {
		only = record.Search{}
		if search.Cloud == "" || search.Account == "" {
			return usage("--region goes with --cloud and --account")
		}
		if err := checkSearch(search); err != nil {
			return err
		}
		add(search)
	}
	if len(from.paths) > 0 {
		clusters, err := a.load(ctx, from)
		if err != nil {
			return err
		}
		for _, c := range clusters {
			add(record.Search{Cloud: c.Spec.Cloud, Account: c.Spec.Account, Region: c.Spec.Region})
		}
	}

	diagnosis := &result.Diagnosis{}
	passed := func(name, detail string, err error) bool {
		diagnosis.Checks = append(diagnosis.Checks, result.Check{
			Name: name, OK: err == nil, Detail: detail, Error: a.explain(ctx, err).Error,
		})
		return err == nil
	}
	defer func() { a.show(diagnosis, func() { a.out.Diagnosis(diagnosis.Checks) }) }()

	s, err := a.open(ctx, worker.Reader)
	if err != nil {
		passed("engine", "", err)
		return ctx.Err()
	}
	clusters, err := a.listed(ctx, s, &from.selector)
	if !passed("engine", s.name, err) {
		return ctx.Err()
	}
	var labelled []labels.Set
	for _, c := range clusters {
		labelled = append(labelled, c.Labels)
		if c.Cloud != "" {
			add(record.Search{Cloud: c.Cloud, Account: c.Account, Region: c.Region})
		}
	}
	stop := a.log.Busy(func() string { return "Trying the accounts" })
	probes, err := s.Doctor(ctx, searches)
	if stop(); !passed("worker", "it ran a workflow and an activity", err) {
		return ctx.Err()
	}
	version, err := s.CheckServer(ctx)
	passed("temporal", version, err)

	probes = slices.DeleteFunc(probes, func(p record.Probe) bool {
		return cmp.Or(only.Account, p.Account) != p.Account || cmp.Or(only.Cloud, p.Cloud) != p.Cloud
	})
	if len(probes) == 0 && only != (record.Search{}) {
		passed("account", "", cloud.Errorf(cloud.Invalid, "the worker has no such account, or no credentials in it").
			WithHint("add --cloud, --account and --region to see why"))
	}
	for _, probe := range probes {
		check := result.Check{
			Name: fmt.Sprintf("account %s on %s %s", probe.Account, probe.Cloud, probe.Region), Error: probe.Error,
		}
		check.OK = probe.Error == nil
		if check.OK {
			check.Detail = "tenant " + probe.Tenant
		}
		diagnosis.Checks = append(diagnosis.Checks, check)
	}
	if only != (record.Search{}) && !testSinks {
		return nil
	}

	sinks, err := s.Sinks(ctx, testSinks)
	if err == nil && testSinks && len(sinks) == 0 {
		err = cloud.Errorf(cloud.Invalid, "the worker has no sink").WithHint("add one under notify in its accounts file")
	}
	if err != nil {
		passed("sinks", "", err)
	}
	for _, sink := range sinks {
		diagnosis.Checks = append(diagnosis.Checks, checkOfSink(sink, testSinks))
		if sink.Selector != nil && !from.selector.given() {
			terms, _ := labels.ParseToRequirements(*sink.Selector) // the worker checked it with its file
			a.warnOfUnusedKeys("the sink "+sink.Name, terms, labelled)
		}
	}
	return ctx.Err()
}

func checkOfSink(sink notify.Status, tested bool) result.Check {
	check := result.Check{Name: "sink " + sink.Name, Detail: fmt.Sprintf("%d undelivered", sink.Undelivered)}
	switch failure := sink.Failure; {
	case failure.Error != nil && sink.Undelivered > 0:
		check.Error = new(*failure.Error)
		check.Error.Message += fmt.Sprintf("; %s, failing since %s", check.Detail, failure.Since.Format(time.RFC3339))
	case sink.Error != nil:
		check.Error = sink.Error
	case tested:
		check.Detail += ", and it took the test"
	}
	check.OK = check.Error == nil
	return check
}
