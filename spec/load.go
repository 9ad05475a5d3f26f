package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/strict"
)

// Problem is one thing wrong with a cluster file, with its place and a hint.
type Problem = strict.Problem

// Problems is the error for bad input. It lists everything that is wrong.
type Problems = strict.Problems

// The limits of one call to Load.
const (
	maxInput    = 64 << 20
	maxClusters = 10_000
	maxProblems = 10_000
)

var fileExtensions = []string{".yaml", ".yml", ".json"}

// Load reads and validates the clusters in files, in directories and, for the
// path -, on stdin. It returns them in the order given, or else Problems.
func Load(paths []string, recursive bool, stdin io.Reader) ([]Cluster, error) {
	l := loader{
		recursive: recursive, stdin: stdin,
		files: map[string]bool{}, names: map[string]string{}, targets: map[cloudTarget]string{},
	}
	if len(paths) == 0 {
		l.problems = Problems{
			{Message: "no cluster file was given", Hint: "name a file, a directory, or - for standard input"},
		}
	}
	for _, path := range paths {
		l.path(path)
	}
	if len(l.problems) > 0 {
		return nil, l.problems
	}
	return l.clusters, nil
}

type loader struct {
	recursive bool
	stdin     io.Reader

	clusters []Cluster
	problems Problems

	// files tells, for each file that was read, whether it held anything.
	files map[string]bool
	// names and targets give the place of the cluster that claimed each.
	names   map[string]string
	targets map[cloudTarget]string

	bytesRead, bytesExpanded, documents int
	// stopped is set once a limit is passed. Nothing more is read.
	stopped bool
}

// cloudTarget is what a cluster stands for in a cloud.
type cloudTarget struct {
	cloud                 Cloud
	account, region, name string
}

// path loads what the user named, which must hold something.
func (l *loader) path(path string) {
	if l.stopped {
		return
	}
	const hint = "write a cluster into it; slipway init prints one to start from"
	if path == "-" {
		if !l.once(path, func() bool { return l.read("<stdin>", l.stdin) }) {
			l.problems = append(l.problems, Problem{
				File: "<stdin>", Line: 1, Column: 1, Message: "the input is empty: it holds no cluster", Hint: hint,
			})
		}
	} else if info, err := os.Stat(path); err != nil {
		l.unreadable(path, err)
	} else if !info.IsDir() {
		if !l.file(path) {
			l.problems = append(l.problems, Problem{
				File: path, Line: 1, Column: 1, Message: "the file is empty: it holds no cluster", Hint: hint,
			})
		}
	} else if !l.directory(path) {
		l.problems = append(l.problems, Problem{File: path, Message: "the directory holds no cluster",
			Hint: "files named *.yaml, *.yml and *.json are read; -R reads subdirectories too"})
	}
}

// directory, file and read report whether they found anything, good or bad.
func (l *loader) directory(path string) (found bool) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return l.unreadable(path, err)
	}
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		switch {
		case l.stopped:
			return true
		case strings.HasPrefix(entry.Name(), "."):
			// Hidden entries belong to editors, git and CI.
		case entry.IsDir():
			found = l.recursive && l.directory(inner) || found
		case slices.Contains(fileExtensions, strings.ToLower(filepath.Ext(inner))):
			// Opening a pipe that nobody asked for would hang.
			if info, err := os.Stat(inner); err != nil || info.Mode().IsRegular() && !companion(inner) {
				found = l.file(inner) || found
			}
		}
	}
	return found
}

// companion reports whether a file is one that other tools keep beside cluster files: Kustomize's, or a JSON Schema.
func companion(path string) bool {
	const longest = 2 << 20
	name, extension := filepath.Base(path), filepath.Ext(path)
	if extension != ".json" && name != "kustomization"+extension {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, longest)) // a failed read is reported when the file is loaded
	if extension != ".json" {
		return !bytes.Contains(data, []byte(APIVersion))
	}
	var head struct {
		Schema string `json:"$schema"`
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	return json.Unmarshal(data, &head) == nil && strings.Contains(head.Schema, "//json-schema.org/")
}

func (l *loader) file(path string) bool {
	identity, err := filepath.Abs(path)
	if err != nil {
		return l.unreadable(path, err)
	}
	// The shell's <(command) is a link that leads to no path, and can be read all the same.
	if resolved, err := filepath.EvalSymlinks(identity); err == nil {
		identity = resolved
	}
	return l.once(identity, func() bool {
		file, err := os.Open(path)
		if err != nil {
			return l.unreadable(path, err)
		}
		defer func() { _ = file.Close() }()
		return l.read(path, file)
	})
}

func (l *loader) once(identity string, read func() bool) bool {
	if _, done := l.files[identity]; !done {
		l.files[identity] = read()
	}
	return l.files[identity]
}

func (l *loader) unreadable(path string, err error) bool {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	l.problems = append(l.problems, Problem{
		File: path, Message: "cannot be read: " + err.Error(), Hint: "check the path and its permissions",
	})
	return true
}

func (l *loader) read(name string, input io.Reader) (found bool) {
	if input == nil {
		return false
	}
	data, err := io.ReadAll(io.LimitReader(input, int64(maxInput-l.bytesRead+1)))
	if err != nil {
		return l.unreadable(name, err)
	}
	const split = "split the clusters over several commands"
	l.bytesRead += len(data)
	if l.bytesRead > maxInput {
		return l.stop(name, "the input is larger than 64 MiB", split)
	}
	// Counting first refuses too many clusters before any of them is parsed.
	var documents []strict.Document
	for document := range strict.Documents(name, data) {
		for item := range document.Items() {
			l.documents++
			if l.documents > maxClusters {
				return l.stop(name, "the input holds more than 10,000 clusters", split)
			}
			documents = append(documents, item)
		}
	}
	for _, document := range documents {
		if len(l.problems) >= maxProblems {
			return l.stop(name, "stopped after 10,000 problems", "mend those above, and try again")
		}
		if l.document(document); l.bytesExpanded > maxInput {
			return l.stop(name, "the input is larger than 64 MiB once its anchors are expanded", split)
		}
	}
	return len(documents) > 0
}

func (l *loader) stop(file, message, hint string) bool {
	l.problems = append(l.problems, Problem{File: file, Message: message, Hint: hint})
	l.stopped = true
	return true
}

func (l *loader) document(document strict.Document) {
	var cluster Cluster
	positions, problems := document.Decode(&cluster)
	l.bytesExpanded += positions.Size()
	if positions.Faulty("") {
		l.problems = append(l.problems, problems...)
		return
	}
	if f, foreign := foreignDocument(cluster); foreign {
		l.problems = append(l.problems, positions.Problem(f.path, f.message, f.hint))
		return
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
	l.problems = append(l.problems, append(problems, l.claim(cluster, positions)...).Sorted()...)
	l.clusters = append(l.clusters, cluster)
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
	return violation{"", "this is not a Slipway cluster: it has no apiVersion", hint}, true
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
