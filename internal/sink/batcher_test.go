package sink_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/smithy-go"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

var errAway = errors.New("away")

// A stage is a destination and a dead-letter store that fail as a test says, and
// a log of what became of each document. A document is just its name, such as
// "a1", whose letter is its FIFO group; an upper-case one has none.
type stage struct {
	traits     sink.Traits
	write      func(*sink.Batch) error
	deadLetter func() error

	mu      sync.Mutex
	batches []string
	events  []string
}

func newStage() *stage {
	return &stage{
		traits:     sink.Traits{Kind: "test", FlushBytes: 1000, FlushAge: time.Second, Writers: 2},
		write:      func(*sink.Batch) error { return nil },
		deadLetter: func() error { return nil },
	}
}

func (s *stage) Traits() sink.Traits         { return s.traits }
func (s *stage) Check(context.Context) error { return nil }
func (s *stage) Close() error                { return nil }

func (s *stage) Write(_ context.Context, batch *sink.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batches = append(s.batches, strings.Join(strings.Fields(string(batch.Lines())), " "))
	err := s.write(batch)
	for _, r := range batch.Records {
		if err == nil && r.Failure() == nil {
			s.events = append(s.events, "stored "+string(r.Document))
		}
	}
	return err
}

type deadLetters struct{ *stage }

func (d deadLetters) Write(_ context.Context, letters []sink.Letter) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	err := d.deadLetter()
	for _, letter := range letters {
		if err == nil {
			d.events = append(d.events, "buried "+string(letter.Document))
		}
	}
	return err
}

type receipt struct {
	*stage
	name string
}

func (r receipt) Commit()       { r.note("committed") }
func (r receipt) Decline(error) { r.note("declined") }

func (r receipt) note(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, what+" "+r.name)
}

func (s *stage) items(names string) (items []capture.Item) {
	for name := range strings.FieldsSeq(names) {
		item := capture.Item{QueueURL: "https://sqs/1/q", Document: []byte(name), Message: &document.Message{ID: name}, Receipt: receipt{s, name}}
		if name[0] >= 'a' {
			item.Group = name[:1]
		}
		items = append(items, item)
	}
	return items
}

// start writes the documents, and has the sink closed when the test ends.
func (s *stage) start(t *testing.T, options sink.Options, names string) *sink.Batcher {
	t.Helper()
	layer := sink.New(s, options)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = layer.Close(ctx)
	})
	if err := layer.Write(t.Context(), s.items(names)); err != nil {
		t.Fatal(err)
	}
	return layer
}

// after lets time pass, and checks which documents have met each fate.
func (s *stage) after(t *testing.T, d time.Duration, fates map[string]string) {
	t.Helper()
	time.Sleep(d)
	synctest.Wait()
	for fate, want := range fates {
		if got := strings.Join(s.named(fate), " "); got != want {
			t.Errorf("%s: %q, want %q; batches: %q", fate, got, want, s.batches)
		}
	}
}

func (s *stage) named(fates ...string) (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, event := range s.events {
		if fate, name, _ := strings.Cut(event, " "); slices.Contains(fates, fate) {
			names = append(names, name)
		}
	}
	return names
}

func blaming(name string) func(*sink.Batch) error {
	return func(batch *sink.Batch) error {
		if slices.Contains(strings.Fields(string(batch.Lines())), name) {
			return &reject.Error{Status: 400, Detail: "no"}
		}
		return nil
	}
}

func inBubble(t *testing.T, name string, test func(*testing.T, *stage)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, newStage()) }) })
}

func TestABatchIsWritten(t *testing.T) {
	inBubble(t, "at its age", func(t *testing.T, s *stage) {
		s.start(t, sink.Options{}, "A1 A2")
		s.after(t, 999*time.Millisecond, map[string]string{"committed": ""})
		s.after(t, time.Millisecond, map[string]string{"committed": "A1 A2"})
	})
	inBubble(t, "at its size", func(t *testing.T, s *stage) {
		s.start(t, sink.Options{FlushBytes: 6}, "A1 A2")
		s.after(t, 0, map[string]string{"committed": "A1 A2"})
	})
	inBubble(t, "on a flush", func(t *testing.T, s *stage) {
		s.start(t, sink.Options{}, "A1").Flush()
		s.after(t, 0, map[string]string{"committed": "A1"})
	})
	inBubble(t, "soon if a FIFO group waits for it and its age is short", func(t *testing.T, s *stage) {
		s.traits.FlushAge = 200 * time.Millisecond
		s.start(t, sink.Options{}, "A1 a1")
		s.after(t, 10*time.Millisecond, map[string]string{"committed": "A1 a1"})
	})
	inBubble(t, "on a close", func(t *testing.T, s *stage) {
		if err := s.start(t, sink.Options{}, "A1").Close(t.Context()); err != nil {
			t.Error(err)
		}
		s.after(t, 0, map[string]string{"committed": "A1"})
	})
}

func TestFailures(t *testing.T) {
	inBubble(t, "an outage blames no document", func(t *testing.T, s *stage) {
		end := time.Now().Add(time.Hour)
		s.write = func(*sink.Batch) error {
			if time.Now().Before(end) {
				return sink.Permanent(errAway)
			}
			return nil
		}
		layer := s.start(t, sink.Options{DeadLetters: deadLetters{s}}, "A1 A2")
		s.after(t, 59*time.Minute, map[string]string{"committed": "", "declined": ""})
		if !errors.Is(layer.LastError(), errAway) {
			t.Errorf("Trouble is %v", layer.LastError())
		}
		s.after(t, 2*time.Minute, map[string]string{"committed": "A1 A2", "buried": ""})
		if layer.LastError() != nil {
			t.Errorf("Trouble is still %v", layer.LastError())
		}
	})
	inBubble(t, "a first write stands in for a check", func(t *testing.T, s *stage) {
		s.traits.UncheckedWrites, s.write = true, func(*sink.Batch) error { return sink.Permanent(errAway) }
		layer := s.start(t, sink.Options{DeadLetters: deadLetters{s}, MaxRetries: new(0)}, "A1")
		<-layer.Done()
		if err := layer.Close(t.Context()); !errors.Is(err, errAway) {
			t.Errorf("Close gave %v", err)
		}
		s.after(t, 0, map[string]string{"committed": "", "buried": ""})
	})
	inBubble(t, "a pause that was asked for is kept", func(t *testing.T, s *stage) {
		s.write = func(*sink.Batch) error {
			if len(s.batches) == 1 {
				return sink.RetryAfter(errAway, time.Minute)
			}
			return nil
		}
		s.start(t, sink.Options{}, "A1").Flush()
		s.after(t, 59*time.Second, map[string]string{"committed": ""})
		s.after(t, time.Second, map[string]string{"committed": "A1"})
	})
	inBubble(t, "max_retries dead-letters only what is unwritten", func(t *testing.T, s *stage) {
		s.write = func(batch *sink.Batch) error { batch.Records[0].Fail(errAway); return nil }
		layer := s.start(t, sink.Options{DeadLetters: deadLetters{s}, MaxRetries: new(2)}, "A1 A2")
		s.after(t, time.Minute, map[string]string{"stored": "A2", "buried": "A1", "committed": "A2 A1"})
		if want := []string{"A1 A2", "A1", "A1"}; !slices.Equal(s.batches, want) || layer.DeadLetteredBy("") != 1 {
			t.Errorf("batches %q, want %q, and one dead letter", s.batches, want)
		}
	})
	for name, failure := range map[string]error{
		"a permanent failure": sink.Permanent(errAway),
		"a refused sign-in":   sink.NotSignedIn(errAway),
		"expired AWS keys":    awserr.AsTransient(&smithy.GenericAPIError{Code: "ExpiredToken"}),
		"missing AWS keys":    &awserr.CredentialsError{Err: errAway},
	} {
		inBubble(t, name+" uses up no retries", func(t *testing.T, s *stage) {
			end, later := time.Now().Add(time.Hour), []error{errAway, nil}
			s.write = func(batch *sink.Batch) (err error) {
				if _, possible := batch.Records[0].MayBeStoredSince(); len(s.batches) > 1 && !possible {
					t.Error("a retry is not checked for duplicates")
				}
				if time.Now().Before(end) {
					return failure
				}
				err, later = later[0], later[1:]
				return err
			}
			items := s.items("A1")
			items[0].Message.SentAt = time.Now()
			_ = s.start(t, sink.Options{DeadLetters: deadLetters{s}, MaxRetries: new(1)}, "").Write(t.Context(), items)
			s.after(t, 2*time.Hour, map[string]string{"stored": "A1", "buried": ""})
		})
	}
	inBubble(t, "an uncertain failure uses up retries", func(t *testing.T, s *stage) {
		s.write = func(*sink.Batch) error { return sink.Uncertain(sink.Permanent(errAway)) }
		s.start(t, sink.Options{DeadLetters: deadLetters{s}, MaxRetries: new(1)}, "A1")
		s.after(t, time.Minute, map[string]string{"buried": "A1"})
	})
	inBubble(t, "an outage is trouble even if retries are used up", func(t *testing.T, s *stage) {
		s.write = func(*sink.Batch) error { return sink.RetryAfter(errAway, time.Minute) }
		s.traits.Writers = 1
		layer := s.start(t, sink.Options{DeadLetters: deadLetters{s}, MaxRetries: new(0), FlushBytes: 1}, "A1")
		_ = layer.Write(t.Context(), s.items("A2"))
		s.after(t, 59*time.Second, map[string]string{"buried": "A1"})
		if !errors.Is(layer.LastError(), errAway) {
			t.Errorf("Trouble is %v", layer.LastError())
		}
	})
	inBubble(t, "with no dead letters a rejection holds back its group", func(t *testing.T, s *stage) {
		s.write = blaming("a2")
		s.start(t, sink.Options{}, "a1 b1 a2 b2 a3 b3 A1")
		s.after(t, time.Minute, map[string]string{"stored": "a1 b1 b2 b3 A1", "declined": "a2 a3"})
	})
	inBubble(t, "nothing passes a dead letter that cannot be written", func(t *testing.T, s *stage) {
		end := time.Now().Add(time.Hour)
		s.write, s.deadLetter = blaming("a2"), func() error {
			if time.Now().Before(end) {
				return errAway
			}
			return nil
		}
		s.start(t, sink.Options{DeadLetters: deadLetters{s}}, "a1 a2 a3")
		s.after(t, 59*time.Minute, map[string]string{"committed": "a1", "stored": "a1"})
		s.after(t, 2*time.Minute, map[string]string{"committed": "a1 a2 a3", "buried": "a2"})
	})
	inBubble(t, "a sink that is behind holds up its callers", func(t *testing.T, s *stage) {
		s.write = func(*sink.Batch) error { return errAway }
		layer := s.start(t, sink.Options{FlushBytes: 1}, "A1")
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		taken := 1
		for taken < 100 && layer.Write(ctx, s.items("A2")) == nil {
			taken++
		}
		if want := s.traits.Writers + 1; taken != want {
			t.Errorf("it took %d loads, want %d", taken, want)
		}
	})
}

func TestGroupsStayInOrderWhateverFails(t *testing.T) {
	for seed := range uint64(300) {
		inBubble(t, fmt.Sprint(seed), func(t *testing.T, s *stage) {
			random := rand.New(rand.NewPCG(seed, 0))
			s.traits.Partial, s.traits.MaxRecords, s.traits.MaxBytes = seed%2 == 0, random.IntN(8), random.IntN(40)
			failure := func() error {
				return []error{errAway, errAway, &reject.Error{}, nil}[min(3, random.IntN(12))]
			}
			s.write = func(batch *sink.Batch) error {
				for _, r := range batch.Records {
					if s.traits.Partial {
						r.Fail(failure())
					}
				}
				return failure()
			}
			var options sink.Options
			if seed%3 > 0 {
				s.deadLetter, options.DeadLetters = failure, deadLetters{s}
			}
			if seed%5 == 0 {
				options.MaxRetries = new(1)
			}
			var names []string
			for i := range 30 {
				names = append(names, fmt.Sprintf("%c%02d", "abcA"[random.IntN(4)], i))
			}
			s.start(t, options, strings.Join(names, " "))
			s.after(t, time.Hour, nil)

			durable, settled := s.named("stored", "buried"), s.named("committed", "declined")
			if !sameSet(settled, names) || !sameSet(durable, s.named("committed")) {
				t.Fatalf("not each settled once, and committed if durable: %q", s.events)
			}
			for _, group := range "abc" {
				outside := func(name string) bool { return rune(name[0]) != group }
				got, all := slices.DeleteFunc(slices.Clone(durable), outside), slices.DeleteFunc(slices.Clone(names), outside)
				if !slices.Equal(got, all[:len(got)]) {
					t.Errorf("group %c became durable as %q, of %q", group, got, all)
				}
			}
		})
	}
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func TestALongIDIsHashed(t *testing.T) {
	id := func(key string) string { return (&sink.Record{QueueURL: "https://sqs/1/q", Key: key}).ID() }
	fits := strings.Repeat("é", 255)
	if got := id(fits); got != "q/"+fits {
		t.Errorf("an ID of 512 bytes became %q", got)
	}
	if a, b := id(fits+"a"), id(fits+"b"); a == b || len(a) > 512 {
		t.Errorf("longer IDs became %q and %q", a, b)
	}
}
