package conformance

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Groups prepares the example for the fields of each +group marker. The key "" is for those that have none.
type Groups map[string]func(*Harness)

// Fields takes every field of the example's variant through create, an empty plan, discovery, a change and
// convergence. Each group gets one cluster, with its fields' examples on the cluster, on every pool, and on
// the first zone of the last pool. A fixed field needs no example if the example file or its group sets it.
func Fields(t *testing.T, driver cloud.Driver, example string, groups Groups) {
	clusters, err := spec.Load([]string{example}, false, nil)
	require.NoError(t, err)
	table := field.For(clusters[0].Spec.Variant())
	byGroup := map[string]field.Fields{}
	for f := range table.All() {
		if f.Own && f.Refusal == "" && !f.Block() {
			byGroup[f.Group] = append(byGroup[f.Group], f)
		}
	}

	var declared sync.Map
	var groupsRun atomic.Int64
	t.Cleanup(func() {
		if int(groupsRun.Load()) < len(byGroup) {
			return // -run has left some out
		}
		for _, f := range slices.Concat(slices.Collect(maps.Values(byGroup))...) {
			requireExamples(t, table, f, &declared)
		}
	})
	for group, fields := range byGroup {
		t.Run(cmp.Or(group, "fields"), func(t *testing.T) {
			t.Parallel()
			groupsRun.Add(1)
			h := New(t, driver, example)
			if prepare := groups[group]; prepare != nil {
				prepare(h)
			}
			h.setExamples(fields, 0)
			present := declaredIn(table, h.Spec)
			for _, f := range present {
				declared.Store(f, true)
			}
			h.Converge()
			h.requireDiscovered(table, present)
			h.changeFields(table, fields)
		})
	}
	for name, check := range sharedFields {
		if f := table.Named(name); f.Refusal == "" {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				h := New(t, driver, example)
				if prepare := groups[f.Group]; prepare != nil {
					prepare(h)
				}
				check(t, h)
			})
		}
	}
}

// requireExamples fails for a field that the test has not exercised.
// The rest of the suite covers those that all clouds have.
func requireExamples(t *testing.T, table *field.Table, f *field.Field, declared *sync.Map) {
	particular := strings.HasPrefix(f.Path, table.Block+".") || strings.HasPrefix(f.Path, "encryption.")
	if t.Failed() || f.Examples == nil && !particular {
		return
	}
	if _, set := declared.Load(f); !set {
		t.Errorf("%s is never declared: give it +example", f.Name())
	} else if changeable(f) && len(f.Examples) < 2 && !inList(table, f) {
		t.Errorf("%s is never changed: give it a second example", f.Name())
	}
}

func changeable(f *field.Field) bool { return f.Change != field.Fixed && !f.Steers }

func inList(table *field.Table, f *field.Field) bool {
	cut := strings.LastIndexByte(f.Name(), '.')
	parent := table.Named(f.Name()[:cut])
	return parent != nil && (parent.List || inList(table, parent))
}

func (h *Harness) changeFields(table *field.Table, fields field.Fields) {
	var changed field.Fields
	for _, f := range fields {
		switch created := h.Spec; {
		case len(f.Examples) < 2:
		case f.Change != field.Fixed || f.Steers:
			changed = append(changed, f)
		case f.Scope == field.Cluster:
			h.setExamples(field.Fields{f}, 1)
			refusal := h.Plan().Error
			require.NotNil(h.t, refusal, "%s is fixed", f.Name())
			assert.Equal(h.t, record.CodeImmutable, refusal.Code, f.Name())
			h.Spec = created
		}
	}
	h.setExamples(changed, 1)
	planned := h.Plan()
	require.Nil(h.t, planned.Error)
	for _, f := range changed {
		shown, disruptive := false, false
		for _, s := range planned.Steps {
			names := func(c record.Change) bool { _, ok := (cloud.Rules{f.Path: {}}).For(c.Field); return ok }
			if scopeOf(s.ID, f) && slices.ContainsFunc(s.Changes, names) {
				shown, disruptive = true, disruptive || s.Disruptive
			}
		}
		assert.Equal(h.t, !f.Steers, shown, "whether the plan shows the change of %s", f.Name())
		if changeable(f) && (f.Change == field.Restarts || f.Change == field.Reattach) {
			assert.True(h.t, disruptive, "the change of %s is disruptive", f.Name())
		}
	}
	h.Converge()
	h.requireDiscovered(table, changed)
}

func scopeOf(stepID string, f *field.Field) bool {
	subject := record.SubjectOf(stepID)
	return subject.Addon == "" && (subject.Pool == "") == (f.Scope == field.Cluster)
}

func (h *Harness) setExamples(fields field.Fields, which int) {
	h.t.Helper()
	require.NoError(h.t, SetExamples(&h.Spec, fields, which))
	for _, f := range fields {
		h.supplySecrets(f.Examples)
	}
}

// supplySecrets gives a value to each secret that an example names, unless its group has.
func (h *Harness) supplySecrets(value any) {
	if secret, ok := spec.SecretIn(value); ok {
		variable := "SLIPWAY_SECRET_" + strings.ToUpper(strings.ReplaceAll(secret.Name, "-", "_"))
		h.Env[variable] = cmp.Or(h.Env[variable], "value-of-"+secret.Name)
		return
	}
	inner, _ := value.([]any)
	if tree, ok := value.(field.Tree); ok {
		inner = slices.Collect(maps.Values(tree))
	}
	for _, value := range inner {
		h.supplySecrets(value)
	}
}

// valuesOf returns each value that a cluster gives a field, once, as JSON. The items of a list count one by one.
func valuesOf(cluster spec.Cluster, f *field.Field) []string {
	tree, _ := field.TreeOf(cluster.Spec)
	found := objectsOf(tree, f.Scope)
	for key := range strings.SplitSeq(f.Path, ".") {
		var next []any
		for _, object := range found {
			value := field.Path{key}.Get(object)
			if items, isList := value.([]any); isList {
				next = append(next, items...)
			} else if value != nil {
				next = append(next, value)
			}
		}
		found = next
	}
	var values []string
	for _, value := range found {
		encoded, _ := json.Marshal(value)
		values = append(values, string(encoded))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func declaredIn(table *field.Table, cluster spec.Cluster) (fields field.Fields) {
	for f := range table.All() {
		if f.Own && !f.Block() && valuesOf(cluster, f) != nil {
			fields = append(fields, f)
		}
	}
	return fields
}

// described is the cluster as discovery prints it.
func (h *Harness) described() spec.Cluster {
	h.t.Helper()
	s := h.Spec.Spec
	search := record.Search{Cloud: s.Cloud, Account: s.Account, Region: s.Region, Name: h.Spec.NameInCloud()}
	h.Reconnect()
	found, err := step.Discover(h.t.Context(), h.Connector, search)
	require.NoError(h.t, err)
	require.Len(h.t, found, 1)
	require.Nil(h.t, found[0].Error)
	return found[0].Spec
}

// requireDiscovered requires discovery to give back the examples of the fields that a read may show.
func (h *Harness) requireDiscovered(table *field.Table, fields field.Fields) {
	h.t.Helper()
	found := h.described()
	for _, given := range fields {
		if given.Examples == nil {
			continue
		}
		for f := range (field.Fields{given}).All() {
			if f.Kind == field.Struct || f.Kind == field.Secret || f.WriteOnly || f.Steers || f.DeclaredOnly {
				continue
			}
			want, have := valuesOf(h.Spec, f), valuesOf(found, f)
			if f.Sensitive {
				assert.Empty(h.t, have, "%s may hold a secret, yet was discovered", f.Name())
				continue
			}
			unset, _ := json.Marshal(f.Default)
			want = slices.DeleteFunc(want, func(value string) bool {
				return value == string(unset) || f.Default == nil && slices.Contains([]string{"false", "0", "{}"}, value)
			})
			assert.Subset(h.t, have, want, "%s as discovered on %s", f.Name(), table.Name)
		}
	}
}
