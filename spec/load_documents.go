package spec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/strict"
)

const (
	tooManyClusters = "the input holds more than 10,000 clusters"
	splitHint       = "split the clusters over several commands"
)

// declare sorts a document by its kind. A cluster's tree is dropped, since a fleet's would not fit in memory.
func (l *loader) declare(file string, document strict.Document) {
	tree, problems := document.Parse()
	d := declaration{document: document, size: tree.Size(), problems: problems}
	l.bytesExpanded += d.size
	if problems == nil {
		d.positions, problems = tree.Peek(&d.head)
		// Any other fault in the head is met again when the whole is decoded.
		d.problems = slices.DeleteFunc(problems, func(p Problem) bool { return !strings.HasPrefix(p.Path, "extends") })
	} else {
		l.templates.incomplete = true
	}
	switch {
	case d.APIVersion == APIVersion && d.Kind == rolloutKind:
	case d.isTemplate():
		l.templates.add(d, tree)
	case d.APIVersion == APIVersion && !d.isCluster():
		var c checker
		c.requiredChoice("kind", "kind", d.Kind, clusterKind, templateKind, rolloutKind)
		d.problems = Problems{d.positions.Problem("kind", c.violations[0].message, c.violations[0].hint)}
		l.declared, l.templates.incomplete = append(l.declared, d), true
	default:
		l.declared = append(l.declared, d)
	}
	switch {
	case l.bytesExpanded > maxInput:
		l.stop(file, "the input is larger than 64 MiB once its anchors are expanded", splitHint)
	case len(l.declared) > maxClusters:
		l.stop(file, tooManyClusters, splitHint)
	case len(l.templates.all) > maxTemplates:
		l.stop(file, "the input holds more than 1,000 templates", splitHint)
	case l.templates.size > maxTemplateBytes:
		l.stop(file, "the templates are larger than 8 MiB together", splitHint)
	}
}

// resolve finds each cluster's templates, and refuses too large an expansion before any of it is made.
func (l *loader) resolve() {
	for _, t := range l.templates.all {
		l.templates.resolveTemplate(t, nil)
	}
	for i := range l.declared {
		d := &l.declared[i]
		if len(d.problems) > 0 || !l.templates.resolve(d, nil) {
			d.bases = nil
		}
		for _, base := range d.bases {
			l.bytesExpanded += base.size
		}
		if l.bytesExpanded > maxInput {
			l.stop(d.positions.Problem("", "", "").File,
				"the input is larger than 64 MiB once its templates are expanded", splitHint)
			return
		}
	}
}

// decode turns the declarations into clusters and problems.
func (l *loader) decode() {
	found := sharedProblems{index: map[Problem]int{}}
	for _, d := range l.declared {
		if len(found.all) >= maxProblems {
			l.problems = append(l.problems, found.list()...)
			l.stop("", "stopped after 10,000 problems", "mend those above, and try again")
			return
		}
		problems := d.problems
		if len(problems) == 0 && (len(d.Extends) == 0 || len(d.bases) > 0) {
			problems = l.cluster(d)
		}
		if len(d.Extends) == 0 {
			found.add(problems, "")
		} else {
			found.add(problems, d.Metadata.Name)
		}
	}
	for _, t := range l.templates.all {
		found.add(t.check(), l.heirsOf(t)...)
	}
	l.problems = append(l.problems, found.list()...)
}

// heirsOf names the clusters that a broken template keeps from being decoded, as far as they name it themselves.
func (l *loader) heirsOf(t *template) (names []string) {
	if !t.broken {
		return nil
	}
	for _, d := range l.declared {
		if slices.Contains(d.Extends, t.Metadata.Name) {
			names = append(names, d.Metadata.Name)
		}
	}
	return names
}

// sharedProblems keeps a template's mistake one problem, however many clusters inherit it.
type sharedProblems struct {
	all      Problems
	clusters [][]string
	// index is by the problem without its path, which differs between clusters.
	index map[Problem]int
}

func (s *sharedProblems) add(problems Problems, clusters ...string) {
	clusters = slices.DeleteFunc(clusters, func(name string) bool { return name == "" })
	for _, p := range problems {
		key := p
		key.Path = ""
		if _, seen := s.index[key]; !seen {
			s.index[key] = len(s.all)
			s.all, s.clusters = append(s.all, p), append(s.clusters, nil)
		}
		s.clusters[s.index[key]] = append(s.clusters[s.index[key]], clusters...)
	}
}

func (s *sharedProblems) list() Problems {
	for i, names := range s.clusters {
		if len(names) == 1 {
			s.all[i].Message += fmt.Sprintf(" (in cluster %.80q)", names[0])
		} else if len(names) > 1 {
			s.all[i].Message += fmt.Sprintf(" (in cluster %.80q and %d more)", names[0], len(names)-1)
		}
	}
	return s.all
}

// decode merges nothing into a cluster that extends nothing, whose free-form values may therefore hold any key.
func (d declaration) decode(into *written) (strict.Positions, Problems) {
	if len(d.bases) == 0 {
		return d.document.Decode(into)
	}
	bases := make([]strict.Tree, len(d.bases))
	for i, base := range d.bases {
		bases[i] = base.tree
	}
	tree, _ := d.document.Parse() // it has been parsed before
	return merger.Decode(bases, tree, into)
}

// cluster decodes and checks one cluster.
func (l *loader) cluster(d declaration) Problems {
	var document written
	positions, problems := d.decode(&document)
	cluster := document.Cluster
	if positions.Faulty("") {
		return problems
	}
	if f, foreign := foreignDocument(cluster); foreign {
		return Problems{positions.Problem(f.path, f.message, f.hint)}
	}
	var refused []string
	for _, p := range problems {
		refused = append(refused, p.Path)
	}
	for _, f := range cluster.violations(refused) {
		// What is wrong inside a block no longer matters once the block itself is.
		if slices.ContainsFunc(clouds(), func(rules cloudRules) bool { return strings.HasSuffix(f.path, "."+rules.block) }) {
			problems = slices.DeleteFunc(problems, func(p Problem) bool {
				return strings.HasPrefix(p.Path, f.path+".") && slices.Contains(refused, p.Path)
			})
		}
		if !positions.Faulty(f.path) {
			problems = append(problems, positions.Problem(f.path, f.message, f.hint))
		}
	}
	l.clusters = append(l.clusters, cluster)
	return append(problems, l.claim(cluster, positions)...).Sorted()
}

// foreignDocument gives one violation for a file of another tool, whose every key would be unknown.
func foreignDocument(c Cluster) (violation, bool) {
	const hint = "a cluster starts with apiVersion: " + APIVersion + " and kind: " + clusterKind +
		"; keep other files apart from cluster files"
	if _, near := strict.Closest(c.APIVersion, []string{APIVersion}); near || c.Spec.Cloud != "" {
		return violation{}, false
	}
	if c.APIVersion != "" {
		message := fmt.Sprintf("this is not a Slipway cluster: its apiVersion is %.80q", c.APIVersion)
		return violation{"apiVersion", message, hint}, true
	}
	const ofPlans = ", and give a saved plan without -f"
	return violation{"", "this is not a Slipway cluster: it has no apiVersion", hint + ofPlans}, true
}

// claim refuses a second cluster of one name, and a second name for one cluster in the cloud.
func (l *loader) claim(c Cluster, positions strict.Positions) Problems {
	name := c.Metadata.Name
	if name == "" {
		return nil
	}
	if first, taken := l.names[name]; taken {
		return Problems{positions.Problem("metadata.name",
			fmt.Sprintf("cluster %.80q is already declared at %s", name, first), "rename one of them, or remove it")}
	}
	l.names[name] = positions.Problem("metadata.name", "", "").Place()

	path := c.namePath()
	target := cloudTarget{c.Spec.Cloud, c.Spec.Account, strings.ToLower(c.Spec.Region), c.NameInCloud()}
	if first, taken := l.targets[target]; taken {
		return Problems{positions.Problem(path,
			fmt.Sprintf("the cluster that the cloud calls %.80q, in this account and region, is already declared at %s",
				target.name, first),
			"give one of them another cloudName, or remove it")}
	}
	l.targets[target] = positions.Problem(path, "", "").Place()
	return nil
}
