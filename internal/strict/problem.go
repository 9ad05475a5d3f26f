package strict

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Problem is one thing wrong with a file. Line and Column count from 1, and are
// zero when the problem has no place.
type Problem struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Path is dotted from the document's root, such as spec.pools[0].name.
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// Place is file:line:column, or as much of it as is known, or else the path.
func (p Problem) Place() string {
	if p.Line == 0 {
		return cmp.Or(p.File, p.Path)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Problems is an error that lists everything that is wrong.
type Problems []Problem

// Error gives a line for each problem and one for its hint, safe for a terminal.
func (ps Problems) Error() string {
	var lines []string
	for _, p := range ps {
		line := p.Message
		if place := p.Place(); place != "" {
			line = place + ": " + line
		}
		lines = append(lines, printable(line))
		if p.Hint != "" {
			lines = append(lines, "  hint: "+printable(p.Hint))
		}
	}
	return strings.Join(lines, "\n")
}

// Sorted puts the problems of one document in reading order. A fault in an
// anchored value is met once per alias, and is kept once.
func (ps Problems) Sorted() Problems {
	seen := map[Problem]bool{}
	var sorted Problems
	for _, p := range ps {
		anywhere := p
		anywhere.Path = ""
		if !seen[anywhere] {
			seen[anywhere] = true
			sorted = append(sorted, p)
		}
	}
	slices.SortStableFunc(sorted, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return sorted
}

func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

type position struct{ line, column int }

type place struct {
	file string
	position
}

// Positions remembers where each value of a decoded document was written.
type Positions struct {
	file   string
	at     map[string]place
	faulty map[string]bool
	size   int
}

// Problem places a finding at its path or, if that was not written, at the
// nearest parent that was.
func (p Positions) Problem(path, message, hint string) Problem {
	written := path
	for written != "" && p.at[written] == (place{}) {
		written = parent(written)
	}
	at := p.at[written]
	return Problem{
		File: cmp.Or(at.file, p.file), Line: at.line, Column: at.column, Path: path, Message: message, Hint: hint,
	}
}

// Faulty reports whether the value at path, or one that holds it, could not be
// decoded. A later finding about it would only echo the decoder's.
func (p Positions) Faulty(path string) bool {
	for path != "" && !p.faulty[path] {
		path = parent(path)
	}
	return p.faulty[path]
}

func parent(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }

func child(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func item(path string, index int) string { return path + "[" + strconv.Itoa(index) + "]" }
