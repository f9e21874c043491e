package config_test

import (
	"reflect"
	"strings"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/spec"
)

const (
	catalog = `import: [collections.yaml]
captures:
  acmeCo/sqs/source:
    autoDiscover: {addNewBindings: true}
    endpoint:
      connector:
        image: ghcr.io/estuary/source-sqs:v1
        config: endpoint.yaml
    bindings:
      - resource: {queueUrl: orders, _meta: {path: [orders]}}
        target: acmeCo/sqs/orders
      - resource: {queueUrl: audit}
        disable: true
      - resource: payments.json
        disable: false
    shards: {logLevel: debug}
`
	endpoint = "region: eu-west-1\ncredentials:\n  aws_access_key_id_sops: id\n  aws_secret_access_key_sops: ${TOKEN}\n"
)

func loadCatalog(t *testing.T, old, replacement string) (config.File, string) {
	t.Helper()
	return load(t, "flow.yaml", strings.Replace(catalog, old, replacement, 1),
		"endpoint.yaml", endpoint, "payments.json", `{"queueUrl": "payments"}`,
		"wrong.yaml", "\nregoin: a", "encrypted.yaml", strings.Replace(endpoint, "${TOKEN}", "ENC[AES256_GCM,data:x]", 1))
}

func TestCatalog(t *testing.T) {
	want := config.File{
		Endpoint: spec.Endpoint{Region: "eu-west-1", Credentials: &spec.Credentials{AccessKeyID: "id", SecretAccessKey: secret}},
		Bindings: []spec.Binding{{QueueURL: "orders"}, {QueueURL: "payments"}},
		Disabled: 1,
	}
	for old, replacement := range map[string]string{
		"":              "",
		"connector:":    "local:",
		"captures:":     "captures:\n  other: {endpoint: {connector: {image: acme/source-sqs-audit:v1, config: missing.yaml}}}",
		"endpoint.yaml": strings.ReplaceAll("\n"+endpoint, "\n", "\n          "),
	} {
		if got, mistakes := loadCatalog(t, old, replacement); !reflect.DeepEqual(got, want) {
			t.Errorf("with %q: got %+v\n%s", replacement, got, mistakes)
		}
	}
	if got, mistakes := loadCatalog(t, "logLevel: debug", "disable: true"); len(got.Bindings) > 0 || got.Disabled != 3 || mistakes != "" {
		t.Errorf("disabled shards gave %v\n%s", got.Bindings, mistakes)
	}
	if got, mistakes := loadCatalog(t, "import:", "sink: file:out\nimport:"); got.Sink.URL != "file:out" {
		t.Errorf("the sink beside the captures was not read\n%s", mistakes)
	}
}

func TestCatalogMistakes(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"captures:", "captures:\n  other: {endpoint: {connector: {image: source-sqs}}}", "flow.yaml:2: the catalog has 2 captures, 2 of them with"},
		{"captures:", "collections:", "flow.yaml:1: the catalog has no captures"},
		{"config:", "settings:", "flow.yaml:3: the capture has no endpoint.connector.config"},
		{"endpoint.yaml", "missing.yaml", "flow.yaml:8: the file that config names cannot be read"},
		{"endpoint.yaml", "wrong.yaml", "wrong.yaml:2: regoin is not a known field"},
		{"endpoint.yaml", "encrypted.yaml", "encrypted.yaml:4: the file is encrypted by sops"},
		{"queueUrl: orders", "queueUrl: [5]", "flow.yaml:10: bindings[0].queueUrl must be text"},
		{"disable: true", "disable: yes", "flow.yaml:13: disable must be true or false"},
		{"disable: true", "Disable: true", "flow.yaml:13: Disable is not a known field"},
		{"disable: true", "disabled: true", "flow.yaml:13: disabled is not a known field"},
	} {
		if _, got := loadCatalog(t, c.old, c.replacement); !strings.HasPrefix(got, c.want) || strings.Contains(got, "\n") {
			t.Errorf("%s\n got %s\nwant %s", c.replacement, got, c.want)
		}
	}
}
