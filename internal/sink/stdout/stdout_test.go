package stdout

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"source-sqs/internal/sink"
	"source-sqs/tests/sinktest"
)

var documents = []string{`{"n":1}`, "{\"c1\":\"\u009b\"}"}

const lines = "{\"n\":1}\n{\"c1\":\"\u009b\"}\n"

func writeAndClose(t *testing.T, out io.Writer, tally *sinktest.Tally) error {
	t.Helper()
	layer := sink.New(New(out), sink.Options{})
	if err := layer.Write(t.Context(), tally.Items(documents...)); err != nil {
		t.Fatal(err)
	}
	return layer.Close(t.Context())
}

func closeFile(t *testing.T, f *os.File) {
	t.Helper()
	if err := f.Close(); err != nil {
		t.Error(err)
	}
}

func TestWritesLinesAndCommitsThem(t *testing.T) {
	var out bytes.Buffer
	var tally sinktest.Tally
	if err := writeAndClose(t, &out, &tally); err != nil {
		t.Fatal(err)
	}
	if out.String() != lines || !slices.Equal(tally.Committed(), documents) {
		t.Errorf("wrote %q and committed %q", &out, tally.Committed())
	}
}

type watchedFile struct {
	*os.File
	sync func() error
}

func (f watchedFile) Sync() error { return f.sync() }

func TestFileIsSyncedBetweenWriteAndCommit(t *testing.T) {
	for _, syncErr := range []error{nil, syscall.EIO} {
		f, err := os.Create(filepath.Join(t.TempDir(), "out.jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		defer closeFile(t, f)

		var tally sinktest.Tally
		synced := false
		err = writeAndClose(t, watchedFile{f, func() error {
			written, _ := os.ReadFile(f.Name())
			synced = string(written) == lines && len(tally.Committed()) == 0
			return syncErr
		}}, &tally)
		if !synced || !errors.Is(err, syncErr) || (len(tally.Committed()) > 0) != (syncErr == nil) {
			t.Errorf("with Sync = %v: synced in time %v, Close = %v, committed %q", syncErr, synced, err, tally.Committed())
		}
	}
}

func TestACopyIsCommittedUntilItsPipeBreaks(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer closeFile(t, w)
	var tally sinktest.Tally
	layer := sink.New(NewCopy(w), sink.Options{})
	if err := errors.Join(layer.Write(t.Context(), tally.Items(documents...)), layer.Close(t.Context())); err != nil {
		t.Fatal(err)
	}

	closeFile(t, r)
	layer = sink.New(NewCopy(w), sink.Options{})
	if err := layer.Write(t.Context(), tally.Items(`{"unread":true}`)); err != nil {
		t.Fatal(err)
	}
	<-layer.Done()
	if err := layer.Close(t.Context()); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("Close = %v, want a broken pipe", err)
	}
	if got := tally.Committed(); !slices.Equal(got, documents) {
		t.Errorf("committed %q", got)
	}
}

func TestTerminalLineEscapesControls(t *testing.T) {
	record := sink.Record{Document: []byte("{\"\u009b2J\":\"\x7f\u0080\u009f\u00a0é\\\\\u0085\"}")}
	want := `{"\u009b2J":"\u007f\u0080\u009f` + "\u00a0" + `é\\\u0085"}` + "\n"
	if got := string(printableLines(&sink.Batch{Records: []*sink.Record{&record}})); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAppendingStartsOnALineOfItsOwn(t *testing.T) {
	for before, kept := range map[string]string{"": "", "{}\n": "{}\n", `{"to`: "{\"to\n"} {
		path := filepath.Join(t.TempDir(), "out.jsonl")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			t.Fatal(err)
		}
		if err := writeAndClose(t, f, new(sinktest.Tally)); err != nil {
			t.Fatal(err)
		}
		closeFile(t, f)
		if after, err := os.ReadFile(path); err != nil || string(after) != kept+lines {
			t.Errorf("after %q the file holds %q (%v)", before, after, err)
		}
	}
}
