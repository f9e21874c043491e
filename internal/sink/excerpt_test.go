package sink_test

import (
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"source-sqs/internal/sink"
)

const private = `{"name":"Zo\u00eb\nLi","card":4111111111111111,"pin":42,"note":"swordfish",` +
	`"_meta":{"queueUrl":"https://sqs/1/orders","messageId":"m","sentTimestamp":"t","approximateReceiveCount":1}}`

func TestExcerptKeepsOnlyTheServersOwnWords(t *testing.T) {
	for answer, want := range map[string]string{
		"unknown tenant\r\n(E1042)":                                    "unknown tenant (E1042)",
		"invalid message for the queue orders":                         "invalid message for the queue orders",
		"Preview of field's value: 'SWORDF...'":                        "Preview of field's value: '[...]...'",
		"{name=Zoë Li, pin=42} is not valid":                           "{[...]} is not valid",
		"42 is too small, and 421 is not":                              "[...] is too small, and 421 is not",
		"bad &#34;swordfish&#34;":                                      "bad &#34;[...]&#34;",
		"bad " + url.QueryEscape(`"swordfish"`):                        "bad [...]",
		"bad " + strconv.Quote(`"Zo\u00eb\nLi"`):                       `bad "\"[...]\""`,
		"bad " + base64.RawStdEncoding.EncodeToString([]byte(private)): "bad [...]",
	} {
		if got := sink.Excerpt(answer, []byte(private)); got != want {
			t.Errorf("%q became %q, want %q", answer, got, want)
		}
	}
}

func FuzzExcerpt(f *testing.F) {
	f.Add("cannot accept", `\u00`)
	f.Fuzz(func(t *testing.T, before, after string) {
		got := sink.Excerpt(before+" "+private+" "+after, []byte(private))
		if strings.ContainsAny(got, "\r\n\x1b") || strings.Contains(got, "swordfish") && !strings.Contains(before+after, "fish") {
			t.Errorf("got %q", got)
		}
	})
}
