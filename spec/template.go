package spec

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/strict"
)

const (
	templateKind = "Template"
	rolloutKind  = "Rollout"
)

// The limits on templates: in one call to Load, and for one cluster.
const (
	maxTemplates     = 1000
	maxTemplateBytes = 8 << 20
	maxInherited     = 32
)

var merger = strict.Merger{
	ItemKeys: map[reflect.Type]string{
		reflect.TypeFor[Pool](): "name", reflect.TypeFor[Zone](): "name", reflect.TypeFor[Addon](): "name",
		reflect.TypeFor[Taint](): "key",
	},
	Own:  []string{"apiVersion", "kind", "extends", "metadata.name"},
	Atom: "$secret",
}

// written is a cluster or a template as its file has it.
type written struct {
	Cluster
	Extends []string `json:"extends,omitempty"`
}

// head is what has to be known of every document before any is decoded.
type head struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Extends    []string `json:"extends"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
}

// isTemplate holds for a misspelt kind too, so that the mistake is one problem. Other tools have templates as well.
func (h head) isTemplate() bool {
	_, nearKind := strict.Closest(h.Kind, []string{templateKind})
	_, nearVersion := strict.Closest(h.APIVersion, []string{APIVersion})
	return nearKind && (nearVersion || h.APIVersion == "")
}

func (h head) isCluster() bool {
	_, near := strict.Closest(h.Kind, []string{clusterKind})
	return near
}

// declaration is a document of which only the head has been read.
type declaration struct {
	head
	document  strict.Document
	positions strict.Positions
	size      int
	// problems are those that keep it from being decoded.
	problems Problems
	// bases are the templates that it inherits from, the weakest first.
	bases []*template
}

type template struct {
	declaration
	tree strict.Tree
	// resolved is set once bases is complete, and broken if it cannot be.
	resolved, broken bool
}

// templates are those of all the input, since a cluster may come before the ones that it extends.
type templates struct {
	all   []*template
	named map[string]*template
	size  int
	// incomplete means that a document or file could not be read, which may be where a missing template is.
	incomplete bool
}

func (ts *templates) add(d declaration, tree strict.Tree) {
	t := &template{declaration: d, tree: tree}
	ts.all = append(ts.all, t)
	ts.size += d.size

	var c checker
	c.requiredChoice("apiVersion", "apiVersion", t.APIVersion, APIVersion)
	c.requiredChoice("kind", "kind", t.Kind, templateKind)
	c.requiredText("metadata.name", "template name", t.Metadata.Name, dnsLabelRule)
	for _, f := range c.violations {
		if !t.positions.Faulty(f.path) {
			t.problems = append(t.problems, t.positions.Problem(f.path, f.message, f.hint))
		}
	}
	name := t.Metadata.Name
	switch first := ts.named[name]; {
	case name == "":
		ts.incomplete = true
	case first != nil:
		first.broken = true
		t.problems = append(t.problems, t.positions.Problem("metadata.name",
			fmt.Sprintf("template %.80q is already declared at %s",
				name, first.positions.Problem("metadata.name", "", "").Place()), "rename one of them, or remove it"))
	default:
		t.broken = len(d.problems) > 0
		ts.named[name] = t
	}
}

// resolve sets a declaration's bases, and reports whether they are whole. Each comes once, after those that it
// extends. trail holds the templates that led here.
func (ts *templates) resolve(d *declaration, trail []string) (whole bool) {
	whole = true
	for i, name := range d.Extends {
		refuse := func(hint, format string, args ...any) {
			path := fmt.Sprintf("extends[%d]", i)
			d.problems = append(d.problems, d.positions.Problem(path, fmt.Sprintf(format, args...), hint))
		}
		base := ts.named[name]
		switch {
		case base == nil && ts.incomplete:
		case base == nil:
			refuse(ts.hintFor(name), "unknown template %.80q", name)
		case slices.Contains(d.Extends[:i], name):
			refuse("keep one of them", "template %q is listed twice", name)
		case slices.Contains(trail, name):
			cycle := slices.Concat(trail[slices.Index(trail, name):], []string{name})
			refuse("move what they share to another template",
				"templates extend each other in a cycle: %s", strings.Join(cycle, " -> "))
		case ts.resolveTemplate(base, trail):
			for _, inherited := range slices.Concat(base.bases, []*template{base}) {
				if !slices.Contains(d.bases, inherited) {
					d.bases = append(d.bases, inherited)
				}
			}
			if len(d.bases) > maxInherited {
				refuse("merge some of them", "it extends more than %d templates, counting those that they extend",
					maxInherited)
				return false
			}
			continue
		}
		whole = false
		if i >= maxInherited {
			break
		}
	}
	return whole
}

func (ts *templates) resolveTemplate(t *template, trail []string) (whole bool) {
	if !t.resolved {
		whole := ts.resolve(&t.declaration, append(trail, t.Metadata.Name))
		t.resolved, t.broken = true, t.broken || !whole
	}
	return !t.broken
}

func (ts *templates) hintFor(name string) string {
	if closest, ok := strict.Closest(name, slices.Sorted(maps.Keys(ts.named))); ok {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return "give the file that declares it with -f too, or its directory; -R reads subdirectories"
}

// check finds what is wrong with a template by itself, even if no cluster extends it or all override the value.
func (t *template) check() Problems {
	_, problems := merger.DecodeBase(t.tree, &written{})
	return append(problems, t.problems...).Sorted()
}
