// Package markdown keeps users' and clouds' text as text in Markdown, which Temporal's web UI renders.
package markdown

import "strings"

// Escape returns Markdown that shows the text as it is, on one line.
func Escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		switch {
		case r < ' ' || r == 0x7f:
			r = ' '
		case strings.ContainsRune("\\`*_[]<>&|~!#", r):
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
