package jq

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"source-sqs/internal/capacity"
	"source-sqs/internal/jsonwalk"
)

// What decode allocates, in bytes.
const (
	boxSize         = 16 // for a string or a number in an interface
	emptyObjectSize = 48
	arraySize       = 24
	smallObject     = 8  // the members that fit in an object of objectSize
	maxTreePerByte  = 80 // which nested objects with empty names come close to
)

// Memory is where a large run takes its memory. With the zero value it shares none with others.
type Memory struct {
	Claim *capacity.Claim
	Spare int // bytes that the caller has reserved, and does not use during the run
}

// limitOf returns the most that a run may hold in a process with this memory, where zero stands for this process's.
func limitOf(memory capacity.Memory) int {
	return cmp.Or(memory, capacity.ProcessMemory()).Expression()
}

// newBudget returns the budget for a document's runs, which the caller releases.
func newBudget(ctx context.Context, limit int, memory Memory, document []byte) *budget {
	b := &budget{Context: ctx, documentSize: len(document), limit: limit, small: min(largeMemory, limit/32), memory: memory}
	if memory.Claim != nil {
		b.limit, b.taken = min(limit, memory.Spare+memory.Claim.Room()), memory.Claim.NewHold(nil, 0)
	}
	return b
}

// admit waits until there is room to decode the fields of a document, or stops the run if there never will be.
func (b *budget) admit(document []byte, fields fieldSet) {
	if len(document) <= b.small/maxTreePerByte {
		return
	}
	if b.tree = decodedSize(document, fields); b.tree > b.limit {
		b.err = rejectf("reading the document takes %d MiB, so the expression %s, or split the document", b.tree>>20, capacity.Shortage(b.limit))
	} else if claimed := b.claimFor(b.tree); claimed > 0 && !b.taken.TryGrow(claimed) {
		b.letOthersRun() // it has decoded nothing yet, so smaller documents can pass while it waits
		b.reserve(b.tree)
	}
}

// claimFor returns the claim that lets the run hold size bytes, or 0 if it has enough.
// It adds an eighth, so that the run does not claim again for each value.
func (b *budget) claimFor(size int) int {
	if size = min(size, b.limit); b.memory.Claim == nil || size <= max(b.small, b.memory.Spare+b.taken.Size()) {
		return 0
	}
	return min(size+size/8, b.limit) - b.memory.Spare
}

// reserve waits until the run may hold size bytes.
func (b *budget) reserve(size int) {
	if claimed := b.claimFor(size); claimed > 0 {
		b.err = b.taken.Resize(b.Context, claimed)
		b.deadline = time.Time{} // waiting is not the expression's fault
	}
}

func (b *budget) letOthersRun() {
	if b.running != nil {
		b.running.release()
		b.running = nil
	}
}

func (b *budget) release() {
	b.letOthersRun()
	if b.taken.Size() > 0 {
		b.taken.Release()
	}
}

// checkResult makes room for a result whose text has grown to size.
func (b *budget) checkResult(size int) error {
	const copies = 2 // while its buffer grows
	switch needed := b.tree + copies*size; {
	case size > maxResultBytes:
		return rejectf("the result is larger than the limit of %d MiB", maxResultBytes>>20)
	case needed > b.limit:
		return rejectf("the result %s, or make the result smaller", capacity.Shortage(b.limit))
	case needed+b.held > b.small && b.err == nil:
		b.reserve(needed + b.held)
	}
	return b.err
}

// decodedSize estimates the memory of what decodeFields returns.
func decodedSize(document []byte, fields fieldSet) (size int) {
	if fields == nil {
		return treeSize(document)
	}
	jsonwalk.Members(document, func(key, value []byte) {
		if fields[string(jsonwalk.Unquote(key))] {
			size += treeSize(value)
		}
	})
	return size
}

// treeSize estimates the memory of what decode returns, with the copy of the text that it points into.
func treeSize(text []byte) int {
	const inArray = -1
	size := len(text)
	open := make([]int, 0, maxDepth+1) // for each open value, its members so far or inArray
	for len(text) > 0 {
		last := len(open) - 1
		switch text[0] {
		case '"':
			var quoted []byte
			if quoted, text = jsonwalk.CutValue(text); bytes.IndexByte(quoted, '\\') >= 0 {
				size += len(quoted)
			}
			continue
		case '{':
			size, open = size+emptyObjectSize, append(open, 0)
		case '[':
			size, open = size+arraySize+elementSize+boxSize, append(open, inArray)
		case '}', ']':
			open = open[:last]
		case ',':
			if open[last] == inArray {
				size += elementSize + boxSize
			}
		case ':':
			size += boxSize
			if open[last]++; open[last] == 1 {
				size += objectSize - emptyObjectSize
			} else if open[last] > smallObject {
				size += memberSize
			}
		}
		text = text[1:]
	}
	return size
}
