package destinations_test

import (
	"strings"
	"testing"
)

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		"s3://b/{{type}}/":                        "has {{type}}, which is used as written and not filled in: for a field of the document, write %{.type}",
		"s3://b/%Y/%m/%d/":                        "has %Y %m %d, which is used as written and not filled in: write the time as in %{yyyy}/%{MM}/%{dd}",
		"s3://b/!{timestamp:yyyy}":                "write the time as in %{yyyy}",
		"s3://b/YYYY/MM/DD":                       "write the time as in %{yyyy}",
		"s3://b/${x}":                             "write ${NAME} in the configuration file",
		"s3://b/%{queue}/%{.a.b}":                 "",
		"opensearch+http://h/%{queue}-%{yyyy.MM}": "",
		"s3://b/a?format=parquet":                 "has ?format=, which becomes part of the path",
		"file:out?compression=gzip":               "--gzip",
		"file:out/%{yyyy}":                        "",
		"opensearch+http://h/logs-{type}":         "write %{.type}",
		"https://h/" + secret + "/{{type}}":       "has {{type}},",
		"s3://b/dt=%{yyyy-MM-dd}/a%20b%d0%b1":     "",
		"https://h/a$" + secret + "?format=a":     "",
		"https://h/123456789012/orders":           "put sqs: before it",
		"file:out":                                "",
		"sqs:orders":                              "",
	} {
		target, err := resolve(text)
		got := strings.Join(target.Warnings(), "\n")
		if err != nil || !strings.Contains(got, want) || (got == "") != (want == "") || strings.Contains(got, secret) {
			t.Errorf("%s gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestMistakesAreRefusedWithTheirFix(t *testing.T) {
	for text, want := range map[string]string{
		"http://h:99999/a":                "port",
		"https://h:0":                     "port",
		"http://h:80a/a":                  "port",
		"opensearch+http://h:65536/index": "port",
		"sqs:http://h:99999/1/orders":     "port",
		"opensearch+http://h/logs-%Y":     "placeholder",
		"file:~/out":                      "file:${HOME}/DIR",

		"https://sqs.eu-west-1.amazonaws.com/123456789012/orders":             "sqs:",
		"https://SQS.cn-north-1.amazonaws.com.cn/123456789012/orders.fifo/":   "sqs:",
		"https://vpce-1.sqs.eu-west-1.vpce.amazonaws.com/123456789012/orders": "sqs:",
		"https://queue.amazonaws.com/123456789012/orders?Action=SendMessage":  "sqs:",
		"http://localhost:4566/000000000000/orders":                           "sqs:",
		"arn:aws:sqs:eu-west-1:123456789012:orders":                           "put sqs: before it",
	} {
		if _, err := resolve(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
	for _, text := range []string{"https://hooks.example.com/123456789012/orders", "https://sqs.example.com/orders", "https://a.execute-api.eu-west-1.amazonaws.com/prod/sqs", "http://h:65535"} {
		if target, err := resolve(text); err != nil || target.Kind != "http" {
			t.Errorf("the webhook %s gave %v", text, err)
		}
	}
}

func FuzzWarnings(f *testing.F) {
	f.Add("https://h/${x}/%7B%7D?a=$b")
	f.Add("s3://b/%{day}%Y?a=")
	f.Fuzz(func(t *testing.T, text string) {
		if target, err := resolve(text); err == nil && len(target.Warnings()) > len(text) {
			t.Error("there are more warnings than characters")
		}
	})
}
