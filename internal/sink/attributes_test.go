package sink

import (
	"context"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/capture"
	"source-sqs/document"
)

// A recordingDestination passes on the attributes of each record that it is given.
type recordingDestination struct {
	noDestination
	attributes chan []document.Attribute
}

func (recordingDestination) Traits() Traits {
	return Traits{FlushBytes: 1 << 20, FlushAge: time.Hour, NeedsMessage: true}
}

func (d recordingDestination) Write(_ context.Context, batch *Batch) error {
	for _, r := range batch.Records {
		d.attributes <- r.Attributes
	}
	return nil
}

func writeOne(t *testing.T, options Options, doc string, attributes ...document.Attribute) (*Sink, chan []document.Attribute) {
	written := make(chan []document.Attribute, 1)
	s := New(recordingDestination{attributes: written}, options)
	t.Cleanup(func() { _ = s.Close(context.Background()) })
	item := capture.Item{QueueURL: "orders", Document: []byte(doc), Message: &document.Message{Attributes: attributes}, Receipt: make(outcomeReceipt, 1)}
	if err := s.Write(t.Context(), []capture.Item{item}); err != nil {
		t.Fatal(err)
	}
	return s, written
}

func TestAttributesFollowATransformedDocument(t *testing.T) {
	text := func(name, value string) document.Attribute {
		return document.Attribute{Name: name, DataType: "String", Value: []byte(value)}
	}
	icon := document.Attribute{Name: "icon", DataType: "Binary", Value: []byte{0xfb, 0xff}}
	s, written := writeOne(t, Options{Transformed: true},
		`{"_meta":{"messageAttributes":{"icon":{"binaryValue":"+/8="},"masked":{"stringValue":"***"},"nulled":null}}}`,
		icon, text("masked", "secret"), text("nulled", "secret"), text("removed", "secret"))
	s.Flush()
	if got, want := <-written, []document.Attribute{icon, text("masked", "***")}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFlushQueueIgnoresABatchOfOtherQueues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, written := writeOne(t, Options{}, `{}`)
		for want, queue := range []string{"payments", "orders"} {
			s.FlushQueue(queue)
			if synctest.Wait(); len(written) != want {
				t.Errorf("after flushing %s, %d records are written", queue, len(written))
			}
		}
	})
}
