package config_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestEachSpellingMeansWhatThePlainOneDoes(t *testing.T) {
	validate := editorSchema(t)
	file := func(fields string) string { return `{"sink": {"url": "file:a", ` + fields + `}}` }
	for typed, plain := range map[string]string{
		file(`"roll_bytes": "128MB", "flush_bytes": "4MiB"`):          file(`"roll_bytes": 128000000, "flush_bytes": 4194304`),
		file(`"roll_bytes": "1.5 gb", "flush_bytes": "512Ki"`):        file(`"roll_bytes": 1500000000, "flush_bytes": 524288`),
		file(`"roll_bytes": 1.048576e+06, "flush_bytes": "10"`):       file(`"roll_bytes": 1048576, "flush_bytes": 10`),
		file(`"roll_age": "1d", "flush_age": "5min"`):                 file(`"roll_age": "24h", "flush_age": "5m"`),
		file(`"roll_age": "1 Week 2 hrs", "flush_age": "90 seconds"`): file(`"roll_age": "170h", "flush_age": "1m30s"`),
		file(`"write_timeout": "0.5S", "flush_age": "${THREE}s"`):     file(`"write_timeout": "500ms", "flush_age": "3s"`),
		file(`"max_retries": "${THREE}", "gzip": "${ON}"`):            file(`"max_retries": 3, "gzip": true`),
		file(`"max_retries": 3.0, "gzip": "${OFF}"`):                  file(`"max_retries": 3`),
		file(`"roll_bytes": "${MISSING:-${THREE}KB}"`):                file(`"roll_bytes": 3000`),
		file(`"max_retries": "${THREE:-5}", "gzip": "${MISSING:-}"`):  file(`"max_retries": 3`),
		file(`"max_retries": null, "gzip": ""`):                       `{"sink": "file:a"}`,

		`{"sink": {"url": "s3://abc", "gzip": "${MISSING:-}"}}`:       `{"sink": "s3://abc"}`,
		`{"dlq": "${MISSING:-s3://abc/%{yyyy}/a}"}`:                   `{"dlq": "s3://abc/%{yyyy}/a"}`,
		`{"dlq": {"url": "file:a", "format": "${MISSING:-array}"}}`:   `{"dlq": {"url": "file:a", "format": "array"}}`,
		`{"dlq": {"bucket": 2024, "bucket_owner": 123456789012}}`:     `{"dlq": {"bucket": "2024", "bucket_owner": "123456789012"}}`,
		`{"dataStreams": {"version": 1.10, "enabled": "${ON}"}}`:      `{"dataStreams": {"version": "1.10", "enabled": true}}`,
		`{"bindings": ["a", 7, {"queueUrl": "b"}], "advanced": null}`: `{"bindings": [{"queueUrl": "a"}, {"queueUrl": "7"}, {"queueUrl": "b"}]}`,
	} {
		wantSame(t, "c.json", typed, plain)
		wantSame(t, "c.yaml", "# in YAML\n"+typed, plain)
		if err := validate(typed); err != nil {
			t.Errorf("the schema refuses %s: %v", typed, err)
		}
	}
}

func TestOneTextStandsForAListOfIt(t *testing.T) {
	const file = `{"bindings": [{"queueUrl": "a", "unwrap": %s, "payloadBuckets": %s}], "sinks": [{"url": "file:a", "queues": %s}]}`
	typed := fmt.Sprintf(file, `"s3-event"`, `"logs-${THREE}"`, `"a"`)
	wantSame(t, "c.yaml", typed, fmt.Sprintf(file, `["s3-event"]`, `["logs-3"]`, `["a"]`))
	if err := editorSchema(t)(typed); err != nil {
		t.Errorf("the schema refuses it: %v", err)
	}
	if _, got := load(t, "c.yaml", "bindings:\n- queueUrl: a\n  routingKeys: a, b"); !strings.Contains(got, "square brackets") {
		t.Errorf("two texts in one gave %q", got)
	}
}

func wantSame(t *testing.T, name, typed, plain string) {
	t.Helper()
	got, mistakes := load(t, name, typed)
	want, plainMistakes := load(t, "c.json", plain)
	if mistakes += plainMistakes; mistakes != "" || !reflect.DeepEqual(got, want) {
		t.Errorf("%s\n got %+v\nwant %+v\n%s", typed, got, want, mistakes)
	}
}

func TestUnquotedTextKeepsItsSpelling(t *testing.T) {
	for _, text := range []string{"012345678901", "000000000000", "123456789012", "1.10", "1e99999", "0x1F", "1_000", "+1", ".inf", "True", "no"} {
		wantSame(t, "c.yaml", fmt.Sprintf("credentials:\n  aws_access_key_id: %s\n  aws_secret_access_key: a\nsink:\n  headers:\n    A: %[1]s", text),
			fmt.Sprintf(`{"credentials": {"aws_access_key_id": %q, "aws_secret_access_key": "a"}, "sink": {"headers": {"A": %[1]q}}}`, text))
	}
	const unquoted = `{"dlq": {"key_path_prefix": "a\" 007 ", "bucket": "abc", "bucket_owner": 012345678901}}`
	for _, name := range []string{"c.json", "c.yaml"} {
		wantSame(t, name, unquoted, strings.Replace(unquoted, "012345678901", `"012345678901"`, 1))
	}
}

func TestAValueIsReadFromAFile(t *testing.T) {
	for _, content := range []string{secret, secret + "\n", "\uFEFF" + secret + "\r\n"} {
		for _, reference := range []string{"${file:password}", "${file:${HERE}/password}", "${MISSING:-${file:password}}"} {
			if got, mistakes := load(t, "c.yaml", "sink:\n  password: "+reference, "password", content); got.Sink.Password != secret {
				t.Errorf("%s of %q gave %q\n%s", reference, content, string(got.Sink.Password), mistakes)
			}
		}
	}
	for content, want := range map[string]string{
		"\n":                          `c.yaml:2: sink.password needs the file "password", which is empty`,
		secret + "\n\n":               "ends with a space or a line break",
		secret + "\nmore\n":           "has more than one line",
		secret + "\xff":               "is not UTF-8",
		strings.Repeat(secret, 1<<17): "larger than the limit of 1 MiB",
	} {
		if _, got := load(t, "c.yaml", "sink:\n  password: ${file:password}", "password", content); !strings.Contains(got, want) {
			t.Errorf("%.30q\n got %s\nwant %s", content, got, want)
		}
	}
}

func TestAWrongValueHasOneMessageWithItsFix(t *testing.T) {
	const port, lineBreak = "has an invalid port: give one from 1 to 65535", "begins or ends with a space or a line break"
	for field, want := range map[string]string{
		"flush_age: 30":                               "needs a unit of time, such as s, min, h or d (for example 30s)",
		"flush_age: ${THREE}":                         "needs a unit of time",
		"flush_age: 1M":                               "in ms, s, min, h, d or w",
		"flush_age: 1h 2 months":                      "in ms, s, min, h, d or w",
		"flush_age: 999999d":                          "below 290 years",
		"flush_bytes: 1,5MB":                          "must be a number of bytes, or a size such as 4MiB",
		"flush_bytes: 128MB":                          "must be at most 67108864 bytes",
		"flush_bytes: 0MB":                            "must be at least 1",
		"roll_bytes: 99999999999TB":                   "is out of range",
		"max_retries: 1e999":                          "is out of range",
		"max_retries: 1.5":                            "must be a whole number",
		"max_retries: ${TOKEN}":                       "must be a whole number, not text",
		"max_retries: ${MISSING}":                     "needs the variable MISSING",
		"gzip: ${TOKEN}":                              "must be true or false",
		"password: ${A-b}":                            "${NAME:-DEFAULT}",
		"password: ${file:absent}":                    `needs the file "absent", which cannot be read`,
		"password: ${file:${A}/b}":                    "needs the variable A",
		"password: ${LINE}":                           lineBreak,
		"username: ${LINE}":                           "has a line break",
		"url: file:~/a":                               "file:${HOME}/DIR",
		"endpoint: http://a:0":                        port,
		"url: http://a:65536/b":                       port,
		"url: opensearch+https://u:${TOKEN}@a:port/b": "a number for any port",
	} {
		name, _, _ := strings.Cut(field, ":")
		_, got := load(t, "c", "sink:\n  "+field)
		if !strings.HasPrefix(got, "c:2: sink."+name+" ") || !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%s\n got %s\nwant %s", field, got, want)
		}
	}
}

func TestOptionsApplyOnlyWhereTheyHaveAnEffect(t *testing.T) {
	for text, want := range map[string]string{
		`sink: {url: "-", write_timeout: 5s}`:                               "sink.write_timeout does not apply to the stdout sink",
		`sink: {url: "-", max_consecutive_rejections: 0}`:                   "sink.max_consecutive_rejections does not apply",
		`sink: {url: "sqs:a", acl: private}`:                                "sink.acl does not apply to the sqs sink",
		`sink: {url: "file:a", server_side_encryption: AES256}`:             "sink.server_side_encryption does not apply",
		`dlq: {url: "file:a", storage_class: STANDARD}`:                     "dlq.storage_class does not apply",
		`dlq: {url: "file:a", kms_key_id: a}`:                               "dlq.kms_key_id does not apply to dead letters in a folder",
		`dlq: {bucket: abc, kms_key_id: a, server_side_encryption: AES256}`: "dlq.kms_key_id does not apply to server_side_encryption AES256",
	} {
		if _, got := load(t, "c", text); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}
