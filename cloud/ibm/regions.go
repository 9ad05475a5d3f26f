package ibm

import "context"

// Regions returns those of the account's clusters, which IBM lists all together.
func (p *provider) Regions(ctx context.Context) ([]string, error) {
	entries, err := p.listClusters(ctx)
	var regions []string
	for _, entry := range entries {
		if entry.Region != "" {
			regions = append(regions, entry.Region)
		}
	}
	return regions, err
}
