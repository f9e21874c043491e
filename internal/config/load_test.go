package config_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/sink/destinations"
	"source-sqs/spec"
)

const (
	secret = "hunter2secret"

	cleanYAML = `region: eu-west-1
bindings:
  - queueUrl: orders
  - queueUrl: arn:aws:sqs:eu-west-1:123456789012:payments.fifo
sink:
  url: https://example.com/hook
  flush_age: 1m30s
  max_retries: 0
  headers:
    Authorization: Bearer ${TOKEN}
dlq:
  bucket: letters
  key_path_prefix: "%{yyyy}/$${kept}"
  bucket_owner: "012345670123"
`
	cleanJSON = `{
  "region": "eu-west-1",
  "bindings": [{"queueUrl": "orders"}, {"queueUrl": "arn:aws:sqs:eu-west-1:123456789012:payments.fifo"}],
  "sink": {"url": "https:\/\/example.com/hook", "flush_age": "90s", "max_retries": 0, "headers": {"Authorization": "Bearer ${TOKEN}"}},
  "dlq": {"s3": {"bucket": "letters", "key_path_prefix": "%{yyyy}/$${kept}", "bucket_owner": "012345670123"}}
}
`
)

func getenv(name string) string {
	return map[string]string{
		"TOKEN": secret, "TRICKY": "a\"b: #${TOKEN}", "LARGE": strings.Repeat("x", 4096),
		"THREE": "3", "ON": "true", "OFF": "0", "HERE": ".", "LINE": secret + "\n",
	}[name]
}

// load writes files, given as name and text in turn, and loads the first. Its mistakes name no folder.
func load(t *testing.T, files ...string) (file config.File, mistakes string) {
	t.Helper()
	dir := t.TempDir() + string(filepath.Separator)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(dir+files[i], []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file, err := config.Load(dir+files[0], getenv, destinations.Check)
	if err != nil {
		mistakes = strings.ReplaceAll(err.Error(), dir, "")
	}
	if strings.Contains(mistakes, secret) {
		t.Errorf("the secret is in:\n%s", mistakes)
	}
	return file, mistakes
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := config.File{
		Endpoint: spec.Endpoint{Region: "eu-west-1"},
		Bindings: []spec.Binding{{QueueURL: "orders"}, {QueueURL: "arn:aws:sqs:eu-west-1:123456789012:payments.fifo"}},
		Sink: config.Sink{
			URL: "https://example.com/hook", FlushAge: config.Duration(90 * time.Second), MaxRetries: new(0),
			Headers: map[string]spec.Secret{"Authorization": "Bearer " + secret},
		},
		DLQ: config.DLQ{Bucket: "letters", KeyPathPrefix: "%{yyyy}/${kept}", Access: connect.Access{BucketOwner: "012345670123"}},
	}
	texts := map[string]string{
		"comments.yaml":   "# top\n" + strings.ReplaceAll(cleanYAML, "\n", " # why\n# and\n"),
		"markers.yaml":    "%YAML 1.2\n---\n" + cleanYAML + "...\n",
		"empty docs.yaml": "---\n# nothing\n---\n" + cleanYAML + "---\n",
		"octal.yaml":      strings.Replace(cleanYAML, `"012345670123"`, "012345670123", 1),
		"tabs.yaml":       strings.ReplaceAll(cleanYAML, ": ", ":\t"),
		"block.yaml":      strings.Replace(cleanYAML, "Bearer ", ">-\n      Bearer\n      ", 1),
		"suffix.yaml":     strings.Replace(cleanYAML, "  url:", "  url_sops:", 1),
		"merge.yaml":      strings.Replace(cleanYAML, "- queueUrl: orders\n  -", "- &first {queueUrl: orders}\n  - <<: *first\n   ", 1),
		"merges.yaml":     strings.Replace(cleanYAML, "bucket: letters", "<<: [{bucket: letters}, {bucket: other}]", 1),
		"json.yaml":       cleanJSON,
		"yaml.json":       cleanYAML,
		"tabs.json":       strings.ReplaceAll(cleanJSON, " \"", "\t\""),
		"editor.json":     `{"$schema": "schema.json",` + cleanJSON[1:],
	}
	for extension, clean := range map[string]string{".yaml": cleanYAML, ".json": cleanJSON} {
		texts["clean"+extension] = clean
		texts["no extension"+extension[1:]] = clean
		texts["bom"+extension] = "\uFEFF" + clean
		texts["crlf"+extension] = strings.ReplaceAll(clean, "\n", "\r\n")
		texts["blank lines"+extension] = "\n" + strings.ReplaceAll(clean, "\n", "  \n\n")
		texts["little"+extension], _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		texts["big"+extension], _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	}
	for name, text := range texts {
		if got, mistakes := load(t, name, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v\n%s", name, got, mistakes)
		}
	}
}

func TestShortFormsAndVariables(t *testing.T) {
	got, mistakes := load(t, "c.yaml", "sink: file:$HOME/${TRICKY}\ndlq: s3://letters/%{yyyy}\n")
	if got.Sink.URL != `file:$HOME/a"b: #${TOKEN}` || got.DLQ.URL != "s3://letters/%{yyyy}" {
		t.Errorf("got %q and %q\n%s", string(got.Sink.URL), got.DLQ.URL, mistakes)
	}
}

func TestEveryMistakeIsReportedByLine(t *testing.T) {
	_, got := load(t, "c.yaml", `Region: eu-west-1
credentials:
  aws_access_key_id: ${MISSING}
bindings:
  - queueUrl: orders
  - queueUrl: two words
sink:
  url: https://user:`+secret+`@example.com
  roll_age: 5m
  flush_age: soon
  gzip: yes
  headers:
    X-Key `+secret+`: a
    X-Other: "a\nb"
    authorization: `+secret+`
dlq:
  s3:
    bucket: ab
    region: ${MISSING}
    bucket_owner: 12345678901
    key_path_prefix: "%{mm}"
pipeline: a
pipeline: b
`)
	want := `c.yaml:1: Region is not a known field: did you mean region?
c.yaml:2: credentials.aws_secret_access_key is required
c.yaml:3: credentials.aws_access_key_id needs the variable MISSING, which is not set or is empty
c.yaml:6: bindings[1].queueUrl does not give a queue's name, URL or ARN: a name is up to 80 letters, digits, hyphens and underscores, ending in .fifo for a FIFO queue
c.yaml:9: sink.roll_age does not apply to the http sink: remove it
c.yaml:10: sink.flush_age is not in the expected form (for example 30s)
c.yaml:11: sink.gzip must be true or false, not text
c.yaml:13: sink.headers.X-Key… is not a header's name, such as X-Api-Key
c.yaml:14: sink.headers.X-Other has a line break or a control character: remove it
c.yaml:15: sink.headers.authorization and the user in the URL both sign in: keep one
c.yaml:18: dlq.bucket must have 3 or more characters
c.yaml:19: dlq.region needs the variable MISSING, which is not set or is empty
c.yaml:20: dlq.bucket_owner is not in the expected form (for example 123456789012)
c.yaml:21: dlq.key_path_prefix has m inside %{mm}: the finest unit is the hour, HH, and the month is MM
c.yaml:23: pipeline is also given on line 22: keep one`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestMistakesNameTheirCause(t *testing.T) {
	const password = "sink:\n  password: "
	for text, want := range map[string]string{
		"":                                      "c:1: the file is empty",
		"# nothing\n---\n":                      "c:1: the file is empty",
		"- " + secret:                           "c:1: the file must be an object",
		"region: a\n---\nregion: b":             "c:3: a second YAML document",
		"sink:\n\tpassword: " + secret:          "c:2: the file is not valid YAML: indent with spaces",
		"sink: -\n":                             `write the sink for stdout as "-"`,
		"sink: {password: a," + secret + "}":    "c:1: between the braces is a name with no value",
		password + `"` + secret:                 "c:2: the file is not valid YAML: this quote is never closed",
		password + `"\q` + secret + `"`:         "c:2: the file is not valid YAML: in double quotes",
		password + secret + ": a: b":            "c:2: the file is not valid YAML",
		password + "|" + secret + "\n":          "c:2: the file is not valid YAML",
		password + "*" + secret:                 "c:2: an alias names no anchor",
		password + "&" + secret + "\nregion: a": "c:2: an anchor has no value",
		password + "!" + secret + " a":          "c:2: YAML tags are not read",
		password + "${" + secret:                "c:2: sink.password has a ${ that does not begin",
		password + "caf\xe9":                    "c:2: the file is not text in UTF-8",
		"r\x00e\x00":                            "c:1: the file is not text in UTF-8",
		"region: a\nb_sops: ENC[AES256_GCM,x]":  "c:2: the file is encrypted by sops",
		"```yaml\nregion: a\n```":               "c:1: the file is not valid YAML: remove any ```",
		"pipeline: a\nregion:\u00A0b":           "c:2: the line has a no-break space",
		"a: &a [*a]":                            "c:1: an alias names no anchor",

		"{\n\"region\": \"a\",\n}":       "c:2: the file is not valid JSON at column 14: remove the comma",
		`{"region": NaN}`:                "put text in double quotes",
		"// why\n{}":                     "c:1: the file is not valid JSON at column 1: JSON has no comments",
		"{\n\"region\": " + secret + "}": "c:2: the file is not valid JSON",
		`{"region": "a"`:                 "ends before every bracket",
		"{}\n{}":                         "c:2: the file is not valid JSON at column 1: there is more",
		"{\"region\": \"a\",\n\n\"region\":\"b\"}": "c:3: region is also given on line 1",
		"{\"bindings\": [\n{},\n{\"queue\": 1}]}":  "c:3: bindings[1].queue is not a known field",

		`sink: {url: "-", max_retries: 1}`:                             "sink.max_retries does not apply to the stdout sink",
		`sink: {url: "sqs:a", gzip: true}`:                             "sink.gzip does not apply to the sqs sink",
		`sink: {url: "file:a", region: eu-west-1}`:                     "sink.region does not apply to the file sink",
		`sink: {url: "file:a", roll_age: 0s}`:                          "sink.roll_age must be a length of time above zero",
		`sink: {url: "file:a", roll_age: 30}`:                          "(for example 30s)",
		`sink: {url: "opensearch+http://a/b", sigv4: s3}`:              "sink.sigv4 must be es, aoss, s3tables or glue",
		`sink: {url: "opensearch+http://u@a/b", sigv4: es}`:            "both sign in",
		`sink: {url: "opensearch+http://a/b", sigv4: es, username: u}`: "both sign in",
		`dlq: {url: "file:a", format: lines}`:                          "dlq.format must be array or dlqObjects",
		`sink: {url: "opensearch+http://a/b", region: a}`:              "sink.region applies only with sigv4",
		`sink: {url: "http://a", password: b}`:                         "sink.password needs a username",
		`sink: {url: "http://a", headers: {Host: b}}`:                  "sink.headers.Host is set by the sink",
		`sink: {url: "http://a", headers: {idempotency-key: b}}`:       "would give every request the same key",
		`sink: {url: "http://a", oauth2: {}}`:                          "sink.oauth2 is empty",
		`sinks: [{url: "http://a", oauth2: {client_id: ""}}]`:          "sinks[0].oauth2 is empty",
		"sink:\n  url: http://a\n  oauth2:\n":                          "c:3: sink.oauth2 is empty",
		`sink: {url: "http://a", headers: {a: b, A: c}}`:               "another letter case",
		`sink: {url: "sqs:arn:aws:sqs:eu-west-1:1:a", region: b}`:      "sink.region is not the region",
		`sink: "s3://a/%{yyyy"`:                                        "sink.url has a %{ with no }",
		"sink: " + secret:                                              "sink.url must be -, file:DIR",
		`sink: {url: "s3://abc", gzip: false}`:                         "sink.gzip cannot be false",
		`dlq: "sqs:a"`:                                                 "dlq.url must be s3://BUCKET/PREFIX or file:DIR",
		`dlq: {url: "file:a", bucket: abc}`:                            "dlq.bucket and url both say",
		`dlq: {url: "file:a", force_path_style: true}`:                 "dlq.force_path_style does not apply",
		`dlq: {bucket: abc/def}`:                                       "a path goes in key_path_prefix",
		`dlq: {bucket: abc, sts_external_id: ab}`:                      "needs sts_role_arn",
		`dlq: {sts_role_arn: a, sts_external_id: "${LINE}"}`:           "dlq.sts_external_id begins or ends with a space or a line break",
		`dlq: {s3: {region: a}}`:                                       "dlq.s3 must have a bucket",
		"pipeline: ../a":                                               "pipeline must be",
	} {
		if _, got := load(t, "c", text); !strings.Contains(got, want) {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	const deep, large = "deeper than the limit of 32 levels", "larger than the limit of 1 MiB"
	var indented strings.Builder
	for i := range 100 {
		indented.WriteString(strings.Repeat(" ", i) + "a:\n")
	}
	for name, c := range map[string]struct{ text, want string }{
		"size.yaml":       {strings.Repeat("#", 1<<20+1), large},
		"brackets.json":   {strings.Repeat("[", 1<<20), deep},
		"brackets.yaml":   {"a: " + strings.Repeat("[", 1<<16), deep},
		"dashes.yaml":     {strings.Repeat("- ", 1<<16), deep},
		"indented.yaml":   {indented.String(), deep},
		"alias chain.yml": {"a0: &a0 x\n" + numbered("a%[2]d: &a%[2]d [*a%[1]d]\n", 100), deep},
		"alias bomb.yaml": {"a0: &a0 x\n" + numbered("a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n", 60), large},
		"merge bomb.yaml": {"a0: &a0 {x: y}\n" + numbered("a%[2]d: &a%[2]d {<<: [*a%[1]d, *a%[1]d]}\n", 60), large},
		"variables.yaml":  {"pipeline: " + strings.Repeat("${LARGE}", 300), large},
		"fields.yaml":     {numbered("a%d: %d\n", 2000), "limit of 1000 fields"},
		"tabs.yaml":       {`a: "` + strings.Repeat("\t", 1<<19) + `b"`, "limit of 100 tabs"},
		"values.json":     {`{"bindings": [` + strings.Repeat("1,", 50_000) + "1]}", "limit of 50000 values"},
		"name.yaml":       {strings.Repeat("a", 300) + ": b", "limit of 256 bytes"},
		"tokens.yaml":     {strings.Repeat("- a\n", 30_000), "write it in JSON"},
		"mistakes.yaml":   {numbered("a%d: %d\n", 150), "and 50 more"},
	} {
		if _, got := load(t, name, c.text); !strings.Contains(got, c.want) {
			t.Errorf("%s\n got %.300s\nwant %s", name, got, c.want)
		}
	}
	if got, mistakes := load(t, "c.yaml", "bindings:\n"+numbered("- queueUrl: q%d-%d\n", 2000)); len(got.Bindings) != 2000 {
		t.Errorf("got %d of 2000 bindings: %s", len(got.Bindings), mistakes)
	}
}

// editorSchema returns a check of JSON against the schema that spec prints.
func editorSchema(t *testing.T) func(text string) error {
	t.Helper()
	decode := func(text []byte) any {
		value, err := validator.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	compiler := validator.NewCompiler()
	if err := compiler.AddResource("urn:file", decode(config.Schema())); err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("urn:file")
	return func(text string) error { return compiled.Validate(decode([]byte(text))) }
}

func TestTheSchemaSuitsFilesAsTheyAreWritten(t *testing.T) {
	validate := editorSchema(t)
	for text, valid := range map[string]bool{
		cleanJSON: true,
		`{"$schema": "a", "region": "${REGION}", "sink": "-", "dlq": "file:a"}`: true,
		`{"sink": {"gzipp": true}}`:         false,
		`{"sink": 1}`:                       false,
		`{"sink": {"roll_age": "5"}}`:       false,
		`{"sink": {"roll_age": 5}}`:         false,
		`{"sink": {"roll_bytes": "large"}}`: false,
		`{"sink": {"max_retries": "4MB"}}`:  false,
		`{"sink": {"sigv4": "s3"}}`:         false,
		`{"dlq": {"s3": {}}}`:               false,
	} {
		if err := validate(text); (err == nil) != valid {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{cleanYAML, cleanJSON, "sink:\n  roll_bytes: ${A:-1.5MB}\n  roll_age: 1d 2h\n  password: ${file:c}\nbindings: [007]", "a: &a {b: [c, ? d]}\ne:\n  <<: *a\n  f: |\n    g\n", "captures: {a: {bindings: [{resource: {}}]}}"} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "c")
	f.Fuzz(func(t *testing.T, text string) {
		if (strings.Contains(strings.ToLower(text), "captures") || strings.Contains(text, "{file")) && strings.ContainsAny(text, `/\`) {
			t.Skip("a catalog or a reference could name a file outside the test's folder")
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := config.Load(path, getenv, destinations.Check)
		if err == nil {
			// Only the place of the dead letters may be left to a flag.
			if problems := file.Problems(); len(problems) > 0 && problems[0].Path.String() != "dlq" {
				t.Errorf("a file that was accepted has problems: %v", problems)
			}
			return
		}
		for line := range strings.Lines(err.Error()) {
			if !strings.HasPrefix(line, filepath.Dir(path)) || strings.Contains(line, secret) && !strings.Contains(text, secret) {
				t.Errorf("a mistake has no place, or has the secret: %q", line)
			}
		}
	})
}
