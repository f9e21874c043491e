package sqswire

import (
	"bytes"
	"crypto/md5" //nolint:gosec // SQS's checksum, not a defence.
	"encoding/hex"
	"runtime"
	"sync"

	md5simd "github.com/minio/md5-simd"
)

const (
	// vectorChunk is how much of each body md5-simd hashes in one step. It is also the smallest body that is
	// given to it: a capture of 2 KB bodies lost more in passing them between goroutines than it gained.
	vectorChunk = 32 << 10
	// minVectorBodies is the fewest bodies for which vector instructions are quicker.
	minVectorBodies = 4
)

// A check is a body, and the checksum that it should have.
type check struct {
	delivery *Delivery
	checksum []byte
}

// verify marks the deliveries whose bodies do not match their checksums. It overwrites checks.
func verify(checks []check, vector *VectorMD5) {
	large := checks[:0]
	for _, c := range checks {
		if vector != nil && len(c.delivery.Body) >= vectorChunk {
			large = append(large, c)
		} else {
			c.run()
		}
	}
	if len(large) >= minVectorBodies {
		large = vector.unmatched(large) // only crypto/md5 may call a body corrupt
	}
	for _, c := range large {
		c.run()
	}
}

func (c check) run() {
	c.delivery.Corrupt = !c.matches(md5.Sum(c.delivery.Body)) //nolint:gosec // SQS's checksum, not a defence.
}

func (c check) matches(sum [md5.Size]byte) bool {
	var text [2 * md5.Size]byte
	hex.Encode(text[:], sum[:])
	return bytes.EqualFold(text[:], c.checksum)
}

// A VectorMD5 hashes the large bodies of a response side by side, which takes a third of the time where the
// processor has the instructions. It is safe for concurrent use. The zero value is ready, and holds nothing until it is used.
type VectorMD5 struct {
	start  sync.Once
	server md5simd.Server
	idle   chan *lanes
}

type lanes [MaxBatch]md5simd.Hasher

func (v *VectorMD5) open() {
	v.server, v.idle = md5simd.NewServer(), make(chan *lanes, runtime.GOMAXPROCS(0))
	for range cap(v.idle) {
		v.idle <- new(lanes)
	}
}

// unmatched returns the checks that fail, in place of those given.
func (v *VectorMD5) unmatched(checks []check) []check {
	v.start.Do(v.open)
	hashers := <-v.idle
	defer func() { v.idle <- hashers }()

	longest := 0
	for i, c := range checks {
		if hashers[i] == nil {
			hashers[i] = v.server.NewHash()
		}
		hashers[i].Reset()
		longest = max(longest, len(c.delivery.Body))
	}
	for at := 0; at < longest; at += vectorChunk {
		for i, c := range checks {
			if body := c.delivery.Body; at < len(body) {
				hashers[i].Write(body[at:min(at+vectorChunk, len(body))])
			}
		}
	}
	failed := checks[:0]
	for i, c := range checks {
		if !c.matches([md5.Size]byte(hashers[i].Sum(nil))) {
			failed = append(failed, c)
		}
	}
	return failed
}

// Close ends the goroutine that hashes. No decoder may use v during or after the call.
func (v *VectorMD5) Close() {
	if v.server != nil {
		v.server.Close()
	}
}
