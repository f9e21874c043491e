package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"source-sqs/document"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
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

// indexConfig has one sink, which stores documents under their IDs.
func indexConfig(t *testing.T, rule stage.SinkRule) Config {
	runner, err := stage.NewRunner(stage.Options{Sinks: []stage.SinkRule{rule}})
	if err != nil {
		t.Fatal(err)
	}
	return Config{Runner: runner, Sinks: []Sink{{SinkRule: rule, KeyedByID: true}}}
}

// writeLetters stores each list of letters as a file of a new folder.
func writeLetters(t *testing.T, files ...[]sink.Letter) (folder string) {
	folder = t.TempDir()
	writer, err := deadletter.NewWriter(connect.Account{}, config.DLQ{URL: "file:" + folder}, "test")
	for _, letters := range files {
		err = errors.Join(err, writer.Write(t.Context(), letters))
	}
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

type outcome struct {
	LetterTotals
	ids     []string
	refused []int // positions
	err     error
}

func replayFolder(t *testing.T, folder string, c Config, remove bool) (o outcome) {
	reader, err := deadletter.NewReader(connect.Account{}, config.DLQ{URL: "file:" + folder})
	if err != nil {
		t.Fatal(err)
	}
	walk, err := reader.Walk(t.Context(), func(err error) {
		var position int
		_, _ = fmt.Sscanf(err.Error(), "letter %d", &position)
		o.refused = append(o.refused, position)
	})
	if err != nil {
		t.Fatal(err)
	}
	destination := new(store)
	r, s := NewLetters(walk, c, LetterOptions{Remove: remove}), sink.New(destination, sink.Options{})
	o.err = r.Run(t.Context(), s)
	_ = s.Close(t.Context())
	r.Finish(t.Context())
	o.LetterTotals, o.ids = r.Totals, destination.ids
	return o
}

func replayToIndex(t *testing.T, files ...[]sink.Letter) outcome {
	return replayFolder(t, writeLetters(t, files...), indexConfig(t, stage.SinkRule{}), false)
}

func letterOf(id string, m document.Message) sink.Letter {
	return sink.Letter{ID: id, Document: new(document.Encoder).Append(nil, queueURL, &m)}
}

func inGroup(group string, n int, body string) sink.Letter {
	return letterOf("", document.Message{ID: "m", GroupID: group, SequenceNumber: fmt.Sprint(n), Body: []byte(body)})
}

func withMeta(id, meta string) sink.Letter {
	return sink.Letter{ID: id, Document: fmt.Appendf(nil, `{"_meta":{"queueUrl":%q,"messageId":"m",%s}}`, queueURL, meta)}
}

func TestIDsAreAsTheyWere(t *testing.T) {
	foreign := sink.Letter{Document: []byte(`{"_meta":7}`)}
	letters := []sink.Letter{
		foreign, foreign,
		letterOf("orders/m1", document.Message{ID: "m1", Body: []byte(`{"_META":1}`)}),
		letterOf("", document.Message{ID: "m2", GroupID: "tenant"}),
		inGroup("g", 7, ""),
		letterOf("renamed", document.Message{ID: "m4", GroupID: "g", SequenceNumber: "8"}),
		{ID: "theirs", Document: foreign.Document},
		withMeta("orders/m/0", `"part":0`),
		withMeta("k", `"part":3,"key":"k","time":"2020-01-02T03:04:05Z"`),
		withMeta("orders/m/3", `"part":3,"key":"set by a transform","time":"noon"`),
		withMeta("orders/m", `"key":5,"Part":1`),
	}
	folder, c := writeLetters(t, letters), indexConfig(t, stage.SinkRule{})
	got := replayFolder(t, folder, c, false).ids
	if want := strings.Fields("orders/m1 orders/m2 orders/g/7 renamed theirs orders/m/0 k orders/m/3 orders/m"); !slices.Equal(got[2:], want) {
		t.Errorf("IDs %q, want %q", got[2:], want)
	}
	if !slices.Equal(got, replayFolder(t, folder, c, false).ids) || got[0] == got[1] || got[0] == replayToIndex(t, letters).ids[0] {
		t.Errorf("the IDs %q must be stable, and differ by file and position", got[:2])
	}
}

func forIndex(index string) sink.Letter {
	return sink.Letter{Plugin: "opensearch", Target: index, ID: "42", Document: []byte(`{"a":1}`)}
}

func TestLettersThatShareAnIDDoNotDisplaceEachOther(t *testing.T) {
	folder, c := writeLetters(t, []sink.Letter{forIndex("users"), forIndex("orders"), forIndex("users")}), indexConfig(t, stage.SinkRule{})
	if got := replayFolder(t, folder, c, false); !slices.Equal(got.refused, []int{2}) {
		t.Errorf("to an index: %+v", got)
	}
	c.Sinks[0].KeyedByID = false
	if got := replayFolder(t, folder, c, false); len(slices.Compact(slices.Sorted(slices.Values(got.ids)))) != 3 {
		t.Errorf("to another sink: %+v", got)
	}
}

func TestARefusalHoldsBackOnlyItsGroup(t *testing.T) {
	got := replayToIndex(t,
		[]sink.Letter{inGroup("a", 1, ""), inGroup("a", 2, "bad"), inGroup("b", 3, ""), inGroup("a", 4, ""), {}},
		[]sink.Letter{inGroup("a", 5, ""), inGroup("b", 6, ""), letterOf("", document.Message{ID: "m"})})
	if fmt.Sprint(got.ids, got.refused) != "[orders/a/1 orders/b/3 orders/b/6 orders/m] [2 4 5 1]" || got.Stored != 4 || got.Refused != 4 {
		t.Errorf("got %+v", got)
	}
}

func TestOrderHoldsAcrossBatches(t *testing.T) {
	var letters []sink.Letter
	var want []string
	for n := range maxBatchTasks + 10 {
		letters, want = append(letters, inGroup("g", n, "")), append(want, fmt.Sprint("orders/g/", n))
	}
	if got := replayToIndex(t, letters); got.err != nil || !slices.Equal(got.ids, want) {
		t.Errorf("%d of %d were stored, or out of order: %v", len(got.ids), len(want), got.err)
	}
}

func TestASinkThatEndsStopsTheReplay(t *testing.T) {
	if got := replayToIndex(t, []sink.Letter{inGroup("g", 1, "fatal")}); !errors.Is(got.err, errSinkEnded) || got.Stored > 0 || got.Unconfirmed+got.Refused != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestACollisionKeepsBothFilesHoweverOftenTheyAreReplayed(t *testing.T) {
	for secondIndex, runs := range map[string][]LetterTotals{
		"orders": {{Files: 2, Stored: 1, Refused: 1}, {Files: 2, Stored: 1, Refused: 1}},
		"users":  {{Files: 2, Stored: 2, Removed: 2, LettersRemoved: 2}, {}},
	} {
		folder := writeLetters(t, []sink.Letter{forIndex("users")}, []sink.Letter{forIndex(secondIndex)})
		for run, want := range runs {
			if got := replayFolder(t, folder, indexConfig(t, stage.SinkRule{}), true); got.err != nil || got.LetterTotals != want {
				t.Errorf("with %s, run %d gave %+v; want %+v", secondIndex, run, got, want)
			}
		}
	}
}

func TestAnotherSinksLetterCannotBypassATransform(t *testing.T) {
	own, other := letterOf("", document.Message{ID: "a"}), letterOf("", document.Message{ID: "b"})
	own.Sink, other.Sink = "file", "unmasked"
	c := indexConfig(t, stage.SinkRule{Name: "file", Transform: "del(.card)"})
	if got := replayFolder(t, writeLetters(t, []sink.Letter{own, other}), c, false); got.Stored != 1 || !slices.Equal(got.refused, []int{2}) {
		t.Errorf("got %+v", got)
	}
}
