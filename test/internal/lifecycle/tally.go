package lifecycle

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// The sections of a tally.
const (
	Work         = "Work"
	Orders       = "Orders"
	CloudFaults  = "Cloud faults that fired"
	EngineFaults = "Engine faults that landed"
	Reruns       = "Clusters that a command left unfinished, by cause"
	Offences     = "Violations"
)

// Tally counts what really happened, across rounds.
type Tally struct {
	mu     sync.Mutex
	counts map[string]map[string]int
}

func (t *Tally) Add(section, name string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]map[string]int{}
	}
	if t.counts[section] == nil {
		t.counts[section] = map[string]int{}
	}
	t.counts[section][name] += n
}

func (t *Tally) Count(section, name string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[section][name]
}

// MarshalJSON lets a tally pass between processes.
func (t *Tally) MarshalJSON() ([]byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return json.Marshal(t.counts)
}

// UnmarshalJSON adds to what the tally holds.
func (t *Tally) UnmarshalJSON(data []byte) error {
	var more map[string]map[string]int
	err := json.Unmarshal(data, &more)
	for section, counts := range more {
		for name, n := range counts {
			t.Add(section, name, n)
		}
	}
	return err
}

func (t *Tally) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var text strings.Builder
	for _, section := range []string{Work, Orders, CloudFaults, EngineFaults, Reruns, Offences} {
		fmt.Fprintf(&text, "\n%s\n", section)
		if len(t.counts[section]) == 0 {
			text.WriteString("    none\n")
		}
		for _, name := range slices.Sorted(maps.Keys(t.counts[section])) {
			fmt.Fprintf(&text, "%8d  %s\n", t.counts[section][name], name)
		}
	}
	return text.String()
}
