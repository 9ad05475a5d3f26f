package cce

import (
	"context"
	"strings"

	"github.com/slipway/slipway/cloud/internal/adapt"
)

// Regions returns those in which the credentials have a project. A project is named REGION or REGION_NAME.
func (p *provider) Regions(ctx context.Context) ([]string, error) {
	as, err := p.login(ctx)
	if err != nil {
		return nil, err
	}
	as.project = "" // IAM is not asked within one
	var reply struct{ Projects []named }
	if _, err := p.send(ctx, as, as.hosts.iam, get("/v3/auth/projects"), &reply); err != nil {
		return nil, ofLogin(err)
	}
	projects, err := adapt.List("projects", reply.Projects, named.id)
	var regions []string
	for _, project := range projects {
		// The project MOS, which holds the object store's billing, is in no region.
		if region, _, _ := strings.Cut(project.Name, "_"); strings.Contains(region, "-") {
			regions = append(regions, region)
		}
	}
	return regions, err
}
