// Package tfstate turns Terraform's state into cluster files. The state says which resources and fields were meant,
// and the cloud gives their values. A state holds secrets, so only the command line reads one, and nothing of it
// goes to the engine but ids and regions.
package tfstate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/slipway/slipway/cloud"
)

// MaxSize is the size of the largest state that is read.
const MaxSize = 512 << 20

const pullHint = "give what `terraform state pull` or `terraform show -json` prints"

// Read returns the Kubernetes resources of a state file, or of what `terraform show -json` prints.
// Its errors quote nothing from the state.
func Read(name string, from io.Reader) ([]*Resource, error) {
	tooLarge := cloud.Errorf(cloud.Invalid, "%s is larger than 512 MiB", name).
		WithHint("copy the clusters into a state of their own, with `terraform state mv -state-out` on a copy")
	if file, ok := from.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
			return nil, tooLarge
		}
	}
	limited := &io.LimitedReader{R: from, N: MaxSize + 1}
	// PowerShell redirects into UTF-16.
	r := reader{name: name, Decoder: json.NewDecoder(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))}
	r.UseNumber()
	err := r.document()
	switch {
	case limited.N == 0:
		return nil, tooLarge
	case err != nil:
		return nil, r.explain(err)
	}
	return r.resources, nil
}

// reader takes one resource at a time, since most of a large state is of no concern here.
type reader struct {
	*json.Decoder
	name      string
	resources []*Resource
}

func (r *reader) invalid(hint, what string, args ...any) error {
	return cloud.Errorf(cloud.Invalid, "%s %s", r.name, fmt.Sprintf(what, args...)).WithHint("%s", hint)
}

func (r *reader) foreign() error { return r.invalid(pullHint, "is not Terraform's state") }

func (r *reader) explain(err error) error {
	if _, explained := errors.AsType[*cloud.Error](err); explained {
		return err
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return r.invalid(pullHint, "cannot be read: %v", failure.Err)
	}
	syntax, _ := errors.AsType[*json.SyntaxError](err)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		syntax != nil && strings.Contains(syntax.Error(), "unexpected end") {
		return r.invalid(pullHint, "is cut off")
	}
	return r.invalid(pullHint, "is damaged after byte %d", r.InputOffset())
}

func (r *reader) document() error {
	switch first, err := r.Token(); {
	case errors.Is(err, io.EOF):
		return r.invalid(pullHint, "is empty")
	case errors.As(err, new(*fs.PathError)):
		return err
	case first != json.Delim('{'):
		return r.foreign()
	}
	versioned := false
	for r.More() {
		key, err := r.Token()
		if err != nil {
			return err
		}
		switch key {
		case "version":
			versioned, err = true, r.version()
		case "format_version":
			versioned, err = true, r.formatVersion()
		case "resources":
			err = r.stored()
		case "values":
			err = r.shown()
		case "meta", "encrypted_data", "encryption_version":
			err = r.invalid("`tofu state pull` prints it decrypted: pipe that in, and give - as the state", "is encrypted")
		case "planned_values", "resource_changes":
			err = r.invalid(pullHint, "is a plan, not a state")
		default:
			err = r.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	if _, err := r.Token(); err != nil {
		return err
	}
	if !versioned {
		return r.foreign()
	}
	if _, err := r.Token(); !errors.Is(err, io.EOF) {
		return r.invalid("give each state as a file of its own", "goes on after the end of the state")
	}
	return nil
}

func (r *reader) version() error {
	var value any
	if err := r.Decode(&value); err != nil {
		return err
	}
	number, _ := value.(json.Number)
	switch version, err := number.Int64(); {
	case err != nil:
		return r.foreign()
	case version != 4:
		return r.invalid("with Terraform 0.12 or later, or OpenTofu, "+pullHint,
			"is a state of version %d, and only version 4 can be read", version)
	}
	return nil
}

func (r *reader) formatVersion() error {
	var state tfjson.State
	if err := r.Decode(&state.FormatVersion); err != nil {
		return err
	}
	if state.Validate() != nil {
		return r.invalid("give what `terraform state pull` prints", "has a format_version that cannot be read")
	}
	return nil
}

// storedResource is a resource block in a state of version 4. HashiCorp keeps its own reader of that internal.
type storedResource struct {
	Module, Mode, Type, Name string
	Instances                []struct {
		Key             any `json:"index_key"`
		Status, Deposed string
		Attributes      json.RawMessage
		Sensitive       json.RawMessage `json:"sensitive_attributes"`
	}
}

func (r *reader) stored() error {
	switch first, err := r.Token(); {
	case err != nil, first == nil:
		return err
	case first != json.Delim('['):
		return r.foreign()
	}
	for r.More() {
		var block storedResource
		if err := r.Decode(&block); err != nil {
			return err
		}
		if block.Mode != string(tfjson.ManagedResourceMode) || !kubernetesType.MatchString(block.Type) {
			continue
		}
		for _, instance := range block.Instances {
			resource := &Resource{
				Type: block.Type, name: block.Name, tainted: instance.Status == "tainted", deposed: instance.Deposed != "",
				sensitive: sensitivePaths(instance.Sensitive),
			}
			if instance.Attributes != nil {
				if err := resource.attributes.UnmarshalJSON(instance.Attributes); err != nil {
					return err
				}
			}
			if err := r.add(resource, block.Module, instance.Key); err != nil {
				return err
			}
		}
	}
	_, err := r.Token()
	return err
}

func (r *reader) shown() error {
	var values tfjson.StateValues
	if err := r.Decode(&values); err != nil {
		return err
	}
	return r.module(values.RootModule)
}

func (r *reader) module(module *tfjson.StateModule) error {
	if module == nil {
		return nil
	}
	for _, shown := range module.Resources {
		if shown == nil || shown.Mode != tfjson.ManagedResourceMode || !kubernetesType.MatchString(shown.Type) {
			continue
		}
		var marks any
		_ = json.Unmarshal(shown.SensitiveValues, &marks) // older releases print none
		resource := &Resource{
			Type: shown.Type, name: shown.Name, tainted: shown.Tainted, deposed: shown.DeposedKey != "",
			attributes: shown.AttributeValues, sensitive: markedPaths("", marks),
		}
		if err := r.add(resource, module.Address, shown.Index); err != nil {
			return err
		}
	}
	for _, child := range module.ChildModules {
		if err := r.module(child); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) add(resource *Resource, module string, key any) error {
	resource.State = r.name
	if !resource.locate(module, key) {
		return r.invalid(pullHint, "is damaged: a resource of type %s has no valid address", resource.Type)
	}
	r.resources = append(r.resources, resource)
	return nil
}
