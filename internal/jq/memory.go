package jq

import (
	"bytes"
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

// orDefault gives an expression that shares no memory with others a budget of its own.
func orDefault(memory *capacity.Budget) *capacity.Budget {
	if memory == nil {
		return capacity.NewBudget(capacity.ProcessMemory().Expressions())
	}
	return memory
}

// smallMemory is what a run may hold without taking it from the memory that runs share.
func (b *budget) smallMemory() int { return min(largeMemory, b.memory.Limit()/32) }

// admit waits until there is room to decode the fields of a document, or stops the run if there never will be.
func (b *budget) admit(document []byte, fields fieldSet) {
	if len(document) <= b.smallMemory()/maxTreePerByte {
		return
	}
	switch b.tree = decodedSize(document, fields); {
	case b.tree > b.memory.Limit():
		b.err = rejectf("reading the document takes %d MiB, so the expression %s, or split the document", b.tree>>20, capacity.Shortage(b.memory.Limit()))
	case b.tree > b.smallMemory():
		b.becomeLarge()
	}
}

// becomeLarge takes all that the run may come to need, since runs that waited for more could wait for each other.
func (b *budget) becomeLarge() {
	size := min(b.memory.Limit(), b.tree+b.memoryLimit()+maxResultBytes)
	if size <= b.taken {
		return
	}
	b.release()
	if b.err = b.memory.Take(b.Context, size); b.err == nil {
		b.taken = size
	}
	b.deadline = time.Time{} // waiting is not the expression's fault
}

func (b *budget) release() {
	if b.taken > 0 {
		b.memory.Give(b.taken)
		b.taken = 0
	}
}

// checkResult makes room for a result whose text has grown to size.
func (b *budget) checkResult(size int) error {
	const copies = 2 // while its buffer grows
	switch needed := b.tree + copies*size; {
	case size > maxResultBytes:
		return rejectf("the result is larger than the limit of %d MiB", maxResultBytes>>20)
	case needed > b.memory.Limit():
		return rejectf("the result %s, or make the result smaller", capacity.Shortage(b.memory.Limit()))
	case needed > b.smallMemory() && b.taken == 0:
		b.becomeLarge()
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
