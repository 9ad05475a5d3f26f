package stored

import (
	"regexp"

	"github.com/slipway/slipway/record"
)

var eventID = regexp.MustCompile(`^[\w-]{1,128}$`)

var exportFormat = format{
	noun: "an export", key: "records", whence: "`slipway state export` writes one",
	remake: "export again, or bring the clusters back from their specs with `slipway apply --adopt`",
}

// ParseExport reads an export, whose every record has an owner and a valid spec.
func ParseExport(path string, data []byte) (record.Export, error) {
	var export record.Export
	if err := exportFormat.decode(path, data, &export); err != nil {
		return record.Export{}, err
	}
	names := map[string]bool{}
	for _, rec := range export.Records {
		switch {
		case !rec.Exists() || rec.Owner == "":
			return record.Export{}, exportFormat.damaged(path, "the record of %.80q has no revision or no owner", rec.Name)
		case rec.Name != rec.Spec.Metadata.Name:
			return record.Export{}, exportFormat.damaged(path, "the record of %.80q holds the spec of another cluster", rec.Name)
		case names[rec.Name]:
			return record.Export{}, exportFormat.damaged(path, "it holds %q twice", rec.Name)
		}
		if err := rec.Spec.Validate(); err != nil {
			return record.Export{}, exportFormat.damaged(path, "the spec of %.80q is not valid: %v", rec.Name, err)
		}
		names[rec.Name] = true
	}
	for i, event := range export.Events {
		if !eventID.MatchString(event.ID) || event.Type == "" || event.Time.IsZero() {
			return record.Export{}, exportFormat.damaged(path, "event %d lacks a valid id, its type or its time", i+1)
		}
	}
	return export, nil
}
