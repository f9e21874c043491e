package schema_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode"

	"github.com/invopop/jsonschema"

	"source-sqs/internal/schema"
)

type Common struct {
	Region string `json:"region" jsonschema:"pattern=^[a-z]+$,example=north"`
}

type file struct {
	Common
	Routes  []route           `json:"routes,omitempty"`
	Sink    *sink             `json:"sink,omitempty"`
	Headers map[string]header `json:"headers,omitempty"`
}

type route struct {
	QueueURL   string   `json:"queueUrl"`
	Keys       []string `json:"keys,omitempty"       jsonschema:"maxLength=5"`
	OnMismatch string   `json:"onMismatch,omitempty" jsonschema:"enum=leave,enum=delete"`
	Retries    int      `json:"retries,omitempty"    jsonschema:"minimum=0"`
}

func (r *route) Check(report func(field, text string)) {
	if r.OnMismatch != "" && len(r.Keys) == 0 {
		report("onMismatch", "needs keys")
	}
}

type header string

func (h header) Check(report func(field, text string)) {
	if strings.Contains(string(h), "\n") {
		report("", "has a line break")
	}
}

type sink struct{ Kind, Dir, Bucket string }

func (sink) JSONSchema() *jsonschema.Schema {
	return schema.Union("kind", "Kind",
		schema.NewVariant[struct {
			Dir string `json:"dir"`
		}]("file", "File", ""),
		schema.NewVariant[struct {
			Bucket string `json:"bucket"`
		}]("s3", "S3", ""))
}

func TestAFileAsPeopleSaveItIsRead(t *testing.T) {
	const clean = `{"region": "a", "routes": [{"queueUrl": "q", "retries": 2}], "sink": {"dir": "d"}, "headers": {"x": ""}}`
	want := file{Common{"a"}, []route{{QueueURL: "q", Retries: 2}}, &sink{Dir: "d"}, map[string]header{"x": ""}}
	for _, text := range []string{
		clean,
		"\uFEFF\r\n" + strings.ReplaceAll(clean, ",", ",\r\n\r\n\t") + "\r\n",
		strings.Replace(clean, `"retries"`, `"keys": null, "onMismatch": "", "retries"`, 1),
		strings.Replace(clean, `"dir"`, `"kind": null, "dir"`, 1),
	} {
		if got, err := schema.NewParser[file]().Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func mistakes() map[string]string {
	with := func(fields string) string { return `{"region":"a",` + fields + `}` }
	inRoute := func(fields string) string { return with(`"routes":[{"queueUrl":"q",` + fields + `}]`) }
	return map[string]string{
		``:                      "region is required (for example north)",
		`{"region":""}`:         "region is required (for example north)",
		`{"region":"A"}`:        "region is not in the expected form (for example north)",
		`{"region":12}`:         "region must be text, not a number: put it in quotes (for example north)",
		`[]`:                    "the configuration must be an object with fields, not a list",
		"{\n  \"region\": a}":   "the configuration is not valid JSON in UTF-8: see line 2, column 13",
		`{} {}`:                 "the configuration is not valid JSON in UTF-8: see line 1, column 4",
		with(`"region":"b"`):    "region is given more than once: keep one",
		with(`"REGION":"b"`):    "REGION is not a known field: did you mean region?",
		with(`"regoin":null`):   "regoin is not a known field: did you mean region?",
		with(`"region:abc":1`):  "region… is not a known field: did you mean region?",
		with(`"bucket":"b"`):    "bucket is not a known field here: move it under sink",
		with(`"zzz\n\u001b":1`): "zzz… is not a known field: expected region, routes, sink or headers",
		with(`"routes":[null]`): "routes[0] must be an object with fields, not null",

		with(`"sink":"x"`):                     "sink must be an object with fields, not text",
		with(`"sink":{"kind":"ftp"}`):          "sink.kind must be file or s3",
		with(`"sink":{"kind":[]}`):             "sink.kind must be file or s3",
		with(`"sink":{"kind":"s3"}`):           "sink.bucket is required",
		with(`"sink":{"dir":"d","bucket":""}`): "sink.bucket belongs to kind s3: set that, or remove the field",
		with(`"headers":{"a":"x\ny"}`):         "headers.a has a line break",

		inRoute(`"queue_url":"q"`):       "routes[0].queue_url is not a known field: did you mean queueUrl?",
		inRoute(`"onMismatch":"drop"`):   "routes[0].onMismatch must be leave or delete",
		inRoute(`"onMismatch":"leave"`):  "routes[0].onMismatch needs keys",
		inRoute(`"keys":["a","longer"]`): "routes[0].keys[1] must have 5 or fewer characters",
		inRoute(`"retries":-1`):          "routes[0].retries must be at least 0",
		inRoute(`"retries":1e30`):        "routes.retries is out of range, or is not written as a plain whole number",
		inRoute(`"retries":1e999999`):    "routes[0].retries is a number out of range: if it is text, put it in quotes",

		`{"sink":{},"routes":[{"onMismatch":"leave"}],"region":1}`: "sink.dir is required; region must be text, not a number: put it in quotes (for example north); " +
			"routes[0].queueUrl is required; routes[0].onMismatch needs keys",
	}
}

func TestMistakesAreNamedByField(t *testing.T) {
	for text, want := range mistakes() {
		if _, err := schema.NewParser[file]().Parse([]byte(text)); fmt.Sprint(err) != want {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestEveryProblemKeepsItsPathWhileTheLineStaysShort(t *testing.T) {
	_, err := schema.NewParser[file]().Parse([]byte(`{"region":"a","routes":[{}` + strings.Repeat(",{}", 99) + `]}`))
	problems, _ := errors.AsType[schema.Problems](err)
	if len(problems) != 100 || !reflect.DeepEqual(problems[10].Path, schema.Path{"routes", "10", "queueUrl"}) {
		t.Fatalf("got %v", []schema.Problem(problems))
	}
	if !strings.HasSuffix(err.Error(), "routes[19].queueUrl is required; and 80 more") {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	for text, want := range map[string]string{
		strings.Repeat(" ", schema.MaxBytes+1): "larger than the limit",
		nested(schema.MaxDepth):                "must be an object",
		nested(schema.MaxDepth + 1):            "nested deeper than the limit",
		nested(400_000):                        "nested deeper than the limit",
	} {
		if _, err := schema.NewParser[file]().Parse([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d bytes: got %v, want %q", len(text), err, want)
		}
	}
}

func TestOnlyFlowsSchemaIsOpen(t *testing.T) {
	const closed = `"additionalProperties":false`
	keep := func(*jsonschema.Schema) {}
	if strict, flow := string(schema.ForEditor[file](keep, keep)), string(schema.ForFlow[file]()); !strings.Contains(strict, closed) || strings.Contains(flow, closed) {
		t.Errorf("strict: %s\nfor Flow: %s", strict, flow)
	}
}

func FuzzParse(f *testing.F) {
	for text := range mistakes() {
		f.Add([]byte(text))
	}
	parser := schema.NewParser[file]()
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := parser.Parse(data)
		if err == nil {
			if got.Region == "" {
				t.Error("accepted without a required field")
			}
			return
		}
		if problems, _ := errors.AsType[schema.Problems](err); len(problems) == 0 || strings.ContainsFunc(err.Error(), unicode.IsControl) {
			t.Errorf("got %T %q", err, err)
		}
	})
}
