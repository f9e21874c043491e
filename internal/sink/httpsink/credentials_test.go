package httpsink_test

import (
	"context"
	"net/http"
	"net/url"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/internal/secret"
	"source-sqs/internal/sink/httpsink"
	"source-sqs/spec"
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

func TestEveryResendWaitsForItsTurn(t *testing.T) {
	h := serve(t, func(w http.ResponseWriter, _ request) { w.WriteHeader(http.StatusUnauthorized) })
	issuer := serve(t, func(w http.ResponseWriter, _ request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"access_token":"token"}`))
	})
	server, _ := url.Parse(h.URL)
	c := config.Sink{OAuth2: config.OAuth2{TokenURL: spec.Secret(issuer.URL), ClientID: "me", ClientSecret: "first"}}
	c.SecretFiles = secret.NewFiles(map[string]secret.Field{"oauth2.client_secret": {Loaded: "first", Read: func() (string, error) { return "second", nil }}})
	client, waits := httpsink.NewClient(server, c, 1), 0
	defer client.Close()
	_, err := client.Do(t.Context(), httpsink.Request{Method: http.MethodPost, URL: server, AwaitResend: func(ctx context.Context) (context.Context, error) {
		waits++
		return ctx, nil
	}})
	if err != nil || len(h.seen()) != 4 || waits != 3 {
		t.Errorf("%d requests and %d waits, want 4 and 3: %v", len(h.seen()), waits, err)
	}
}
