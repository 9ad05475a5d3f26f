// Command gen turns the markers of package spec into the field table and the
// reference pages. It runs in the spec directory, through go generate.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/slipway/slipway/internal/field"
)

func main() {
	if err := run(".."); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(root string) error {
	files, err := generate(root)
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(root, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns each file by its path from the root of the repository.
func generate(root string) (map[string][]byte, error) {
	source, err := readSource(filepath.Join(root, "spec"))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for group, declarations := range source {
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "\t")
		if err := encoder.Encode(declarations); err != nil {
			return nil, err
		}
		files["internal/field/generated/"+group+".json"] = out.Bytes()
	}
	for _, block := range field.Blocks() {
		page, err := referencePage(source, block)
		if err != nil {
			return nil, err
		}
		files["docs/fields/"+block+".md"] = page
	}
	return files, nil
}
