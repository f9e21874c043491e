package stage

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"source-sqs/document"
	"source-sqs/internal/format"
	"source-sqs/spec"
	"source-sqs/tests/buckettest"
)

const (
	topic    = "arn:aws:sns:us-east-1:123456789012:orders"
	sqsMeta  = `"_meta":{"queueUrl":"q","messageId":"id","sentTimestamp":"1970-01-01T00:00:00Z","approximateReceiveCount":1`
	snsMeta  = `"sns":{"topicArn":"` + topic + `","messageId":"m","timestamp":"2026-03-01T12:00:00.25Z"}`
	optional = `,"Subject":"<é>","SequenceNumber":"10000000000000000001","SignatureVersion":"1","Signature":"s","SigningCertURL":"c","UnsubscribeURL":"u",
		"MessageAttributes" : {"z":{"Type":"Binary","Value":"/w=="}, "a":{"Value":"[1]","Type":"String.Array"}, "e":{"Type":"String","Value":""}}`
)

func both() *spec.Binding {
	return &spec.Binding{Unwrap: []spec.Wrapper{spec.WrapperSNS, spec.WrapperS3}, PayloadBuckets: []string{buckettest.Name}}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func envelope(message, more string) string {
	return `{"Type":"Notification","MessageId":"m","TopicArn":"` + topic + `","Timestamp":"2026-03-01T12:00:00.250Z","Message":` + quote(message) + more + `}`
}

func pointer(bucket, key string) string {
	return `["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":` + quote(bucket) + `,"s3Key":` + quote(key) + `}]`
}

func withBody(body string) *document.Message {
	return &document.Message{ID: "id", Body: []byte(body), SentAt: time.Unix(0, 0), ReceiveCount: 1}
}

// unwrapped returns the document of a body without its wrappers. It follows no pointer.
func unwrapped(body string, binding *spec.Binding) string {
	r := run{progress: progress{Job: &Job{stages: &Stages{Binding: spec.Binding{QueueURL: "q"}}, message: withBody(body), payload: unwrap(withBody(body), binding)}}}
	if pointer := r.payload.pointer; pointer != nil && pointer.err != nil {
		r.setMeta(nil)
	} else {
		r.setMeta(pointer)
	}
	return string(r.encode(&format.Piece{Data: r.payload.body}))
}

func plain(body string) string { return string(new(document.Encoder).Append(nil, "q", withBody(body))) }

func TestDocuments(t *testing.T) {
	foreign := pointer("other", "k")
	legacy := ` [ "com.amazon.sqs.javamessaging.MessageS3Pointer" , {"s3Key":"k", "s3BucketName":"other"} ]` + "\n"
	unlisted := `"s3":{"bucket":"other","key":"k"}`
	for body, want := range map[string]string{
		envelope(`{ "a": 1.50 }`, ""):       `{"a":1.50,` + sqsMeta + `,` + snsMeta + `}}`,
		envelope("", `,"Subject":null`):     `{"body":"",` + sqsMeta + `,` + snsMeta + `}}`,
		envelope(`{"_meta":{"sns":1}}`, ""): `{` + sqsMeta + `,` + snsMeta + `,"bodyMeta":{"sns":1}}}`,
		envelope(envelope("once", ""), ""):  strings.TrimSuffix(envelope("once", ""), "}") + `,` + sqsMeta + `,` + snsMeta + `}}`,
		envelope(foreign, ""):               `{"body":` + quote(foreign) + `,` + sqsMeta + `,` + snsMeta + `,` + unlisted + `}}`,
		legacy:                              `{"body":` + quote(legacy) + `,` + sqsMeta + `,` + unlisted + `}}`,
		envelope("text", optional): `{"body":"text",` + sqsMeta + `,"sns":{"topicArn":"` + topic + `","messageId":"m","subject":"<é>",` +
			`"timestamp":"2026-03-01T12:00:00.25Z","sequenceNumber":"10000000000000000001","messageAttributes":{` +
			`"a":{"dataType":"String.Array","stringValue":"[1]"},"e":{"dataType":"String","stringValue":""},"z":{"dataType":"Binary","binaryValue":"/w=="}}}}}`,
	} {
		if got := unwrapped(body, both()); got != want {
			t.Errorf("%s\n gave %s\n want %s", body, got, want)
		}
	}
}

func TestTheDepthLimitHoldsInsideAnEnvelope(t *testing.T) {
	for depth, opening := range map[int]string{127: `{"a":`, 128: `{"body":`} {
		nested := strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
		if got := unwrapped(envelope(nested, ""), both()); !strings.HasPrefix(got, opening) {
			t.Errorf("%d levels gave %.20s", depth, got)
		}
	}
}

func lookAlikes() []string {
	sns, s3 := envelope("x", ""), pointer("bucket", "k")
	bodies := []string{
		"", "text", `{"a":1}`, sns + "{}", sns[:len(sns)-1], "[" + sns + "]",
		envelope("x", `,"n":1e999`), envelope("x", `,"n":01`), envelope("x", `,"n":[1,]`), envelope("x", `,"n":{"a":1,"a":2}`),
		envelope("x", `,"n":1,"n":2`), envelope("x", `,"topicArn":"mine"`), envelope("x", `,"Subject":"a","subject":"b"`),
		`{"s3BucketName":"bucket","s3Key":"k"}`, envelope("x", `,"Message":"y"`), envelope("x", ","),
		envelope("x", `,"Signature":{"by":"me"}`), envelope("x", `,"Subject":1`), envelope("x", `,"Subject":nullish`),
		envelope("x", `,"MessageAttributes":{"a":"b"}`), envelope("x", `,"MessageAttributes":{"a":{"Type":"String"}}`),
		envelope("x", `,"MessageAttributes":{"a":{"Type":"String","Value":"v","More":"w"}}`),
		envelope("x", `,"MessageAttributes":{"a":{"Type":"Binary","Value":"?"}}`),
	}
	for _, edit := range [][2]string{
		{"Notification", "SubscriptionConfirmation"},
		{`"Type"`, `"Kind"`},
		{`"MessageId":"m",`, ""},
		{`,"Message":"x"`, ""},
		{`"x"`, `{"a":1}`},
		{`"x"`, `"\q"`},
		{`"x"`, "null"},
		{":sns:", ":sqs:"},
		{"orders", "orders:subscription"},
		{"250Z", "250+01:00"},
		{"2026-03-01", "2026-02-30"},
	} {
		bodies = append(bodies, strings.Replace(sns, edit[0], edit[1], 1))
	}
	return append(bodies, strings.Replace(s3, "software", "other", 1))
}

func TestPointersInAnotherFormAreRejected(t *testing.T) {
	s3 := pointer("bucket", "k")
	bodies := []string{s3 + "]", s3[:len(s3)-1], envelope(s3, "")}
	for _, edit := range [][2]string{{`"k"`, "1"}, {`,"s3Key":"k"`, ""}, {"}", `,"note":"mine"}`}, {"]", ",1]"}, {"s3Key", "s3BucketName"}} {
		bodies = append(bodies, strings.Replace(s3, edit[0], edit[1], 1))
	}
	binding := &spec.Binding{Unwrap: []spec.Wrapper{spec.WrapperS3}, PayloadBuckets: []string{"bucket"}}
	for _, body := range bodies {
		if payload := unwrap(withBody(body), binding); payload.pointer == nil || payload.pointer.err == nil {
			t.Errorf("%s would be captured", body)
		}
	}
}

func TestLookAlikesPassUnchanged(t *testing.T) {
	deep := strings.Repeat("[", 1<<20)
	for _, body := range append(lookAlikes(), deep, envelope("x", `,"MessageAttributes":`+deep), envelope("x", `,"Subject":`+deep), envelope("x", `,"n":`+deep)) {
		if got := unwrapped(body, both()); got != plain(body) {
			t.Errorf("%.300s gave %.300s", body, got)
		}
	}
}

func TestOnlyWhatIsAskedForIsUnwrapped(t *testing.T) {
	for wrapper, body := range map[spec.Wrapper]string{spec.WrapperSNS: pointer("bucket", "k"), spec.WrapperS3: envelope("text", "")} {
		if got := unwrapped(body, &spec.Binding{Unwrap: []spec.Wrapper{wrapper}}); got != plain(body) {
			t.Errorf("%s gave %s", wrapper, got)
		}
	}
}

func TestEnvelopesThatDifferFromSNSs(t *testing.T) {
	recased := strings.NewReplacer(`"Type"`, `"type"`, `"TopicArn"`, `"TopicARN"`, `"Message`, `"message`, `"Value"`, `"value"`, "URL", "Url")
	if got, want := unwrapped(recased.Replace(envelope("x", optional)), both()), unwrapped(envelope("x", optional), both()); got != want {
		t.Errorf("other letter case gave %s, want %s", got, want)
	}
	deepest := `,"n":` + strings.Repeat("[", 124) + strings.Repeat("]", 124)
	for more, kept := range map[string]string{
		`,"Signature":null,"MessageAttributes":null,"SequenceNumber":null`: "",
		`,"Replayed":"true","replayed":true`:                               `,"Replayed":"true","replayed":true`,
		", \"n\" : [ 1.50,\n{ \"a\" : null, \"b\": {} }, [] ]":             `,"n":[1.50,{"a":null,"b":{}},[]]`,
		`,"\ud800\"":"\udc00\n"`:                                           ",\"\ufffd\\\"\":\"\ufffd\\n\"",
		deepest:                                                            deepest,
	} {
		want := `{"body":"x",` + sqsMeta + `,` + strings.TrimSuffix(snsMeta, "}") + kept + `}}}`
		if got := unwrapped(envelope("x", more), both()); got != want {
			t.Errorf("%s\n gave %s\n want %s", more, got, want)
		}
	}
	if tooDeep := envelope("x", strings.Replace(deepest, "[]", "[[]]", 1)); unwrapped(tooDeep, both()) != plain(tooDeep) {
		t.Error("a member that would make a document of 128 levels was kept")
	}
}

func TestABarePointerNeedsTheSizeAttribute(t *testing.T) {
	const bare = `{"s3BucketName":"bucket","s3Key":"k"}`
	for name, followed := range map[string]bool{"ExtendedPayloadSize": true, "SQSLargePayloadSize": true, "Size": false} {
		marked := func(body string) *document.Message {
			return &document.Message{Body: []byte(body), Attributes: []document.Attribute{{Name: name, DataType: "Number", Value: []byte("9")}}}
		}
		inEnvelope := withBody(envelope(bare, `,"MessageAttributes":{"`+name+`":{"Type":"Number","Value":"9"}}`))
		for _, m := range []*document.Message{marked(bare), marked(strings.ReplaceAll(bare, "s3", "S3")), marked(envelope(bare, "")), inEnvelope} {
			if got := unwrap(m, both()).pointer; (got != nil) != followed || followed && *got != (Pointer{Bucket: "bucket", Key: "k"}) {
				t.Errorf("%s with %s gave %+v", m.Body, name, got)
			}
		}
		for _, other := range []string{bare + "]", `{"s3Key":"k","S3Key":"k"}`, strings.Replace(bare, "}", `,"note":"mine"}`, 1)} {
			if got := unwrap(marked(other), both()).pointer; got != nil {
				t.Errorf("%s gave %+v", other, got)
			}
		}
	}
}

func lowerNames(object map[string]any) map[string]any {
	lowered := map[string]any{}
	for name, value := range object {
		lowered[strings.ToLower(name)] = value
	}
	return lowered
}

// FuzzUnwrap compares what is recognised with encoding/json's reading of the same body.
func FuzzUnwrap(f *testing.F) {
	for _, body := range append(lookAlikes(), envelope(`{"a":"\ud800"}`, optional), pointer("bucket", "a/../é\n"), envelope(pointer("b", "k"), ""),
		envelope("x", `,"n":[-1.5e3,{"a":"\ud800","b":null},true]`),
		strings.Replace(envelope("x", ""), `"x"`, `"\ud83d\ude00\ud800\u0041\udc00\ud800\n\/"`, 1)) {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		text := unwrapped(body, both())
		var meta struct{ SNS, S3 map[string]any }
		var members map[string]json.RawMessage
		if err := json.Unmarshal([]byte(text), &members); err != nil || json.Unmarshal(members["_meta"], &meta) != nil || strings.Contains(text, "\n") {
			t.Fatalf("%q is no document: %v", text, err)
		}
		payload, inner := unwrap(withBody(body), both()), body
		if sns := meta.SNS; sns != nil {
			var want map[string]any
			err := json.Unmarshal([]byte(body), &want)
			for name, value := range sns {
				if extra, ok := want[name]; ok && name != "timestamp" && name != "messageAttributes" && !reflect.DeepEqual(value, extra) {
					t.Fatalf("%s of %q became %v", name, body, value)
				}
			}
			if want = lowerNames(want); err != nil || want["type"] != "Notification" || want["topicarn"] != sns["topicArn"] || want["messageid"] != sns["messageId"] {
				t.Fatalf("took %q for an envelope: %v", body, err)
			}
			inner = want["message"].(string)
		}
		if string(payload.body) != inner {
			t.Fatalf("the payload is %q, want %q", payload.body, inner)
		}
		if s3 := meta.S3; s3 != nil {
			var class string
			var want map[string]any
			parts := []any{&class, &want}
			err := json.Unmarshal([]byte(inner), &parts)
			valid := err == nil && len(parts) == 2 && strings.HasSuffix(class, "S3Pointer")
			if strings.Contains(fmt.Sprint(meta.SNS["messageAttributes"]), "PayloadSize") {
				valid = valid || json.Unmarshal([]byte(inner), &want) == nil
			}
			if !valid || !reflect.DeepEqual(lowerNames(want), map[string]any{"s3bucketname": s3["bucket"], "s3key": s3["key"]}) {
				t.Fatalf("took %q for a pointer to %v: %v", inner, s3, err)
			}
		} else if meta.SNS == nil && text != plain(body) {
			t.Fatalf("%q was changed to %q", body, text)
		}
	})
}
