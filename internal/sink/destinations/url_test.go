package destinations_test

import (
	"fmt"
	"strings"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/internal/sink/destinations"
	"source-sqs/spec"
)

const secret = "hunter2"

func resolve(url string) (destinations.Target, error) {
	return destinations.Resolve(config.Sink{URL: spec.Secret(url)})
}

func names() map[string]string {
	return map[string]string{
		"-":                                  "stdout",
		"file:out dir/a%20b":                 "file:out dir/a%20b",
		"FILE:///var/out":                    "file:/var/out",
		"s3://bucket":                        "s3://bucket/",
		"s3://bucket/%{yyyy}/a?b":            "s3://bucket/%{yyyy}/a?b",
		"sqs://orders":                       "sqs:orders",
		"sqs:arn:aws:sqs:eu-west-1:1:orders": "sqs:arn:aws:sqs:eu-west-1:1:orders",
		"sqs:http://localhost:1/1/orders":    "sqs:http://localhost:1/1/orders",

		"HTTPS://a:" + secret + "@host:1/" + secret + "?" + secret: "https://host:1",
		"opensearch+https://a:" + secret + "@host/proxy/orders/":   "opensearch+https://host/proxy/orders",
	}
}

func TestAddressesAreNamedWithoutSecrets(t *testing.T) {
	for text, want := range names() {
		if got, err := resolve(text); err != nil || got.Address.Name != want {
			t.Errorf("%s gave %s, %v; want %s", text, got.Address.Name, err, want)
		}
	}
}

func TestTheIndexIsTakenOffTheServer(t *testing.T) {
	got, err := resolve("opensearch+http://a:b@host:9200/proxy/orders")
	if err != nil || got.Kind != "opensearch" || got.Address.Server.String() != "http://a:b@host:9200/proxy" || got.Address.Resource != "orders" {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "must be -, file:DIR",
		"orders.jsonl":                       "must be -, file:DIR",
		"opensearch://host/orders":           "must be -, file:DIR",
		"-:a":                                "must be -, file:DIR",
		"file:":                              "must name a folder",
		"file://out":                         "is ambiguous",
		"file:~/out":                         "begins with ~",
		"s3:bucket":                          "must name a bucket",
		"s3://a:" + secret + "@bucket":       "must name a bucket",
		"sqs:":                               "must name a queue",
		"sqs:http://a:" + secret + "@h/1/q":  "has a user name or password",
		"http:///path":                       "needs a host",
		"https://a:" + secret + "/@host":     "%-escapes",
		"opensearch+http://host":             "must end in an index",
		"opensearch+http://host/a?" + secret: "must end in an index",
		"opensearch+http://a:1/" + secret + "@host/orders": "%-escapes",
	} {
		_, err := resolve(text)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, secret) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range names() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		target, err := resolve(text)
		if err != nil {
			return
		}
		address := target.Address
		place := address.Path + address.Bucket + address.Resource
		if address.Server != nil {
			place = address.Server.Hostname()
			if address.Server.User != nil && strings.Contains(address.Name, "@") {
				t.Errorf("%q is named with its user: %s", text, address.Name)
			}
		}
		if (place == "") != (target.Kind == "stdout") || (address.Resource != "") != (target.Kind == "opensearch" || target.Kind == "sqs") {
			t.Errorf("%q gave %#v", text, address)
		}
	})
}
