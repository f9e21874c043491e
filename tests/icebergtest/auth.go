package icebergtest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Auth says who may call. Set one way at most.
type Auth struct {
	Token string

	ClientID, ClientSecret string

	Keys            aws.Credentials
	Service, Region string
}

var signedHeaders = regexp.MustCompile(`SignedHeaders=([^,]+)`)

// RevokeTokens makes the OAuth2 tokens so far invalid, and returns how many were ever issued.
func (s *Server) RevokeTokens() (issued int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
	return s.issued
}

// authenticate quotes what it refuses, as careless servers do.
func (s *Server) authenticate(r *http.Request, body []byte) *refusal {
	auth, given := s.options.Auth, r.Header.Get("Authorization")
	switch {
	case auth.Token != "" && given != "Bearer "+auth.Token, auth.ClientID != "" && !s.tokens[given]:
		return refuse(http.StatusUnauthorized, "NotAuthorized", "not valid: %s", given)
	case auth.Service != "" && given != auth.signature(r, body):
		return refuse(http.StatusForbidden, "Forbidden", "wrong signature, with the token %s", r.Header.Get("X-Amz-Security-Token"))
	}
	return nil
}

// signature signs again what has arrived.
func (a Auth) signature(r *http.Request, body []byte) string {
	names := signedHeaders.FindStringSubmatch(r.Header.Get("Authorization"))
	at, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if names == nil || err != nil {
		return "unsigned"
	}
	address := *r.URL
	again := &http.Request{Method: r.Method, URL: &address, Host: r.Host, Header: http.Header{}}
	for name := range strings.SplitSeq(names[1], ";") {
		if name == "content-length" {
			again.ContentLength = r.ContentLength
		} else if name != "host" {
			again.Header.Set(name, r.Header.Get(name))
		}
	}
	sum := sha256.Sum256(body)
	if err := v4.NewSigner().SignHTTP(r.Context(), a.Keys, again, hex.EncodeToString(sum[:]), a.Service, a.Region, at); err != nil {
		return err.Error()
	}
	return again.Header.Get("Authorization")
}

// issueToken takes the client's credentials only in the form.
func (s *Server) issueToken(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	auth, token := s.options.Auth, rand.Text()
	answer := object{"access_token": token, "token_type": "bearer", "expires_in": 3600}
	if r.PostFormValue("grant_type") == "client_credentials" && r.PostFormValue("scope") == "catalog" &&
		r.PostFormValue("client_id") == auth.ClientID && r.PostFormValue("client_secret") == auth.ClientSecret {
		s.tokens["Bearer "+token] = true
		s.issued++
	} else {
		w.WriteHeader(http.StatusUnauthorized)
		answer = object{"error": "invalid_client", "error_description": "not valid: " + r.PostForm.Encode()}
	}
	_ = json.NewEncoder(w).Encode(answer) // the client may have gone
}
