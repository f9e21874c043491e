package simulation

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/simulation/check"
)

// The ways in which a binding splits.
const (
	splitLines = "lines"
	splitJSON  = "json"
	splitPath  = ".records"
)

// A payload is a part as its producer writes it. It states its verdicts, so that real filters can give them.
type payload struct {
	Text    string          `json:"text"`
	Shard   int             `json:"shard"`
	Binding check.Verdict   `json:"binding"`
	Sinks   []check.Verdict `json:"sinks"`
}

// filterOn returns the jq filter that follows the verdict at a path of the payload.
func filterOn(path string) string {
	return fmt.Sprintf(`if %s == %q then error("planned") else %[1]s != %[3]q end`, path, check.Fail, check.Drop)
}

func (w *world) send(q queuePlan, a arrival) {
	time.Sleep(a.at)
	sent := slices.Clone(a.messages)
	messages := make([]localsqs.Message, len(sent))
	for i := range sent {
		m := &sent[i]
		content := q.body(w.encodeParts(m, fmt.Sprint(a.at, " ", i)))
		messages[i] = localsqs.Message{Body: w.wrap(q, *m, content), GroupID: m.Group, Delay: a.delay}
		if q.onMismatch != "" {
			messages[i].Attributes = map[string]localsqs.Attribute{"routingKey": {DataType: "String", StringValue: string(m.Category)}}
		}
	}
	w.sending.Lock()
	defer w.sending.Unlock()
	w.unsent = sent
	w.must(w.sqs.Send(q.name, messages...))
}

// encodeParts returns the payloads of a message, and gives its parts their exact sizes and their checksums.
func (w *world) encodeParts(m *check.Message, label string) (payloads []string) {
	m.Parts = slices.Clone(m.Parts)
	for i := range m.Parts {
		part := &m.Parts[i]
		text := fmt.Sprint(label, "/", i, strings.Repeat(".", part.Size))
		part.Size, part.Sum = len(text), crc32.ChecksumIEEE([]byte(text))
		encoded, err := json.Marshal(payload{Text: text, Shard: int(part.Sum % 3), Binding: part.Binding, Sinks: part.Sinks})
		w.must(err)
		payloads = append(payloads, string(encoded))
	}
	return payloads
}

func (q queuePlan) body(payloads []string) string {
	switch q.split {
	case splitLines:
		return strings.Join(payloads, "\n") + "\n"
	case splitJSON:
		return "[" + strings.Join(payloads, ",") + "]"
	case splitPath:
		return `{"records":[` + strings.Join(payloads, ",") + "]}"
	}
	return payloads[0]
}

// identify reads a document as its consumer would.
func (w *world) identify(sink int, key string, document []byte) check.Document {
	var fields struct {
		Text string `json:"text"`
		Key  string `json:"Key"` // has the text in the notification of a missing object
		Meta struct {
			ID       string `json:"messageId"`
			Part     int    `json:"part"`
			Receive  int    `json:"approximateReceiveCount"`
			Revision int    `json:"revision"`
		} `json:"_meta"`
	}
	_, err := json.Parse(document, &fields, json.ZeroCopy)
	w.must(err)
	w.mu.Lock()
	defer w.mu.Unlock()
	return check.Document{
		Message: w.numbers[fields.Meta.ID], Output: check.Output{Part: fields.Meta.Part, Sink: sink}, Receive: fields.Meta.Receive,
		Key: strings.Clone(key), Sum: crc32.ChecksumIEEE([]byte(cmp.Or(fields.Text, fields.Key))), Revision: fields.Meta.Revision,
	}
}
