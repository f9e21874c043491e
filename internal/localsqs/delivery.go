package localsqs

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A delivery is a message as one receive saw it.
type delivery struct {
	message         *message
	handle          handle
	firstReceivedAt instant
}

// appendDeliveries writes ReceiveMessage's response. It is the server's hot path, so it copies JSON made earlier.
func appendDeliveries(out []byte, deliveries []delivery, r *request) []byte {
	if len(deliveries) == 0 {
		return append(out, "{}"...)
	}
	systemNames := slices.Concat(r.AttributeNames, r.MessageSystemAttributeNames)
	out = append(out, `{"Messages":[`...)
	for i, d := range deliveries {
		c := d.message.content
		out = appendString(append(out, `{"MessageId":`...), d.message.id)
		out = d.handle.appendTo(append(out, `,"ReceiptHandle":"`...))
		out = append(append(out, `","MD5OfBody":"`...), c.bodyMD5...)
		out = append(out, `","Body":`...)
		if r.fault.CorruptBody && i == min(r.fault.CorruptAt, len(deliveries)-1) {
			out = appendString(out, c.Body+"?")
		} else {
			out = append(out, c.bodyJSON...)
		}
		out = d.appendSystemAttributes(out, systemNames)
		out = c.appendChosenAttributes(out, r.MessageAttributeNames)
		out = append(out, "},"...)
	}
	return append(out[:len(out)-1], "]}"...)
}

func (d delivery) appendSystemAttributes(out []byte, names []string) []byte {
	m, all, start := d.message, slices.Contains(names, "All"), len(out)
	out = append(out, `,"Attributes":{`...)
	for _, attribute := range [...]struct{ name, value string }{
		{"SenderId", m.content.senderID},
		{"SentTimestamp", strconv.FormatInt(m.sentAt.millis(), 10)},
		{"ApproximateReceiveCount", strconv.Itoa(d.handle.receiveCount)},
		{"ApproximateFirstReceiveTimestamp", strconv.FormatInt(d.firstReceivedAt.millis(), 10)},
		{"MessageGroupId", m.content.GroupID},
		{"MessageDeduplicationId", m.deduplicationID},
		{"SequenceNumber", m.sequenceNumber},
		{"AWSTraceHeader", m.content.traceHeader},
		{"DeadLetterQueueSourceArn", m.sourceARN},
	} {
		if attribute.value != "" && (all || slices.Contains(names, attribute.name)) {
			out = append(appendString(out, attribute.name), ':')
			out = append(appendString(out, attribute.value), ',')
		}
	}
	if out[len(out)-1] == '{' {
		return out[:start]
	}
	return append(out[:len(out)-1], '}')
}

// appendChosenAttributes adds the attributes that the patterns ask for: "All", names, or prefixes ending in ".*".
func (c *content) appendChosenAttributes(out []byte, patterns []string) []byte {
	if slices.Contains(patterns, "All") || slices.Contains(patterns, "*") {
		return append(out, c.attributesJSON...)
	}
	chosen := maps.Clone(c.Attributes)
	maps.DeleteFunc(chosen, func(name string, _ Attribute) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			prefix, wild := strings.CutSuffix(pattern, ".*")
			return name == pattern || wild && strings.HasPrefix(name, prefix)
		})
	})
	return appendAttributes(out, chosen)
}
