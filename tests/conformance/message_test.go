package conformance

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

func attributed() sqs.SendMessageInput {
	return sqs.SendMessageInput{
		MessageBody: new(`{"text":"<größe>\\🚚"}`), MessageGroupId: new("tenant"),
		MessageAttributes: map[string]types.MessageAttributeValue{
			"order.key":   {DataType: new("String"), StringValue: new("é")},
			"order.total": {DataType: new("Number.cents"), StringValue: new("12345678901234567890123456789012345678")},
			"signature":   {DataType: new("Binary"), BinaryValue: []byte{0, 0xFF}},
		},
	}
}

func TestMessageArrivesAsSent(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		const attributesMD5 = "094a329acd456569cc21e65afa983af9"
		input := attributed()
		sent, err := q.trySend(input)
		q.must(err)
		m := q.expect(*input.MessageBody)[0]
		if *m.MessageId != *sent.MessageId || !reflect.DeepEqual(m.MessageAttributes, input.MessageAttributes) {
			q.Errorf("received %+v", m)
		}
		q.want(
			attributes{"sent MD5": aws.ToString(sent.MD5OfMessageAttributes), "received MD5": aws.ToString(m.MD5OfMessageAttributes)},
			attributes{"sent MD5": attributesMD5, "received MD5": attributesMD5},
		)
		q.want(m.Attributes, attributes{"ApproximateReceiveCount": "1", "MessageGroupId": "tenant", "SequenceNumber": ""})
		if sentAt := m.Attributes["SentTimestamp"]; len(sentAt) != 13 || sentAt > m.Attributes["ApproximateFirstReceiveTimestamp"] {
			q.Errorf("the times are not milliseconds in order: %v", m.Attributes)
		}
	})
}

func TestOnlyAttributesAskedForAreReturned(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		for _, c := range []struct {
			system        []types.MessageSystemAttributeName
			asked, wanted []string
		}{
			{nil, nil, nil},
			{[]types.MessageSystemAttributeName{"SentTimestamp"}, []string{"signature", "absent"}, []string{"signature"}},
		} {
			_, err := q.trySend(attributed())
			q.must(err)
			m := q.receive(sqs.ReceiveMessageInput{MessageSystemAttributeNames: c.system, MessageAttributeNames: c.asked})[0]
			if got := slices.Sorted(maps.Keys(m.MessageAttributes)); !slices.Equal(got, c.wanted) || len(m.Attributes) != len(c.system) {
				q.Errorf("asked for %v and %v, got %v and %v", c.asked, c.system, got, m.Attributes)
			}
		}
	})
}

func TestOneMebibyteIsTheLimit(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		largest := strings.Repeat("x", 1<<20)
		q.send(largest)
		q.expect(largest)
		_, err := q.trySend(sqs.SendMessageInput{MessageBody: new(largest + "x")})
		q.wantCode(err, "InvalidParameterValue")
	})
}

func TestBatchIsSentWholeUnlessMalformed(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		sendBatch := func(ids string) (*sqs.SendMessageBatchOutput, error) {
			input := &sqs.SendMessageBatchInput{QueueUrl: q.url, Entries: []types.SendMessageBatchRequestEntry{}}
			for id := range strings.FieldsSeq(ids) {
				input.Entries = append(input.Entries, types.SendMessageBatchRequestEntry{Id: &id, MessageBody: &id})
			}
			return q.client.SendMessageBatch(q.Context(), input)
		}
		for ids, code := range map[string]string{
			"": "EmptyBatchRequest", "a a": "BatchEntryIdsNotDistinct", "a.b": "InvalidBatchEntryId",
			"a b c d e f g h i j k": "TooManyEntriesInBatchRequest",
		} {
			_, err := sendBatch(ids)
			q.wantCode(err, code)
		}
		out, err := sendBatch("a b c")
		q.must(err)
		for i, m := range q.expect("a b c") {
			if entry := out.Successful[i]; *entry.Id != *m.Body || *entry.MessageId != *m.MessageId {
				q.Errorf("entry %s was said to be message %s", *entry.Id, *entry.MessageId)
			}
		}
	})
}

func TestReceiveLimitsAreChecked(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		for _, input := range []sqs.ReceiveMessageInput{{QueueUrl: q.url, MaxNumberOfMessages: 11}, {QueueUrl: q.url, WaitTimeSeconds: 21}} {
			_, err := q.client.ReceiveMessage(q.Context(), &input)
			q.wantCode(err, "InvalidParameterValue")
		}
	})
}

func TestBadHandleFailsOnlyItsOwnDelete(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		q.send("a1 a2")
		held, garbage := q.expect("a1 a2"), types.Message{ReceiptHandle: new("garbage")}
		out := q.delete(held[0], garbage, held[1])
		if len(out.Successful) != 2 || len(out.Failed) != 1 || *out.Failed[0].Id != "1" || *out.Failed[0].Code != "ReceiptHandleIsInvalid" || !out.Failed[0].SenderFault {
			q.Errorf("got %+v", out)
		}
		q.wantDepth(0, 0, 0)

		_, err := q.client.DeleteMessage(q.Context(), &sqs.DeleteMessageInput{QueueUrl: q.url, ReceiptHandle: held[0].ReceiptHandle})
		q.must(err)
		_, err = q.client.DeleteMessage(q.Context(), &sqs.DeleteMessageInput{QueueUrl: q.url, ReceiptHandle: garbage.ReceiptHandle})
		q.wantCode(err, "ReceiptHandleIsInvalid")
	})
}

func TestLongPollWakesForADelayAndForALapse(t *testing.T) {
	onBothServers(t, attributes{"DelaySeconds": "1"}, func(q queue) {
		q.send("a1")
		first := q.expect("a1")[0]
		q.must(q.hide(first, 1))
		second := q.expect("a1")[0]
		q.want(second.Attributes, attributes{
			"ApproximateReceiveCount":          "2",
			"ApproximateFirstReceiveTimestamp": first.Attributes["ApproximateFirstReceiveTimestamp"],
		})
		if *second.ReceiptHandle == *first.ReceiptHandle {
			q.Error("a second delivery has the first one's handle")
		}
	})
}

func TestVisibilityBatchExtendsReleasesAndFailsByEntry(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		q.send("a1 a2")
		held := q.expect("a1 a2")
		out, err := q.client.ChangeMessageVisibilityBatch(q.Context(), &sqs.ChangeMessageVisibilityBatchInput{
			QueueUrl: q.url,
			Entries: []types.ChangeMessageVisibilityBatchRequestEntry{
				{Id: new("extend"), ReceiptHandle: held[0].ReceiptHandle, VisibilityTimeout: 600},
				{Id: new("release"), ReceiptHandle: held[1].ReceiptHandle, VisibilityTimeout: 0},
				{Id: new("bad"), ReceiptHandle: new("garbage"), VisibilityTimeout: 600},
			},
		})
		q.must(err)
		if len(out.Successful) != 2 || len(out.Failed) != 1 || *out.Failed[0].Id != "bad" {
			q.Errorf("got %+v", out)
		}
		q.expect("a2")
		q.wantCode(q.hide(held[0], 43_201), "InvalidParameterValue")
	})
}
