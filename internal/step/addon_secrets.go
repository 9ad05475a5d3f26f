package step

import (
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

func (s *Session) declaredAddon(name string) spec.Addon {
	for _, addon := range s.in.Spec.Spec.Addons {
		if addon.Name == name {
			return addon
		}
	}
	return spec.Addon{Name: name}
}

// withoutSecrets spells each observed secret that is as declared as its name, so
// that the planner compares secrets without seeing them. It conceals the rest itself.
func (s *Session) withoutSecrets(addon cloud.Addon) (cloud.Addon, error) {
	var failure error
	var mask func(want, have any) any
	mask = func(want, have any) any {
		if secret, ok := spec.SecretIn(want); ok {
			value, err := s.conn.Secret(secret)
			if err != nil {
				failure = err
			}
			if err == nil && cloud.ValueText(have) == value {
				return want
			}
			if text, ok := have.(string); ok {
				s.conn.Conceal(text)
			}
			return "(secret)"
		}
		switch have := have.(type) {
		case map[string]any:
			wanted, _ := want.(map[string]any)
			masked := make(map[string]any, len(have))
			for key, value := range have {
				masked[key] = mask(wanted[key], value)
			}
			return masked
		case []any:
			wanted, _ := want.([]any)
			masked := slices.Clone(have)
			for i := range min(len(have), len(wanted)) {
				masked[i] = mask(wanted[i], have[i])
			}
			return masked
		case string:
			// A cloud that stores only text holds a whole map or list, secrets and all, as one string.
			revealed, err := s.conn.Reveal(spec.Values{"": want})
			switch text := cloud.ValueText(revealed[""]); {
			case err != nil:
				failure = err
			case s.in.Traits.TextValues && want != nil && text == have:
				return cloud.ValueText(want)
			case text != cloud.ValueText(want):
				return "(secret)"
			}
		}
		return have
	}
	addon.Values = mask(map[string]any(s.declaredAddon(addon.Name).Values),
		map[string]any(addon.Values)).(map[string]any)
	return addon, failure
}
