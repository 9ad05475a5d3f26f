package spec

import (
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/slipway/slipway/internal/strict"
)

// textRule is what one kind of text may hold. Names reach host names, URL
// paths, step ids and workflow ids, so none may hold a slash or start with a dot.
type textRule struct {
	allows func(string) bool
	hint   string
}

func patternRule(pattern string, maxLength int, hint string) textRule {
	compiled := regexp.MustCompile(pattern)
	return textRule{func(s string) bool { return len(s) <= maxLength && compiled.MatchString(s) }, hint}
}

var (
	dnsLabelRule = patternRule(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`, 63,
		"use up to 63 lower-case letters, digits and dashes, with no dash first or last")
	regionRule = patternRule(`^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$`, 63,
		"use the cloud's id for the region, such as us-south: up to 63 letters, digits and dashes")
	zoneRule = patternRule(`^[A-Za-z0-9][\w.:-]*$`, 128,
		"use the cloud's id for the zone, such as us-south-1: up to 128 letters, digits and . _ : -")
	nameRule = patternRule(`^[A-Za-z0-9][\w.-]*$`, 255,
		"use up to 255 letters, digits and . _ -, starting with a letter or digit")
	versionRule   = textRule{versionSyntax.MatchString, `write a Kubernetes version, such as "1.34"`}
	printableRule = textRule{func(s string) bool {
		return len(s) <= 255 && utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
			return !unicode.IsPrint(r)
		})
	}, "use up to 255 bytes of printable text, on one line"}
	labelKeyRule = textRule{func(s string) bool { return len(content.IsLabelKey(s)) == 0 },
		"use up to 63 letters, digits and . _ -, with a letter or digit first and last, after an optional prefix such as example.com/"}
	labelValueRule = textRule{func(s string) bool { return len(content.IsLabelValue(s)) == 0 },
		"use up to 63 letters, digits and . _ -, with a letter or digit first and last"}
	clockRule = textRule{func(s string) bool { _, ok := parseClock(s); return ok },
		`write a time of day from "00:00" to "23:59"`}
	endClockRule = textRule{func(s string) bool { _, ok := parseEndClock(s); return ok },
		`write a time of day from "00:00" to "24:00"`}
	timeZoneRule = textRule{func(s string) bool { _, ok := parseTimeZone(s); return ok },
		"use a name from the IANA database, such as Europe/Zurich or UTC"}
)

// requiredText, optionalText, requiredChoice and optionalChoice report whether the value is good.
func (c *checker) requiredText(path, what, value string, rule textRule) bool {
	if value == "" {
		c.problem(path, rule.hint, "%s is required", what)
		return false
	}
	return c.optionalText(path, what, value, rule)
}

func (c *checker) optionalText(path, what, value string, rule textRule) bool {
	if value != "" && !rule.allows(value) {
		c.problem(path, rule.hint, "%s %.80q is not valid", what, value)
		return false
	}
	return true
}

func (c *checker) requiredChoice(path, what, value string, choices ...string) bool {
	switch {
	case slices.Contains(choices, value):
		return true
	case value == "":
		c.problem(path, strict.Suggest(value, choices), "%s is required", what)
	default:
		c.problem(path, strict.Suggest(value, choices), "unknown %s %.80q", what, value)
	}
	return false
}

func (c *checker) optionalChoice(path, what, value string, choices ...string) bool {
	return value == "" || c.requiredChoice(path, what, value, choices...)
}

// textSet is textList that also refuses repeats.
func (c *checker) textSet(path, what string, values []string, rule textRule) {
	for i, value := range values {
		if path := fmt.Sprintf("%s[%d]", path, i); c.requiredText(path, what, value, rule) &&
			slices.Contains(values[:i], value) {
			c.problem(path, "keep one of them", "%s %q is listed twice", what, value)
		}
	}
}

// parseIPv4Range takes only a range that starts at its network's address. Any other text gives the zero prefix.
func parseIPv4Range(text string) (prefix netip.Prefix, ok bool) {
	prefix, err := netip.ParsePrefix(text)
	if err != nil || !prefix.Addr().Is4() || prefix != prefix.Masked() {
		return netip.Prefix{}, false
	}
	return prefix, true
}

const reservedLabelPrefix = "slipway-"

func (c *checker) labelMap(path string, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		path := path + "." + key
		if strings.HasPrefix(strings.ToLower(key), reservedLabelPrefix) {
			c.problem(path, "choose a key that does not start with "+reservedLabelPrefix,
				"label key %.80q is reserved for Slipway's own markers", key)
		} else {
			c.requiredText(path, "label key", key, labelKeyRule)
		}
		c.optionalText(path, "label value", labels[key], labelValueRule)
	}
}
