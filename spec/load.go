package spec

import (
	"bytes"
	"encoding/json"
	"errors"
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
// path -, on stdin. It returns them in the order given, with their templates
// merged in, or else Problems. It passes over rollouts.
func Load(paths []string, recursive bool, stdin io.Reader) ([]Cluster, error) {
	l := loader{
		recursive: recursive, stdin: stdin,
		files: map[string]bool{}, names: map[string]string{}, targets: map[cloudTarget]string{},
		templates: templates{named: map[string]*template{}},
	}
	if len(paths) == 0 {
		l.problems = Problems{
			{Message: "no cluster file was given", Hint: "name a file, a directory, or - for standard input"},
		}
	}
	for _, path := range paths {
		l.path(path)
	}
	l.templates.incomplete = l.templates.incomplete || len(l.problems) > 0
	if !l.stopped {
		l.resolve()
	}
	if !l.stopped {
		l.decode()
	}
	if len(l.problems)+len(l.clusters) == 0 {
		l.problems = Problems{{
			Message: "the input holds no cluster, only templates or rollouts",
			Hint:    "give the clusters' files with -f too; -R reads subdirectories, and --rollout takes a rollout",
		}}
	}
	if len(l.problems) > 0 {
		return nil, l.problems
	}
	return l.clusters, nil
}

type loader struct {
	recursive bool
	stdin     io.Reader

	declared  []declaration
	templates templates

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
	l.bytesRead += len(data)
	if l.bytesRead > maxInput {
		return l.stop(name, "the input is larger than 64 MiB", splitHint)
	}
	// Counting first refuses too many clusters before any of them is parsed.
	var documents []strict.Document
	for document := range strict.Documents(name, data) {
		for item := range document.Items() {
			l.documents++
			if l.documents > maxClusters+maxTemplates {
				return l.stop(name, tooManyClusters, splitHint)
			}
			documents = append(documents, item)
		}
	}
	for _, document := range documents {
		if !l.stopped {
			l.declare(name, document)
		}
	}
	return len(documents) > 0
}

func (l *loader) stop(file, message, hint string) bool {
	l.problems = append(l.problems, Problem{File: file, Message: message, Hint: hint})
	l.stopped = true
	return true
}
