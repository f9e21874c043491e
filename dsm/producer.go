package dsm

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"source-sqs/document"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sqs/sqsmodel"
)

// A Producer takes the checkpoints of one destination. It is safe for concurrent use.
type Producer struct {
	monitor *Monitor
	edge    *edge
}

// Producer returns the producer for a destination. Four kinds are tagged as Datadog's tracers tag them:
//
//   - "sqs", whose target is a queue's URL, ARN or name;
//   - "s3", whose target is a bucket;
//   - "kafka", whose target is a topic;
//   - "http", whose target is not used.
//
// Any other kind, such as "file" or "opensearch", is a manual checkpoint with target as its topic.
func (m *Monitor) Producer(kind, target string) *Producer {
	tags := []string{"direction:out", "type:" + kind}
	switch kind {
	case "http": // Datadog gives these no topic
	case "sqs":
		tags = append(tags, "topic:"+sqsmodel.QueueName(target))
	case "s3", "kafka":
		tags = append(tags, "topic:"+target)
	default:
		tags = append(tags, "topic:"+target, "manual_checkpoint:true")
	}
	return &Producer{monitor: m, edge: newEdge(m.options.Service, m.options.Env, tags...)}
}

// Depart returns the checkpoint for sending size bytes at the given time.
// It records nothing. A zero parent starts a pathway.
func (p *Producer) Depart(parent Pathway, size int, at time.Time) Checkpoint {
	if parent == (Pathway{}) {
		parent.start, parent.edgeStart = at.UnixNano(), at.UnixNano()
	}
	return Checkpoint{Pathway: p.edge.follow(parent, at), parent: parent, size: size, edge: p.edge}
}

// Record counts checkpoints that this producer's Depart returned. Call it once
// the destination has them. It does not keep the slice.
func (p *Producer) Record(checkpoints []Checkpoint) {
	p.monitor.mu.Lock()
	defer p.monitor.mu.Unlock()
	for len(checkpoints) > 0 {
		edge, run := checkpoints[0].edge, 1
		for run < len(checkpoints) && checkpoints[run].edge == edge {
			run++
		}
		p.monitor.add(edge, checkpoints[:run])
		checkpoints = checkpoints[run:]
	}
}

// Carry returns the attributes with which to send msg to a queue, so that its
// consumer continues the pathway. The carrier, a String called _datadog, takes the
// place of any earlier one and keeps its trace keys. Where SQS's limits leave no
// room, or the Monitor exports nothing, the attributes are the message's own.
func (p *Producer) Carry(msg *document.Message, pathway Pathway) []document.Attribute {
	if !p.monitor.Exporting() {
		return msg.Attributes
	}
	carrier := []byte{'{'}
	attributes := make([]document.Attribute, 0, len(msg.Attributes)+1)
	for _, attribute := range msg.Attributes {
		if attribute.Name == carrierName {
			carrier = appendTraceKeys(carrier, &attribute)
		} else {
			attributes = append(attributes, attribute)
		}
	}
	carrier = append(pathway.AppendHeader(append(carrier, headerKey+`:"`...)), `"}`...)

	attributes = append(attributes, document.Attribute{Name: carrierName, DataType: "String", Value: carrier})
	if len(attributes) > sqsmodel.MaxAttributes || sqsmodel.Size(msg.Body, attributes) > sqsmodel.MaxBytes {
		return msg.Attributes
	}
	slices.SortFunc(attributes, func(a, b document.Attribute) int { return strings.Compare(a.Name, b.Name) })
	return attributes
}

// appendTraceKeys appends each member of a stale carrier but its header, with a comma.
func appendTraceKeys(dst []byte, stale *document.Attribute) []byte {
	carrier := carrierOf(stale)
	// A Binary carrier can hold characters for which SQS would reject a String attribute, and so the message.
	if !utf8.Valid(carrier) || bytes.ContainsFunc(carrier, sqsmodel.Forbidden) {
		return dst
	}
	kept := dst
	if !jsonwalk.Members(carrier, func(key, value []byte) {
		if string(key) != headerKey && string(key) != legacyKey {
			kept = append(append(append(append(kept, key...), ':'), value...), ',')
		}
	}) {
		return dst
	}
	return kept
}
