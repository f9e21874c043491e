package send

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/dsm"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/logging"
	"source-sqs/internal/sqs/sqsmodel"
)

const roundTrip = 25 * time.Millisecond

type rig struct {
	*localsqs.Server
	t   testing.TB
	url string
}

func newRig(t testing.TB, queue string, attributes map[string]string) rig {
	server := localsqs.New(localsqs.Options{Latency: roundTrip})
	t.Cleanup(server.Close)
	return rig{server, t, must(server.CreateQueue(queue, attributes))}
}

func (r rig) send(ctx context.Context, flags Flags, from io.Reader) (Report, error) {
	in := must(NewTemplate(flags, sqsmodel.IsFIFO(r.url))).Lines(from)
	if lineErrs := in.Check(ctx); len(lineErrs) > 0 {
		return NothingSent(), lineErrs[0]
	}
	return New(r.Client(), r.url, dsm.New(dsm.Options{}), logging.New(io.Discard, "", "")).Send(ctx, in)
}

func (r rig) file(text string) *os.File {
	path := filepath.Join(r.t.TempDir(), "messages")
	must(0, os.WriteFile(path, []byte(text), 0o600))
	file := must(os.Open(path))
	r.t.Cleanup(func() { _ = file.Close() })
	return file
}

// bodies empties the queue.
func (r rig) bodies() (bodies []string) {
	client, ctx := r.Client(), r.t.Context()
	for r.Depth(r.url).Visible > 0 {
		var entries []types.DeleteMessageBatchRequestEntry
		for _, m := range must(client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: &r.url, MaxNumberOfMessages: 10})).Messages {
			bodies, entries = append(bodies, *m.Body), append(entries, types.DeleteMessageBatchRequestEntry{Id: m.MessageId, ReceiptHandle: m.ReceiptHandle})
		}
		must(client.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: &r.url, Entries: entries}))
	}
	return bodies
}

const numberedLine = `{"n":%d,"g":%d}`

func numbered(lines, groups int) string {
	var text strings.Builder
	for n := 1; n <= lines; n++ {
		fmt.Fprintf(&text, numberedLine+"\n", n, n%groups)
	}
	return text.String()
}

func (r Ranges) has(n int) bool {
	return slices.ContainsFunc(r, func(s span) bool { return s.first <= n && (n <= s.last || s.last == 0) })
}

func wantReport(t *testing.T, r Report, want string) {
	t.Helper()
	if got := fmt.Sprintf("sent %s; not %s; unknown %s; repeated %s", r.SentLines, r.NotSentLines, r.UnknownLines, r.RepeatedLines); got != want {
		t.Errorf("the report is %q, want %q", got, want)
	}
}

func TestBatchesAreFull(t *testing.T) {
	for _, c := range []struct {
		queue, file string
		flags       Flags
		calls       int
	}{
		{"small", numbered(1001, 1), Flags{}, 101},
		{"large", strings.Repeat(strings.Repeat("x", 300<<10)+"\n", 9), Flags{}, 3},
		{"tenant", numbered(100, 1), Flags{Group: "one"}, 10},
		{"many.fifo", numbered(200, 20), Flags{GroupFrom: "/g"}, 20},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, c.queue, nil)
			report := must(r.send(t.Context(), c.flags, r.file(c.file)))
			lines, calls := strings.Count(c.file, "\n"), r.Requests()
			if report.Sent != lines || r.Depth(r.url).Visible != lines || calls["SendMessageBatch"] != c.calls || len(calls) != 1 {
				t.Errorf("%s: sent %d of %d in %v, want %d calls", c.queue, report.Sent, lines, calls, c.calls)
			}
		})
	}
}

func TestASlowPipeIsSentAsItComesUpToItsFirstFlaw(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "q", nil)
		from, to := io.Pipe()
		go func() {
			defer func() { _ = to.Close() }()
			for i, text := range []string{"one\r", "\n\nb\n"} {
				must(io.WriteString(to, text))
				if time.Sleep(time.Second); r.Depth(r.url).Visible != i+1 {
					t.Errorf("%q was held back", text)
				}
			}
			must(io.WriteString(to, "c\n\x01\nd\n"))
		}()
		report, err := r.send(t.Context(), Flags{}, from)
		wantReport(t, report, "sent 1-4; not 5-end; unknown ; repeated ")
		if got := r.bodies(); err == nil || len(got) != 3 {
			t.Errorf("the queue got %q, with the error %v", got, err)
		}
	})
}

func TestReadingWaitsForSQS(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "q", nil)
		r.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{Error: "RequestThrottled"} })
		from := strings.NewReader(strings.Repeat("x\n", 1_000_000))
		report, err := r.send(t.Context(), Flags{}, from)
		wantReport(t, report, "sent ; not 1-end; unknown ; repeated ")
		if read := from.Size() - int64(from.Len()); read > readBuffer || err == nil || !strings.Contains(err.Error(), "gave up after") {
			t.Errorf("read %d bytes, and ended with %v", read, err)
		}
	})
}

func TestWhatEachFaultLeaves(t *testing.T) {
	for _, c := range []struct {
		fault localsqs.Fault
		calls int32 // that meet it
		want  string
	}{
		{localsqs.Fault{Error: "AccessDenied"}, 1, "sent ; not 1-3; unknown ; repeated "},
		{localsqs.Fault{Error: "KmsThrottled"}, 3, "sent 1-3; not ; unknown ; repeated "},
		{localsqs.Fault{Error: "BatchRequestTooLong"}, 1, "sent 1-3; not ; unknown ; repeated "},
		{localsqs.Fault{FailEntries: []int{1}}, 1, "sent 1-3; not ; unknown ; repeated "},
		{localsqs.Fault{FailEntries: []int{0}}, 1000, "sent 2-3; not 1; unknown ; repeated "},
		{localsqs.Fault{DropResponse: true}, 1, "sent 1-3; not ; unknown ; repeated 1-3"},
		{localsqs.Fault{HangResponse: true}, 1000, "sent ; not ; unknown 1-3; repeated "},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, "q", nil)
			var calls atomic.Int32
			r.Intercept(func(localsqs.Call) (none localsqs.Fault) {
				if calls.Add(1) > c.calls {
					return none
				}
				return c.fault
			})
			report, err := r.send(t.Context(), Flags{}, r.file(numbered(3, 1)))
			if wantReport(t, report, c.want); (err == nil) != (report.Sent == 3) {
				t.Errorf("%+v sent %d, with the error %v", c.fault, report.Sent, err)
			}
		})
	}
}

func TestARefusalHoldsBackItsGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "q.fifo", map[string]string{"MaximumMessageSize": "1024"})
		report, err := r.send(t.Context(), Flags{Group: "g"}, r.file("a\n\nb\n"+strings.Repeat("c", 1025)+"\nd\n"))
		wantReport(t, report, "sent 1-3; not 4-5; unknown ; repeated ")
		if got := r.bodies(); !slices.Equal(got, []string{"a", "b"}) || err == nil || !strings.HasPrefix(err.Error(), "line 4: ") {
			t.Errorf("the queue got %q, with the error %v", got, err)
		}
	})
}

func TestDeduplication(t *testing.T) {
	const file = `{"id":1}` + "\n" + `{"id":1}` + "\n" + `{"id":1,"again":true}`
	for _, c := range []struct {
		flags Flags
		want  int // after two runs
		err   error
	}{
		{Flags{Group: "g"}, 6, nil},
		{Flags{Group: "g", DedupContent: true}, 2, nil},
		{Flags{Group: "g", DedupFrom: "/id"}, 1, nil},
		{Flags{Group: "g", DedupID: "one"}, 0, ErrSeveral},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, "q.fifo", map[string]string{"ContentBasedDeduplication": "true"})
			for range 2 {
				if _, err := r.send(t.Context(), c.flags, strings.NewReader(file)); !errors.Is(err, c.err) {
					t.Error(err)
				}
			}
			if got := r.Depth(r.url).Visible; got != c.want {
				t.Errorf("%+v left %d messages, want %d", c.flags, got, c.want)
			}
		})
	}
}

func TestTheReportAndTheOrderHoldThroughFaultsAndInterrupts(t *testing.T) {
	const lines = 150
	faults := []localsqs.Fault{
		{FailEntries: []int{0, 3}},
		{DropResponse: true},
		{DropRequest: true},
		{CutResponse: true},
		{EmptyBody: true},
		{Error: "503"},
		{Error: "RequestThrottled"},
		{HangResponse: true},
	}
	for seed := range uint64(40) {
		synctest.Test(t, func(t *testing.T) {
			random, fifo := rand.New(rand.NewPCG(seed, 0)), seed%2 == 0
			r := newRig(t, map[bool]string{true: "q.fifo", false: "q"}[fifo], nil)
			file := r.file(numbered(lines, 1+random.IntN(30)))
			ctx, cancel := context.WithTimeout(t.Context(), roundTrip<<random.IntN(16))
			defer cancel()
			var mu sync.Mutex
			r.Intercept(func(localsqs.Call) (none localsqs.Fault) {
				mu.Lock()
				defer mu.Unlock()
				if i := random.IntN(3 * len(faults)); i < len(faults) {
					return faults[i]
				}
				return none
			})
			report, err := r.send(ctx, Flags{GroupFrom: "/g"}, file)
			r.Intercept(nil)

			copies, latest := map[int]int{}, map[int]int{}
			for _, body := range r.bodies() {
				var n, group int
				must(fmt.Sscanf(body, numberedLine, &n, &group))
				if fifo && n <= latest[group] {
					t.Errorf("seed %d: line %d follows %d", seed, n, latest[group])
				}
				copies[n], latest[group] = copies[n]+1, n
			}
			for n := 1; n <= lines; n++ {
				sent, unsent, unknown := report.SentLines.has(n), report.NotSentLines.has(n), report.UnknownLines.has(n)
				if given(sent, unsent, unknown) != 1 || err == nil && !sent || unsent && copies[n] > 0 ||
					sent && (copies[n] == 0 || copies[n] > 1 && !report.RepeatedLines.has(n)) {
					t.Fatalf("seed %d: line %d has %d copies after %+v and %v", seed, n, copies[n], report, err)
				}
			}
		})
	}
}
