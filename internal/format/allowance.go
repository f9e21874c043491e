package format

import (
	"errors"
	"io"
)

// An allowance limits what decoders give, over all the layers and entries that share it.
type allowance struct {
	floor, ratio int64 // the limit is the greater of floor, and ratio times stored
	refusal      error

	stored, given int64
	exceeded      bool
}

func bodyAllowance() *allowance {
	return &allowance{floor: 64 << 20, refusal: errors.New("the body expands to more than the limit of 64 MiB")}
}

func objectAllowance() *allowance {
	return &allowance{floor: 256 << 20, ratio: 1000, refusal: errors.New(
		"the object expands to more than 256 MiB and 1,000 times its size, which is the limit: store it in smaller objects, or uncompressed")}
}

func (a *allowance) left() int64 { return max(a.floor, a.ratio*a.stored) - a.given }

// take returns how many of n more bytes are allowed.
func (a *allowance) take(n int) int {
	if left := a.left(); int64(n) > left {
		n, a.exceeded = int(left), true
	}
	a.given += int64(n)
	return n
}

// count returns a reader of the stored bytes, each of which raises the limit.
func (a *allowance) count(stored io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := stored.Read(p)
		a.stored += int64(n)
		return n, err
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
