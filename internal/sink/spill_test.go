package sink

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/reject"
)

const spilledCount = 300

// numbered is a document of about 50 KB that only that number gives.
func numbered(n string) []byte { return bytes.Repeat([]byte(n+","), 50_000/(len(n)+1)) }

func numberedItem(n int) []capture.Item {
	id := strconv.Itoa(n)
	return []capture.Item{{Document: numbered(id), Message: &document.Message{ID: id}, Receipt: unheeded{}}}
}

type unheeded struct{}

func (unheeded) Commit()       {}
func (unheeded) Decline(error) {}

func TestAnyRecordsOfASpilledBatchAreReadBack(t *testing.T) {
	for _, diskFullAt := range []int{100, spilledCount} {
		batch, traits := new(pendingBatch), &Traits{Spills: true, FlushBytes: 32 << 20}
		for n := range spilledCount {
			batch.spill.failed = n >= diskFullAt
			batch.add(numberedItem(n), traits)
		}
		if held := cap(batch.lines); diskFullAt == spilledCount && held > 2*spillBytes {
			t.Errorf("the batch holds %d bytes", held)
		}
		all, random := batch.seal(), rand.New(rand.NewPCG(1, 1))
		for _, leftOut := range []float64{0, 0.3, 0.9} {
			var got []*Record
			want := slices.DeleteFunc(slices.Clone(all), func(*Record) bool { return random.Float64() < leftOut })
			if err := WithDocuments(want, func(run []*Record) error {
				for _, r := range run {
					if got = append(got, r); !bytes.Equal(r.Document, numbered(r.MessageID)) {
						t.Errorf("record %s has the document %.20q", r.MessageID, r.Document)
					}
				}
				return nil
			}); err != nil || !slices.Equal(got, want) {
				t.Errorf("read %d of %d records: %v", len(got), len(want), err)
			}
		}
		batch.spill.discard()
	}
}

// A spilling is a destination whose batches spill.
type spilling func(*Batch) error

func (spilling) Traits() Traits {
	return Traits{Spills: true, FlushBytes: 32 << 20, FlushAge: longFlushAge}
}
func (spilling) Check(context.Context) error                   { return nil }
func (spilling) Close() error                                  { return nil }
func (s spilling) Write(_ context.Context, batch *Batch) error { return s(batch) }

type keptLetters []Letter

func (k *keptLetters) Write(_ context.Context, letters []Letter) error {
	*k = append(*k, letters...)
	return nil
}

func TestDeadLettersOfASpilledBatchAreWhole(t *testing.T) {
	for name, c := range map[string]struct {
		write spilling
		want  int
	}{
		"rejected":          {func(*Batch) error { return reject.New("no") }, spilledCount},
		"retries exhausted": {func(*Batch) error { return errors.New("away") }, spilledCount},
		"unreadable": {func(batch *Batch) error {
			if s := batch.Records[0].spill; s != nil {
				s.discard()
			}
			return reject.New("no")
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var letters keptLetters
				s := New(c.write, Options{DeadLetters: &letters, MaxRetries: new(1)})
				for n := range spilledCount {
					if err := s.Write(t.Context(), numberedItem(n)); err != nil {
						t.Fatal(err)
					}
				}
				ctx, cancel := context.WithTimeout(t.Context(), defaultWriteTimeout)
				defer cancel()
				if err := s.Close(ctx); err != nil || len(letters) != c.want {
					t.Fatalf("there are %d dead letters: %v", len(letters), err)
				}
				for n, letter := range letters {
					if !bytes.Equal(letter.Document, numbered(strconv.Itoa(n))) {
						t.Errorf("dead letter %d has the document %.20q", n, letter.Document)
					}
				}
			})
		})
	}
}
