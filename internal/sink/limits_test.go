package sink_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

// series names the documents PREFIX000 and up.
func series(prefix string, n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("%s%03d", prefix, i)
	}
	return strings.Join(names, " ")
}

// rejectEach has the stage reject the documents whose names begin with X, as a whole batch or one by one.
func (s *stage) rejectEach(partial bool) {
	s.traits.Partial, s.traits.Writers = partial, 8
	s.write = func(batch *sink.Batch) error {
		for _, r := range batch.Records {
			if rejection := (&reject.Error{Status: 400, Detail: "unknown tenant"}); r.Document[0] == 'X' {
				if !partial {
					return rejection
				}
				r.Fail(rejection)
			}
		}
		return nil
	}
}

func (s *stage) add(t *testing.T, layer *sink.Batcher, names string) {
	t.Helper()
	if err := layer.Write(t.Context(), s.items(names)); err != nil {
		t.Fatal(err)
	}
	layer.Flush()
	s.after(t, 0, nil)
}

func TestConsecutiveRejections(t *testing.T) {
	for _, c := range []struct{ partial, letters bool }{{false, false}, {false, true}, {true, false}, {true, true}} {
		run := func(name string, test func(t *testing.T, s *stage, options sink.Options, rejected func() int)) {
			inBubble(t, fmt.Sprintf("%s %+v", name, c), func(t *testing.T, s *stage) {
				options := sink.Options{MaxConsecutiveRejections: 10}
				if s.rejectEach(c.partial); c.letters {
					options.DeadLetters = deadLetters{s}
				}
				test(t, s, options, func() int { return len(s.named("buried", "declined")) })
			})
		}
		run("end a run that accepted nothing", func(t *testing.T, s *stage, options sink.Options, rejected func() int) {
			layer := s.start(t, options, series("X", 300))
			for i := range 7 {
				_ = layer.Write(t.Context(), s.items(series(fmt.Sprint("X", i), 300))) // refused once the sink has ended
			}
			<-layer.Done()
			if err := fmt.Sprint(layer.Close(t.Context())); !strings.Contains(err, "10 messages in a row") || !strings.Contains(err, "status 400: unknown tenant") {
				t.Errorf("Close gave %s", err)
			}
			if settled := len(s.named("committed", "declined")); rejected() != 10 || settled != 10 {
				t.Errorf("%d were rejected and %d settled, want 10", rejected(), settled)
			}
		})
		run("slow down after an acceptance, until the next", func(t *testing.T, s *stage, options sink.Options, rejected func() int) {
			layer := s.start(t, options, "A1")
			s.after(t, time.Second, map[string]string{"committed": "A1"})
			s.add(t, layer, series("X", 200))
			s.after(t, 30*time.Second, nil)
			before := rejected()
			if before < 30 || before > 45 || layer.LastError() == nil {
				t.Errorf("%d were rejected in 30 seconds, and Trouble is %v", before, layer.LastError())
			}
			s.mu.Lock()
			s.write = func(*sink.Batch) error { return nil }
			s.mu.Unlock()
			s.after(t, time.Second, nil)
			if stored := len(s.named("stored")); rejected() != before || stored != 201-before || layer.LastError() != nil {
				t.Errorf("after the fix, %d are rejected and %d stored, and Trouble is %v", rejected(), stored, layer.LastError())
			}
		})
		run("spare a few bad documents that come again and again", func(t *testing.T, s *stage, options sink.Options, _ func() int) {
			layer := s.start(t, options, series("X", 9))
			for range 20 {
				s.add(t, layer, series("X", 9))
			}
			s.add(t, layer, "A1")
			s.after(t, 0, map[string]string{"stored": "A1"})
		})
	}
	inBubble(t, "do not count beside an accepted document", func(t *testing.T, s *stage) {
		s.rejectEach(true)
		s.start(t, sink.Options{MaxConsecutiveRejections: 10}, series("X", 50)+" A1")
		s.after(t, time.Second, map[string]string{"stored": "A1", "declined": series("X", 50)})
	})
	inBubble(t, "do not include what max_retries gave up", func(t *testing.T, s *stage) {
		s.write = func(*sink.Batch) error { return errAway }
		s.start(t, sink.Options{MaxConsecutiveRejections: 10, MaxRetries: new(0)}, series("A", 50))
		s.after(t, time.Minute, map[string]string{"declined": series("A", 50)})
	})
}

// A slowStage takes a second for each document, and answers 504 after a gateway's limit if there is one.
type slowStage struct {
	*stage
	gateway   time.Duration
	recovered time.Time
}

func (s slowStage) Write(ctx context.Context, batch *sink.Batch) error {
	takes := min(time.Duration(len(batch.Records))*time.Second, time.Until(s.recovered))
	if s.gateway > 0 && takes > s.gateway {
		time.Sleep(s.gateway)
		return sink.GatewayTimeout(errAway)
	}
	if !retry.Sleep(ctx, takes) {
		return ctx.Err()
	}
	return s.stage.Write(ctx, batch)
}

type slowLetters struct{ deadLetters }

func (s slowLetters) Write(ctx context.Context, letters []sink.Letter) error {
	if !retry.Sleep(ctx, time.Duration(len(letters))*time.Second) {
		return ctx.Err()
	}
	return s.deadLetters.Write(ctx, letters)
}

func TestTimeouts(t *testing.T) {
	for name, c := range map[string]struct {
		timeout, gateway time.Duration
		want             string
	}{
		"of our own":   {timeout: 20 * time.Second, want: "a write of 100 documents (500 bytes) timed out after 20s, and smaller batches follow: if the sink needs longer, raise sink.write_timeout"},
		"of a gateway": {gateway: 20 * time.Second, want: "a write of 100 documents (500 bytes) timed out at the server after 20s"},
	} {
		inBubble(t, name+" shrink batches until the sink recovers", func(t *testing.T, s *stage) {
			layer := sink.New(slowStage{s, c.gateway, time.Now().Add(time.Hour)}, sink.Options{WriteTimeout: c.timeout})
			defer func() { _ = layer.Close(t.Context()) }()
			s.add(t, layer, series("a", 100))
			if s.after(t, 21*time.Second, nil); !strings.Contains(fmt.Sprint(layer.LastError()), c.want) {
				t.Errorf("Trouble is %v", layer.LastError())
			}
			s.after(t, 5*time.Minute, map[string]string{"stored": series("a", 100)})

			s.add(t, layer, series("b", 100)) // no time is left for another timeout
			s.after(t, 101*time.Second, map[string]string{"stored": series("a", 100) + " " + series("b", 100)})

			s.after(t, time.Hour, nil)
			s.add(t, layer, series("c", 100))
			s.add(t, layer, series("d", 90))
			if last := s.batches[len(s.batches)-1]; last != series("d", 90) {
				t.Errorf("batches did not grow again: the last is %q", last)
			}
		})
	}
	inBubble(t, "shrink a write of dead letters", func(t *testing.T, s *stage) {
		s.rejectEach(true)
		s.start(t, sink.Options{DeadLetters: slowLetters{deadLetters{s}}}, series("X", 150))
		s.after(t, 10*time.Minute, map[string]string{"buried": series("X", 150), "committed": series("X", 150)})
	})
}

type reasons chan string

func (r reasons) Write(_ context.Context, letters []sink.Letter) error {
	r <- letters[0].Reason
	return nil
}

func TestTheDeadLetterOfAFailedWriteHasTheWholeAnswer(t *testing.T) {
	s, written := newStage(), make(reasons, 1)
	s.write = func(*sink.Batch) error { return sink.WithAnswer(errors.New("500"), "cannot take A1") }
	s.start(t, sink.Options{DeadLetters: written, MaxRetries: new(0)}, "A1").Flush()
	if got, want := <-written, "max_retries (0) is used up: 500; the answer was: cannot take A1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
