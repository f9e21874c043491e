package sqswire_test

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/sqs/sqswire"
)

func response(bodies ...string) []byte {
	var messages []types.Message
	for i, body := range bodies {
		messages = append(messages, types.Message{
			MessageId:     new(fmt.Sprint("id-", i)),
			ReceiptHandle: new(strings.Repeat("AQEB+/", 60)),
			Body:          &body,
			MD5OfBody:     new(fmt.Sprintf("%x", md5.Sum([]byte(body)))),
			Attributes:    map[string]string{"SentTimestamp": "1767225600123", "ApproximateReceiveCount": "2", "MessageGroupId": "g"},
		})
	}
	encoded, _ := json.Marshal(struct{ Messages []types.Message }{messages})
	return encoded
}

// decodeWithSDK is the oracle: what the SDK makes of the same response.
func decodeWithSDK(ctx context.Context, body []byte) ([]types.Message, error) {
	client := sqs.New(sqs.Options{
		Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1:1"),
		DisableMessageChecksumValidation: true, RetryMaxAttempts: 1,
		HTTPClient: smithyhttp.ClientDoFunc(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, nil
		}),
	})
	out, err := client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: aws.String("q")})
	if err != nil {
		return nil, err
	}
	return out.Messages, nil
}

func compare(t *testing.T, ours []sqswire.Delivery, theirs []types.Message) {
	t.Helper()
	if len(ours) != len(theirs) {
		t.Fatalf("%d messages, the SDK has %d", len(ours), len(theirs))
	}
	for i, got := range ours {
		want := theirs[i]
		if got.ID != aws.ToString(want.MessageId) || got.Handle != aws.ToString(want.ReceiptHandle) ||
			string(got.Body) != aws.ToString(want.Body) || got.GroupID != want.Attributes["MessageGroupId"] ||
			got.SequenceNumber != want.Attributes["SequenceNumber"] || len(got.Attributes) != len(want.MessageAttributes) {
			t.Fatalf("message %d is %+v, the SDK has %+v with body %q", i, got, want, aws.ToString(want.Body))
		}
		for _, attribute := range got.Attributes {
			value := want.MessageAttributes[attribute.Name]
			if !attribute.Binary() {
				value.BinaryValue = []byte(aws.ToString(value.StringValue))
			}
			if attribute.DataType != aws.ToString(value.DataType) || !bytes.Equal(attribute.Value, value.BinaryValue) {
				t.Fatalf("attribute is %+v, the SDK has %+v", attribute, value)
			}
		}
	}
}

// repeatsKeys reports whether an object names a key twice, which decoders may take differently.
func repeatsKeys(text []byte) bool {
	var value json.RawMessage
	var members map[string]json.RawMessage
	var elements []json.RawMessage
	if json.Unmarshal(text, &members) == nil && members != nil {
		decoder, count := json.NewDecoder(bytes.NewReader(text)), 0
		for _, _ = decoder.Token(); decoder.More(); count++ {
			_, _ = decoder.Token()
			if _ = decoder.Decode(&value); repeatsKeys(value) {
				return true
			}
		}
		return count != len(members)
	}
	_ = json.Unmarshal(text, &elements)
	for _, element := range elements {
		if repeatsKeys(element) {
			return true
		}
	}
	return false
}

// refusedOnPurpose reports whether a response is one that we refuse even if the SDK accepts it.
func refusedOnPurpose(body []byte, err error) bool {
	return !json.Valid(body) || // it is empty, truncated or followed by other data
		strings.Contains(err.Error(), "more than ten messages") ||
		strings.Contains(err.Error(), "lacks its id, receipt handle or body") ||
		strings.Contains(err.Error(), "nested too deeply")
}

// We accept what the SDK accepts, apart from the deliberate refusals, and decode it the same way.
func FuzzDecodeAgainstSDK(f *testing.F) {
	f.Add([]byte(`{}`))
	f.Add([]byte(`null`))
	for _, member := range []string{
		`"MD5OfBody":null`, `"Attributes":{"a":null}`, `"Attributes":{"a":1}`, `"":{"":-1e3 }`,
		`"MessageAttributes":{"a":null}`, `"MessageAttributes":{"a":{"DataType":"Binary","BinaryValue":"AA\nE="}}`,
	} {
		f.Add([]byte(`{"Messages":[{"MessageId":"m","ReceiptHandle":"h","Body":"",` + member + `}]}`))
	}
	f.Add([]byte(` { "Other" : [1, {"a": null}], "Messages" : null } `))
	f.Add(response(`{"a":"b\n<é>"}`, "😀"))
	f.Add([]byte(`{"Messages":[{"MessageId":"m","ReceiptHandle":"a\/b","Body":"\ud83d\ude00\u00e9\t","MessageAttributes":{` +
		`"z":{"DataType":"Binary.gz","BinaryValue":"AAE=","StringListValues":[]},"a":{"DataType":"Number","StringValue":"1"}}}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		ours, err := new(sqswire.Decoder).Decode(bytes.Clone(body))
		theirs, sdkErr := decodeWithSDK(t.Context(), body)
		switch {
		case sdkErr != nil:
		case err != nil && !refusedOnPurpose(body, err):
			t.Fatalf("refused a response that the SDK accepts: %v", err)
		case err == nil && json.Valid(body) && utf8.Valid(body) && !repeatsKeys(body):
			compare(t, ours, theirs)
		}
	})
}

// Every body survives, and no response that was cut short is accepted.
func FuzzDecodeAnyBody(f *testing.F) {
	f.Add(`{"a":"\"\\"}`, uint(40))
	f.Add("1234567\"\u2028\x7f", uint(0))
	f.Fuzz(func(t *testing.T, body string, cut uint) {
		body = strings.ToValidUTF8(body, "?")
		whole := response(body, "second")
		var decoder sqswire.Decoder
		if _, err := decoder.Decode(bytes.Clone(whole[:cut%uint(len(whole))])); err == nil {
			t.Error("accepted a response that was cut short")
		}
		got, err := decoder.Decode(whole)
		if err != nil || len(got) != 2 || string(got[0].Body) != body || got[0].Corrupt {
			t.Fatalf("got %+v, %v", got, err)
		}
		if got[0].SentAt.UnixMilli() != 1767225600123 || got[0].ReceiveCount != 2 {
			t.Errorf("system attributes are %+v", got[0].Message)
		}
	})
}

func TestDecodeRefuses(t *testing.T) {
	for name, body := range map[string]string{
		"no body":      `{"Messages":[{"MessageId":"m","ReceiptHandle":"h"}]}`,
		"eleven":       string(response(make([]string, 11)...)),
		"deep nesting": `{"x":` + strings.Repeat("[", 1<<20),
		"trailer":      `{}{}`,
	} {
		if _, err := new(sqswire.Decoder).Decode([]byte(body)); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	body := "{" + strings.Repeat(`"customer":"Some text, with an accent: é","total":1234.5,`, 35) + `"end":true}`
	whole := response(body, body, body, body, body, body, body, body, body, body)
	b.Run("ours", func(b *testing.B) {
		var decoder sqswire.Decoder
		var buffer []byte
		b.SetBytes(int64(len(whole)))
		b.ReportAllocs()
		for b.Loop() {
			buffer = append(buffer[:0], whole...)
			if _, err := decoder.Decode(buffer); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("SDK call without checksums", func(b *testing.B) {
		b.SetBytes(int64(len(whole)))
		b.ReportAllocs()
		for b.Loop() {
			if _, err := decodeWithSDK(b.Context(), whole); err != nil {
				b.Fatal(err)
			}
		}
	})
}
