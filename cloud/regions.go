package cloud

import "context"

// RegionLister is also implemented by every Provider whose account can be searched in all its regions.
type RegionLister interface {
	// Regions returns the ids of the regions in which the account may have clusters, in any order and maybe repeated.
	Regions(ctx context.Context) ([]string, error)
}
