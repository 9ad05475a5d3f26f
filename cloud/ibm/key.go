package ibm

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// rootKey is a customer's key. A spec names it by its CRN, and IBM's requests by the ids in that.
type rootKey struct {
	Instance string `json:"kmsInstanceID"`
	ID       string `json:"workerVolumeCRKID"`
	// Account is set only for a key in another account than the cluster's.
	Account string `json:"kmsAccountID,omitempty"`
}

func (p *provider) rootKey(ctx context.Context, crn string) (rootKey, error) {
	parts := strings.Split(crn, ":")
	login, err := p.login(ctx)
	if err != nil || len(parts) != 10 {
		return rootKey{}, err
	}
	key := rootKey{Instance: parts[7], ID: parts[9]}
	if account := strings.TrimPrefix(parts[6], "a/"); account != login.accountID {
		key.Account = account
	}
	return key, nil
}

// observeDiskKey spells a key as it is declared. For any other it has to assume
// Key Protect and the cluster's region, which no read shows and no request carries.
func (p *provider) observeDiskKey(ctx context.Context, key rootKey, declared spec.Pool) (*spec.PoolEncryption, error) {
	login, err := p.login(ctx)
	if err != nil || key.ID == "" {
		return nil, err
	}
	crn := adapt.Deref(declared.Encryption).DiskKey
	if !strings.HasSuffix(crn, ":"+key.Instance+":key:"+key.ID) {
		crn = fmt.Sprintf("crn:v1:bluemix:public:kms:%s:a/%s:%s:key:%s",
			p.spec.Region, cmp.Or(key.Account, login.accountID), key.Instance, key.ID)
	}
	return &spec.PoolEncryption{DiskKey: crn}, nil
}

func (p *provider) enableKMS(ctx context.Context, clusterID string) error {
	key, err := p.rootKey(ctx, adapt.Deref(p.spec.Encryption).SecretsKey)
	if err != nil {
		return err
	}
	return p.call(ctx, post(at("/v2/enableKMS"), struct {
		clusterRef
		Instance string `json:"instance_id"`
		Key      string `json:"crk_id"`
		Account  string `json:"account_id,omitempty"`
		Private  bool   `json:"private_endpoint"`
	}{clusterRef{clusterID}, key.Instance, key.ID, key.Account, p.ibm.KMSPrivateEndpoint}), nil)
}
