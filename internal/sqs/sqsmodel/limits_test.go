package sqsmodel

import (
	"testing"

	"source-sqs/document"
)

func TestTracedSizeIsBodyAndAttributes(t *testing.T) {
	got := TracedSize(&document.Message{Body: []byte("héllo"), Attributes: []document.Attribute{
		{Name: "icon", DataType: "Binary.png", Value: []byte{1, 2, 3}},
		{Name: "n", DataType: "Number", Value: []byte("42")},
	}})
	if want := 6 + (4 + 10 + 3 + 19) + (1 + 6 + 2 + 19); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}
