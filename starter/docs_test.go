package starter

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/starter/internal/result"
)

var quoted = regexp.MustCompile("`([^`]+)`")

// tableUnder returns the rows of the first table under a heading: for each cell, what it has in backquotes.
func tableUnder(t *testing.T, page, heading string) (rows [][][]string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "docs", page))
	require.NoError(t, err)
	_, section, found := strings.Cut(string(text), "# "+heading+"\n")
	require.True(t, found, "%s has no heading %q", page, heading)
	_, section, _ = strings.Cut(section, "---|\n")
	section, _, _ = strings.Cut(section, "\n\n")
	for line := range strings.Lines(section) {
		var row [][]string
		for _, cell := range strings.Split(line, "|")[1:] {
			words := []string{}
			for _, match := range quoted.FindAllStringSubmatch(cell, -1) {
				words = append(words, match[1])
			}
			row = append(row, words)
		}
		rows = append(rows, row)
	}
	return rows
}

func column(t *testing.T, page, heading string, index int) (words []string) {
	t.Helper()
	for _, row := range tableUnder(t, page, heading) {
		words = append(words, row[index]...)
	}
	return words
}

// constants returns the values of the string constants in some directories that are of a type, or have a prefix.
func constants(t *testing.T, typeOrPrefix string, dirs ...string) (values []string) {
	t.Helper()
	for _, dir := range dirs {
		paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
		require.NoError(t, err)
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			require.NoError(t, err)
			for node := range ast.Preorder(file) {
				if declared, ok := node.(*ast.ValueSpec); ok && len(declared.Values) == 1 && !strings.HasSuffix(path, "_test.go") {
					kind, _ := declared.Type.(*ast.Ident)
					literal, _ := declared.Values[0].(*ast.BasicLit)
					if literal != nil && literal.Kind == token.STRING && (kind.String() == typeOrPrefix || strings.HasPrefix(declared.Names[0].Name, typeOrPrefix)) {
						values = append(values, strings.Trim(literal.Value, `"`))
					}
				}
			}
		}
	}
	return values
}

func flagNames(flags *pflag.FlagSet, withShorthands bool) []string {
	names := []string{}
	flags.VisitAll(func(flag *pflag.Flag) {
		if names = append(names, "--"+flag.Name); withShorthands && flag.Shorthand != "" {
			names = append(names, "-"+flag.Shorthand)
		}
	})
	return names
}

func TestDocsListEveryCommandAndFlag(t *testing.T) {
	root := newRig(t).newApp().rootCommand()
	want, all := map[string][]string{"completion": {}}, []string{}
	var walk func(*cobra.Command)
	walk = func(parent *cobra.Command) {
		for _, command := range parent.Commands() {
			if command.Name() == "completion" {
				continue
			}
			if !slices.Contains([]string{"slipway state", "slipway import", "slipway rollout"}, command.CommandPath()) {
				want[strings.TrimPrefix(command.CommandPath(), "slipway ")] = flagNames(command.LocalFlags(), false)
			}
			all = append(all, flagNames(command.LocalFlags(), true)...)
			walk(command)
		}
	}
	walk(root)

	documented, words := map[string][]string{}, regexp.MustCompile(`^[a-z ]*[a-z]`)
	for _, row := range tableUnder(t, "commands.md", "Command reference") {
		slices.Sort(row[1])
		documented[words.FindString(row[0][0])] = row[1]
	}
	assert.Equal(t, want, documented)
	assert.ElementsMatch(t, distinct(all), column(t, "commands.md", "Flags", 0))
	assert.ElementsMatch(t, flagNames(root.PersistentFlags(), true), column(t, "commands.md", "On every command", 0))
}

func TestDocsListEveryVariable(t *testing.T) {
	var read []string
	getenv := regexp.MustCompile(`Getenv\("((?:SLIPWAY|TEMPORAL|NO)_\w+)"\)`)
	for _, dir := range []string{".", "../worker"} {
		require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := os.ReadFile(path)
			for _, match := range getenv.FindAllSubmatch(source, -1) {
				read = append(read, string(match[1]))
			}
			return err
		}))
	}
	read = append(read, "TEMPORAL_NAMESPACE") // Temporal's envconfig reads it
	assert.ElementsMatch(t, distinct(read), append(column(t, "commands.md", "On every command", 1), column(t, "commands.md", "Other variables", 0)...))
}

func TestDocsListEveryWord(t *testing.T) {
	codes := []string{strconv.Itoa(exitInterrupted)}
	for _, code := range exitCodes {
		codes = append(codes, strconv.Itoa(code))
	}
	for _, c := range []struct {
		page, heading string
		want          []string
	}{
		{"commands.md", "Exit codes", codes},
		{"commands.md", "States", constants(t, "State", "../record", "internal/result")},
		{"commands.md", "Actions", constants(t, "Action", "../record")},
		{"commands.md", "Outcomes", constants(t, "Outcome", "../record")},
		{"commands.md", "The object", jsonFields(reflect.TypeFor[result.Report]())},
		{"commands.md", "A cluster", jsonFields(reflect.TypeFor[result.Cluster]())},
		{"commands.md", "A step", jsonFields(reflect.TypeFor[result.Step]())},
		{"commands.md", "A job", jsonFields(reflect.TypeFor[result.Job]())},
		{"errors.md", "Errors", jsonFields(reflect.TypeFor[cloud.Error]())},
		{"errors.md", "Classes", constants(t, "Class", "../cloud")},
		{"errors.md", "Refusals", constants(t, "Code", "../record")},
		{"errors.md", "The command line's own codes", append(constants(t, "code", "."), constants(t, "Code", "internal/stored", "internal/result")...)},
	} {
		t.Run(c.heading, func(t *testing.T) { assert.ElementsMatch(t, c.want, column(t, c.page, c.heading, 0)) })
	}
}

func jsonFields(of reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(of) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}
