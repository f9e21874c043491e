package replay

import (
	"cmp"
	"strings"

	"source-sqs/internal/sqs/sqsmodel"
)

// An order is an entry's place in its FIFO group.
type order struct {
	SentAt   int64 // in Unix milliseconds
	Sequence string
	Part     int
}

func (a order) compare(b order) int {
	return cmp.Or(cmp.Compare(a.SentAt, b.SentAt), a.compareSequence(b))
}

func (a order) compareSequence(b order) int {
	// A sequence number is a decimal that can exceed 64 bits.
	return cmp.Or(len(a.Sequence)-len(b.Sequence), strings.Compare(a.Sequence, b.Sequence), a.Part-b.Part)
}

func compareEntries(a, b *entry) int { return a.Order.compare(b.Order) }

// A fileOrder gives the FIFO entries of one file their places. A file has each group in
// queue order, so no entry is placed before an earlier one, whatever their timestamps say.
type fileOrder map[sqsmodel.Group]order

func (latest fileOrder) place(e *entry) {
	e.Order = order{e.Message.SentAt.UnixMilli(), e.Message.SequenceNumber, e.Part}
	if previous, found := latest[e.group()]; found && previous.compare(e.Order) > 0 {
		e.Order = previous
	}
	latest[e.group()] = e.Order
}

// maxTableGroups bounds the memory of a tableOrder.
const maxTableGroups = 100_000

// A tableOrder gives the FIFO entries of a table their places. Compaction may reorder a file's rows, so the order in
// which they are read overrules their timestamps only where their sequence numbers agree with it.
type tableOrder map[sqsmodel.Group]order

func (latest tableOrder) place(e *entry) {
	e.Order = order{e.Message.SentAt.UnixMilli(), e.Message.SequenceNumber, e.Part}
	previous, found := latest[e.group()]
	if found && previous.compareSequence(e.Order) < 0 {
		e.Order.SentAt = max(e.Order.SentAt, previous.SentAt)
	} else if !found && len(latest) == maxTableGroups {
		clear(latest)
	}
	if !found || previous.compare(e.Order) < 0 {
		latest[e.group()] = e.Order
	}
}
