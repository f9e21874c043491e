// Package capacity derives the limits of a capture from the memory and the open files that the process may use.
package capacity

import "fmt"

const (
	// MaxHeld is the most messages between receive and delete. SQS allows a queue about 120,000.
	MaxHeld = 110_000

	// At 100 ms a round trip, 512 receives and as many deletes move 51,000 messages a second.
	maxBatchCalls = 512
	// At 50 ms each, 256 downloads bring 5,000 objects a second.
	maxDownloads = 256
	maxStreams   = 32

	// readerBytes of the stages' memory allow one more stream with large buffers.
	readerBytes = 24 << 20

	// plentyOfFiles is more than any limit here depends on.
	plentyOfFiles = 1 << 20
)

// Limits bound what a capture does at once, over all its queues.
type Limits struct {
	Held          int64 // messages between receive and delete
	ResponseBytes int64 // of the responses being worked on
	ReceiveBytes  int64 // that one receive should bring at most

	ExtraPollers int // beyond one for each queue
	IdlePolls    int // long polls of queues that have no backlog
	BacklogPolls int // short polls of queues that have one
	Deletes      int
	OtherCalls   int // changes of visibility, which must keep up with receives, and reads of a queue's attributes
	Downloads    int // of S3 objects that are read whole
	Streams      int // S3 objects that are being split, each with up to about 1 MiB of buffers
	LargeValues  int // streams that hold more than that

	// Spool keeps responses that arrive when memory is full. Nil is a temporary file.
	Spool Spool
}

// A Spool keeps bytes outside memory for a while.
type Spool interface {
	// Put stores a copy of content. The caller must close the result.
	Put(content []byte) (Spooled, error)
}

// Spooled is content that a [Spool] keeps.
type Spooled interface {
	// ReadInto fills a buffer that is as long as the content.
	ReadInto(buffer []byte) error
	Close()
}

// Default returns the limits for this process.
func Default() Limits { return For(ProcessMemory(), OpenFiles()) }

// For returns the limits for a process with so much memory and so many open files. Connections
// to SQS take five eighths of the files, and downloads one eighth. A quarter is left for sinks.
func For(memory Memory, files int) Limits {
	responses := max(1<<20, memory.Responses())
	return Limits{
		Held:          MaxHeld,
		ResponseBytes: responses,
		ReceiveBytes:  max(responses/2, int64(memory)/16),
		ExtraPollers:  max(1, min(maxBatchCalls, files/8)),
		IdlePolls:     max(1, files/4),
		BacklogPolls:  max(1, files/8),
		Deletes:       max(1, min(maxBatchCalls, files/8)),
		OtherCalls:    max(1, min(maxBatchCalls, files/8)),
		Downloads:     max(1, min(maxDownloads, files/8)),
		Streams:       max(2, min(maxStreams, int(responses/(3<<19)), files/8)),
		LargeValues:   max(1, int(responses/readerBytes)),
	}
}

// Divide returns one of so many equal shares of the limits on memory. A share is below an eighth only if the
// memory limit calls for that.
func (c Limits) Divide(shares int) Limits {
	n := min(shares, 8)
	c.Held, c.ReceiveBytes = c.Held/int64(n), max(1, c.ReceiveBytes/int64(shares))
	c.ResponseBytes = min(c.ResponseBytes/int64(n), 2*c.ReceiveBytes)
	c.Downloads, c.Streams, c.LargeValues = c.Downloads/n, c.Streams/n, max(1, c.LargeValues/n)
	return c
}

// DivideCalls returns one of so many equal shares of the limits on calls to SQS. Deletes and other
// calls have a ceiling of their own, and are reduced only if the open files call for it.
func (c Limits) DivideCalls(shares int) Limits {
	if shares > 1 {
		c.IdlePolls, c.BacklogPolls = max(1, c.IdlePolls/shares), max(1, c.BacklogPolls/shares)
		c.Deletes, c.OtherCalls = min(c.Deletes, c.BacklogPolls), min(c.OtherCalls, c.BacklogPolls)
	}
	return c
}

// Connections is the most that a capture opens to SQS.
func (c Limits) Connections() int { return c.IdlePolls + c.BacklogPolls + c.Deletes + c.OtherCalls }

// OpenFilesHint says how to fix "too many open files".
func OpenFilesHint() string {
	return fmt.Sprintf("raise the limit of %d open files (ulimit -n)", OpenFiles())
}
