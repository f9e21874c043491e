package replay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/message"
	"source-sqs/internal/sqs/queueurl"
	"source-sqs/spec"
)

var (
	errNoOrigin   = errors.New("its document has no _meta.queueUrl and _meta.messageId, by which its stages are found: put them back")
	errNoOriginal = errors.New("its document is only a sample, and its original message is missing or has another messageId: put that back")
)

// A Binding is a queue's configuration, with what a replay needs to run its stages.
type Binding struct {
	spec.Binding
	Stages *message.Stages // nil if it has none
	S3     *s3.Client      // nil without payload buckets
}

// bindingFor finds a queue's binding by name. The region and the account only decide between bindings of one name.
func (r *Replay) bindingFor(queueURL string) (Binding, error) {
	if queueURL == "" {
		return Binding{}, errNoOrigin
	}
	name := queueurl.Name(queueURL)
	found := slices.DeleteFunc(slices.Clone(r.bindings), func(b Binding) bool { return queueurl.Name(b.QueueURL) != name })
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(b Binding) bool {
			return !queueurl.Match(queueurl.Identify(b.QueueURL), queueurl.Identify(queueURL))
		})
		if len(found) != 1 {
			return Binding{}, fmt.Errorf("several bindings have a queue named %.100q: give --config a file with only the right one", name)
		}
	}
	if len(found) == 0 {
		found = r.withLongestPrefix(name)
	}
	if len(found) == 0 || found[0].Stages == nil {
		return Binding{}, fmt.Errorf("it is the unmasked input of a failed stage: give --config a file in which the queue %.100q has its stages", name)
	}
	return found[0], nil
}

// withLongestPrefix returns the prefix binding that would capture a queue, or none.
func (r *Replay) withLongestPrefix(name string) (found []Binding) {
	for _, b := range r.bindings {
		if b.QueuePrefix != "" && strings.HasPrefix(name, b.QueuePrefix) && (found == nil || len(b.QueuePrefix) > len(found[0].QueuePrefix)) {
			found = []Binding{b}
		}
	}
	return found
}

type messageID struct{ queueURL, id string }

func (l *letter) messageID() messageID { return messageID{l.from.queueURL, l.from.message.ID} }

// holdsDocument reports whether a stage's letter has a whole document, and not a sample of its message's content.
func (l *letter) holdsDocument() bool {
	return slices.Contains([]string{"filter", "transform", "key", "time"}, l.Stage)
}

func (l *letter) holdsMessage() bool {
	return l.Stage != "" && !l.holdsDocument() && l.Original != nil && l.Original.ID == l.from.message.ID
}

// runStages replays a letter from a failed stage. If its whole message has to be run again, that also replaces
// the letters of the message's single documents.
func (f *fileReplay) runStages(ctx context.Context, l *letter) error {
	binding, err := f.bindingFor(l.from.queueURL)
	if err != nil {
		f.settle(l, err)
		return nil
	}
	id := l.messageID()
	if _, ran := f.rerun[id]; !ran && f.originals[id] != nil {
		// The group's earlier letters must be stored first.
		if err := f.flush(ctx); err != nil {
			return err
		}
		if f.blocked.Has(l.group()) {
			return f.add(ctx, l)
		}
		if f.rerun[id], err = f.runMessage(ctx, binding, f.originals[id]); err != nil {
			return err
		}
	}
	switch refusal, ran := f.rerun[id]; {
	case ran && (refusal == nil || !l.holdsDocument() || l.group().ID != ""):
		f.settle(l, refusal)
	case l.holdsDocument():
		return f.runDocument(ctx, binding, l)
	default:
		f.settle(l, errNoOriginal)
	}
	return nil
}

func (f *fileReplay) runDocument(ctx context.Context, binding Binding, l *letter) error {
	switch part, err := binding.Stages.RunDocument(ctx, withMetaLast(l.Document)); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil, part == nil:
		f.settle(l, err)
	case part.Rejection != nil:
		f.settle(l, (*capture.Rejection)(part.Rejection))
	default:
		return f.route(ctx, l, l.from.partItem(part))
	}
	return nil
}

// runMessage stores all the documents of a letter's message, and returns the first reason why one was not stored.
// On a FIFO queue it stops there. An err ends the replay.
func (f *fileReplay) runMessage(ctx context.Context, binding Binding, l *letter) (refusal, err error) {
	var parts batch
	flush := func() error {
		return parts.write(ctx, f.router, func(r *receipt) { refusal = cmp.Or(refusal, r.refusal) })
	}
	from := origin{queueURL: l.from.queueURL, message: *l.Original}
	failure := binding.Stages.RunMessage(ctx, binding.S3, from.queueURL, l.Original, func(part *message.Part) error {
		if binding.HasParts() {
			from.part = &part.Number
		}
		if part.Rejection != nil {
			refusal = cmp.Or(refusal, fmt.Errorf("part %d of its message: %w", part.Number, (*capture.Rejection)(part.Rejection)))
		} else if parts.add(l, f.withMessage(l, from.partItem(part))); parts.full() {
			err = flush()
		}
		if err == nil && from.fifoGroup() != "" {
			return refusal
		}
		return err
	})
	if err = cmp.Or(err, context.Cause(ctx)); err == nil {
		err = flush()
	}
	return cmp.Or(refusal, failure), err
}

// partItem copies the part's document, since the stages reuse its memory.
func (o origin) partItem(part *message.Part) capture.Item {
	o.key, o.time = part.Key, part.Time
	return o.item(bytes.Clone(part.Document))
}

// withMetaLast restores the form that the stages expect, which a document may lose when its letter is edited.
func withMetaLast(doc []byte) []byte {
	fields := membersOf(doc)
	meta := fields[metaKey]
	if bytes.HasSuffix(doc, fmt.Appendf(nil, "%q:%s}", metaKey, meta)) {
		return doc
	}
	delete(fields, metaKey)
	body, _ := json.Marshal(fields) // they were just parsed
	return new(document.Encoder).AppendWithMeta(nil, body, meta)
}
