package deadletter

import (
	"reflect"
	"testing"
	"time"

	"source-sqs/document"
	"source-sqs/internal/sink"
)

func TestAStagesLetterIsReadAsItWasWritten(t *testing.T) {
	want := sink.Letter{
		Plugin: "stages", Target: "orders.fifo", ID: "orders.fifo/g/7/0",
		Stage: "decode", Reason: "why", Detail: "more", Document: []byte(`{"body":"sample"}`),
		Original: &document.Message{
			ID: "m", Body: []byte("\xff"), SentAt: time.UnixMilli(1700000000123).UTC(), ReceiveCount: 2,
			GroupID: "g", SequenceNumber: "7", DeduplicationID: "d",
			Attributes: []document.Attribute{{Name: "a", DataType: "String", Value: []byte("v")}},
		},
	}
	content, err := encode([]sink.Letter{want}, "orders", time.Now(), false)
	if err != nil {
		t.Fatal(err)
	}
	entries, err := decode(t, content)
	if err != nil || len(entries) != 1 || !reflect.DeepEqual(entries[0].Letter, want) {
		t.Errorf("%s is read as %+v, %v", content, entries, err)
	}
}
