package kafka_test

import (
	"fmt"
	"strings"
	"testing"

	"source-sqs/internal/sink/kafka"
)

func TestParseURL(t *testing.T) {
	for text, want := range map[string]string{
		"kafka://a:1,b,[::1]/events/":        "kafka://a:1,b:9092,[::1]:9092/events",
		"KAFKA+TLS://a/%{.@type}?sasl=Plain": "kafka+tls://a:9092/%{.@type}",
		"kafka://a":                          "must name a broker and a topic",
		"kafka:events":                       "must name a broker and a topic",
		"kafka://a:0/t":                      "invalid broker",
		"kafka://a,/t":                       "invalid broker",
		"kafka://u:hunter2@a/t":              "username and password",
		"kafka://u:hunter2/x@a/t":            "username and password",
		"kafka://a/t/u":                      "invalid topic",
		"kafka://a/..":                       "invalid topic",
		"kafka://a/%{queue":                  "with no }",
		"kafka://a/t?password=hunter2":       "unknown or repeated option",
		"kafka://a/t?sasl=gssapi":            "unknown sasl mechanism",
		"kafka://a/t?ca_file=ca.pem":         "only with TLS",
	} {
		u, err := kafka.ParseURL(text)
		got := u.String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	f.Add("kafka+tls://a:1,[::1]/e.%{queue}.%{yyyy}?sasl=plain")
	f.Fuzz(func(t *testing.T, text string) {
		u, err := kafka.ParseURL(text)
		if err != nil {
			return
		}
		if again, err := kafka.ParseURL(u.String()); err != nil || fmt.Sprint(again) != fmt.Sprint(u) {
			t.Errorf("%s parses again as %s, %v", u, again, err)
		}
	})
}
