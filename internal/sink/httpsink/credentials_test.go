package httpsink_test

import (
	"net/url"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/internal/secret"
	"source-sqs/internal/sink/httpsink"
)

func TestBothTheOldAndTheNewSecretAreRedacted(t *testing.T) {
	c := config.Sink{Username: "me", Password: "first"}
	c.SecretFiles = secret.NewFiles(map[string]secret.Field{"password": {Loaded: "first", Read: func() (string, error) { return "second", nil }}})
	client := httpsink.NewClient(&url.URL{Scheme: "http", Host: "127.0.0.1"}, c, 1)
	c.SecretFiles.Renew(t.Context(), 0)
	if got := client.Redact("first, second"); got != "[redacted], [redacted]" {
		t.Errorf("got %q", got)
	}
}
