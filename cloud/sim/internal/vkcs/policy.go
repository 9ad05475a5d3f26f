package vkcs

import (
	"net/http"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

type policy struct {
	Namespace string `json:"namespace"`
	Enabled   bool   `json:"enabled"`
}

// listPolicies is all that there is of security policies: none can be made.
func (s *service) listPolicies(_ *frame.Call, cl *cluster) (frame.Reply, error) {
	policies := []policy{}
	if s.world.On(otherResources) {
		policies = append(policies, policy{"default", true})
	}
	if cl.Generation == gen1 {
		return frame.JSON(http.StatusOK, map[string][]policy{"cluster_security_policy": policies}), nil
	}
	return s.gen2Reply(map[string][]policy{"cluster_security_policies": policies}), nil
}
