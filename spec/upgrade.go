package spec

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Upgrade bounds how nodes are taken out of service: in an upgrade, a roll, a pool's replacement or a shrink.
type Upgrade struct {
	// MaxUnavailable is how many nodes below its size a pool may be. The default is 1, or 0 where there is a surge.
	MaxUnavailable int `json:"maxUnavailable"`
	// MaxSurge is how many nodes above its size a pool may be: a count, or a percentage that is rounded up.
	// The default is 0, but the replacement of a pool adds at least one node before it takes any.
	MaxSurge string `json:"maxSurge,omitempty"`
	Drain    *Drain `json:"drain,omitempty"`
}

// Drain says how a working node is emptied before it goes.
type Drain struct {
	// Mode is auto, the default, required or cloud.
	Mode DrainMode `json:"mode,omitempty"`
	// Timeout is how long one node may take. The default is 1h.
	Timeout Duration `json:"timeout,omitempty"`
	// Force deletes the pods that are left at the timeout, where otherwise the step fails.
	Force bool `json:"force,omitempty"`
}

// DrainMode says who drains a node.
type DrainMode string

// The modes of a drain.
const (
	// DrainAuto has Slipway drain if the cluster's API answers when the plan is made.
	DrainAuto DrainMode = "auto"
	// DrainRequired refuses a step whose nodes Slipway cannot drain.
	DrainRequired DrainMode = "required"
	// DrainByCloud leaves it to the cloud.
	DrainByCloud DrainMode = "cloud"
)

// Maintenance says when a cluster may be disrupted.
type Maintenance struct {
	// Window holds every disruptive step until it is open.
	Window *Window `json:"window,omitempty"`
}

// UpgradeOf returns the settings that hold for a pool, with a whole Drain. A pool that sets either
// limit has its own two, and one that sets drain has its own drain. A name that is not declared gets the cluster's.
func (s Spec) UpgradeOf(pool string) Upgrade {
	upgrade := *cmp.Or(s.Upgrade, &Upgrade{})
	for _, declared := range s.Pools {
		own := declared.Upgrade
		if declared.Name != pool || own == nil {
			continue
		}
		if own.MaxSurge != "" || own.MaxUnavailable != 0 {
			upgrade.MaxSurge, upgrade.MaxUnavailable = own.MaxSurge, own.MaxUnavailable
		}
		upgrade.Drain = cmp.Or(own.Drain, upgrade.Drain)
	}
	drain := *cmp.Or(upgrade.Drain, &Drain{})
	drain.Mode, drain.Timeout = cmp.Or(drain.Mode, DrainAuto), cmp.Or(drain.Timeout, Duration(time.Hour))
	upgrade.Drain = &drain
	return upgrade
}

// Surge is MaxSurge for a pool of so many nodes.
func (u Upgrade) Surge(nodes int) int {
	digits, isPercentage := strings.CutSuffix(u.MaxSurge, "%")
	surge, _ := strconv.Atoi(digits) // what is not set is 0
	if isPercentage {
		return (nodes*surge + 99) / 100
	}
	return surge
}

var surgeRule = textRule{
	regexp.MustCompile(`^(0|[1-9]\d{0,3}|(100|[1-9]?\d)%)$`).MatchString,
	"write a number of nodes, such as 2, or a percentage up to 100%",
}

func (c *checker) upgradeBlock(path string, u *Upgrade) {
	if u == nil {
		return
	}
	c.optionalText(path+".maxSurge", "maxSurge", u.MaxSurge, surgeRule)
	setsOnlyDrain := u.MaxSurge == "" && u.Drain != nil
	switch {
	case u.MaxUnavailable < 0:
		c.problem(path+".maxUnavailable", "leave it out to replace one node at a time", "maxUnavailable cannot be negative")
	case u.MaxUnavailable == 0 && u.Surge(1) == 0 && !setsOnlyDrain && (u.MaxSurge == "" || surgeRule.allows(u.MaxSurge)):
		c.problem(path+".maxUnavailable", "leave upgrade out to replace one node at a time",
			"maxUnavailable must be 1 or more, unless maxSurge is")
	}
	if u.Drain == nil {
		return
	}
	c.optionalChoice(path+".drain.mode", "mode", string(u.Drain.Mode),
		string(DrainAuto), string(DrainRequired), string(DrainByCloud))
	if u.Drain.Timeout < 0 {
		c.problem(path+".drain.timeout", "write a duration such as 30m", "timeout cannot be negative")
	}
}
