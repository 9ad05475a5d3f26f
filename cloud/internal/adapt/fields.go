package adapt

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

// Fields carries the fields that markers declare between a part of the spec and the cloud's messages.
// A request is anything that encodes as a JSON object, or nil; it holds what the adapter's own code sets.
type Fields[T any] struct {
	conn   *cloud.Conn
	fields field.Fields
	call   string
}

// ClusterFields are those of a cluster, on the API that holds it.
func ClusterFields(conn *cloud.Conn, cluster spec.Cluster) Fields[spec.Settings] {
	return fieldsOf[spec.Settings](conn, cluster, field.Cluster)
}

// PoolFields are those of its pools.
func PoolFields(conn *cloud.Conn, cluster spec.Cluster) Fields[spec.Pool] {
	return fieldsOf[spec.Pool](conn, cluster, field.Pool)
}

// ZoneFields are those of a pool's zones.
func ZoneFields(conn *cloud.Conn, cluster spec.Cluster) Fields[spec.Zone] {
	return fieldsOf[spec.Zone](conn, cluster, field.Zone)
}

func fieldsOf[T any](conn *cloud.Conn, cluster spec.Cluster, scope field.Scope) Fields[T] {
	f := Fields[T]{conn: conn}
	if table := field.For(cluster.Spec.Variant()); table != nil {
		f.fields = table.Scopes[scope]
	}
	return f
}

// Rules says how the cloud's own fields change, and the shared ones that it maps. Later rules of more win over them.
func (f Fields[T]) Rules(more ...cloud.Rules) cloud.Rules {
	rules := cloud.Rules{}
	for declared := range f.fields.All() {
		if declared.Own && declared.Refusal == "" {
			rules[declared.Path] = ruleOf(declared)
		}
	}
	f.fields.Leaves(func(declared *field.Field, create, _ field.Path, _ []field.Path) {
		if rule, listed := rules[declared.Path]; listed && len(create) > 0 && declared.Plain() {
			rule.FormerExtra = extraPath(create)
			rules[declared.Path] = rule
		}
	})
	for _, others := range more {
		maps.Copy(rules, others)
	}
	return rules
}

var mutabilities = map[field.Change]cloud.Mutability{
	field.Fixed: cloud.Fixed, field.InPlace: cloud.InPlace, field.NewNodes: cloud.InPlace,
	field.Restarts: cloud.Restarts, field.Reattach: cloud.Reattach,
}

func ruleOf(f *field.Field) cloud.Rule {
	rule := cloud.Rule{
		Mutability: mutabilities[f.Change], Once: f.Once, Ladder: f.Ladder, AfterCreate: f.AfterCreate, Note: f.Note,
		NewNodes: f.Change == field.NewNodes, Uncompared: f.Steers, Sensitive: f.Sensitive, Grows: f.Grows,
	}
	if rule.NewNodes {
		rule.Note = cmp.Or(rule.Note, "reaches new nodes only")
	}
	return rule
}

// Create returns a create request with the declared fields laid on it. It leaves extra to WithExtra.
func (f Fields[T]) Create(request any, want T) (spec.Values, error) {
	body, err := field.TreeOf(request)
	if err != nil {
		return nil, err
	}
	declared, err := f.revealed(want, func(_ *field.Field, create, _ field.Path) bool { return create != nil })
	if err != nil {
		return nil, err
	}
	f.fields.Create(body, declared)
	return body, nil
}

// Call selects the fields of a +call marker for Update and Carries, in place of those that have none.
func (f Fields[T]) Call(name string) Fields[T] {
	f.call = name
	return f
}

// Carries reports whether the call takes any of the changed fields.
func (f Fields[T]) Carries(changed []string) (carries bool) {
	f.fields.Leaves(func(declared *field.Field, _, update field.Path, _ []field.Path) {
		carries = carries || update != nil && declared.Call == f.call && Changed(changed, declared.Path)
	})
	return carries
}

// Update returns an update request with the changed fields laid on it.
// What must be repeated comes from live, a fresh read.
func (f Fields[T]) Update(request any, want T, changed []string, live spec.Values) (spec.Values, error) {
	body, err := field.TreeOf(request)
	if err != nil {
		return nil, err
	}
	declared, err := f.revealed(want, func(declared *field.Field, _, update field.Path) bool {
		return update != nil && declared.Call == f.call
	})
	if err != nil {
		return nil, err
	}
	f.fields.Update(body, field.Edit{Call: f.call, Changed: changed, Declared: declared, Live: live})
	return body, nil
}

// revealed resolves only the secrets that may be sent, so that no request fails for want of another's.
func (f Fields[T]) revealed(want T, sent func(f *field.Field, create, update field.Path) bool) (field.Tree, error) {
	tree, err := field.TreeOf(want)
	f.fields.Leaves(func(declared *field.Field, create, update field.Path, _ []field.Path) {
		if err != nil || !sent(declared, create, update) {
			return
		}
		at := field.MustPath(declared.Path)
		if value := at.Get(tree); value != nil {
			var plain spec.Values
			plain, err = f.conn.Reveal(spec.Values{"value": value})
			at.Set(tree, plain["value"])
		}
	})
	return tree, err
}

// Read sets in observed the fields that a reply shows, and leaves the others alone. declared is
// the spec's counterpart, or zero: it decides whether values that are empty, default or sensitive are shown.
func (f Fields[T]) Read(reply spec.Values, declared T, observed *T) {
	asked, _ := field.TreeOf(declared) // a valid spec has a JSON form
	encoded, _ := json.Marshal(f.named(f.fields.Read(reply, asked), asked))
	_ = json.Unmarshal(encoded, observed) // it fails only on a number too large for its field, which stays unset
}

// named puts a secret's name wherever the spec has one.
func (f Fields[T]) named(observed, declared any) any {
	if secret, isSecret := spec.SecretIn(declared); isSecret {
		if value, err := f.conn.Secret(secret); err == nil && observed != value {
			secret.Name = "another-value"
		}
		return secret
	}
	switch observed := observed.(type) {
	case field.Tree:
		for key, value := range observed {
			observed[key] = f.named(value, field.Path{key}.Get(declared))
		}
	case []any:
		for i, value := range observed {
			observed[i] = f.named(value, field.Path{i}.Get(declared))
		}
	}
	return observed
}

// Hidden lists the write-only fields.
func (f Fields[T]) Hidden() []string { return f.fields.Hidden() }

// Unexpressed names the settings in a reply that Read passes over, each as "the setting PATH".
// known lists the paths that the adapter's own code reads, or that are no settings.
func (f Fields[T]) Unexpressed(reply spec.Values, declared T, known ...string) (names []string) {
	asked, _ := field.TreeOf(declared)
	for _, path := range f.fields.Unread(without(reply, known), asked) {
		names = append(names, "the setting "+path)
	}
	return names
}

// Like turns the read of a resource into a request for another with all its settings, known or not, for Create
// to start from. dropped lists the paths that are no settings, such as the id and the status.
func (f Fields[T]) Like(reply spec.Values, dropped ...string) spec.Values {
	return f.fields.AsCreate(without(reply, dropped))
}

func without(reply spec.Values, paths []string) field.Tree {
	rest := field.Clone(field.Tree(reply)).(field.Tree)
	for _, path := range paths {
		field.MustPath(path).Remove(rest)
	}
	return rest
}

// Whole decodes a reply twice: as the adapter's own type, and as the tree that Fields and extra work on.
type Whole[T any] struct {
	Typed T
	Raw   spec.Values
}

// UnmarshalJSON implements json.Unmarshaler.
func (w *Whole[T]) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &w.Typed); err != nil {
		return err
	}
	return json.Unmarshal(data, &w.Raw)
}

// MarshalJSON implements json.Marshaler.
func (w Whole[T]) MarshalJSON() ([]byte, error) { return json.Marshal(w.Raw) }
