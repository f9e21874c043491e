package sinks_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"source-sqs/tests/harness"
)

// An issuer is a token server, and a webhook that takes only its latest token.
type issuer struct {
	*rotation
	config                   string
	issued, outages, refusal atomic.Int32 // outages is how many more token requests fail; refusal is a status for one write
}

func newIssuer(t *testing.T, lifeSeconds int) *issuer {
	s := &issuer{rotation: newRotation(t)}
	tokens := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch id, secret, _ := r.BasicAuth(); {
		case s.outages.Add(-1) >= 0:
			w.WriteHeader(http.StatusServiceUnavailable)
		case id != "me" || secret != s.accepted.Load() || r.FormValue("scope") != "read write":
			w.WriteHeader(http.StatusBadRequest)
			_, _ = fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, secret+r.FormValue("client_secret"))
		default:
			_, _ = fmt.Fprintf(w, `{"access_token":"token%d","token_type":"bearer","expires_in":%d}`, s.issued.Add(1), lifeSeconds)
		}
	})
	webhook := serve(t, func(w http.ResponseWriter, r *http.Request) {
		acceptAll(w, r)
		if status := s.refusal.Swap(0); status != 0 {
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			w.WriteHeader(int(status))
		} else if r.Header.Get("Authorization") != fmt.Sprint("Bearer token", s.issued.Load()) && lifeSeconds > 1 {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	s.config = fmt.Sprintf(`sink: {url: "http://%s", max_retries: 0, oauth2: {token_url: "http://%s", client_id: me, client_secret: "SECRET", scopes: [read, write]}}`, webhook, tokens)
	return s
}

func TestOAuth2KeepsATokenUntilItIsRefusedAndRejectsNothing(t *testing.T) {
	s := newIssuer(t, 3600)
	p := s.command("capture", s.config).Start(t)
	for i, step := range []struct{ refusal, outages, issued int32 }{{0, 0, 1}, {0, 0, 1}, {401, 0, 2}, {400, 0, 3}, {403, 0, 3}, {401, 2, 4}} {
		s.refusal.Store(step.refusal)
		s.outages.Store(step.outages)
		s.awaitStored() // a rejected message would stay in the queue
		if got := s.issued.Load(); got != step.issued && step.outages == 0 {
			t.Errorf("step %d: %d tokens were issued, want %d", i, got, step.issued)
		}
	}
	s.stop(p)
}

func TestOAuth2RenewsATokenThatExpires(t *testing.T) {
	s := newIssuer(t, 1)
	p := s.command("capture", s.config).Start(t)
	harness.Eventually(t, "a second token", func() bool { s.awaitStored(); return s.issued.Load() > 1 })
	s.stop(p)
}

func TestOAuth2ReusesAShortLivedToken(t *testing.T) {
	s := newIssuer(t, 9)
	s.Fill(1)
	capture := s.command("capture", s.config)
	capture.Args = append(capture.Args, "--drain")
	capture.Run(t).WantStatus(0)
	if s.WantLeft(0); s.issued.Load() != 1 {
		t.Errorf("%d tokens were issued, want one for both the check and the write", s.issued.Load())
	}
}

func TestOAuth2TakesARotatedSecret(t *testing.T) {
	s := newIssuer(t, 3600)
	s.rotate(s.command("capture", s.config), func() { s.issued.Add(1) })
}

func TestOAuth2TakesASecretRotatedWhileWaitingToStart(t *testing.T) {
	s := newIssuer(t, 3600)
	const many = 1000
	s.outages.Store(many)
	p := s.command("capture", s.config).Start(t)
	harness.Eventually(t, "a request for a token", func() bool { return s.outages.Load() < many-1 })
	s.set(newSecret)
	s.outages.Store(0)
	s.awaitStored()
	s.stop(p)
}

func TestOAuth2IsValidated(t *testing.T) {
	s := newIssuer(t, 3600)
	s.command("validate", s.config).Run(t).WantStatus(0)
	s.accepted.Store(newSecret)
	for config, want := range map[string]string{
		s.config: "answered 400 invalid_client: check the token_url",
		strings.Replace(s.config, "max_retries: 0", "username: me", 1):                "both sign in",
		strings.Replace(s.config, "max_retries: 0", "headers: {Authorization: x}", 1): "both sign in",
		strings.Split(s.config, "token_url")[0] + "client_id: a, client_secret: b}}":  "oauth2.token_url is required",
	} {
		result := s.command("validate", config).Run(t)
		if harness.WantText(t, result.Stdout+result.Stderr, want); strings.Contains(result.Stdout+result.Stderr, oldSecret) {
			t.Errorf("the output has the secret:\n%s%s", result.Stdout, result.Stderr)
		}
	}
}
