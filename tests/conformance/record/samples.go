package main

import (
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

type sampleQueue struct {
	file, name string
	attributes map[string]string
	messages   []sqs.SendMessageInput
}

func everyAttributeType() map[string]types.MessageAttributeValue {
	return map[string]types.MessageAttributeValue{
		"routingKey": {DataType: new("String"), StringValue: new("orders.eu.created")},
		"note":       {DataType: new("String.utf8"), StringValue: new(`"größe" <大>`)},
		"total":      {DataType: new("Number"), StringValue: new("12345678901234567890123456789012345678")},
		"ratio":      {DataType: new("Number.float"), StringValue: new("-0.25")},
		"signature":  {DataType: new("Binary"), BinaryValue: []byte{0, 1, 2, 0xFE, 0xFF}},
		"thumbnail":  {DataType: new("Binary.gif"), BinaryValue: []byte("GIF89a")},
	}
}

// standardSample has a body for each rule by which a message becomes a document.
func standardSample() sampleQueue {
	sample := sampleQueue{file: "standard.jsonl", name: "orders", messages: []sqs.SendMessageInput{
		{MessageBody: new(`{"order":1001,"status":"created"}`), MessageAttributes: everyAttributeType()},
		{MessageBody: new(`{"order":1002,"status":"created"}`), MessageGroupId: new("tenant-a")},
	}}
	for _, body := range []string{
		"{\r\n  \"order\": 1003,\r\n\t\"items\": [ {\"sku\": \"A 1\", \"count\": 2}, null, true ]\r\n}\r\n",
		`{}`,
		"\uFEFF" + `{"after":"a byte order mark"}`,
		`{"_meta":{"source":"checkout"},"order":1004}`,
		`{"status":"created","nested":{"n":1,"n":2},"status":"paid"}`,
		`{"text":"Grüße, 世界 🚚","escaped":"\u00e9\ud83d\ude9a\n\"<&>\""}`,
		`{"half":"\ud83d"}`,
		`{"id":18888618420438511616,"price":0.10,"pi":3.14159265358979323846264338,"small":1E-7}`,
		`{"beyond":1e999}`,
		`{"deep":` + strings.Repeat("[", 130) + strings.Repeat("]", 130) + `}`,
		`[1,2,3]`,
		`42`,
		`{"one":1}{"two":2}`,
		`{"cut":"sho`,
		"plain text,\non two lines",
		`<order id="1005"/>`,
	} {
		sample.messages = append(sample.messages, sqs.SendMessageInput{MessageBody: &body})
	}
	return sample
}

// fifoSample interleaves three groups, one of them longer than a batch.
func fifoSample() sampleQueue {
	sample := sampleQueue{file: "fifo.jsonl", name: "payments.fifo", attributes: map[string]string{"FifoQueue": "true"}}
	add := func(group, body string) {
		// Without a deduplication ID, moto gives no sequence number.
		id := fmt.Sprintf("payment-%02d", len(sample.messages)+1)
		sample.messages = append(sample.messages, sqs.SendMessageInput{MessageBody: &body, MessageGroupId: &group, MessageDeduplicationId: &id})
	}
	others := []string{`{"step":1,"_meta":"its own"}`, `step 2, not JSON`, `{"step":3,"payee":"Café 東京 💶","cents":18888618420438511616}`}
	for step := range 12 {
		add("account-1", fmt.Sprintf(`{"step":%d}`, step+1))
		if step < len(others) {
			add("account-2", others[step])
			add("eu/account:3", fmt.Sprintf(`{"step":%d,"currency":"EUR"}`, step+1))
		}
	}
	sample.messages[0].MessageAttributes = everyAttributeType()
	return sample
}
