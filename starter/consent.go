package starter

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/fleet"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/view"
)

// registerConsent adds the flags that stand in for a person's answer.
func (c *change) registerConsent(command *cobra.Command) {
	c.registerYes(command)
	flags := command.Flags()
	flags.BoolVar(&c.mayDisrupt, "allow-disruption", false,
		"without being asked, take steps that remove or restart nodes or addons")
	flags.StringArrayVar(&c.mayDisruptOnly, "allow-disruption-of", nil,
		"allow that of this `step` alone, such as pool/web with its zones; may repeat")
}

func (c *change) registerYes(command *cobra.Command) {
	command.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask for approval")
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

// checkApprovable refuses at once what would otherwise be planned, and then find nobody to ask.
func (a *app) checkApprovable(c *change, paths []string) error {
	if c.yes || a.interactive && !slices.Contains(paths, "-") {
		return nil
	}
	return usage("there is no terminal to ask for approval on").WithHint("add --yes to go ahead without being asked")
}

func (a *app) confirm(ctx context.Context, c *change, tasks []fleet.Task) error {
	var starting []result.Cluster
	for _, task := range tasks {
		if task.Start != nil {
			starting = append(starting, task.Cluster)
		}
	}
	a.log.Ask(strings.TrimSpace(view.Disruption(starting) + " " + c.question))
	answer, err := interruptibly(ctx, func() (string, error) { return bufio.NewReader(a.in).ReadString('\n') })
	if err != nil {
		a.log.Say("")
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	if approved := answer == "yes" || answer == "y" && !c.wholeWord; !approved {
		return &cloud.Error{
			Class: cloud.Cancelled, Code: codeDeclined, Message: "the plan was not approved; nothing was changed",
		}
	}
	return nil
}
