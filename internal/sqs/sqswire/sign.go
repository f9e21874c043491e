package sqswire

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"net/http"
	"strconv"
	"strings"
	"sync"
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

// A signingKey caches the values that depend only on the secret key and the current second.
type signingKey struct {
	secret string
	second int64
	date   string
	scope  string
	macs   sync.Pool // of hash.Hash, keyed for the day and the region
}

func (s *signer) sign(request *http.Request, payload []byte, keys aws.Credentials, now time.Time) {
	key, header := s.keyFor(keys.SecretAccessKey, now), request.Header

	header["X-Amz-Date"] = []string{key.date}
	signed := "content-length;content-type;host;x-amz-date;x-amz-target;x-amzn-query-mode"
	text := appendAll(make([]byte, 0, 2<<10), "POST\n", httpbinding.EscapePath(request.URL.EscapedPath(), false), "\n",
		"\ncontent-length:", strconv.Itoa(len(payload)), "\ncontent-type:", contentType, "\nhost:", request.Host, "\nx-amz-date:", key.date)
	if token := strings.TrimSpace(keys.SessionToken); token != "" {
		header["X-Amz-Security-Token"] = []string{token}
		signed = "content-length;content-type;host;x-amz-date;x-amz-security-token;x-amz-target;x-amzn-query-mode"
		text = appendAll(text, "\nx-amz-security-token:", token)
	}
	digest := sha256.Sum256(payload)
	text = appendAll(text, "\nx-amz-target:", header["X-Amz-Target"][0], "\nx-amzn-query-mode:true\n\n", signed, "\n")
	digest = sha256.Sum256(hex.AppendEncode(text, digest[:]))

	text = appendAll(text[:0], "AWS4-HMAC-SHA256 Credential=", keys.AccessKeyID, "/", key.scope, ", SignedHeaders=", signed, ", Signature=")
	header["Authorization"] = []string{string(hex.AppendEncode(text, key.signature(digest)))}
}

func (k *signingKey) signature(requestDigest [sha256.Size]byte) []byte {
	mac := k.macs.Get().(hash.Hash)
	defer k.macs.Put(mac)
	mac.Reset()
	text := appendAll(make([]byte, 0, 160), "AWS4-HMAC-SHA256\n", k.date, "\n", k.scope, "\n")
	mac.Write(hex.AppendEncode(text, requestDigest[:]))
	return mac.Sum(text[:0])
}

func (s *signer) keyFor(secret string, now time.Time) *signingKey {
	if k := s.latest.Load(); k != nil && k.secret == secret && k.second == now.Unix() {
		return k
	}
	date := now.UTC().Format("20060102T150405Z")
	scope := []string{date[:len("20060102")], s.region, "sqs", "aws4_request"}
	derived := []byte("AWS4" + secret)
	for _, part := range scope {
		derived = hmacOf(derived, part)
	}
	k := &signingKey{secret: secret, second: now.Unix(), date: date, scope: strings.Join(scope, "/")}
	k.macs.New = func() any { return hmac.New(sha256.New, derived) }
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
