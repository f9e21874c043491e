package simulation

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing/iotest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/aws/retry"
	"source-sqs/tests/simulation/check"
)

const payloadBucket = "payloads"

// wrap returns the body of a message with the given content, inside the queue's wrappers.
func (w *world) wrap(q queuePlan, m check.Message, content string) string {
	if q.objects {
		content = w.announce(m, content)
	}
	if q.sns {
		content = fmt.Sprintf(`{"Type":"Notification","MessageId":"1","TopicArn":"arn:aws:sns:us-east-1:000000000000:topic",`+
			`"Timestamp":"2000-01-01T00:00:00.000Z","Message":%q}`, content)
	}
	return content
}

// announce stores an object and returns its notification. That of a missing object
// takes the place of its only part in a dead letter, and so has that part's text, in a field that MinIO adds.
func (w *world) announce(m check.Message, content string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	key, text := fmt.Sprint(len(w.payloads)), ""
	if m.Missing {
		_, text, _ = strings.Cut(content, `"text":"`)
		text, _, _ = strings.Cut(text, `"`)
		key = "missing"
	} else {
		w.payloads[key] = content
	}
	return fmt.Sprintf(`{"Key":%q,"Records":[{"eventSource":"aws:s3","eventName":"ObjectCreated:Put",`+
		`"s3":{"bucket":{"name":%q},"object":{"key":%q}}}]}`, text, payloadBucket, key)
}

// A payloadStore is the S3 that holds the objects which notifications announce.
type payloadStore struct{ *world }

func (s payloadStore) client() *s3.Client {
	return s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: new("http://s3.invalid"), HTTPClient: s})
}

const cutRead = "cut short"

func readFaults(d random) []writeFault {
	return []writeFault{
		{name: "failure", err: errStore},
		{name: "slow", takes: d.upTo(40 * time.Second)},
		{name: "hang", takes: time.Hour},
		{name: cutRead},
		{name: cutRead},
	}
}

func (s payloadStore) Do(request *http.Request) (*http.Response, error) {
	s.mu.Lock()
	chosen, takes := s.reads.choose(s.random, s.now(), s.faultPeriod, readFaults), s.random.upTo(s.reads.latency)
	content, found := s.payloads[path.Base(request.URL.Path)]
	share := s.random.Float64()
	s.history.Reads = append(s.history.Reads, cmp.Or(chosen.name, "no fault"))
	s.mu.Unlock()
	if !retry.Sleep(request.Context(), takes+chosen.takes) {
		return nil, request.Context().Err()
	}

	answer := httptest.NewRecorder()
	switch {
	case chosen.err != nil:
		http.Error(answer, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
	case !found:
		http.Error(answer, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
	default:
		answer.Header().Set("ETag", `"1"`)
		http.ServeContent(answer, request, "", time.Time{}, strings.NewReader(content))
	}
	response := answer.Result()
	if chosen.name == cutRead && found {
		arrives := io.LimitReader(response.Body, int64(share*float64(response.ContentLength)))
		response.Body = io.NopCloser(io.MultiReader(arrives, iotest.ErrReader(io.ErrUnexpectedEOF)))
	}
	return response, nil
}
