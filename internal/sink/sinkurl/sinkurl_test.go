package sinkurl_test

import (
	"fmt"
	"strings"
	"testing"

	"source-sqs/internal/sink/sinkurl"
)

const secret = "hunter2"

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
		if got, err := sinkurl.Parse(text); err != nil || got.String() != want {
			t.Errorf("%s gave %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestTheIndexIsTakenOffTheServer(t *testing.T) {
	got, err := sinkurl.Parse("opensearch+http://a:b@host:9200/proxy/orders")
	if err != nil || got.Kind != sinkurl.OpenSearch || got.Server.String() != "http://a:b@host:9200/proxy" || got.Index != "orders" {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "must be -, file:DIR",
		"orders.jsonl":                       "must be -, file:DIR",
		"opensearch://host/orders":           "must be -, file:DIR",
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
		_, err := sinkurl.Parse(text)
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
		address, err := sinkurl.Parse(text)
		if err != nil {
			return
		}
		place := address.Path + address.Bucket + address.Queue
		if address.Server != nil {
			place = address.Server.Hostname()
			anonymous, server := address, *address.Server
			server.User, anonymous.Server = nil, &server
			if address.String() != anonymous.String() {
				t.Errorf("%q is named with its user: %s", text, address)
			}
		}
		if (place == "") != (address.Kind == sinkurl.Stdout) || (address.Index != "") != (address.Kind == sinkurl.OpenSearch) {
			t.Errorf("%q gave %#v", text, address)
		}
	})
}
