package pages

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// DefaultRetention covers a yearly audit that runs a month late.
const DefaultRetention = 400 * 24 * time.Hour

// These keep a Head within one payload.
const (
	// Bytes of events fill a page, and MaxEvent is the most that one event may take.
	Bytes    = 320 << 10
	MaxEvent = 64 << 10
	// mostPages are kept, whatever their age: 2.4 GiB of JSON, or about two million events.
	mostPages = 8_000
	// mostFilterBytes go to the filters of the newest pages. Older ones are read for any cluster.
	mostFilterBytes = 256 << 10
	// The last idsKept events are known again, by idBytes of the digests of their ids.
	idsKept, idBytes = 8_192, 8
)

// sealAfter lets the events of a quiet log expire too, which only pages do.
const sealAfter = 7 * 24 * time.Hour

// Head is all that the log's workflow remembers.
type Head struct {
	End Position `json:"end,omitempty"`
	// Retention is zero for the default.
	Retention time.Duration `json:"retention,omitempty"`
	Pages     []Ref         `json:"pages,omitempty"`
	// Recent are the events that are in no page yet, and Opened is when the first of them came.
	Recent []Line    `json:"recent,omitempty"`
	Opened time.Time `json:"opened,omitzero"`
	// Seen holds the digests of the last ids, oldest first.
	Seen []byte `json:"seen,omitempty"`

	seen map[[idBytes]byte]bool
}

// header is what the head reads of an event.
type header struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Cluster string    `json:"cluster"`
}

// headerOf has no id if the event is malformed.
func headerOf(event json.RawMessage) (h header) {
	if len(event) > MaxEvent || json.Unmarshal(event, &h) != nil {
		return header{}
	}
	return h
}

// Append adds the events that it has not seen lately.
func (h *Head) Append(request Append, now time.Time) {
	if request.Retention > 0 {
		h.Retention = request.Retention
	}
	for _, event := range request.Events {
		id := headerOf(event).ID
		if id == "" || !h.remember(id) {
			continue
		}
		if len(h.Recent) == 0 {
			h.Opened = now
		}
		compact, _ := json.Marshal(event) // a page has one on each line
		h.End++
		h.Recent = append(h.Recent, Line{Position: h.End, Event: compact})
	}
}

// remember reports whether an id is new.
func (h *Head) remember(id string) bool {
	if h.seen == nil {
		h.seen = map[[idBytes]byte]bool{}
		for digest := range slices.Chunk(h.Seen, idBytes) {
			h.seen[[idBytes]byte(digest)] = true
		}
	}
	sum := sha256.Sum256([]byte(id))
	digest := [idBytes]byte(sum[:])
	if h.seen[digest] {
		return false
	}
	h.seen[digest], h.Seen = true, append(h.Seen, digest[:]...)
	if len(h.Seen) > idsKept*idBytes {
		delete(h.seen, [idBytes]byte(h.Seen))
		h.Seen = h.Seen[idBytes:]
	}
	return true
}

// firstPage returns as many lines as a page holds, and whether they fill it.
func firstPage(lines []Line) (_ []Line, full bool) {
	size := 0
	for i, line := range lines {
		size += len(line.Event)
		if size >= Bytes {
			return lines[:i+1], true
		}
	}
	return lines, false
}

// Due reports whether a page is to be sealed.
func (h *Head) Due(now time.Time) bool {
	_, full := firstPage(h.Recent)
	return full || len(h.Recent) > 0 && now.Sub(h.Opened) >= sealAfter
}

// NextPage packs the oldest of the recent events. They stay where they are until Sealed.
// The run's id tells the page from those of any earlier log in the namespace.
func (h *Head) NextPage(runID string) (Page, Ref) {
	lines, _ := firstPage(h.Recent)
	ref := Ref{ID: fmt.Sprintf("%s/%d-%s", HeadID, lines[0].Position, runID[max(0, len(runID)-8):])}
	var clusters []string
	for _, line := range lines {
		event := headerOf(line.Event)
		ref.Last, clusters = line.Position, append(clusters, event.Cluster)
		if event.Time.After(ref.Latest) {
			ref.Latest = event.Time
		}
	}
	slices.Sort(clusters)
	ref.Clusters = namesOf(slices.Compact(clusters))
	return pageOf(lines), ref
}

// Sealed enters a page that has been stored.
func (h *Head) Sealed(ref Ref, now time.Time) {
	h.Pages, h.Opened = append(h.Pages, ref), now
	h.Recent = slices.DeleteFunc(h.Recent, func(line Line) bool { return line.Position <= ref.Last })
	size := 0
	for i := len(h.Pages) - 1; i >= 0; i-- {
		size += len(h.Pages[i].Clusters)
		if size > mostFilterBytes {
			h.Pages[i].Clusters = nil
		}
	}
}

// Expire takes up to most pages out of the index that are no longer to be kept, and returns them.
func (h *Head) Expire(now time.Time, most int) (expired []Ref) {
	oldest, excess := now.Add(-h.retention()), len(h.Pages)-mostPages
	var kept []Ref
	for i, ref := range h.Pages {
		if len(expired) < most && (i < excess || ref.Latest.Before(oldest)) {
			expired = append(expired, ref)
		} else {
			kept = append(kept, ref)
		}
	}
	h.Pages = kept
	return expired
}

func (h *Head) retention() time.Duration { return cmp.Or(h.Retention, DefaultRetention) }

// Find says where the events are that a reader may want.
func (h *Head) Find(find Find) Found {
	found := Found{Through: h.End, End: h.End, Retention: h.retention()}
	_, found.Sealing = firstPage(h.Recent)
	for _, ref := range h.Pages {
		wanted := find.Cluster == "" || ref.Clusters.mayHave(find.Cluster)
		if wanted && ref.Last > find.After && !ref.Latest.Before(find.Since) {
			ref.Clusters = nil
			found.Pages = append(found.Pages, ref)
		}
	}
	if i := slices.IndexFunc(h.Recent, func(line Line) bool { return line.Position > find.After }); i >= 0 {
		found.Recent, _ = firstPage(h.Recent[i:])
		found.Through = found.Recent[len(found.Recent)-1].Position
	}
	return found
}
