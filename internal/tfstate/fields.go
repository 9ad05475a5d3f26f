package tfstate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

// argument is one argument of one resource.
type argument struct {
	*Resource
	name string
}

func (a argument) String() string { return a.name + " of " + a.Address }
func (a argument) isSet() bool    { return len(a.values(a.name)) > 0 }
func (a argument) isUsed() bool   { return a.uses(a.name) }
func (a argument) isHidden() bool { return a.isSensitive(a.name) }

// narrow makes the tree of the cluster, or of the named pool, hold the fields that some resources set.
func (v *conversion) narrow(pool string, scope field.Scope, tree field.Tree, resources []*Resource) {
	n := narrowing{conversion: v, pool: pool, arguments: map[string][]argument{}}
	for _, r := range resources {
		v.used[r] = true
		described, _ := field.ResourceOf(r.Type)
		for _, name := range argumentsOf(described) {
			meant := described.Arguments[name].Field
			n.arguments[meant] = append(n.arguments[meant], argument{r, name})
		}
	}
	n.fields(v.table.Scopes[scope], tree)
}

type narrowing struct {
	*conversion
	pool string
	// arguments lists, by a field's name, those that mean it.
	arguments map[string][]argument
	// whole is set within a block whose members depend on each other, such as a volume's type and size.
	whole bool
}

// meaning returns the arguments that mean a field or, in a list, a member of its items.
func (n narrowing) meaning(f *field.Field) (arguments []argument) {
	for member := range (field.Fields{f}).All() {
		arguments = append(arguments, n.arguments[member.Name()]...)
	}
	return arguments
}

// optional lists the fields that every cloud has, and that a spec can do without.
var optional = []string{"pool.labels", "pool.taints", "cluster.extra"}

func (n narrowing) fields(fields field.Fields, tree field.Tree) {
	for _, f := range fields {
		arguments := n.meaning(f)
		switch {
		case f.Refusal != "" || len(arguments) == 0 || f.Name() == "pool.autoscale":
		case f.Block():
			n.block(f, tree, arguments)
		case f.Own || slices.Contains(optional, f.Name()):
			n.field(f, tree, arguments)
		}
	}
}

func (n narrowing) block(f *field.Field, tree field.Tree, arguments []argument) {
	members := object(tree[f.Key])
	if members == nil {
		members = field.Tree{}
	}
	isRequired := func(member *field.Field) bool { return member.Required }
	n.whole = f.Key != n.table.Block && slices.ContainsFunc(f.Members, isRequired)
	if n.whole && !slices.ContainsFunc(arguments, argument.isSet) {
		clear(members)
	}
	n.fields(f.Members, members)
	tree[f.Key] = members
	if len(members) == 0 {
		delete(tree, f.Key)
	}
}

func (n narrowing) field(f *field.Field, tree field.Tree, arguments []argument) {
	set := slices.DeleteFunc(slices.Clone(arguments), func(a argument) bool { return !a.isSet() })
	used := slices.DeleteFunc(slices.Clone(set), func(a argument) bool { return !a.isUsed() })
	shown, isShown := tree[f.Key]
	switch {
	case isShown && (f.Required || n.whole && len(set) == 0):
	case len(set) == 0:
		delete(tree, f.Key)
	case f.Name() == "cluster.ibm.webhooks":
		tree[f.Key] = n.webhooks()
	case f.Kind == field.Secret:
		tree[f.Key] = n.secret(set[0].String(), n.pool, f.Key)
	case slices.ContainsFunc(set, argument.isHidden):
		delete(tree, f.Key)
		n.leftOut(f, set[0], "Terraform marks it as sensitive")
	case isShown && f.Map:
		keepKeys(object(shown), set)
	case isShown, len(used) == 0:
	case f.Sensitive || f.Kind == field.FreeForm:
		n.leftOut(f, used[0], "it may hold a secret")
	case f.WriteOnly || f.Steers:
		n.carry(f, tree, used)
	}
}

func (n narrowing) leftOut(f *field.Field, from argument, why string) {
	subject := f.Path
	if n.pool != "" {
		subject = fmt.Sprintf("%s of pool %q", f.Path, n.pool)
	}
	n.warn("%s (%s) is left out, since %s; it stays as it is in the cloud", subject, from.name, why)
}

// keepKeys removes from tags or labels those that somebody else has added. A key with a dot may stand for two levels.
func keepKeys(shown map[string]any, set []argument) {
	declared := map[string]bool{}
	for _, a := range set {
		for _, value := range a.values(a.name) {
			if object(value) == nil {
				return
			}
			for key := range object(value) {
				outer, _, _ := strings.Cut(key, ".")
				declared[key], declared[outer] = true, true
			}
		}
	}
	maps.DeleteFunc(shown, func(key string, _ any) bool { return !declared[key] })
}

// carry gives a field that no read shows the value that the state has.
func (n narrowing) carry(f *field.Field, tree field.Tree, used []argument) {
	for _, a := range used {
		value := n.valueOf(f, a)
		if value == nil || holdsSecret(value) {
			continue
		}
		if f.Default == nil || cloud.ValueText(value) != cloud.ValueText(f.Default) {
			tree[f.Key] = value
		}
		// What the cloud could not show is no longer left out.
		n.warnings = slices.DeleteFunc(n.warnings, func(text string) bool { return strings.HasPrefix(text, f.Path+" ") })
		return
	}
	n.leftOut(f, used[0], "no read shows it and the state's value cannot be taken")
}

// valueOf spells an argument's value as its field does. It is nil if that cannot be done.
func (n narrowing) valueOf(f *field.Field, a argument) any {
	value := a.values(a.name)[0]
	text := cloud.ValueText(value)
	switch {
	case n.Cloud == spec.IBM && f.Name() == "cluster.encryption.secretsKey":
		return n.keyCRN()
	case f.Name() == "cluster.ibm.portableSubnet": // no_subnet
		return value != true
	case strings.HasPrefix(f.Path, "cce.onDestroy.") && text == "true":
		return "delete"
	case f.Enum != nil && !slices.Contains(f.Enum, text), f.Kind == field.Struct:
		return nil
	case f.List:
		return list(value)
	case f.Kind == field.Boolean:
		return text == "true"
	case f.Kind == field.Text && !f.Map:
		return text
	}
	if _, isNumber := value.(json.Number); isNumber || f.Map {
		return value
	}
	return nil
}

// keyCRN names the key of IBM's kms_config. The state has neither its service nor its region, and no request does.
func (n narrowing) keyCRN() any {
	_, account, _ := strings.Cut(n.text("crn"), ":a/")
	account, _, _ = strings.Cut(account, ":")
	account = cmp.Or(n.text("kms_config.account_id"), account)
	if account == "" {
		return nil
	}
	return fmt.Sprintf("crn:v1:bluemix:public:kms:%s:a/%s:%s:key:%s",
		n.found.Spec.Spec.Region, account, n.text("kms_config.instance_id"), n.text("kms_config.crk_id"))
}

func (n narrowing) webhooks() (hooks []any) {
	for i, block := range list(n.attributes["webhook"]) {
		url := n.secret(fmt.Sprintf("webhook[%d].url of %s", i, n.Address), "webhook")
		hooks = append(hooks, field.Tree{"url": url, "level": object(block)["level"]})
	}
	return hooks
}
