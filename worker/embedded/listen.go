package embedded

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
)

// listen opens a loopback address; empty picks a free port. It resolves no name.
func listen(address string) (net.Listener, error) {
	literal := address
	if address == "" {
		literal = "127.0.0.1:0"
	} else if port, ok := strings.CutPrefix(address, "localhost:"); ok {
		literal = "127.0.0.1:" + port
	}
	parsed, err := netip.ParseAddrPort(literal)
	if err != nil || !parsed.Addr().IsLoopback() {
		return nil, fmt.Errorf("cannot listen on %q: give a loopback address and a port, such as 127.0.0.1:7233",
			address)
	}
	listener, err := net.Listen("tcp", parsed.String())
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("cannot listen on %s: %w", parsed, op.Err)
	}
	return listener, err
}

// checkAddress reports whether address could be listened on now.
func checkAddress(address string) error {
	_, err := pickAddresses(address)
	return err
}

// pickAddresses returns a distinct free address for each wish. The server
// opens its own listeners, so they cannot be held for it.
func pickAddresses(wishes ...string) ([]netip.AddrPort, error) {
	var picked []netip.AddrPort
	for _, wish := range wishes {
		listener, err := listen(wish)
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		picked = append(picked, netip.MustParseAddrPort(listener.Addr().String()))
	}
	return picked, nil
}
