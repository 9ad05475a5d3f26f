package oci

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

const spentTokenCode = "InvalidatedRetryToken"

// retryToken is a claim's token or, once Oracle has called that spent, a successor.
//
// A token is spent if what it made has been deleted, as happens after a record is restored from a backup. It is
// also refused with another body, while what it made may be there and not yet listed. So its successor is used
// only after the settle time, and after the engine has looked once more.
type retryToken struct {
	claimed string
	settle  time.Duration

	mu         sync.Mutex
	successors int
	spent      time.Time
}

func (p *provider) retryToken(ctx context.Context, claim cloud.Claim) (*retryToken, error) {
	return cloud.Cached(ctx, p.conn, "retry token "+claim.Token, time.Hour, func(context.Context) (*retryToken, error) {
		return &retryToken{claimed: claim.Token, settle: time.Duration(p.conn.Account.Timing.Settle)}, nil
	})
}

// use returns the token to send, or says why none may be sent yet.
func (t *retryToken) use() (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !t.spent.IsZero():
		if time.Since(t.spent) >= t.settle {
			t.successors, t.spent = t.successors+1, time.Time{}
		}
		return "", spentToken("")
	case t.successors > 0:
		return fmt.Sprintf("%s-%d", t.claimed, t.successors), nil
	}
	return t.claimed, nil
}

func (t *retryToken) spend(requestID string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spent = time.Now()
	return spentToken(requestID)
}

func spentToken(requestID string) error {
	return &cloud.Error{
		Class: cloud.Busy, Code: spentTokenCode, RequestID: requestID,
		Message: "Oracle has seen this request's retry token before, as it may have after a restore from a backup",
		Hint:    "nothing needs doing: unless what it made turns up within the settle time, Slipway sends a new token",
	}
}

// sendOnce sends a write that Oracle acts on once, however often it is repeated.
func (p *provider) sendOnce(ctx context.Context, token *retryToken, w write) (workRequest string, err error) {
	if w.token, err = token.use(); err != nil {
		return "", err
	}
	workRequest, err = p.send(ctx, w)
	if refusal := cloud.AsError(err); refusal != nil && refusal.Code == spentTokenCode {
		return "", token.spend(refusal.RequestID)
	}
	return workRequest, err
}

// create sends a create, whose reply names only a work request. If that cannot be read the id stays
// empty, and the engine finds the resource by its marker. get reads a resource of the entity's kind.
func (p *provider) create(
	ctx context.Context, entity string, claim cloud.Claim, w write, get func(id string) error,
) (id string, err error) {
	token, err := p.retryToken(ctx, claim)
	if err != nil {
		return "", err
	}
	workID, err := p.sendOnce(ctx, token, w)
	if workID == "" {
		return "", err
	}
	request := p.fromEngine(ctx, "/workRequests/{workRequestId}", ce.GetWorkRequestRequest{WorkRequestId: &workID})
	work, _, _ := read[ce.WorkRequest](ctx, "the work request", request)
	id = adapt.Deref(adapt.Find(work.Resources, func(resource ce.WorkRequestResource) bool {
		return strings.EqualFold(adapt.Deref(resource.EntityType), entity)
	}).Identifier)

	// Oracle may answer a spent token with its old work request.
	replayed := id != "" && work.TimeFinished != nil && time.Since(work.TimeFinished.Time) > token.settle
	if replayed && cloud.Is(get(id), cloud.NotFound) {
		return "", token.spend(workID)
	}
	return id, nil
}
