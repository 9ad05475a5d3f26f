package cloud

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/slipway/slipway/internal/selectors"
	"github.com/slipway/slipway/internal/strict"
)

// Sink is an entry of the accounts file's notify: a URL or a file that is told of events.
type Sink struct {
	// Name is what its position in the log is kept under. Unlike its address, it is no secret.
	Name string  `json:"name,omitempty"`
	URL  *Source `json:"url,omitempty"`
	// Format is CloudEvents or Slack, and empty for a file.
	Format string `json:"format,omitempty"`
	// Secret holds the keys that sign each request.
	Secret *Source `json:"secret,omitempty"`
	// File gets a line of JSON for each event.
	File string `json:"file,omitempty"`
	// On lists the types of event that it wants. Nil means all.
	On       []string `json:"on,omitempty"`
	Selector *string  `json:"selector,omitempty"`

	// dir holds the accounts file.
	dir string
}

// The formats of a sink that has a URL.
const (
	CloudEvents = "cloudevents"
	Slack       = "slack"
)

// Sinks returns those of the last good accounts file, each with its name and format filled in.
func (c *Connector) Sinks() []Sink {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.load() // OnReload hears of it
	return slices.Clone(c.sinks)
}

// Endpoint reads a sink's URL and its secret, if it has one. No error quotes either.
func (s Sink) Endpoint() (address, secret string, err error) {
	address, err = s.URL.read(s.dir)
	if err != nil {
		return "", "", fmt.Errorf("its url cannot be read: %w", err)
	}
	if !isWebURL(address) {
		return "", "", errors.New("its url is not an http or https URL")
	}
	if s.Secret == nil {
		return address, "", nil
	}
	secret, err = s.Secret.read(s.dir)
	if err != nil {
		return "", "", fmt.Errorf("its secret cannot be read: %w", err)
	}
	return address, secret, nil
}

func isWebURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

const longestSinkName = 63

var notInSinkName = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// completeSinks checks each sink, and fills in what it leaves out.
func completeSinks(sinks []Sink, dir string, eventTypes []string, at strict.Positions) (problems strict.Problems) {
	taken := map[string]bool{}
	for i, sink := range sinks {
		refuse := func(field, message, hint string) {
			problems = append(problems, at.Problem(fmt.Sprintf("notify[%d]%s", i, field), message, hint))
		}
		switch {
		case len(sink.Name) > longestSinkName || notInSinkName.MatchString(sink.Name):
			refuse(".name", "this is not a sink's name", "use up to 63 letters, digits, dots, dashes and underscores")
		case sink.Name != "" && taken[sink.Name]:
			refuse(".name", fmt.Sprintf("another sink is named %q", sink.Name), "give each a name of its own")
		}
		taken[sink.Name] = true
		sink.checkTarget(refuse)
		sink.checkFilter(eventTypes, refuse)
	}
	if len(problems) > 0 {
		return problems
	}

	for i := range sinks {
		sink := &sinks[i]
		sink.dir = dir
		if sink.URL != nil {
			sink.Format = cmp.Or(sink.Format, CloudEvents)
		} else if !filepath.IsAbs(sink.File) {
			sink.File = filepath.Join(dir, sink.File)
		}
		if sink.Name == "" {
			sink.Name = sink.defaultName()
			for n := 2; taken[sink.Name]; n++ {
				sink.Name = fmt.Sprintf("%s-%d", sink.defaultName(), n)
			}
			taken[sink.Name] = true
		}
	}
	return nil
}

func (s Sink) checkTarget(refuse func(field, message, hint string)) {
	const asSource = "write it as {env: NAME} or {file: PATH}"
	switch {
	case (s.URL == nil) == (s.File == ""):
		refuse("", "a sink needs exactly one of url and file", "write url: {env: NAME}, or file: PATH")
	case s.URL == nil && (s.Format != "" || s.Secret != nil):
		refuse("", "format and secret go with a url", "remove them: a file gets lines of JSON")
	case strings.Contains(s.File, "://"):
		refuse(".file", "this is a URL, and not a path", "write url: {value: URL}")
	case s.URL == nil:
	case strings.Contains(s.URL.Env+s.URL.File, "://"):
		refuse(".url", "env and file say where the URL is kept", "to give the URL itself, write {value: URL}")
	case s.URL.check() != nil:
		refuse(".url", s.URL.check().Error(), asSource)
	case s.URL.Value != "" && !isWebURL(s.URL.Value):
		refuse(".url", "this is not an http or https URL", "start it with https://")
	}
	if formats := []string{CloudEvents, Slack}; s.Format != "" && !slices.Contains(formats, s.Format) {
		refuse(".format", fmt.Sprintf("%q is not a format", s.Format), strict.Suggest(s.Format, formats))
	}
	switch {
	case s.Secret == nil:
	case s.Secret.check() != nil:
		refuse(".secret", s.Secret.check().Error(), asSource)
	case strings.HasPrefix(s.Secret.Env+s.Secret.File, "whsec_"):
		// The failure to read it would quote the key, in the log and in Temporal.
		refuse(".secret", "env and file say where the key is kept", "to give the key itself, write {value: KEY}")
	}
}

func (s Sink) checkFilter(eventTypes []string, refuse func(field, message, hint string)) {
	if s.On != nil && len(s.On) == 0 {
		refuse(".on", "no event would be sent", "leave it out to get every type")
	}
	for i, wanted := range s.On {
		if eventTypes != nil && !slices.Contains(eventTypes, wanted) {
			refuse(fmt.Sprintf(".on[%d]", i), fmt.Sprintf("%q is not a type of event", wanted),
				strict.Suggest(strings.TrimPrefix(wanted, "slipway."), eventTypes))
		}
	}
	if s.Selector == nil {
		return
	}
	required, err := labels.ParseToRequirements(*s.Selector)
	mistake, hint := selectors.Mistake(required...)
	switch {
	case err != nil:
		refuse(".selector", err.Error(), "write it as for -l, such as env=prod,tier!=db")
	case len(required) == 0:
		refuse(".selector", "it is empty, and would match every cluster", "leave it out if that is meant")
	case mistake != "":
		refuse(".selector", mistake, hint)
	}
}

// defaultName stays the same when the filter is edited, or a URL is rotated in its variable or file.
func (s Sink) defaultName() string {
	var name string
	switch {
	case s.URL == nil:
		name = filepath.Base(s.File)
	case s.URL.Value != "":
		digest := sha256.Sum256([]byte(s.URL.Value))
		name = fmt.Sprintf("%s-%x", s.Format, digest[:4])
	default:
		name = cmp.Or(s.URL.Env, filepath.Base(s.URL.File))
	}
	name = notInSinkName.ReplaceAllString(name, "_")
	return name[:min(len(name), longestSinkName)]
}
