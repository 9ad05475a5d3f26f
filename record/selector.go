package record

import (
	"maps"

	"github.com/slipway/slipway/internal/selectors"
)

// The keys that a selector knows beside a cluster's own labels.
const (
	KeyName    = selectors.Name
	KeyCloud   = selectors.Cloud
	KeyRegion  = selectors.Region
	KeyAccount = selectors.Account
	KeyState   = selectors.State
)

// SelectorLabels returns what a selector is matched against: the built-in keys that have a value, and the
// cluster's labels.
func (s Summary) SelectorLabels() map[string]string {
	labels := map[string]string{
		KeyName: s.Name, KeyCloud: string(s.Cloud), KeyRegion: s.Region, KeyAccount: s.Account,
		KeyState: string(s.State),
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	maps.Copy(labels, s.Labels)
	return labels
}

// SelectorLabels returns those of the event's cluster, as it was then.
func (e Event) SelectorLabels() map[string]string {
	return Summary{
		Name: e.Cluster, Labels: e.Labels, Cloud: e.Cloud, Region: e.Region, Account: e.Account, State: e.State,
	}.SelectorLabels()
}
