package stage

import (
	"testing"

	"source-sqs/spec"
	"source-sqs/tests/buckettest"
)

func TestObjectsExpression(t *testing.T) {
	server := buckettest.Start(t)
	server.Put("a+b%20", `{"n":1}`)
	server.Put("c", `{"n":2}`)
	const (
		first, second = `{"bucket":"bucket","key":"a+b%20"}`, `{"bucket":"bucket","key":"c","etag":null}`
		notification  = `{"s3Bucket":"bucket","s3ObjectKey":["c"]}`
	)
	for _, wrappers := range [][]spec.Wrapper{{spec.WrapperSNS}, {spec.WrapperSNS, spec.WrapperS3Event}} {
		s := bind(t, Options{S3: server.Account.Payloads()}, spec.Binding{Unwrap: wrappers, Objects: ".files // [] | .[]", PayloadBuckets: []string{buckettest.Name}})
		ofNotification := "0:" + notification
		if len(wrappers) == 2 {
			ofNotification = `0:{"n":2}`
		}
		for body, want := range map[string]string{
			`{"files":[` + first + `,` + second + `]}`: `0:{"n":1} 0:{"n":2}`,
			envelope(`{"files":[`+second+`]}`, ""):     `0:{"n":2}`,
			notification:                               ofNotification,
			`{"n":3}`:                                  `0:{"n":3}`,
			`{"files":7}`:                              "fails:objects",
			`{"files":[` + first + `,"c"]}`:            "fails:objects",
			`{"files":[null]}`:                         "fails:objects",
			`{"files":[{"bucket":"bucket","key":7}]}`:  "fails:objects",
			`{"files":[{"bucket":"bucket","key":"c","versionId":"1"}]}`: "fails:objects",
			`{"files":[{"bucket":"other","key":"c"}]}`:                  "fails:unwrap",
		} {
			if got := outputs(t, s, withBody(body)); got != want {
				t.Errorf("with %v, %s gave %s, want %s", wrappers, body, got, want)
			}
		}
	}
}

func TestAVendorsMessageBecomesALetterOnlyWithoutMaskedFields(t *testing.T) {
	client := buckettest.Start(t).Account.Payloads()
	binding := spec.Binding{Objects: "{bucket, key}", PayloadBuckets: []string{buckettest.Name}}
	masked := binding
	masked.Mask = cardAndEmail()
	const missing = `{"bucket":"bucket","key":"missing"`
	for _, s := range []*Stages{
		bind(t, Options{S3: client, DeadLetters: true}, masked),
		bind(t, Options{S3: client, DeadLetters: true, Sinks: []SinkRule{{Mask: cardAndEmail()}}}, binding),
	} {
		for body, want := range map[string]string{
			missing + `}`:                           "letter:unwrap:" + missing + `}`,
			missing + `,"by":{"Email":"SECRET"}}`:   "fails:unwrap",
			missing + `,"by":{"card":1},"by":2}`:    "fails:unwrap",
			missing + `,"by":"{\"\\u0063ard\":1}"}`: "fails:unwrap",
			`{"card":"SECRET"}`:                     "fails:objects",
		} {
			if got := outputs(t, s, withBody(body)); got != want {
				t.Errorf("%s gave %s, want %s", body, got, want)
			}
		}
	}
}
