package cce

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// KubeAccess asks for the shortest certificate that CCE issues, and keeps it for an hour, since the request counts
// as a write. It takes the elastic IP if there is one, and else the address inside the VPC.
func (p *provider) KubeAccess(ctx context.Context, clusterID string) (cloud.KubeAccess, error) {
	issue := func(ctx context.Context) (cloud.KubeAccess, error) {
		oneDay := map[string]int{"duration": 1}
		config, err := read[json.RawMessage](ctx, p, write(http.MethodPost, oneDay, clusterPath+"/clustercert", clusterID))
		if err != nil {
			return cloud.KubeAccess{}, err
		}
		return adapt.KubeAccess(p.conn, config, "externalTLSVerify", "internal")
	}
	access, err := cloud.Cached(ctx, p.conn, "certificate of "+clusterID, time.Hour, issue)
	if err == nil && !strings.Contains(access.Server, p.block.PublicIP) {
		// The job that binds another address was planned while the old one answered.
		return issue(ctx)
	}
	return access, err
}
