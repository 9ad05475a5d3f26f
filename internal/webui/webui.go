// Package webui makes links into Temporal's web UI.
package webui

import (
	"net/url"
	"strings"
)

// Workflows is the page that lists a namespace's workflows.
func Workflows(base, namespace string) string {
	return strings.TrimSuffix(base, "/") + "/namespaces/" + url.PathEscape(namespace) + "/workflows"
}

// Workflow is the page of a run's history or, without a run, of the workflow's latest.
func Workflow(base, namespace, id, runID string) string {
	link := Workflows(base, namespace) + "/" + url.PathEscape(id)
	if runID == "" {
		return link
	}
	return link + "/" + url.PathEscape(runID) + "/history"
}
