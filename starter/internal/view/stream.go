// Package view shows results to people and to scripts.
//
// A view is a list of lines, and a line is a list of spans of plain text. Only
// Stream turns spans into bytes, and it escapes every control character on the
// way, so no text from a spec or a cloud can drive the terminal.
package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"
)

// Stream is stdout or stderr.
type Stream struct {
	Writer io.Writer
	// Terminal allows symbols and redrawing, and Color allows styles and hyperlinks.
	Terminal, Color bool
	// Size is asked of terminals only.
	Size func() (width, height int)
	Now  func() time.Time

	err error
}

// NewStream finds out what a file can show.
func NewStream(file *os.File) *Stream {
	terminal := term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	if terminal {
		lipgloss.EnableLegacyWindowsANSI(file)
	}
	return &Stream{
		Writer: file, Terminal: terminal, Color: terminal && os.Getenv("NO_COLOR") == "", Now: time.Now,
		Size: func() (int, int) {
			if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 && height > 0 {
				return width, height
			}
			return 80, 24
		},
	}
}

// Err is the first error that a write met.
func (s *Stream) Err() error { return s.err }

// Raw writes a file's content as it is or, to a terminal, with control characters escaped.
func (s *Stream) Raw(data []byte) {
	if s.Terminal {
		data = []byte(escape(string(data), "\n\t", goEscape))
	}
	s.write(string(data))
}

// JSON writes one value, and returns how many bytes that took.
func (s *Stream) JSON(value any) int { return s.encode(value, "  ") }

// JSONLine writes one value on one line.
func (s *Stream) JSONLine(value any) { s.encode(value, "") }

func (s *Stream) encode(value any, indent string) int {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		s.err = err
		return 0
	}
	// The encoder lets C1 controls and direction marks through.
	text := escape(data.String(), "\n", func(r rune) string {
		var escaped strings.Builder
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
		return escaped.String()
	})
	s.write(text)
	return len(text)
}

// Say writes one line.
func (s *Stream) Say(format string, args ...any) { s.print(line{plain.f(format, args...)}) }

// Warn writes one line that should not be missed.
func (s *Stream) Warn(format string, args ...any) { s.print(warning(fmt.Sprintf(format, args...))) }

// Ask writes a question, and leaves the cursor after it.
func (s *Stream) Ask(question string) { s.write("\n" + s.render(line{bold.of(question)}) + " ") }

func (s *Stream) print(lines ...line) {
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(strings.TrimRight(s.render(l), " ") + "\n")
	}
	s.write(text.String())
}

func (s *Stream) write(text string) {
	if _, err := io.WriteString(s.Writer, text); err != nil && s.err == nil {
		s.err = err
	}
}

func (s *Stream) render(l line) string {
	var text strings.Builder
	for _, span := range l {
		safe := printable(span.text)
		if s.Color && safe != "" && (span.tone != plain || span.link != "") {
			style := span.tone.style()
			if span.link != "" {
				style = style.Hyperlink(printable(span.link))
			}
			safe = style.Render(safe)
		}
		text.WriteString(safe)
	}
	return text.String()
}

// printable keeps text on one line, and spells out whatever is not a visible character.
func printable(text string) string {
	return escape(text, "", func(r rune) string {
		if r == '\n' || r == '\t' {
			return " "
		}
		return goEscape(r)
	})
}

func goEscape(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

func escape(text, keep string, spell func(rune) string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || strings.ContainsRune(keep, r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(spell(r))
		}
	}
	return safe.String()
}
