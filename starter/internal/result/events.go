package result

import "github.com/slipway/slipway/record"

// Events is the document of the command of that name.
type Events struct {
	Header
	Engine string         `json:"engine,omitempty"`
	Events []record.Event `json:"events"`
}
