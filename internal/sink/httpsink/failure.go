package httpsink

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"source-sqs/internal/capacity"
	"source-sqs/internal/sink"
)

// maxAnswer is how many characters of a response a dead letter keeps.
const maxAnswer = 2000

// Failure describes a response that is neither a success nor a document's fault,
// without quoting the documents that were sent. It is transient for throttling, 408,
// 409, 425 and 5xx and otherwise permanent, and carries the pause that Retry-After asks for.
func (c *Client) Failure(r *Response, documents []byte) error {
	text := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", c.server.Host, r.Status, http.StatusText(r.Status)))
	var answer string
	if r.Status/100 != 3 { // a redirect's body quotes its target, which may hold secrets that we do not know
		answer = c.Answer(r)
	}
	if excerpt := sink.Excerpt(answer, documents); excerpt != "" {
		text += " (" + excerpt + ")"
	}
	err := errors.New(text)
	if r.refused() && c.options.OAuth2.Given() {
		err = sink.Permanent(fmt.Errorf("%s: it refuses the token, so check the client and the scopes of the sink's oauth2", text))
	} else if hint := hintFor(r.Status); hint != "" && !r.Throttled() {
		err = sink.Permanent(fmt.Errorf("%s: %s", text, hint))
	}
	if r.Status == http.StatusRequestTimeout || r.Status == http.StatusGatewayTimeout {
		err = sink.GatewayTimeout(err)
	}
	if pause := retryAfter(r.Header, time.Now()); pause > 0 {
		err = sink.RetryAfter(err, pause)
	}
	return sink.WithAnswer(err, answer)
}

// Answer returns the start of a response's body, without the secrets. It may quote documents, so it is not for a log.
func (c *Client) Answer(r *Response) string {
	// Redacted before it is shortened, which could leave half a secret.
	return fmt.Sprintf("%.*s", maxAnswer, strings.TrimSpace(c.Redact(string(r.Body[:min(len(r.Body), defaultMaxBytes)]))))
}

// hintFor is empty for a transient status.
func hintFor(status int) string {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests,
		http.StatusConflict: // as when an earlier attempt with the same Idempotency-Key is still at work
		return ""
	case http.StatusUnauthorized:
		return "check the sink's username and password, or its headers"
	case http.StatusForbidden:
		return "check the sink's credentials, and that they are allowed to write"
	case http.StatusNotFound, http.StatusGone:
		return "check the path in the sink's URL"
	case http.StatusMethodNotAllowed:
		return "give the sink a URL that takes POST"
	case http.StatusProxyAuthRequired:
		return "check the credentials in HTTPS_PROXY or HTTP_PROXY"
	case http.StatusUnsupportedMediaType:
		return "the server must take application/x-ndjson, or application/json if sink.body is array or object, and gzip if sink.gzip is set"
	}
	switch status / 100 {
	case 3:
		return "a redirect is never followed, so give the sink the final URL"
	case 5:
		return ""
	default:
		return "check the sink's URL and headers against what the server expects"
	}
}

// retryAfter reads seconds or a date. A date is taken against the server's own clock, if it gave that.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(min(seconds, math.MaxInt32)) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if theirs, err := http.ParseTime(header.Get("Date")); err == nil {
		now = theirs
	}
	return max(0, until.Sub(now))
}

// transportError describes a call that got no response. It wraps nothing, since the transport may quote what the server sent.
func (c *Client) transportError(err error, sent []byte) error {
	text := c.Redact(err.Error())
	if quote := strings.IndexByte(text, '"'); quote >= 0 {
		text = text[:quote] + sink.Excerpt(text[quote:], sent)
	}
	failure := fmt.Errorf("no answer from %s: %s", c.server.Host, sink.Excerpt(text, nil))
	if refused, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return sink.Permanent(fmt.Errorf("the certificate of %s is not trusted (%s): check the host's name, or add the authority to the system's roots (SSL_CERT_FILE on Linux)",
			c.server.Host, sink.Excerpt(c.Redact(refused.Err.Error()), nil)))
	}
	if record, ok := errors.AsType[tls.RecordHeaderError](err); ok && record.Conn != nil {
		return sink.Permanent(fmt.Errorf("%s does not speak TLS: check the port, or write http for https", c.server.Host))
	}
	if errors.Is(err, syscall.EMFILE) {
		return fmt.Errorf("%w: %s", failure, capacity.OpenFilesHint())
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return fmt.Errorf("%w: check the host in the sink's URL", failure)
	}
	return failure
}
