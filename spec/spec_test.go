package spec_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/sebdah/goldie/v2"
	"github.com/sirupsen/logrus"

	"source-sqs/spec"
)

const (
	secret  = "s3cr3t/value"
	keys    = `"aws_access_key_id":"AKIAEXAMPLE","aws_secret_access_key":"` + secret + `"`
	roleARN = "arn:aws:iam::123456789012:role/capture"
	role    = `"auth_type":"AWSIAM","aws_region":"eu-west-1","aws_role_arn":"` + roleARN + `"`
)

func config(credentials, rest string) string {
	return `{"region":"us-east-1","credentials":{` + credentials + `}` + rest + `}`
}

func TestFlowAndWeAcceptTheDocumentedConfigurations(t *testing.T) {
	published := compile(t, spec.EndpointSchema())
	accessKey := spec.Credentials{AccessKeyID: "AKIAEXAMPLE", SecretAccessKey: secret}
	for name, c := range map[string]struct {
		text        string
		credentials spec.Credentials
		advanced    spec.Advanced
	}{
		"no auth_type": {text: config(keys, ""), credentials: accessKey},
		"access key": {
			text:        config(`"auth_type":"AWSAccessKey",`+keys, ""),
			credentials: spec.Credentials{AuthType: spec.AWSAccessKey, AccessKeyID: "AKIAEXAMPLE", SecretAccessKey: secret},
		},
		"role": {text: config(role, ""), credentials: spec.Credentials{AuthType: spec.AWSIAM, RoleARN: roleARN, RoleRegion: "eu-west-1"}},
		"role with injected keys": {text: config(role+","+keys+`,"aws_session_token":"t"`, ""), credentials: spec.Credentials{
			AuthType: spec.AWSIAM, RoleARN: roleARN, RoleRegion: "eu-west-1", AccessKeyID: "AKIAEXAMPLE", SecretAccessKey: secret, SessionToken: "t",
		}},
		"sops":         {text: config(keys, `,"sops":{"mac":"ENC[AES256_GCM,data:x]","kms":null}`), credentials: accessKey},
		"cleared form": {text: config(keys, `,"advanced":{"endpoint":"","queuePrefix":""}`), credentials: accessKey},
		"advanced": {
			text: config(keys, `,"advanced":{"endpoint":"http://localhost:4566","queuePrefix":"a-"}`), credentials: accessKey,
			advanced: spec.Advanced{Endpoint: "http://localhost:4566", QueuePrefix: "a-"},
		},
	} {
		got, err := spec.ParseEndpoint([]byte(c.text))
		if want := (spec.Endpoint{Region: "us-east-1", Credentials: &c.credentials, Advanced: c.advanced}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
		if err := published.Validate(decode(t, []byte(c.text))); err != nil {
			t.Errorf("%s breaks the published schema: %v", name, err)
		}
	}
}

func TestEndpointMistakes(t *testing.T) {
	for text, want := range map[string]string{
		`{}`: "region is required (for example us-east-1); credentials is required",
		`{"regoin":"us-east-1","credentials":{"aws_access_key_id":"a"},"advanced":{"endpoint":"localhost:4566"}}`: "region is required (for example us-east-1); " +
			"regoin is not a known field: did you mean region?; advanced.endpoint must be a URL that begins with http:// or https://, " +
			"with no spaces or query (for example http://localhost:4566); credentials.aws_secret_access_key is required",
		config(`"auth_type":"`+secret+`"`, ""):                        "credentials.auth_type must be AWSAccessKey or AWSIAM",
		config(keys+`,"aws_role_arn":"`+roleARN+`"`, ""):              "credentials.aws_role_arn belongs to auth_type AWSIAM: set that, or remove the field",
		config(strings.Replace(role, roleARN, secret, 1), ""):         "credentials.aws_role_arn is not in the expected form (for example " + roleARN + ")",
		config(keys+`,"aws_session_token":"`+secret+`\n"`, ""):        "credentials.aws_session_token begins or ends with a space or a line break: remove it",
		config(keys+`,"aws_session_token":"ENC[AES256_GCM,x]"`, ""):   "credentials.aws_session_token is still encrypted by sops: decrypt the file first",
		config(keys+`,"aws_session_token":["`+secret+`"]`, ""):        "credentials.aws_session_token must be text, not a list",
		config(keys, `,"advanced":{"endpoint":"http://a:99999"}`):     "advanced.endpoint has an invalid port: give one from 1 to 65535",
		config(keys, `,"dataStreams":{"agentUrl":"http://a:0"}`):      "dataStreams.agentUrl has an invalid port: give one from 1 to 65535",
		config(strings.Replace(keys, "EXAMPLE", `\n`, 1), ""):         "credentials.aws_access_key_id begins or ends with a space or a line break: remove it",
		config(strings.Replace(keys, "value", `\r\n`, 1), ""):         "credentials.aws_secret_access_key begins or ends with a space or a line break: remove it",
		config(keys, `,"endpoint":"http://localhost"`):                "endpoint is not a known field here: move it under advanced",
		config(keys, `,"advanced":{"endpoint":"http://a:b@example"}`): "advanced.endpoint has a user name or password: remove it, and use credentials",
		config(keys, `,"advanced":{"queuePrefix":"orders*"}`):         "advanced.queuePrefix is not in the expected form (for example orders-)",
	} {
		if _, err := spec.ParseEndpoint([]byte(text)); fmt.Sprint(err) != "invalid endpoint configuration: "+want {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestBindings(t *testing.T) {
	const url = "https://sqs.us-east-1.amazonaws.com/123456789012/orders"
	for _, text := range []string{`{"queueUrl":"` + url + `"}`, `{"queueUrl":"` + url + `","_meta":{"path":["a"]}}`} {
		if got, err := spec.ParseBinding([]byte(text)); err != nil || got.QueueURL != url {
			t.Errorf("%s gave %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		`{}`:                         "queueUrl is required (for example " + url + ")",
		`{"queueURL":"` + url + `"}`: "queueURL is not a known field: did you mean queueUrl?",
		`{"queueUrl":"orders"}`:      "queueUrl is not a queue's URL",
		`{"queuePrefix":"orders-"}`:  "queuePrefix does not work in a Flow binding",
	} {
		if _, err := spec.ParseBinding([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	credentials := spec.Credentials{AccessKeyID: secret, SecretAccessKey: secret, SessionToken: secret}
	var out bytes.Buffer
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
		fmt.Fprintf(&out, verb, credentials)
	}
	for _, formatter := range []logrus.Formatter{&logrus.JSONFormatter{}, &logrus.TextFormatter{}} {
		log := logrus.Logger{Out: &out, Formatter: formatter, Level: logrus.InfoLevel}
		log.WithFields(logrus.Fields{"all": spec.Endpoint{Credentials: &credentials}, "one": credentials.SessionToken}).Info(credentials.SessionToken)
	}
	if text := out.String(); strings.Contains(text, secret) || !strings.Contains(text, "[redacted]") {
		t.Errorf("printed %s", text)
	}
}

func TestSchemasAreAsPublished(t *testing.T) {
	for name, schema := range map[string][]byte{"endpoint": spec.EndpointSchema(), "binding": spec.BindingSchema()} {
		compile(t, schema)
		goldie.New(t, goldie.WithNameSuffix(".schema.json")).AssertJson(t, name, json.RawMessage(schema))
	}
}

func compile(t *testing.T, schema []byte) *validator.Schema {
	t.Helper()
	compiler := validator.NewCompiler()
	if err := compiler.AddResource("urn:published", decode(t, schema)); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("urn:published")
}

func decode(t *testing.T, text []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}
