//go:build !unix

package connect

import (
	"errors"
	"net"
)

// canProbe is false where a socket cannot be read without blocking. A pool could
// not tell which idle connections the server has closed, so http.Transport is used.
const canProbe = false

func readWithoutBlocking(net.Conn, []byte) (int, error) { return 0, errors.ErrUnsupported }
