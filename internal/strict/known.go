package strict

import (
	"bytes"
	"encoding/json"
)

// Known decodes a message that a later release may have sent, and notes a field that this one would drop.
type Known[T any] struct {
	Value T
	// Unknown names the first such field.
	Unknown error
}

// UnmarshalJSON implements json.Unmarshaler.
func (k *Known[T]) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	k.Unknown = decoder.Decode(&k.Value)
	if k.Unknown == nil {
		return nil
	}
	*k = Known[T]{Unknown: k.Unknown}
	return json.Unmarshal(data, &k.Value)
}

// MarshalJSON implements json.Marshaler.
func (k Known[T]) MarshalJSON() ([]byte, error) { return json.Marshal(k.Value) }
