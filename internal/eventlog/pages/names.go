package pages

import (
	"crypto/sha256"
	"encoding/binary"
)

// With these, about one page in a hundred is read in vain.
const bitsPerName, probes = 10, 5

// Names is a Bloom filter of cluster names. An empty one may have any.
type Names []byte

func namesOf(distinct []string) Names {
	names := make(Names, len(distinct)*bitsPerName/8+1)
	for _, name := range distinct {
		for _, bit := range names.bits(name) {
			names[bit/8] |= 1 << (bit % 8)
		}
	}
	return names
}

func (n Names) mayHave(name string) bool {
	if len(n) == 0 {
		return true
	}
	for _, bit := range n.bits(name) {
		if n[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}

func (n Names) bits(name string) (bits [probes]int) {
	sum := sha256.Sum256([]byte(name))
	for i := range bits {
		bits[i] = int(binary.BigEndian.Uint32(sum[4*i:])>>1) % (8 * len(n))
	}
	return bits
}
