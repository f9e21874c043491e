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
	response    []byte
	documents   []byte
	decoder     sqswire.Decoder
	encoder     document.Encoder
	items       [sqswire.MaxBatch]Item
	checkpoints [sqswire.MaxBatch]dsm.Checkpoint
}

// classesPerDoubling is how many sizes of buffer there are from one power of two to the next.
const classesPerDoubling = 4

// workspaces are pooled by the size of their response buffer, so that a response never holds much more memory than it reserved.
type workspaces [64 * classesPerDoubling]sync.Pool

func (w *workspaces) get(size int64) *workspace {
	class := classWithin(int(max(size, 0))+bytes.MinRead-1) + 1
	// A larger one will do, or responses of mixed sizes would fill every class.
	for larger := range classesPerDoubling {
		if work, ok := w[class+larger].Get().(*workspace); ok {
			return work
		}
	}
	return &workspace{response: make([]byte, 0, sizeOfClass(class))}
}

func (w *workspaces) put(work *workspace) { w[classWithin(cap(work.response))].Put(work) }

func sizeOfClass(class int) int {
	return (classesPerDoubling + class%classesPerDoubling) << (class / classesPerDoubling)
}

// classWithin returns the largest class whose size is at most this one.
func classWithin(size int) int {
	doublings := bits.Len(uint(size/classesPerDoubling)) - 1
	return doublings*classesPerDoubling + size>>doublings - classesPerDoubling
}
