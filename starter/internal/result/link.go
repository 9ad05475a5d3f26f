package result

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/slipway/slipway/internal/webui"
	"github.com/slipway/slipway/record"
)

// UI is a namespace in Temporal's web UI. Without a URL it makes no links.
type UI struct{ URL, Namespace string }

// Jobs is the page that lists the jobs, without the records and checks among which they would be lost.
func (ui UI) Jobs() string {
	return ui.list(fmt.Sprintf("WorkflowType IN ('%s','%s')", record.ApplyWorkflow, record.DestroyWorkflow))
}

// Clusters is the page that lists each cluster's record, or with a state those that are in it.
func (ui UI) Clusters(state record.State) string {
	query := fmt.Sprintf("WorkflowType='%s' AND ExecutionStatus='Running'", record.ClusterWorkflow)
	if state != "" {
		query += fmt.Sprintf(" AND %s='%s'", record.AttributeState, state)
	}
	return ui.list(query)
}

func (ui UI) list(query string) string {
	if ui.URL == "" {
		return ""
	}
	return webui.Workflows(ui.URL, ui.Namespace) + "?query=" + url.QueryEscape(query)
}

// Linked returns the cluster with a link on each of its jobs.
func (ui UI) Linked(c Cluster) Cluster {
	if ui.URL == "" {
		return c
	}
	link := func(job Job) Job {
		id, run := record.JobID(c.Name), job.RunID
		switch {
		case job.Outcome == record.Running:
			run = "" // the latest run is the one that runs
		case run == "": // it ended in its plan, which the record's workflow makes
			id, run = record.ClusterID(c.Name), job.clusterRunID
		}
		job.Link = webui.Workflow(ui.URL, ui.Namespace, id, run)
		return job
	}
	if c.Job != nil {
		c.Job = new(link(*c.Job))
	}
	c.Jobs = slices.Clone(c.Jobs)
	for i, job := range c.Jobs {
		c.Jobs[i] = link(job)
	}
	return c
}

// Rollout is the page of a rollout's latest run.
func (ui UI) Rollout(name string) string {
	if ui.URL == "" {
		return ""
	}
	return webui.Workflow(ui.URL, ui.Namespace, record.RolloutID(name), "")
}
