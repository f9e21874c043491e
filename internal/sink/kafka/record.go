package kafka

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"source-sqs/dsm"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sink"
)

const attributesKey = `"messageAttributes"`

// encode returns a Kafka record for each of the batch's. They share no memory with it.
func (d *Destination) encode(batch *sink.Batch) []*kgo.Record {
	records := make([]*kgo.Record, len(batch.Records))
	for i, r := range batch.Records {
		record := &kgo.Record{Topic: d.url.topics.Fill(r.Values(batch.Time)), Key: []byte(keyOf(r))}
		if d.options.Raw {
			record.Value = append([]byte{}, r.Message.Body...) // never nil, which would delete the key from a compacted topic
			for _, a := range r.Message.Attributes {
				record.Headers = append(record.Headers, kgo.RecordHeader{Key: a.Name, Value: bytes.Clone(a.Value)})
			}
		} else {
			record.Value = bytes.Clone(r.Document)
			record.Headers = headersOf(record.Value)
		}
		if r.Checkpoint != nil {
			if !d.url.topics.Constant() {
				r.Checkpoint.SetTopic(record.Topic)
			}
			record.Headers = withPathway(record.Headers, r.Checkpoint.Pathway)
		}
		records[i] = record
	}
	return records
}

func keyOf(r *sink.Record) string {
	if key := cmp.Or(r.UserKey, r.Group); key != "" {
		return key
	}
	return r.ID()
}

// headersOf reads the attributes from the document and not from the message, since a transform may have masked them.
func headersOf(document []byte) (headers []kgo.RecordHeader) {
	if !bytes.Contains(document, []byte(attributesKey)) { // much quicker than the walk
		return nil
	}
	attributes := jsonwalk.Member(jsonwalk.Member(document, `"_meta"`), attributesKey)
	jsonwalk.Members(attributes, func(name, attribute []byte) {
		if value, ok := attributeValue(attribute); ok {
			headers = append(headers, kgo.RecordHeader{Key: string(jsonwalk.Unquote(name)), Value: value})
		}
	})
	return headers
}

func attributeValue(attribute []byte) (value []byte, ok bool) {
	if text, ok := jsonwalk.String(jsonwalk.Member(attribute, `"stringValue"`)); ok {
		return text, true
	}
	text, ok := jsonwalk.String(jsonwalk.Member(attribute, `"binaryValue"`))
	if decoded, err := base64.StdEncoding.AppendDecode([]byte{}, text); err == nil {
		return decoded, ok
	}
	return text, ok // a transform has put text in its place
}

func withPathway(headers []kgo.RecordHeader, pathway dsm.Pathway) []kgo.RecordHeader {
	headers = slices.DeleteFunc(headers, func(h kgo.RecordHeader) bool { return h.Key == dsm.HeaderName })
	return append(headers, kgo.RecordHeader{Key: dsm.HeaderName, Value: pathway.AppendHeader(nil)})
}
