package replay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"

	"source-sqs/capture"
	"source-sqs/internal/sqs/sqsmodel"
)

const (
	// markBytes is the length of the digest that stands for one document in one sink.
	markBytes = 8
	// maxMarks bounds what a letter remembers. A document that it forgets is only stored again.
	maxMarks = 1 << 20
)

// A progress is what has become of the documents of a letter, which may be many, and for several sinks.
// A letter that is stored only in part keeps the marks, so that the next repair writes only the rest.
type progress struct {
	known map[[markBytes]byte]bool
	marks []byte
	grew  bool

	failure, dropped error
}

func newProgress(marks []byte) *progress {
	p := &progress{marks: slices.Clip(marks[:len(marks)-len(marks)%markBytes]), known: map[[markBytes]byte]bool{}}
	for mark := range slices.Chunk(p.marks, markBytes) {
		p.known[[markBytes]byte(mark)] = true
	}
	return p
}

func (p *progress) note(outcome error) {
	if isFailure(outcome) {
		p.failure = cmp.Or(p.failure, outcome)
	} else {
		p.dropped = cmp.Or(p.dropped, outcome)
	}
}

func (p *progress) outcome() error { return cmp.Or(p.failure, p.dropped) }

// markOf goes by the content, so a document that a corrected stage has changed is stored again.
func (r *Letters) markOf(item capture.Item) [markBytes]byte {
	to, content := r.Sinks[item.Route], item.Document
	if to.Raw {
		content = item.Message.Body
	}
	sum := sha256.New()
	sum.Write([]byte(to.Name + "\n" + to.Address + "\n"))
	sum.Write(content)
	return [markBytes]byte(sum.Sum(nil))
}

// write adds the items that are not stored yet to the batch.
func (r *Letters) write(ctx context.Context, p *progress, group sqsmodel.Group, items []capture.Item) error {
	for i, item := range items {
		mark := r.markOf(item)
		if p.known[mark] {
			continue
		}
		if err := r.add(ctx, group, items[i:i+1], nil, func(outcome error) {
			if p.note(outcome); outcome == nil && p.known != nil && len(p.known) < maxMarks {
				p.known[mark], p.marks, p.grew = true, append(p.marks, mark[:]...), true
			}
		}); err != nil {
			return err
		}
	}
	return nil
}
