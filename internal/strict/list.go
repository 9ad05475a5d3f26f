package strict

import (
	"bytes"
	"encoding/json"
	"iter"
)

// Items yields each item of a JSON list as a document with limits of its own, and any other document as it is.
func (d Document) Items() iter.Seq[Document] {
	return func(yield func(Document) bool) {
		list := json.NewDecoder(bytes.NewReader(d.text))
		if opening, _ := list.Token(); opening != json.Delim('[') || !json.Valid(d.text) {
			yield(d)
			return
		}
		line, lineStart, counted := d.offset, 0, 0
		for list.More() {
			var item json.RawMessage
			_ = list.Decode(&item) // the text is valid
			start := int(list.InputOffset()) - len(item)
			passed := d.text[counted:start]
			if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
				line, lineStart = line+bytes.Count(passed, []byte("\n")), counted+last+1
			}
			counted = start

			// Spaces keep the columns true, except far along a list that is all on one line.
			const widest = 4 << 10
			indent := bytes.Repeat([]byte(" "), min(start-lineStart, widest))
			if !yield(Document{d.file, line, append(indent, item...)}) {
				return
			}
		}
	}
}
