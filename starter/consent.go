package starter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/view"
)

// registerConsent adds the flags that stand in for a person's answer.
func (c *change) registerConsent(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVarP(&c.yes, "yes", "y", false, "do not ask for approval")
	flags.BoolVar(&c.mayDisrupt, "allow-disruption", false,
		"without being asked, take steps that remove or restart nodes or addons")
	flags.StringArrayVar(&c.mayDisruptOnly, "allow-disruption-of", nil,
		"allow that of this `step` alone, such as pool/web with its zones; may repeat")
}

func registerIgnoreWindow(command *cobra.Command, ignore *bool) {
	command.Flags().BoolVar(ignore, "ignore-window", false, "take disruptive steps outside the maintenance window too")
}

// disruptionRefusal refuses a plan with a disruptive step that nobody has consented to, and is nil for any other.
func (c *change) disruptionRefusal(cluster result.Cluster) *cloud.Error {
	var steps []string
	for _, step := range cluster.Disruptive() {
		allowed := slices.ContainsFunc(c.mayDisruptOnly, func(id string) bool {
			return step.ID == id || strings.HasPrefix(step.ID, id+"/zone/")
		})
		if c.yes && !c.mayDisrupt && !allowed {
			steps = append(steps, fmt.Sprintf("%s %s", step.Action, step.ID))
		}
	}
	if len(steps) == 0 {
		return nil
	}
	return record.Refusal(record.CodeDisruptive, "the plan has %s: %s", view.Count(len(steps), "disruptive step"),
		strings.Join(steps, ", ")).WithHint("add --allow-disruption to take them; nothing was changed")
}
