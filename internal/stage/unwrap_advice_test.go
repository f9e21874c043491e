package stage

import (
	"strings"
	"testing"

	"source-sqs/internal/object"
	"source-sqs/internal/stage/s3event"
	"source-sqs/spec"
)

func TestAnS3NotificationSuggestsUnwrap(t *testing.T) {
	event := string(s3event.Announce("logs", "us-east-1", object.Info{Key: "a.json", Size: 1}))
	s := bind(t, Options{}, spec.Binding{})
	for body, want := range map[string]string{event: "unwrap: [s3-event]", envelope(event, ""): "unwrap: [sns, s3-event]", `{"Records":[1]}`: ""} {
		if got := s.UnwrapAdvice([]byte(body)); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
	if got := bind(t, Options{}, spec.Binding{Unwrap: both().Unwrap[:1]}).UnwrapAdvice([]byte(event)); got != "" {
		t.Errorf("with unwrap: %q", got)
	}
}
