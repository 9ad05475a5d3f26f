package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/field"
)

// rootType is the type of a document. Types that it does not lead to are no part of the file format.
const rootType = "Cluster"

type reader struct {
	types map[string]field.Type
	// groups gives the group of the file that declares each type.
	groups map[string]string
	source field.Source
}

func readSource(dir string) (field.Source, error) {
	r := reader{map[string]field.Type{}, map[string]string{}, field.Source{}}
	for _, group := range append(field.Blocks(), field.SharedGroup) {
		r.source[group] = field.Declarations{Types: map[string]field.Type{}}
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		r.readFile(file, groupOf(filepath.Base(path)))
	}
	r.keep(rootType)
	return r.source, nil
}

func groupOf(filename string) string {
	for _, block := range field.Blocks() {
		if strings.HasPrefix(filename, block) {
			return block
		}
	}
	return field.SharedGroup
}

// keep adds a type to the source, with those that it leads to.
func (r reader) keep(name string) {
	group, declared := r.groups[name]
	if _, kept := r.source[group].Types[name]; kept || !declared {
		return
	}
	r.source[group].Types[name] = r.types[name]
	for _, member := range r.types[name].Members {
		r.keep(member.Type[strings.LastIndexAny(member.Type, "]*")+1:])
	}
}

func (r reader) readFile(file *ast.File, group string) {
	for _, declaration := range file.Decls {
		general, ok := declaration.(*ast.GenDecl)
		if !ok {
			continue
		}
		for _, declared := range general.Specs {
			switch declared := declared.(type) {
			case *ast.TypeSpec:
				r.groups[declared.Name.Name] = group
				r.readType(declared, general.Doc.Text()+declared.Doc.Text())
			case *ast.ValueSpec:
				r.readConstants(declared)
			}
		}
	}
	declarations := r.source[group]
	for _, comment := range file.Comments {
		declarations.Mappings = append(declarations.Mappings, mappingsIn(comment.Text())...)
	}
	r.source[group] = declarations
}

func (r reader) readType(declared *ast.TypeSpec, comment string) {
	t := r.types[declared.Name.Name]
	t.Doc, _ = splitComment(comment)
	if structure, ok := declared.Type.(*ast.StructType); ok {
		for _, f := range structure.Fields.List {
			member := field.Member{Type: types.ExprString(f.Type)}
			member.Doc, member.Markers = splitComment(f.Doc.Text() + f.Comment.Text())
			if f.Tag != nil {
				member.Key, _, _ = strings.Cut(reflect.StructTag(strings.Trim(f.Tag.Value, "`")).Get("json"), ",")
			}
			if len(f.Names) > 0 {
				member.Name = f.Names[0].Name
			}
			if embedded := member.Name == ""; embedded || member.Key != "" && member.Key != "-" {
				t.Members = append(t.Members, member)
			}
		}
	}
	r.types[declared.Name.Name] = t
}

func (r reader) readConstants(declared *ast.ValueSpec) {
	typeName, named := declared.Type.(*ast.Ident)
	for _, value := range declared.Values {
		if literal, ok := value.(*ast.BasicLit); ok && named && literal.Kind == token.STRING {
			text, _ := strconv.Unquote(literal.Value)
			t := r.types[typeName.Name]
			t.Constants = append(t.Constants, text)
			r.types[typeName.Name] = t
		}
	}
}

// mappingsIn finds the +field markers of a comment. Each has the markers and the prose that follow it.
func mappingsIn(comment string) (mappings []field.Mapping) {
	const start = "+field="
	for _, text := range strings.Split("\n"+comment, "\n"+start)[1:] {
		doc, markers := splitComment(start + text)
		name := strings.TrimPrefix(markers[0], start[1:])
		mappings = append(mappings, field.Mapping{Field: name, Doc: doc, Markers: markers[1:]})
	}
	return mappings
}

var markerStart = regexp.MustCompile(`(?:^|\s+)\+([a-z])`)

// splitComment parts prose from markers. A line of markers starts with a plus, and each runs up to the next.
func splitComment(comment string) (prose string, markers []string) {
	var words []string
	for line := range strings.Lines(comment) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "+") {
			markers = append(markers, strings.Split(markerStart.ReplaceAllString(line, "\n$1"), "\n")[1:]...)
		} else {
			words = append(words, strings.Fields(line)...)
		}
	}
	return strings.Join(words, " "), markers
}
