package result

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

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
	return ui.workflows() + "?query=" + url.QueryEscape(query)
}

func (ui UI) workflows() string {
	return strings.TrimSuffix(ui.URL, "/") + "/namespaces/" + url.PathEscape(ui.Namespace) + "/workflows"
}

// Linked returns the cluster with a link on each of its jobs.
func (ui UI) Linked(c Cluster) Cluster {
	if ui.URL == "" {
		return c
	}
	link := func(job Job) Job {
		id, run := record.JobID(c.Name), job.RunID
		if run == "" && job.Outcome != record.Running { // it ended in its plan, which the record's workflow makes
			id, run = record.ClusterID(c.Name), job.clusterRunID
		}
		// Without a run, the web UI opens the latest, which is the one that runs.
		job.Link = ui.workflows() + "/" + url.PathEscape(id)
		if run != "" && job.Outcome != record.Running {
			job.Link += "/" + url.PathEscape(run) + "/history"
		}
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
