package connect

import "net"

// A socket is a network connection whose reads can be kept from blocking.
type socket struct {
	net.Conn
	probing bool // Read returns os.ErrDeadlineExceeded if nothing has arrived
}

func (s *socket) Read(p []byte) (int, error) {
	if s.probing {
		return readWithoutBlocking(s.Conn, p)
	}
	return s.Conn.Read(p)
}
