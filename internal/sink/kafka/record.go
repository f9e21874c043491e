package kafka

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"source-sqs/dsm"
	"source-sqs/internal/sink"
)

// encode returns a Kafka record for each of the batch's. They share no memory with it.
func (d *Destination) encode(batch *sink.Batch) []*kgo.Record {
	records := make([]*kgo.Record, len(batch.Records))
	for i, r := range batch.Records {
		record := &kgo.Record{Topic: d.url.topics.Fill(r.Values(batch.Time)), Key: []byte(keyOf(r))}
		switch {
		case r.Deleted: // a null value deletes the key from a compacted topic
		case d.options.Raw:
			record.Value = append([]byte{}, r.Message.Body...) // never nil
		default:
			record.Value = bytes.Clone(r.Document)
		}
		for _, a := range r.Message.Attributes {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: a.Name, Value: bytes.Clone(a.Value)})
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

func withPathway(headers []kgo.RecordHeader, pathway dsm.Pathway) []kgo.RecordHeader {
	headers = slices.DeleteFunc(headers, func(h kgo.RecordHeader) bool { return h.Key == dsm.HeaderName })
	return append(headers, kgo.RecordHeader{Key: dsm.HeaderName, Value: pathway.AppendHeader(nil)})
}
