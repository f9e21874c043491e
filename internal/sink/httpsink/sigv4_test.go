package httpsink

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"source-sqs/internal/config"
	"source-sqs/internal/sink"
)

// signedCall makes a call with keys from provider, to a server that refuses as expired any key but the second.
func signedCall(t *testing.T, provider aws.CredentialsProvider) (*Response, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signature := r.Header.Get("Authorization")
		if r.Header.Get("Accept-Encoding") != "identity" || strings.Contains(signature, "accept-encoding") {
			t.Errorf("want Accept-Encoding sent and not signed, in %v", r.Header)
		}
		if !strings.Contains(signature, "Credential=key-2/") {
			http.Error(w, `{"message":"The security token included in the request is expired"}`, http.StatusForbidden)
		}
	}))
	defer server.Close()
	address, _ := url.Parse(server.URL)
	s, err := NewSigner("es", aws.Config{Region: "eu-west-1", Credentials: provider})
	if err != nil {
		t.Fatal(err)
	}
	request := Request{Method: http.MethodPost, URL: address, Header: http.Header{"Accept-Encoding": {"identity"}}}
	return s.Do(t.Context(), NewClient(address, config.Sink{}, 1), request)
}

// keysFrom issues keys that are numbered from first.
func keysFrom(first int) aws.CredentialsProvider {
	return aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		first++
		return aws.Credentials{AccessKeyID: fmt.Sprint("key-", first-1), SecretAccessKey: "secret"}, nil
	}))
}

func TestExpiredKeysAreRenewed(t *testing.T) {
	if response, err := signedCall(t, keysFrom(1)); err != nil || !response.OK() {
		t.Errorf("with good keys to follow: %+v, %v", response, err)
	}
	if _, err := signedCall(t, keysFrom(3)); err == nil || sink.IsPermanent(err) {
		t.Errorf("with more expired keys to follow: got %v, want it transient", err)
	}
	if response, err := signedCall(t, credentials.NewStaticCredentialsProvider("key", "secret", "")); err != nil || response.Status != http.StatusForbidden {
		t.Errorf("with fixed keys: %+v, %v, want the server's refusal", response, err)
	}
}
