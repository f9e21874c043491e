package sqswire

import (
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"source-sqs/document"
)

// A Delivery is a message as one receive returned it.
type Delivery struct {
	document.Message
	Handle  string
	Corrupt bool // the body does not match its checksum

	Verbatim *Verbatim // nil unless the Decoder keeps it
}

// Verbatim is what SQS said of a message, for a recording.
type Verbatim struct {
	SystemAttributes                  map[string]string
	MD5OfBody, MD5OfMessageAttributes string
}

// A Decoder decodes the answers to receives, reusing its memory. The zero value is ready.
type Decoder struct {
	Vector       *VectorMD5 // if set, checks large bodies
	KeepVerbatim bool

	scanner
	deliveries []Delivery
	checksums  [MaxBatch][]byte // by position
}

// Decode returns the messages of a response, which it overwrites. Their strings may be kept,
// but their slices point into response, or are only valid until the next call.
func (d *Decoder) Decode(response []byte) ([]Delivery, error) {
	d.scanner = scanner{src: response}
	d.deliveries = d.deliveries[:0]
	for ok := d.open('{'); ok && d.more('}'); {
		if string(d.key()) != "Messages" {
			d.skip(0)
			continue
		}
		d.deliveries = d.deliveries[:0]
		for ok := d.open('['); ok && d.more(']'); {
			d.message()
		}
	}
	if err := d.finish(); err != nil {
		return nil, err
	}
	checks := make([]check, 0, MaxBatch)
	for i := range d.deliveries {
		if len(d.checksums[i]) > 0 {
			checks = append(checks, check{&d.deliveries[i], d.checksums[i]})
		}
	}
	verify(checks, d.Vector)
	return d.deliveries, nil
}

func (d *Decoder) message() {
	if len(d.deliveries) == MaxBatch {
		d.fail(errors.New("more than ten messages"))
		return
	}
	d.deliveries = slices.Grow(d.deliveries, 1)[:len(d.deliveries)+1]
	m := &d.deliveries[len(d.deliveries)-1]
	*m = Delivery{Message: document.Message{Attributes: m.Attributes[:0]}}
	if d.KeepVerbatim {
		m.Verbatim = &Verbatim{SystemAttributes: map[string]string{}}
	}

	var checksum, attributesChecksum []byte
	for ok := d.open('{'); ok && d.more('}'); {
		switch string(d.key()) {
		case "MessageId":
			m.ID = string(d.text())
		case "ReceiptHandle":
			m.Handle = string(d.text())
		case "MD5OfBody":
			checksum = d.text()
		case "MD5OfMessageAttributes":
			attributesChecksum = d.text()
		case "Body":
			m.Body = d.text()
		case "Attributes":
			d.systemAttributes(m)
		case "MessageAttributes":
			m.Attributes = d.attributes(m.Attributes[:0])
		default:
			d.skip(0)
		}
	}
	// A message without a body must not be captured as an empty one, and then deleted.
	if m.ID == "" || m.Handle == "" || m.Body == nil {
		d.fail(errors.New("a message lacks its id, receipt handle or body"))
	}
	d.checksums[len(d.deliveries)-1] = checksum
	if m.Verbatim != nil {
		m.Verbatim.MD5OfBody, m.Verbatim.MD5OfMessageAttributes = string(checksum), string(attributesChecksum)
	}
}

func (d *Decoder) systemAttributes(m *Delivery) {
	for ok := d.open('{'); ok && d.more('}'); {
		name, value := d.key(), d.text()
		if m.Verbatim != nil {
			m.Verbatim.SystemAttributes[string(name)] = string(value)
		}
		// A malformed timestamp or count is ignored, because the message is still usable.
		switch string(name) {
		case "SentTimestamp":
			if millis, err := strconv.ParseInt(string(value), 10, 64); err == nil {
				m.SentAt = time.UnixMilli(millis)
			}
		case "ApproximateFirstReceiveTimestamp":
			if millis, err := strconv.ParseInt(string(value), 10, 64); err == nil {
				m.FirstReceivedAt = time.UnixMilli(millis)
			}
		case "ApproximateReceiveCount":
			m.ReceiveCount, _ = strconv.Atoi(string(value))
		case "MessageGroupId":
			m.GroupID = string(value)
		case "SequenceNumber":
			m.SequenceNumber = string(value)
		case "MessageDeduplicationId":
			m.DeduplicationID = string(value)
		case "AWSTraceHeader":
			m.TraceHeader = string(value)
		case "DeadLetterQueueSourceArn":
			m.SourceQueueARN = string(value)
		}
	}
}

func (d *Decoder) attributes(dst []document.Attribute) []document.Attribute {
	for ok := d.open('{'); ok && d.more('}'); {
		dst = append(dst, d.attribute(string(d.key())))
	}
	slices.SortFunc(dst, func(a, b document.Attribute) int { return strings.Compare(a.Name, b.Name) })
	return dst
}

func (d *Decoder) attribute(name string) document.Attribute {
	attribute := document.Attribute{Name: name}
	var encoded []byte
	for ok := d.open('{'); ok && d.more('}'); {
		switch string(d.key()) {
		case "DataType":
			attribute.DataType = string(d.text())
		case "StringValue":
			attribute.Value = d.text()
		case "BinaryValue":
			encoded = d.text()
		default:
			d.skip(0)
		}
	}
	if attribute.Binary() {
		var err error
		if attribute.Value, err = base64.StdEncoding.AppendDecode(nil, encoded); err != nil {
			d.fail(err)
		}
	}
	return attribute
}
