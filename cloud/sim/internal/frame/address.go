package frame

import (
	"crypto/sha256"
	"net/netip"
)

// Address returns a private address that follows from the node's id, and so stays with it.
func (n *Node) Address() string {
	sum := sha256.Sum256([]byte(n.ID))
	return netip.AddrFrom4([4]byte{10, sum[0], sum[1], sum[2]}).String()
}
