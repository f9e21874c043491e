package dsm

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"source-sqs/document"
	"source-sqs/internal/sqs/sqsmodel"
)

type headerVector struct {
	Name, Header     string
	Valid, Canonical bool
	Hash             uint64 `json:"hash,string"`
	Start            int64  `json:"pathway_start_ms"`
	EdgeStart        int64  `json:"edge_start_ms"`
}

func TestHeaders(t *testing.T) {
	for _, v := range vectors[[35]headerVector](t, "headers") {
		got, ok := decodeHeader([]byte(v.Header))
		if want := (header{v.Hash, v.Start, v.EdgeStart}); ok != v.Valid || got != want || v.Name == "" {
			t.Errorf("%s: got %+v, %t", v.Name, got, ok)
		}
		if again := string(got.append(nil)); v.Canonical && again != v.Header {
			t.Errorf("%s: encoded as %s, want %s", v.Name, again, v.Header)
		}
	}
}

func TestAHeaderEncodedTwice(t *testing.T) {
	for _, v := range vectors[[35]headerVector](t, "headers") {
		got, ok := decodeHeader(base64.StdEncoding.AppendEncode(nil, []byte(v.Header)))
		if v.Valid && (!ok || got != header{v.Hash, v.Start, v.EdgeStart}) {
			t.Errorf("%s: got %+v, %t", v.Name, got, ok)
		}
	}
}

func TestAnEnvelopeInOtherLetterCase(t *testing.T) {
	want := header{7, 1700000000000, 1700000000001}
	carrier := fmt.Sprintf(`{%s:"%s"}`, headerKey, want.append(nil))
	body := fmt.Sprintf(`{"type":"Notification","messageAttributes":{"_datadog":{"type":"String","value":%q}}}`, carrier)
	if got, ok := findHeader(&document.Message{Body: []byte(body)}); !ok || got != want {
		t.Errorf("got %+v, %t", got, ok)
	}
}

// wireAttributes are message attributes as SQS's JSON has them.
type wireAttributes map[string]struct {
	DataType, StringValue string
	BinaryValue           []byte
}

func (w wireAttributes) onto(body string) *document.Message {
	msg := &document.Message{Body: []byte(body)}
	for _, name := range slices.Sorted(maps.Keys(w)) {
		value := append([]byte(w[name].StringValue), w[name].BinaryValue...)
		msg.Attributes = append(msg.Attributes, document.Attribute{Name: name, DataType: w[name].DataType, Value: value})
	}
	return msg
}

type messageVector struct {
	Name     string
	QueueURL string `json:"queue_url"`
	Message  struct {
		Body              string
		MessageAttributes wireAttributes
	}
	Expected struct {
		Carrier        string
		Parent         uint64 `json:"parent_hash,string"`
		Hash           uint64 `json:"hash,string"`
		Start          int64  `json:"pathway_start_ms"`
		EdgeStart      int64  `json:"edge_start_ms"`
		AttributeBytes int    `json:"attribute_bytes"`
		BodyBytes      int    `json:"body_bytes"`
	}
}

func (v messageVector) message() *document.Message {
	return v.Message.MessageAttributes.onto(v.Message.Body)
}

func TestMessagesOfEveryTracer(t *testing.T) {
	for _, v := range vectors[[37]messageVector](t, "messages") {
		want := v.Expected
		found, ok := findHeader(v.message())
		if want.EdgeStart == found.edgeStart+1 { // some vectors round the time that their header truncates
			want.EdgeStart--
		}
		if ok != (want.Carrier != "none") || found != (header{want.Parent, want.Start, want.EdgeStart}) {
			t.Errorf("%s: found %+v, %t", v.Name, found, ok)
		}
		got := exporting().Consumer(v.QueueURL).Arrive(v.message(), noon())
		if got.Pathway.hash != want.Hash || got.parent.hash != want.Parent || got.size != want.AttributeBytes+want.BodyBytes {
			t.Errorf("%s: got %+v, want %+v", v.Name, got, want)
		}
	}
}

func withCarrier(dataType, carrier string) *document.Message {
	return &document.Message{
		Body: []byte("hello"), SentAt: noon().Add(-time.Second),
		Attributes: []document.Attribute{{Name: carrierName, DataType: dataType, Value: []byte(carrier)}},
	}
}

func carrying(h header) string {
	return `{"x-datadog-trace-id":"4815162342108154321","x-datadog-parent-id":"1234567890123456789",` +
		`"x-datadog-sampling-priority":"1",` + headerKey + `:"` + string(h.append(nil)) + `"}`
}

func TestCarriersAsOtherEncodersWriteThem(t *testing.T) {
	whole := carrying(header{hash: 1<<64 - 1})
	for carrier, valid := range map[string]bool{
		strings.NewReplacer("/", `\/`, "=", `\u003d`).Replace(whole):  true,
		strings.NewReplacer(",", " ,\r\n", ":", " : ").Replace(whole): true,
		`{"a":{"b":["}\\"]},` + whole[1:]:                             true,
		whole[:len(whole)-1]:                                          false,
		whole + "x":                                                   false,
		`{"inner":` + whole + `}`:                                     false,
		`{"a":` + strings.Repeat("[", 1<<20):                          false,
	} {
		if _, ok := findHeader(withCarrier("String", carrier)); ok != valid {
			t.Errorf("%.200s: found is %t", carrier, ok)
		}
	}
}

func TestImplausibleTimesInAHeaderKeepItsHash(t *testing.T) {
	ago := func(d time.Duration) int64 { return noon().Add(-d).UnixMilli() }
	for h, want := range map[header][2]float64{
		{7, ago(time.Hour), ago(time.Minute)}:     {3600, 60},
		{7, 0, ago(time.Minute)}:                  {60, 60},
		{7, ago(time.Hour), ago(-time.Hour)}:      {3600, 1},
		{7, ago(-time.Second), ago(-time.Second)}: {0, 0},
		{7, -1 << 63, 1<<63 - 1}:                  {1, 1},
	} {
		got := exporting().Consumer(account+"orders").Arrive(withCarrier("String", carrying(h)), noon())
		if got.parent.hash != 7 || [2]float64{got.pathwayLatency(), got.edgeLatency()} != want {
			t.Errorf("%+v: got %v and %v after %d, want %v", h, got.pathwayLatency(), got.edgeLatency(), got.parent.hash, want)
		}
	}
}

func FuzzHeader(f *testing.F) {
	for _, v := range vectors[[]headerVector](f, "headers") {
		f.Add(v.Header)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if h, ok := decodeHeader([]byte(text)); ok {
			if again, _ := decodeHeader(h.append(nil)); again != h {
				t.Errorf("%+v came back as %+v", h, again)
			}
		}
	})
}

// Whatever a message holds, forwarding it must give a carrier that SQS takes and the next consumer reads.
func FuzzCarriers(f *testing.F) {
	for _, v := range vectors[[]messageVector](f, "messages") {
		f.Add(v.Message.Body, v.Message.MessageAttributes[carrierName].StringValue)
		f.Add("", string(v.Message.MessageAttributes[carrierName].BinaryValue))
	}
	m := exporting()
	f.Fuzz(func(t *testing.T, body, carrier string) {
		msg, producer := withCarrier("Binary", carrier), m.Producer("sqs", "out")
		msg.Body = []byte(body)
		out := producer.Depart(m.Consumer(account+"in").Arrive(msg, noon()).Pathway, 0, noon()).Pathway
		msg.Attributes = producer.Carry(msg, out)
		text := string(msg.Attributes[0].Value)
		if h, _ := findHeader(msg); h.hash != out.hash || !utf8.ValidString(text) || strings.ContainsFunc(text, sqsmodel.Forbidden) {
			t.Errorf("forwarded %q", text)
		}
	})
}

// checkpointWorkloads give, by name, functions that take and record ten checkpoints of 2 KB messages.
func checkpointWorkloads() map[string]func() {
	carrier := carrying(header{7, noon().Add(-time.Hour).UnixMilli(), noon().Add(-time.Minute).UnixMilli()})
	padding := strings.Repeat("a_string of some_text, and digits 01234 ", 50)
	messages := map[string]*document.Message{
		"attribute": withCarrier("String", carrier),
		"no parent": {Body: fmt.Appendf(nil, `{"text":%q}`, padding)},
		"SNS envelope": {Body: fmt.Appendf(nil, `{"Type":"Notification","Message":%q,"MessageAttributes":{"_datadog":{"Type":"Binary","Value":%q}}}`,
			padding, base64.StdEncoding.EncodeToString([]byte(carrier)))},
	}
	loads := map[string]func(){}
	for name, msg := range messages {
		c, at, batch, n := exporting().Consumer(account+"orders"), noon(), make([]Checkpoint, 10), 0
		loads[name] = func() {
			for i := range batch {
				n++
				msg.SentAt = at.Add(-time.Duration(1+n%1000) * time.Millisecond)
				batch[i] = c.Arrive(msg, at)
			}
			c.Record(batch)
		}
	}
	return loads
}

func TestCheckpointsOnAKnownEdgeAllocateNothing(t *testing.T) {
	loads := checkpointWorkloads()
	for _, name := range []string{"attribute", "no parent"} {
		record := loads[name]
		for range 2000 { // until the sketches have their bins
			record()
		}
		if allocs := testing.AllocsPerRun(100, record); allocs != 0 {
			t.Errorf("%s: %v allocations for each batch", name, allocs)
		}
	}
}

func BenchmarkCheckpoint(b *testing.B) {
	for name, record := range checkpointWorkloads() {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				record()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(10*b.N), "ns/checkpoint")
		})
	}
}
