package capture

import (
	"bytes"
	"math/bits"
	"sync"

	"source-sqs/document"
	"source-sqs/dsm"
	"source-sqs/internal/sqs/sqswire"
)

// A workspace is the memory in which one response becomes documents.
type workspace struct {
	reserved    int64 // from the budget
	buffer      []byte
	decoder     sqswire.Decoder
	encoder     document.Encoder
	items       [sqswire.MaxBatch]Item
	checkpoints [sqswire.MaxBatch]dsm.Checkpoint
}

// workspaces are pooled by the size of their buffer, in powers of two, so that a
// small response never holds much more memory than it reserved.
type workspaces [64]sync.Pool

func (w *workspaces) get(size int64) *workspace {
	class := bits.Len64(uint64(max(size, 0) + bytes.MinRead))
	if work, ok := w[class].Get().(*workspace); ok {
		return work
	}
	return &workspace{buffer: make([]byte, 0, 1<<class)}
}

func (w *workspaces) put(work *workspace) {
	w[bits.Len(uint(cap(work.buffer)))-1].Put(work)
}
