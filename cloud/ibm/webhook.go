package ibm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
)

type webhook struct {
	Level string `json:"level"`
	Type  string `json:"type"`
	URL   string `json:"url"`
}

func (w webhook) same(other webhook) bool {
	return w.URL == other.URL && strings.EqualFold(w.Level, other.Level)
}

// declaredWebhooks reveals the spec's webhooks, in its order.
func (p *provider) declaredWebhooks() ([]webhook, error) {
	hooks := make([]webhook, len(p.ibm.Webhooks))
	for i, declared := range p.ibm.Webhooks {
		address, err := p.conn.Secret(*declared.URL)
		if err != nil {
			return nil, err
		}
		hooks[i] = webhook{Level: cmp.Or(declared.Level, "Warning"), Type: "slack", URL: address}
	}
	return hooks, nil
}

// listWebhooks has to take null for an empty list: nothing else shows a webhook.
func (p *provider) listWebhooks(ctx context.Context, clusterID string) ([]webhook, error) {
	hooks, err := read[[]webhook](ctx, p, get(at("/v1/clusters/{}/webhooks", clusterID)))
	for _, hook := range hooks {
		p.conn.Conceal(hook.URL)
	}
	return hooks, err
}

// observeWebhooks reports the declared webhooks that exist, since no other can be removed.
func (p *provider) observeWebhooks(ctx context.Context, cluster *cloud.Cluster) error {
	if p.discovering() && p.ibm.Classic {
		hooks, err := p.listWebhooks(ctx, cluster.ID)
		if len(hooks) > 0 {
			cluster.Unexpressed = append(cluster.Unexpressed,
				fmt.Sprintf("its Slack webhooks (%d) are left out, since their addresses are secrets", len(hooks)))
		}
		return err
	}
	declared, err := p.declaredWebhooks()
	if err != nil {
		// A lost secret must not stand in the way of a destroy. Preflight and addWebhooks report it.
		cluster.Hidden = append(cluster.Hidden, fieldWebhooks)
	}
	if len(declared) == 0 {
		return nil
	}
	hooks, err := p.listWebhooks(ctx, cluster.ID)
	if cloud.Is(err, cloud.Invalid) {
		// This kind of cluster has none, and addWebhooks will say so in IBM's words.
		return nil
	}
	for i, hook := range declared {
		if slices.ContainsFunc(hooks, hook.same) {
			cluster.Settings.IBM.Webhooks = append(cluster.Settings.IBM.Webhooks, p.ibm.Webhooks[i])
		}
	}
	return err
}

func (p *provider) addWebhooks(ctx context.Context, clusterID string) error {
	declared, err := p.declaredWebhooks()
	if err != nil {
		return err
	}
	hooks, err := p.listWebhooks(ctx, clusterID)
	if err != nil {
		return err
	}
	for _, hook := range declared {
		if slices.ContainsFunc(hooks, hook.same) {
			continue
		}
		if err := p.call(ctx, post(at("/v1/clusters/{}/webhooks", clusterID), hook), nil); err != nil {
			return err
		}
		hooks = append(hooks, hook)
	}
	return nil
}
