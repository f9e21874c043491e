package capacity

import (
	"fmt"
	"math"
	"runtime/debug"
)

// Unlimited is the Memory of a process that has no limit.
const Unlimited Memory = math.MaxInt64

const (
	// maxResponseBytes bounds the responses being worked on. It is six of the largest that are usual,
	// which keep two processors busy while others are on their way.
	maxResponseBytes = 72 << 20

	// assumedMemory stands for the limit where there is none, and one input could take any amount.
	assumedMemory Memory = 1280 << 20

	// binaryBytes is the binary's own pages, which are resident but are not the Go runtime's.
	binaryBytes = 44 << 20
)

// Memory is a process's limit in bytes. Its methods divide it into shares, which add up to no more than the limit:
//
//	Responses    1/8     Sink, Rejections, LargeWrites    1/8 + 1/64 + 1/16
//	the stages   1/8     NewPool                          1/2, and what is left
//
// Document, Expression and Window are not shares. They limit single allocations, which come from the pool.
type Memory int64

// ProcessMemory returns the limit of this process.
func ProcessMemory() Memory { return Memory(debug.SetMemoryLimit(-1)) }

// BesideBinary lowers a limit that is four fifths of a container, if the last fifth is too small for the binary.
func (m Memory) BesideBinary() Memory { return max(m/2, m-max(0, binaryBytes-m/4)) }

// Responses is for the responses of SQS. The stages get as much again, half for reading and half for documents.
func (m Memory) Responses() int64 { return min(maxResponseBytes, int64(m)/8) }

// Sink is for the documents that one of so many sinks collects and writes. Their encoded copies take about as much again.
func (m Memory) Sink(sinks int) int { return m.part(8 * sinks) }

// Rejections is like Sink, for the dead letters of the stages.
func (m Memory) Rejections() int { return m.part(64) }

// LargeWrites is what the sinks may borrow, together, for writes that are larger than their shares.
func (m Memory) LargeWrites() int { return m.part(16) }

// LargeDocument is the size above which a document keeps its room in the stages until the sinks have written it.
func (m Memory) LargeDocument() int { return m.part(48) }

// LargeInput is the most that one message may hold of the pool, for its pages, windows, values, copies and expressions.
func (m Memory) LargeInput() int { return m.part(2) }

// NewPool returns the pool for whatever does not fit the stages' shares.
func (m Memory) NewPool() *Pool { return NewPool(m.LargeInput(), m.orAssumed().unassigned()) }

func (m Memory) unassigned() int {
	return max(0, m.part(1)-m.LargeInput()-2*int(m.Responses())-m.Sink(1)-m.Rejections()-m.LargeWrites())
}

// Document is the most that the copies of one document may take, in the stages and in a sink.
func (m Memory) Document() int { return 2 * m.part(5) }

// Expression is the most for the values that one run of an expression reads and builds.
func (m Memory) Expression() int { return 2 * m.orAssumed().part(5) }

// Window is the most for a window or a block of compressed content.
func (m Memory) Window() int { return m.part(6) }

func (m Memory) part(parts int) int { return int(max(1, min(int64(m)/int64(parts), math.MaxInt/4))) }

func (m Memory) orAssumed() Memory {
	if m == Unlimited {
		return assumedMemory
	}
	return m
}

// Shortage continues a sentence about something that needs more than its share, and ends with one fix.
func Shortage(share int) string { return "needs more than " + leftFor(share) }

func leftFor(share int) string {
	return fmt.Sprintf("the %d MiB that the memory limit leaves for it: raise the container's limit or GOMEMLIMIT", share>>20)
}
