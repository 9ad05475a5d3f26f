//go:debug rsa1024min=0

package simkey

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheKeysAreValid(t *testing.T) {
	for bits, key := range map[int]Key{2048: Ordinary(), 512: Short()} {
		assert.NoError(t, key.Validate())
		assert.Equal(t, bits, key.N.BitLen())
	}
}
