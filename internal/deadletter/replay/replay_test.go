package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"source-sqs/document"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/jq"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fanout"
	"source-sqs/internal/sink/resend"
)

const queueURL = "https://sqs.us-east-1.amazonaws.com/123456789012/orders"

// A store keeps the IDs of what it takes. It rejects "bad" documents, and fails permanently on "fatal" ones.
type store struct{ ids []string }

func (*store) Traits() sink.Traits {
	return sink.Traits{FlushBytes: 1 << 20, FlushAge: time.Hour, UncheckedWrites: true}
}
func (*store) Check(context.Context) error { return nil }
func (*store) Close() error                { return nil }

func (s *store) Write(_ context.Context, batch *sink.Batch) error {
	switch lines := string(batch.Lines()); {
	case strings.Contains(lines, "fatal"):
		return sink.Permanent(errors.New("denied"))
	case strings.Contains(lines, "bad"):
		return &reject.Error{Detail: "bad"}
	}
	for _, r := range batch.Records {
		s.ids = append(s.ids, r.ID())
	}
	return nil
}

func start(t *testing.T) (*Replay, *store) {
	destination := new(store)
	s := sink.New(destination, sink.Options{})
	t.Cleanup(func() { _ = s.Close(t.Context()) })
	return New(s, []Sink{{Branch: fanout.Branch{Sink: s}, IsIndex: true}}), destination
}

// An entryList is a file in memory. Its letters are from sinks, so none is read a second time.
type entryList []deadletter.Entry

func (entryList) At(deadletter.Span) (deadletter.Entry, error) {
	return deadletter.Entry{}, errors.ErrUnsupported
}

func (list entryList) Each(_ context.Context, visit func(deadletter.Entry) error) error {
	for i, entry := range list {
		entry.Position = i + 1
		if err := visit(entry); err != nil {
			return err
		}
	}
	return nil
}

type outcome struct {
	Stored  int
	Refused []Refusal
}

func replayFile(t *testing.T, r *Replay, name string, entries entryList) (o outcome, err error) {
	o.Stored, err = r.File(t.Context(), name, entries, func(refusal Refusal) { o.Refused = append(o.Refused, refusal) })
	return o, err
}

func entry(id string, m document.Message) deadletter.Entry {
	return deadletter.Entry{Letter: sink.Letter{ID: id, Document: new(document.Encoder).Append(nil, queueURL, &m)}}
}

func inGroup(group string, n int, body string) deadletter.Entry {
	return entry("", document.Message{ID: "m", GroupID: group, SequenceNumber: fmt.Sprint(n), Body: []byte(body)})
}

func TestIDsAreAsTheyWere(t *testing.T) {
	foreign := deadletter.Entry{Letter: sink.Letter{Document: []byte(`{"_meta":7}`)}}
	named := foreign
	named.ID = "theirs"
	entries := []deadletter.Entry{
		entry("orders/m1", document.Message{ID: "m1", Body: []byte(`{"_META":1}`)}),
		entry("", document.Message{ID: "m2", GroupID: "tenant"}),
		inGroup("g", 7, ""),
		entry("renamed", document.Message{ID: "m4", GroupID: "g", SequenceNumber: "8"}),
		named, foreign, foreign,
	}
	ids := func(name string) []string {
		replay, stored := start(t)
		if result, err := replayFile(t, replay, name, entries); err != nil || result.Stored != len(entries) {
			t.Fatalf("got %+v, %v", result, err)
		}
		return stored.ids
	}

	got := ids("a.json")
	if want := []string{"orders/m1", "orders/m2", "orders/g/7", "renamed", "theirs"}; !slices.Equal(got[:5], want) {
		t.Errorf("IDs %q, want %q", got[:5], want)
	}
	if !slices.Equal(got, ids("a.json")) || got[5] == got[6] || got[5] == ids("b.json")[5] {
		t.Errorf("the IDs %q must be stable, and differ by file and position", got[5:])
	}
}

func TestLettersThatShareAnIDDoNotDisplaceEachOther(t *testing.T) {
	letter := func(index string) deadletter.Entry {
		return deadletter.Entry{Letter: sink.Letter{Target: index, ID: "42", Document: []byte(`{"a":1}`)}}
	}
	entries := []deadletter.Entry{letter("users"), letter("orders"), letter("users")}
	toIndex, _ := start(t)
	if result, err := replayFile(t, toIndex, "file", entries); err != nil || len(result.Refused) != 1 || result.Refused[0].Position != 2 {
		t.Errorf("to an index: %+v, %v", result, err)
	}

	other, stored := start(t)
	_, err := replayFile(t, New(other.router, []Sink{{Branch: fanout.Branch{Sink: other.router}}}), "file", entries)
	if distinct := slices.Compact(slices.Sorted(slices.Values(stored.ids))); err != nil || len(distinct) != 3 {
		t.Errorf("to another sink: %q, %v", stored.ids, err)
	}
}

func TestARefusalHoldsBackOnlyItsGroup(t *testing.T) {
	replay, stored := start(t)
	var refused [][]int
	for _, entries := range [][]deadletter.Entry{
		{inGroup("a", 1, ""), inGroup("a", 2, "bad"), inGroup("b", 3, ""), inGroup("a", 4, ""), {}},
		{inGroup("a", 5, ""), inGroup("b", 6, ""), entry("", document.Message{ID: "m"})},
	} {
		result, err := replayFile(t, replay, "file", entries)
		if err != nil || result.Stored+len(result.Refused) != len(entries) {
			t.Fatalf("got %+v, %v", result, err)
		}
		var positions []int
		for _, r := range result.Refused {
			positions = append(positions, r.Position)
		}
		refused = append(refused, positions)
	}
	if got := fmt.Sprint(stored.ids, refused); got != "[orders/a/1 orders/b/3 orders/b/6 orders/m] [[2 4 5] [1]]" {
		t.Errorf("stored and refused: %s", got)
	}
}

func TestOrderHoldsAcrossRounds(t *testing.T) {
	var entries []deadletter.Entry
	var want []string
	for n := range resend.MaxBatchItems + 10 {
		entries, want = append(entries, inGroup("g", n, "")), append(want, fmt.Sprint("orders/g/", n))
	}
	replay, stored := start(t)
	if _, err := replayFile(t, replay, "file", entries); err != nil || !slices.Equal(stored.ids, want) {
		t.Errorf("%d of %d were stored, or out of order: %v", len(stored.ids), len(want), err)
	}
}

func TestLargeLettersWithSmallDocumentsDoNotAccumulate(t *testing.T) {
	large := entry("", document.Message{ID: "m"})
	large.JSON = make([]byte, maxPendingBytes)
	replay, stored := start(t)
	storedFirst := -1
	_, err := replay.File(t.Context(), "file", entryList{{JSON: large.JSON}, large}, func(Refusal) { storedFirst = len(stored.ids) })
	if err != nil || storedFirst != 0 {
		t.Errorf("the first letter was held until %d more had been stored: %v", storedFirst, err)
	}
}

func TestASinkThatEndsStopsTheReplay(t *testing.T) {
	replay, _ := start(t)
	if result, err := replayFile(t, replay, "file", []deadletter.Entry{inGroup("g", 1, "fatal")}); !errors.Is(err, resend.ErrSinkEnded) || result.Stored > 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestACollisionKeepsBothFilesHoweverOftenTheyAreReplayed(t *testing.T) {
	for _, c := range []struct {
		secondIndex string
		want        []Totals // of each run
	}{
		{"orders", []Totals{{Files: 2, Stored: 1, Refused: 1}, {Files: 2, Stored: 1, Refused: 1}}},
		{"users", []Totals{{Files: 2, Stored: 2, Removed: 2}, {}}},
	} {
		folder := t.TempDir()
		for i, index := range []string{"users", c.secondIndex} {
			letter := fmt.Sprintf(`[{"pluginId":"opensearch","failedData":{"index":%q,"indexId":"42","document":{"a":1}}}]`, index)
			if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("dlq-v2-%d.json", i)), []byte(letter), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		reader, err := deadletter.NewReader(connect.Account{}, config.DLQ{URL: "file:" + folder})
		if err != nil {
			t.Fatal(err)
		}
		for run, want := range c.want {
			walk, err := reader.Walk(t.Context(), func(error) {})
			if err != nil {
				t.Fatal(err)
			}
			replay, _ := start(t)
			if got, err := replay.All(t.Context(), walk, true); err != nil || got != want {
				t.Errorf("with %s, run %d gave %+v, %v; want %+v", c.secondIndex, run, got, err, want)
			}
		}
	}
}

func TestAnotherSinksLetterCannotBypassATransform(t *testing.T) {
	program, err := jq.Compile(jq.Source{Transform: "del(.card)"})
	if err != nil {
		t.Fatal(err)
	}
	replay, _ := start(t)
	replay.sinks[0].Name, replay.sinks[0].Program = "file", program
	own, other := entry("", document.Message{ID: "a"}), entry("", document.Message{ID: "b"})
	own.Sink, other.Sink = "file", "unmasked"
	if got, err := replayFile(t, replay, "file", entryList{own, other}); err != nil || len(got.Refused) != 1 || got.Refused[0].Position != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}
