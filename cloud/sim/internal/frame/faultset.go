package frame

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// activeRule is a rule in force, as GET /_sim/faults shows it.
type activeRule struct {
	Rule
	Fired int `json:"fired"`

	seen  int
	added time.Time
}

func (r *activeRule) alive() bool {
	return (r.Times == 0 || r.Fired < r.Times) && (r.Seconds == 0 || time.Since(r.added).Seconds() < r.Seconds)
}

// namedFault is a fault and the cloud that has it, or "" for every cloud.
type namedFault struct {
	Fault
	cloud string
}

// maxLostWrites bounds how many distinct writes lost-replies remembers.
const maxLostWrites = 200_000

type faultSet struct {
	clouds []string
	known  map[string][]namedFault

	mu      sync.Mutex
	random  *rand.Rand
	rules   []*activeRule
	expired map[string]int64 // by cloud or "": when expire-tokens last struck
	lost    map[[sha256.Size]byte]bool
}

func newFaultSet(clouds []Cloud, seed uint64) *faultSet {
	f := &faultSet{
		known:   map[string][]namedFault{},
		random:  rand.New(rand.NewPCG(seed, 1)),
		expired: map[string]int64{},
		lost:    map[[sha256.Size]byte]bool{},
	}
	for _, fault := range GenericFaults() {
		f.known[fault.Name] = []namedFault{{Fault: fault}}
	}
	for _, cloud := range clouds {
		f.clouds = append(f.clouds, cloud.Name)
		for _, fault := range cloud.Faults {
			f.known[fault.Name] = append(f.known[fault.Name], namedFault{fault, cloud.Name})
		}
	}
	return f
}

func (f *faultSet) add(r Rule) error {
	if err := r.check(); err != nil {
		return err
	}
	if r.Cloud != "" && r.Cloud != kubeAPI && !slices.Contains(f.clouds, r.Cloud) {
		return unknown("cloud", r.Cloud, f.clouds)
	}
	rules := []Rule{r}
	if r.Kind == "" {
		var err error
		if rules, err = f.expand(r); err != nil {
			return err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	for _, rule := range rules {
		active := &activeRule{Rule: rule, added: now}
		if rule.Kind == ExpireTokens {
			f.expired[rule.Cloud], active.Fired = now.UnixNano(), 1
		}
		f.rules = append(f.rules, active)
	}
	return nil
}

// expand turns a named fault into rules, narrowed as the request asks.
func (f *faultSet) expand(asked Rule) ([]Rule, error) {
	faults, ok := f.known[asked.Name]
	if !ok {
		return nil, unknown("fault", asked.Name, slices.Sorted(maps.Keys(f.known)))
	}
	var rules []Rule
	for _, fault := range faults {
		if fault.cloud != "" && asked.Cloud != "" && fault.cloud != asked.Cloud {
			continue
		}
		parts := fault.Rules
		if len(parts) == 0 {
			parts = []Rule{{Times: fault.Times}}
		}
		for _, r := range parts {
			r.Name, r.Cloud, r.Cluster = asked.Name, cmp.Or(fault.cloud, asked.Cloud), asked.Cluster
			r.Method, r.Route = cmp.Or(asked.Method, r.Method), cmp.Or(asked.Route, r.Route)
			r.Writes, r.Reads = asked.Writes || r.Writes, asked.Reads || r.Reads
			r.Skip, r.Times = cmp.Or(asked.Skip, r.Skip), cmp.Or(asked.Times, r.Times)
			r.Probability, r.Seconds = cmp.Or(asked.Probability, r.Probability), cmp.Or(asked.Seconds, r.Seconds)
			rules = append(rules, r)
		}
	}
	if len(rules) == 0 {
		return nil, fmt.Errorf("%s is not a fault of %s", asked.Name, asked.Cloud)
	}
	return rules, nil
}

// remove drops the rules with a name or kind, or all of them for "".
func (f *faultSet) remove(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rules = slices.DeleteFunc(f.rules, func(r *activeRule) bool {
		return name == "" || r.Name == name || r.Name == "" && string(r.Kind) == name
	})
	if name == "" || name == lostReplies {
		clear(f.lost)
	}
}

func (f *faultSet) list() []activeRule {
	f.mu.Lock()
	defer f.mu.Unlock()
	rules := make([]activeRule, len(f.rules))
	for i, r := range f.rules {
		rules[i] = *r
	}
	return rules
}

func (f *faultSet) has(test func(*activeRule) bool) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.ContainsFunc(f.rules, func(r *activeRule) bool { return test(r) && r.alive() })
}

func (f *faultSet) on(name, cloud string) bool {
	return f.has(func(r *activeRule) bool { return r.Name == name && (r.Cloud == "" || r.Cloud == cloud) })
}

func (f *faultSet) namesClusters() bool {
	return f.has(func(r *activeRule) bool { return r.Cluster != "" })
}

func (f *faultSet) fire(name, cloud, cluster string) bool {
	return f.fireAt(name, target{cloud: cloud, cluster: cluster})
}

func (f *faultSet) fireAt(name string, t target) bool {
	_, fired := f.first(t, func(r *activeRule) bool { return r.Kind == "" && r.Name == name })
	return fired
}

// strike returns the first rule of one of the kinds that fires on a call.
func (f *faultSet) strike(t target, kinds ...Kind) (Rule, bool) {
	return f.first(t, func(r *activeRule) bool { return slices.Contains(kinds, r.Kind) })
}

func (f *faultSet) first(t target, eligible func(*activeRule) bool) (Rule, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.rules {
		if !eligible(r) || !r.alive() || !r.matches(t) {
			continue
		}
		if r.seen++; r.seen > r.Skip && (r.Probability == 0 || f.random.Float64() < r.Probability) {
			r.Fired++
			return r.Rule, true
		}
	}
	return Rule{}, false
}

// loses reports whether lost-replies takes the reply to a write that succeeded.
func (f *faultSet) loses(t target, c *Call) bool {
	if t.route.Effect != Write || !f.on(lostReplies, t.cloud) {
		return false
	}
	write := sha256.Sum256(fmt.Appendf(nil, "%s %s %s %s", c.Request.Method, c.Request.Host, c.Request.URL.RequestURI(), c.Body))
	_, fired := f.first(t, func(r *activeRule) bool { return r.Kind == "" && r.Name == lostReplies && !f.lost[write] })
	if fired {
		f.mu.Lock()
		defer f.mu.Unlock()
		if len(f.lost) >= maxLostWrites {
			clear(f.lost)
		}
		f.lost[write] = true
	}
	return fired
}

func (f *faultSet) tokensExpiredAt(cloud string) int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return max(f.expired[""], f.expired[cloud])
}
