package opensearch

import (
	"net/http"
	"strings"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/internal/sink"
)

func TestNoDeleteIsSentToAnIndexThatWouldForgetIt(t *testing.T) {
	d := open(t, config.Sink{}, func(r *http.Request, body string) (int, string) {
		switch {
		case r.Method == http.MethodGet:
			return http.StatusOK, `{"orders":{"settings":{"index.gc_deletes":"719h"}}}`
		case r.Method == http.MethodPut:
			return http.StatusForbidden, ""
		case !strings.Contains(body, probeID):
			t.Errorf("it sent %s", body)
		}
		return http.StatusOK, reply(`{"delete":{"status":404}}`)
	})
	b := batch(`{}`)
	b.Records[0].Version, b.Records[0].Deleted = "1", true
	if err := d.Write(t.Context(), b); !sink.IsPermanent(err) || !strings.Contains(err.Error(), `PUT /orders/_settings {"index.gc_deletes":"30d"}`) {
		t.Errorf("got %v, want a permanent failure with the request to run", err)
	}
}

func FuzzParseTimeValue(f *testing.F) {
	for text, want := range map[string]float64{"30d": 2592000, "2H": 7200, "1m": 60, "5s": 5, "2000ms": 2, "-1": 0, "": 0, "9nanos": 0} {
		if f.Add(text); parseTimeValue(text) != want {
			f.Errorf("%q gave %v, want %v", text, parseTimeValue(text), want)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := parseTimeValue(text); got < 0 {
			t.Errorf("%q gave %v", text, got)
		}
	})
}
