//go:build !unix

package httppool

import "net"

// canProbe is false where a socket cannot be read without blocking. A pool could
// not tell which idle connections the server has closed, so the transport is used.
const canProbe = false

func isSilent(net.Conn) bool { return false }
