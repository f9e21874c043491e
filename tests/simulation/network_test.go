package simulation

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/localsqs"
	"source-sqs/tests/simulation/check"
)

var errCrashed = errors.New("the process has crashed")

func (p *process) client() *sqs.Client {
	return p.sqs.Client(func(o *sqs.Options) {
		o.HTTPClient, o.Credentials, o.HTTPSignerV4 = network{p, p.sqs.HTTPClient().Transport}, new(session), noSigner{}
	})
}

// A network carries a process's calls, and records them.
type network struct {
	*process
	transport http.RoundTripper
}

func (n network) Do(request *http.Request) (*http.Response, error) {
	action := strings.TrimPrefix(request.Header.Get("X-Amz-Target"), "AmazonSQS.")
	call, lateBy, err := n.begin(action)
	if err != nil {
		return nil, err
	}
	// The server tells each event's access key, so a key for each call ties the two together.
	request.Header.Set("Authorization", "Credential="+strconv.Itoa(call)+"/")
	response, err := n.transport.RoundTrip(request)
	if err == nil && lateBy > 0 && !retry.Sleep(request.Context(), lateBy) {
		err = request.Context().Err()
	}

	n.mu.Lock()
	defer n.mu.Unlock()
	record := &n.history.Calls[call]
	record.To = n.now()
	switch {
	case n.crashed():
		return nil, errCrashed
	case err != nil:
		return nil, err
	case response.StatusCode != http.StatusOK:
		record.Read = record.To
	case !n.faults[call].EmptyBody:
		response.Body = watchedBody{response.Body, n.process, call}
	}
	return response, nil
}

func (n network) begin(action string) (call int, lateBy time.Duration, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.crashed() {
		return 0, 0, errCrashed
	}
	chosen := n.chooseFault(action)
	if chosen.effect == check.Late {
		lateBy = n.random.upTo(8 * time.Second)
	}
	n.faults = append(n.faults, chosen.Fault)
	n.history.Calls = append(n.history.Calls, check.Call{
		Span: check.Span{From: n.now()}, Process: n.number, Action: action, Fault: chosen.name, Effect: chosen.effect,
	})
	return len(n.faults) - 1, lateBy, nil
}

// intercept gives a call that has reached the server the fault that was chosen for it.
func (w *world) intercept(c localsqs.Call) localsqs.Fault {
	call := callNumber(c.AccessKeyID)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, id := range c.MessageIDs {
		w.history.Calls[call].Messages = append(w.history.Calls[call].Messages, w.numbers[id])
	}
	return w.faults[call]
}

func callNumber(accessKeyID string) int {
	if call, err := strconv.Atoi(accessKeyID); err == nil {
		return call
	}
	return -1
}

// A watchedBody notes when it has been read to its end.
type watchedBody struct {
	io.ReadCloser
	process *process
	call    int
}

func (b watchedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if err == io.EOF {
		b.process.note(func(*check.Process) { b.process.history.Calls[b.call].Read = b.process.now() })
	}
	return n, err
}

// A session is temporary credentials, which can always be renewed.
type session struct {
	mu       sync.Mutex
	renewals int
}

func (s *session) Retrieve(context.Context) (aws.Credentials, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return aws.Credentials{AccessKeyID: strconv.Itoa(s.renewals)}, nil
}

func (s *session) Invalidate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.renewals++
}

// noSigner saves the time of signatures that the server would not check.
type noSigner struct{}

func (noSigner) SignHTTP(context.Context, aws.Credentials, *http.Request, string, string, string, time.Time, ...func(*v4.SignerOptions)) error {
	return nil
}
