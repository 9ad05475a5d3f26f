package pages

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
)

// Page is a run of events that no longer changes.
type Page struct {
	First Position `json:"first"`
	// Events are JSON lines, gzipped.
	Events []byte `json:"events"`
}

func pageOf(lines []Line) Page {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed) // writes to a buffer cannot fail
	for _, line := range lines {
		_, _ = writer.Write(line.Event)
		_, _ = writer.Write([]byte{'\n'})
	}
	_ = writer.Close()
	return Page{First: lines[0].Position, Events: packed.Bytes()}
}

// Lines unpacks the page.
func (p Page) Lines() ([]Line, error) {
	reader, err := gzip.NewReader(bytes.NewReader(p.Events))
	if err != nil {
		return nil, fmt.Errorf("the page is damaged: %w", err)
	}
	text := bytes.NewBuffer(make([]byte, 0, Bytes+MaxEvent))
	if _, err := io.Copy(text, reader); err != nil {
		return nil, fmt.Errorf("the page is damaged: %w", err)
	}
	var lines []Line
	for event := range bytes.Lines(text.Bytes()) {
		lines = append(lines, Line{Position: p.First + Position(len(lines)), Event: event})
	}
	return lines, nil
}
