package harness

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// FreeAddress looks below the ports that the system deals out, any of which
// a parallel test could be given before the script comes to listen on it.
func FreeAddress(t *testing.T) string {
	const lowest, firstDealt = 10000, 32768
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", lowest+rand.IntN(firstDealt-lowest))
		if listener, err := net.Listen("tcp", address); err == nil {
			Must(t, listener.Close())
			return address
		}
	}
	t.Fatal("found no free port")
	return ""
}
