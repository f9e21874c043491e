package sqswire

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

// A signer applies Signature Version 4 to this package's requests, which all have the same headers and no query.
// The SDK's general signer made a sixth of a capture's allocations. A test holds the two to the same result.
type signer struct {
	region string
	latest atomic.Pointer[signingKey]
}

// A signingKey is derived from a secret key, and is valid for one day.
type signingKey struct {
	secret, day string
	scope       string
	key         []byte
}

func (s *signer) sign(request *http.Request, payload []byte, keys aws.Credentials, now time.Time) {
	date := now.UTC().Format("20060102T150405Z")
	key, header := s.keyFor(keys.SecretAccessKey, date[:len("20060102")]), request.Header

	header["X-Amz-Date"] = []string{date}
	signed := "content-length;content-type;host;x-amz-date;x-amz-target;x-amzn-query-mode"
	text := appendAll(make([]byte, 0, 2<<10), "POST\n", httpbinding.EscapePath(request.URL.EscapedPath(), false), "\n",
		"\ncontent-length:", strconv.Itoa(len(payload)), "\ncontent-type:", contentType, "\nhost:", request.Host, "\nx-amz-date:", date)
	if token := strings.TrimSpace(keys.SessionToken); token != "" {
		header["X-Amz-Security-Token"] = []string{token}
		signed = "content-length;content-type;host;x-amz-date;x-amz-security-token;x-amz-target;x-amzn-query-mode"
		text = appendAll(text, "\nx-amz-security-token:", token)
	}
	digest := sha256.Sum256(payload)
	text = appendAll(text, "\nx-amz-target:", header["X-Amz-Target"][0], "\nx-amzn-query-mode:true\n\n", signed, "\n")
	digest = sha256.Sum256(hex.AppendEncode(text, digest[:]))

	signature := hmacOf(key.key, "AWS4-HMAC-SHA256\n"+date+"\n"+key.scope+"\n"+hex.EncodeToString(digest[:]))
	header["Authorization"] = []string{
		"AWS4-HMAC-SHA256 Credential=" + keys.AccessKeyID + "/" + key.scope + ", SignedHeaders=" + signed + ", Signature=" + hex.EncodeToString(signature),
	}
}

func (s *signer) keyFor(secret, day string) *signingKey {
	if k := s.latest.Load(); k != nil && k.secret == secret && k.day == day {
		return k
	}
	scope := []string{day, s.region, "sqs", "aws4_request"}
	k := &signingKey{secret: secret, day: day, scope: strings.Join(scope, "/"), key: []byte("AWS4" + secret)}
	for _, part := range scope {
		k.key = hmacOf(k.key, part)
	}
	s.latest.Store(k)
	return k
}

func hmacOf(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func appendAll(dst []byte, parts ...string) []byte {
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}
