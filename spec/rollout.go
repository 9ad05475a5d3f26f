package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/slipway/slipway/internal/selectors"
	"github.com/slipway/slipway/internal/strict"
)

// Rollout says in what order, and with what care, one change reaches many clusters.
type Rollout struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Metadata   RolloutMetadata `json:"metadata"`
	Spec       RolloutSpec     `json:"spec"`
}

// RolloutMetadata names a rollout.
type RolloutMetadata struct {
	// Name is what the rollout commands take. One rollout of a name is open at a time.
	Name string `json:"name"`
}

// RolloutSpec is a rollout's waves.
type RolloutSpec struct {
	// MaxFailures is how many clusters may fail before the rollout halts.
	MaxFailures int `json:"maxFailures,omitempty"`
	// Waves run in order. A cluster belongs to the first that selects it.
	Waves []Wave `json:"waves"`
}

// Wave is a group of clusters that changes after those before it have passed.
type Wave struct {
	Name string `json:"name"`
	// Selector is a label selector. A wave without one takes every cluster that is left.
	Selector string `json:"selector,omitempty"`
	// Batches are counts, or percentages of the wave that are rounded up. The last repeats. The default is 100%.
	Batches []string `json:"batches,omitempty"`
	// Approve has the wave wait for slipway rollout approve.
	Approve bool `json:"approve,omitempty"`
	// Soak is how long each batch must stay healthy.
	Soak Duration `json:"soak,omitempty"`
	// Checks name entries of the accounts file's checks.
	Checks []string `json:"checks,omitempty"`
}

const maxWaves = 100

var batchSize = regexp.MustCompile(`^([1-9]\d{0,4}|(100|[1-9]\d?)%)$`)

// ParseRollout reads and validates a rollout file. Its error is Problems.
func ParseRollout(path string, data []byte) (Rollout, error) {
	var rollout Rollout
	at, problems := strict.DecodeOne(path, data, &rollout)
	if rollout.Kind != "" && rollout.Kind != rolloutKind {
		problems = nil // each of its keys would be unknown
	}
	if len(problems) == 0 {
		for _, v := range rollout.violations() {
			problems = append(problems, at.Problem(v.path, v.message, v.hint))
		}
	}
	if len(problems) > 0 {
		return Rollout{}, problems.Sorted()
	}
	return rollout, nil
}

func (r Rollout) violations() (all []violation) {
	if r.APIVersion != APIVersion || r.Kind != rolloutKind {
		hint := "start it with apiVersion: " + APIVersion + " and kind: " + rolloutKind
		return []violation{{"kind", "this is not a rollout", hint}}
	}
	add := func(path, hint, format string, args ...any) {
		all = append(all, violation{path, fmt.Sprintf(format, args...), hint})
	}
	name := func(path, text string) {
		if len(validation.IsDNS1123Label(text)) > 0 {
			add(path, "use up to 63 lower-case letters, digits and hyphens", "%.80q is not a name", text)
		}
	}
	name("metadata.name", r.Metadata.Name)
	if r.Spec.MaxFailures < 0 {
		add("spec.maxFailures", "leave it out to halt at the first failure", "maxFailures cannot be negative")
	}
	waves := r.Spec.Waves
	if len(waves) == 0 || len(waves) > maxWaves {
		add("spec.waves", "write one as {name: dev, selector: env=dev}", "a rollout has 1 to %d waves", maxWaves)
		return all
	}
	for i, wave := range waves {
		path := fmt.Sprintf("spec.waves[%d]", i)
		name(path+".name", wave.Name)
		if slices.ContainsFunc(waves[:i], func(w Wave) bool { return w.Name == wave.Name }) {
			add(path+".name", "rename one of them", "an earlier wave is named %.80q too", wave.Name)
		}
		terms, err := labels.ParseToRequirements(wave.Selector)
		mistake, hint := selectors.Mistake(terms...)
		switch {
		case err != nil:
			add(path+".selector", "write it as for -l, such as env=prod", "the selector is not valid: %.200v", err)
		case mistake != "":
			add(path+".selector", hint, "%s", mistake)
		case len(terms) == 0 && i < len(waves)-1:
			add(path+".selector", "give it a selector, or make it the last",
				"this wave takes every cluster that is left, and so leaves none to those after it")
		}
		for j, size := range wave.Batches {
			if !batchSize.MatchString(size) {
				add(fmt.Sprintf("%s.batches[%d]", path, j), "write a number of clusters, or a percentage up to 100%",
					"%.80q is not the size of a batch", size)
			}
		}
		if wave.Soak < 0 {
			add(path+".soak", "write a duration such as 30m", "soak cannot be negative")
		}
		for j, check := range wave.Checks {
			name(fmt.Sprintf("%s.checks[%d]", path, j), check)
		}
	}
	return all
}

// BatchSize is the size of a batch, counted from 1, of a wave of so many clusters.
func (w Wave) BatchSize(batch, clusters int) int {
	if len(w.Batches) == 0 {
		return clusters
	}
	digits, isPercentage := strings.CutSuffix(w.Batches[min(batch, len(w.Batches))-1], "%")
	size, _ := strconv.Atoi(digits) // it was validated
	if isPercentage {
		size = (clusters*size + 99) / 100
	}
	return max(size, 1)
}
