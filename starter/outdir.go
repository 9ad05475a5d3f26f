package starter

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/tfstate"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/stored"
	"github.com/slipway/slipway/starter/internal/view"
)

// outDir is --out and --force, for the commands that write a file for each cluster.
type outDir struct {
	path  string
	force bool
}

func (o *outDir) register(command *cobra.Command) {
	command.Flags().Var((*outFile)(&o.path), "out", "write NAME.yaml for each cluster into this `directory`")
	command.Flags().BoolVar(&o.force, "force", false, "replace files of that directory that hold something else")
	must(command.MarkFlagDirname("out"))
}

// check fails for a directory that cannot be one, before any cloud is read.
func (o *outDir) check() error {
	switch info, err := os.Stat(o.path); {
	case o.path == "" || errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return stored.Failure("use", o.path, err)
	case !info.IsDir():
		return usage("--out takes a directory, and %s is a file", o.path)
	}
	return nil
}

type newFile struct {
	name string
	data []byte
}

// clusterFiles returns a file for each cluster that has a spec, with its warnings as comments.
func clusterFiles(clusters []result.Cluster) (files []newFile, err error) {
	for _, cluster := range clusters {
		if cluster.Spec == nil {
			continue
		}
		var text bytes.Buffer
		if cluster.Owner != "" {
			text.WriteString(tfstate.Comment("Managed by Slipway, with the owner id " + cluster.Owner + "."))
		}
		for _, warning := range cluster.Warnings {
			text.WriteString(tfstate.Comment("warning: " + warning))
		}
		document, err := spec.Marshal(*cluster.Spec)
		if err != nil {
			return nil, err
		}
		files = append(files, newFile{cluster.Name + ".yaml", append(text.Bytes(), document...)})
	}
	return files, nil
}

// writeAll writes nothing if any file is in the way.
func (a *app) writeAll(out outDir, files []newFile) error {
	var due []newFile
	var differing []string
	for _, file := range files {
		switch old, err := os.ReadFile(filepath.Join(out.path, file.name)); {
		case errors.Is(err, fs.ErrNotExist):
			due = append(due, file)
		case err != nil:
			return stored.Failure("read", filepath.Join(out.path, file.name), err)
		case !bytes.Equal(old, file.data):
			due, differing = append(due, file), append(differing, file.name)
		}
	}
	if len(differing) > 0 && !out.force {
		const mostNamed = 5
		return &cloud.Error{
			Class: cloud.Invalid, Code: stored.CodeFile,
			Message: out.path + " has " + view.Count(len(differing), "file") + " that would be replaced, such as " +
				strings.Join(differing[:min(len(differing), mostNamed)], ", "),
			Hint: "name another directory, or add --force; nothing was written",
		}
	}
	for _, file := range due {
		if err := os.MkdirAll(out.path, 0o750); err != nil {
			return stored.Failure("make", out.path, err)
		}
		if err := stored.Write(filepath.Join(out.path, file.name), file.data); err != nil {
			return err
		}
	}
	if len(differing) > 0 {
		a.log.Warn("replaced in %s: %s", out.path, strings.Join(differing, ", "))
	}
	return nil
}
