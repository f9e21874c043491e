package sink

import (
	"context"
	"errors"
	"strings"
	"testing"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/reject"
	"source-sqs/internal/stage"
)

func TestAUsersKeyIsTheWholeID(t *testing.T) {
	r := Record{QueueURL: "https://sqs.example.com/1/orders", Key: "m/3"}
	for key, want := range map[string]string{"": "orders/m/3", "a/b": "a/b", strings.Repeat("k", 512): strings.Repeat("k", 512)} {
		if r.UserKey = key; r.ID() != want {
			t.Errorf("the key %q gives the ID %q, want %q", key, r.ID(), want)
		}
	}
	if r.UserKey = strings.Repeat("k", 513); len(r.ID()) != 64 {
		t.Errorf("a long key gives the ID %q, want a hash", r.ID())
	}
}

// steppedLetters hands each write to the test, and waits for its result.
type steppedLetters struct {
	writes  chan []Letter
	results chan error
}

func (s steppedLetters) Write(_ context.Context, letters []Letter) error {
	s.writes <- letters
	return <-s.results
}

type outcomeReceipt chan error

func (r outcomeReceipt) Commit()           { r <- nil }
func (r outcomeReceipt) Decline(err error) { r <- err }

func TestAStagesRejectionIsRetriedAndCounted(t *testing.T) {
	store, outcome := steppedLetters{make(chan []Letter), make(chan error)}, make(outcomeReceipt, 1)
	rejects := NewRejects(Options{DeadLetters: store})
	defer func() { _ = rejects.Close(t.Context()) }()

	message := &document.Message{ID: "m", Body: []byte("body"), GroupID: "g", SequenceNumber: "7"}
	if err := rejects.Write(t.Context(), []capture.Item{{
		QueueURL: "orders.fifo", Group: "g", Document: []byte(`{}`), Message: message, Meta: stage.Meta{Part: 2, HasPart: true}, Receipt: outcome,
		Rejection: &reject.Error{Stage: "split", Reason: "why", Detail: "more"},
	}}); err != nil {
		t.Fatal(err)
	}
	clear(message.Body) // the engine reuses it

	<-store.writes
	store.results <- errors.New("disk full")
	l := (<-store.writes)[0]
	if rejects.LastError() == nil || len(outcome) > 0 {
		t.Errorf("after a failed write the error is %v, and %d items are settled", rejects.LastError(), len(outcome))
	}
	store.results <- nil
	if err := <-outcome; err != nil || rejects.LastError() != nil || rejects.DeadLetteredBy("") != 1 {
		t.Errorf("outcome %v, error %v, %d dead letters", err, rejects.LastError(), rejects.DeadLetteredBy(""))
	}
	if l.Stage != "split" || l.Reason != "why" || l.Detail != "more" || l.ID != "orders.fifo/g/7/2" || string(l.Original.Body) != "body" {
		t.Errorf("the letter is %+v", l)
	}
}
