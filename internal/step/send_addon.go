package step

import (
	"context"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
)

// uninstalled holds what is preserved of each addon between the two writes of a reinstall, for this attempt and
// the next ones on this worker. The values may be secrets, so memory is the only place for them.
var uninstalled sync.Map // of addonAt to *cloud.Addon

type addonAt struct {
	conn            *cloud.Conn
	clusterID, name string
}

// uninstalledFor outlasts an outage of the cloud between the two writes.
const uninstalledFor = 24 * time.Hour

func (s *Session) sendAddon(ctx context.Context, task *Task, write plan.Write, claim cloud.Claim) error {
	name := record.SubjectOf(write.Key).Addon
	at := addonAt{s.conn, s.clusterID(), name}
	if task.Step.Action == record.Delete {
		uninstalled.Delete(at)
		return s.provider.RemoveAddon(ctx, at.clusterID, *s.in.Addons[write.Key].Found)
	}

	// Only declared values may name a secret. Without it, nothing is removed either.
	declared := s.declaredAddon(name)
	values, err := s.conn.Reveal(declared.Values)
	if err != nil {
		return err
	}
	declared.Values = values

	if write.Op == plan.InstallAddon {
		preserved := s.beforeRemoval(task, at)
		claim.Placement = preserved.Placement
		err := s.carrying(preserved, func() error {
			return s.provider.InstallAddon(ctx, at.clusterID, plan.AddonOver(declared, preserved), claim)
		})
		if err == nil {
			uninstalled.Delete(at)
		}
		return err
	}

	// The look that called for this write has masked the secrets.
	have, err := s.provider.Addon(ctx, at.clusterID, name)
	if err != nil {
		return err
	}
	preserved := s.in.Preserved(have)
	if write.Op == plan.UpdateAddon {
		return s.carrying(preserved, func() error {
			return s.provider.UpdateAddon(ctx, at.clusterID, have, plan.AddonOver(declared, preserved))
		})
	}
	// A removal that is sent again may find an addon that is half gone.
	if _, held := uninstalled.Load(at); !held || have.State != cloud.Deleting {
		uninstalled.Store(at, &preserved)
		time.AfterFunc(uninstalledFor, func() { uninstalled.CompareAndDelete(at, &preserved) })
	}
	return s.provider.RemoveAddon(ctx, at.clusterID, have)
}

// beforeRemoval returns what an install keeps of the addon that was there before, if one was.
func (s *Session) beforeRemoval(task *Task, at addonAt) cloud.Addon {
	held, isHeld := uninstalled.Load(at)
	creates := task.Step.Action == record.Create
	// What an earlier job left behind is not what this one's plan showed.
	if isHeld && (!creates || task.Step.NewCluster || task.Progress.Past.Rounds > 0) {
		return *held.(*cloud.Addon)
	}
	if findings := task.Progress.Findings; !creates && !slices.Contains(findings, ValuesLost) {
		task.Progress.Findings = append(slices.Clip(findings), ValuesLost)
	}
	last := s.in.Ledger.Items[task.Step.ID].Install
	return cloud.Addon{Version: last.Version, Placement: last.Placement}
}

// ValuesLost is the finding of a reinstall that could not keep the undeclared values.
const ValuesLost = "this worker did not see the addon before it was removed, so it gets the declared values alone"

var secretName = regexp.MustCompile(`(?i)passw|secret|token|credential|private|key$`)

// carrying sends installed values back to the cloud, which may quote them in a refusal. Any of them may be a
// secret, so none is left in the error. Those that are named like one are concealed for good.
func (s *Session) carrying(preserved cloud.Addon, send func() error) error {
	const shortest = 8 // shorter values are ordinary words, which the error needs
	var carried cloud.Conn
	var conceal func(name string, value any)
	conceal = func(name string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, inner := range value {
				conceal(name, inner)
			}
		case []any:
			for _, inner := range value {
				conceal(name, inner)
			}
		case string:
			if len(value) >= shortest {
				carried.Conceal(value)
			}
			if len(value) >= shortest && secretName.MatchString(name) {
				s.conn.Conceal(value)
			}
		}
	}
	conceal("", map[string]any(preserved.Values))
	if err := send(); err != nil {
		return carried.Scrub(s.conn.Scrub(cloud.AsError(err)))
	}
	return nil
}
