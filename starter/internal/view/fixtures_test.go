package view

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
)

var (
	now = time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)
	ui  = result.UI{URL: "http://127.0.0.1:8233", Namespace: "default"}

	false404 = &cloud.Error{Class: cloud.NotFound, Status: 404, Code: "G0004", Message: "The cluster could not be found.", RequestID: "req-1"}
	noQuota  = &cloud.Error{Class: cloud.Quota, Status: 400, Code: "E1004", Message: "No quota is left.", RequestID: "req-2", Hint: "ask for more"}
	outage   = &cloud.Error{Class: cloud.Parked, Status: 503, Message: "the region is unavailable", Hint: "jobs return by themselves"}
)

func before(seconds int) time.Time { return now.Add(-time.Duration(seconds) * time.Second) }

func named(name string, state record.State) result.Cluster {
	return result.Cluster{Name: name, State: state, Cloud: "ibm", Account: "prod", Region: "us-south", Tenant: "t1", Version: "1.34"}
}

func step(id string, outcome record.Outcome, started, ended int) result.Step {
	s := result.Step{StepReport: record.StepReport{Step: record.Step{ID: id, Action: record.Create}, Outcome: outcome}}
	if started > 0 {
		s.Started = before(started)
	}
	if ended > 0 {
		s.Ended = before(ended)
	}
	return s
}

func applying(name string) result.Cluster {
	c := named(name, record.StateApplying)
	c.Job = &result.Job{Number: 3, Kind: record.Apply, Outcome: record.Running, By: "ci@build", Started: before(754)}
	c.Steps = result.Steps{
		step("cluster", record.Succeeded, 750, 200), step("pool/web", record.Succeeded, 200, 190),
		step("pool/web/zone/us-south-1", record.Running, 190, 0), step("pool/web/zone/us-south-2", record.Running, 190, 0),
		step("addon/autoscaler", record.Pending, 0, 0),
	}
	c.Steps[2].Activity = record.Activity{Waiting: "nodes", Nodes: &record.Count{Ready: 1, Wanted: 3}}
	c.Steps[3].Activity = record.Activity{Waiting: "the zone", Retries: 2, LastRetry: false404}
	c.Steps[3].Attempt = result.Attempt{Number: 3, Next: now.Add(8 * time.Second), Error: false404}
	return c
}

func failed(name string) result.Cluster {
	c := applying(name)
	c.State, c.Error, c.Standing, c.Hold = record.StateFailed, noQuota, result.Failed, "apply #3 failed"
	c.Job.Outcome, c.Job.Ended, c.Job.Error, c.Job.Summary, c.Job.RunID = record.Failed, before(5), noQuota, "5 create", "run-1"
	c.Job.What, c.Job.Reason = "create cluster; create pool/web; and 3 more", "the new shop"
	c.Steps[2].Outcome, c.Steps[2].Ended, c.Steps[2].Nodes.Ready = record.Succeeded, before(60), 3
	c.Steps[3].Outcome, c.Steps[3].Ended, c.Steps[3].Error = record.Failed, before(5), noQuota
	c.Steps[3].Attempt, c.Steps[3].Retries, c.Steps[3].LastRetry = result.Attempt{}, 5, noQuota
	c.Steps[4].Outcome = record.Skipped
	return c
}

var shrink = record.Step{ID: "pool/web", Action: record.Update, Disruptive: true, Changes: []record.Change{
	{Field: "sizePerZone", From: json.RawMessage("3"), To: json.RawMessage("2")},
	{Field: "labels.tier", From: json.RawMessage(`"web"`), Note: "no longer declared"},
}}

func drifted(name string) result.Cluster {
	c := named(name, record.StateDrifted)
	c.Job = &result.Job{Number: 1, Kind: record.Apply, Outcome: record.Succeeded, By: "ci@build", Started: before(200_000), Ended: before(198_000)}
	c.Mode, c.Checked, c.Drift, c.Unrepaired = spec.Repair, before(90), []record.Step{shrink}, "disruptive steps need an apply"
	c.Steps, c.Pause = result.Pending(c.Drift), &record.Pause{By: "ops@desk", Reason: "the sale", Since: before(600), Until: now.Add(time.Hour)}
	c.Spec = &spec.Cluster{Spec: spec.Spec{Version: "1.34", Addons: []spec.Addon{{Name: "autoscaler", Version: "1.2"}}, Pools: []spec.Pool{
		{Name: "web", Flavor: "bx2.4x16", SizePerZone: new(2), Zones: []spec.Zone{{Name: "us-south-1"}, {Name: "us-south-2"}}},
	}}}
	return c
}

func planned(name string) result.Cluster {
	c := named(name, result.StatePlanned)
	mine := shrink
	mine.Target = "id-of-" + name
	c.Steps = result.Pending([]record.Step{mine, {
		ID: "addon/istio", Action: record.Create, Note: "after the pools", Changes: []record.Change{{Field: "version", To: json.RawMessage(`"1.24"`)}},
	}})
	return c
}

func many(count int, prefix string, one func(string) result.Cluster) (clusters []result.Cluster) {
	for i := range count {
		clusters = append(clusters, one(fmt.Sprintf("%s-%d", prefix, i+1)))
	}
	return clusters
}

func in(state record.State) func(string) result.Cluster {
	return func(name string) result.Cluster { return named(name, state) }
}
