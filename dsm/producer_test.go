package dsm

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"source-sqs/document"
	"source-sqs/internal/sqs/sqsmodel"
)

func pathwayOf(text string) Pathway {
	h, _ := decodeHeader([]byte(text))
	return Pathway{hash: h.hash, start: h.start * int64(time.Millisecond), edgeStart: h.edgeStart * int64(time.Millisecond)}
}

func TestProduceAgreesWithPython(t *testing.T) {
	for _, v := range vectors[[10]struct {
		Name, API string
		Request   struct {
			QueueURL, MessageBody string
			MessageAttributes     wireAttributes
		}
		Parent string `json:"parent_header"`
		Python []struct {
			Tags      []string
			Parent    uint64 `json:"parent_hash,string"`
			Hash      uint64 `json:"hash,string"`
			Attribute *struct{}
		}
	}](t, "produce") {
		if len(v.Python) == 0 {
			t.Fatal("a vector is missing")
		}
		if v.API != "sqs" {
			continue // nothing is published to SNS
		}
		producer := exporting().Producer("sqs", v.Request.QueueURL)
		for _, want := range v.Python {
			got := producer.Depart(pathwayOf(v.Parent), 0, noon())
			if got.Pathway.hash != want.Hash || got.parent.hash != want.Parent || !slices.Equal(producer.edge.tags, want.Tags) {
				t.Errorf("%s: got %+v on %v", v.Name, got, producer.edge.tags)
			}
			msg := v.Request.MessageAttributes.onto(v.Request.MessageBody)
			msg.Attributes = producer.Carry(msg, got.Pathway)
			sent, ok := findHeader(msg)
			if ok != (want.Attribute != nil) || ok && sent != (header{want.Hash, got.parent.start / 1e6, noon().UnixMilli()}) {
				t.Errorf("%s: sent %+v, %t", v.Name, sent, ok)
			}
		}
	}
}

func TestAQueueIsOneEdgeHoweverItIsNamed(t *testing.T) {
	for _, queue := range []string{"out.fifo", account + "out.fifo", account + "out.fifo/", "arn:aws:sqs:eu-west-1:123456789012:out.fifo"} {
		if got := exporting().Producer("sqs", queue).edge.tags; !slices.Equal(got, []string{"direction:out", "topic:out.fifo", "type:sqs"}) {
			t.Errorf("%s: %v", queue, got)
		}
	}
}

func TestCarryKeepsTraceKeysAndReplacesTheHeader(t *testing.T) {
	const stale = `{"traceparent": "00-é", "dd-pathway-ctx": "x", "dd-pathway-ctx-base64": "y"}`
	producer := exporting().Producer("sqs", "out")
	for _, msg := range []*document.Message{
		withCarrier("String", stale), withCarrier("Binary", stale), withCarrier("Binary", base64.StdEncoding.EncodeToString([]byte(stale))),
	} {
		attributes := producer.Carry(msg, Pathway{hash: 7})
		var got map[string]string
		err := json.Unmarshal(attributes[0].Value, &got)
		want := map[string]string{"traceparent": "00-é", "dd-pathway-ctx-base64": string(header{hash: 7}.append(nil))}
		if err != nil || len(attributes) != 1 || attributes[0].DataType != "String" || !maps.Equal(got, want) {
			t.Errorf("got %s (%v)", attributes, err)
		}
	}
}

func TestCarryChangesNothingWithoutRoomOrExport(t *testing.T) {
	for monitor, size := range map[*Monitor]int{exporting(): sqsmodel.MaxBytes - 20, New(Options{}): 1} {
		msg := withCarrier("String", "{}")
		msg.Body = make([]byte, size)
		if got := monitor.Producer("sqs", "out").Carry(msg, Pathway{hash: 7}); !reflect.DeepEqual(got, withCarrier("String", "{}").Attributes) {
			t.Errorf("beside %d bytes: %s", size, got)
		}
	}
}

func TestSetTopicGivesThePathwayOfThatTopicsProducer(t *testing.T) {
	parent, monitor := pathwayOf("UBig4+ptO9T+uPvi1Wj+uPvi1Wg="), exporting()
	moved := monitor.Producer("kafka", "%{queue}").Depart(parent, 1, noon())
	moved.SetTopic("orders")
	want := monitor.Producer("kafka", "orders").Depart(parent, 1, noon())
	if moved.Pathway != want.Pathway || !slices.Equal(moved.edge.tags, []string{"direction:out", "topic:orders", "type:kafka"}) {
		t.Errorf("got %v with %v, want %v", moved.Pathway, moved.edge.tags, want.Pathway)
	}
}
