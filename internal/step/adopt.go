package step

import "github.com/slipway/slipway/record"

// meantCluster reports whether the cluster that was found is the one that the spec's cloudID names, if it names one.
// Once the record has a cluster, its id counts instead, so that one which is lost can be made again.
func (s *Session) meantCluster(rec record.Record) bool {
	id, have := s.in.Spec.Spec.CloudID, s.in.Cluster.Found
	switch {
	case id == "":
		return true
	case have == nil:
		return rec.Exists()
	}
	return have.ID == id || s.in.OwnsCluster(have)
}

// markedByAnother reports whether the cluster, or a declared pool, carries the marker of another owner.
func (s *Session) markedByAnother() bool {
	another := func(marker string) bool { return marker != "" && marker != s.in.Owner }
	for _, pool := range s.in.Pools {
		if pool.Found != nil && another(pool.Found.Owner) {
			return true
		}
	}
	return s.in.Cluster.Found != nil && another(s.in.Cluster.Found.Owner)
}
