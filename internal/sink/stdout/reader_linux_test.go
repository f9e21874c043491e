package stdout

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"source-sqs/internal/sink"
	"source-sqs/tests/sinktest"
)

// overEachChannel gives a test a sink that has been given the documents, and the reader's end of its output.
func overEachChannel(t *testing.T, documents []string, test func(*testing.T, *sink.Batcher, *os.File, *sinktest.Tally)) {
	for name, open := range map[string]func() (r, w *os.File, err error){
		"pipe": os.Pipe,
		"socket": func() (r, w *os.File, err error) {
			ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
			return os.NewFile(uintptr(ends[0]), "r"), os.NewFile(uintptr(ends[1]), "w"), err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, w, err := open()
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _, _ = r.Close(), w.Close() }()
			layer, tally := sink.New(New(w), sink.Options{}), new(sinktest.Tally)
			if err := layer.Write(t.Context(), tally.Items(documents...)); err != nil {
				t.Fatal(err)
			}
			test(t, layer, r, tally)
		})
	}
}

func numbered(count int) (documents []string) {
	for n := range count {
		documents = append(documents, fmt.Sprintf(`{"n":%d}`, n))
	}
	return documents
}

func TestAReaderThatReadsEverythingCommitsEverything(t *testing.T) {
	for _, documents := range [][]string{numbered(1), numbered(200_000)} {
		overEachChannel(t, documents, func(t *testing.T, layer *sink.Batcher, r *os.File, tally *sinktest.Tally) {
			want := strings.Join(documents, "\n") + "\n"
			got := make([]byte, len(want))
			if _, err := io.ReadFull(r, got); err != nil || string(got) != want {
				t.Fatalf("the output differs (%v)", err)
			}
			if err := layer.Close(t.Context()); err != nil || !slices.Equal(tally.Committed(), documents) || layer.Stored() != int64(len(documents)) {
				t.Errorf("Close = %v, with %d committed and %d stored", err, len(tally.Committed()), layer.Stored())
			}
		})
	}
}

func TestAReaderThatExitsCommitsNothingThatItLeft(t *testing.T) {
	overEachChannel(t, numbered(100), func(t *testing.T, layer *sink.Batcher, r *os.File, tally *sinktest.Tally) {
		if _, err := bufio.NewReader(r).ReadString('\n'); err != nil {
			t.Fatal(err)
		}
		closeFile(t, r)
		if err := layer.Close(t.Context()); !errors.Is(err, syscall.EPIPE) || len(tally.Committed()) > 0 || layer.Stored() > 0 {
			t.Errorf("Close = %v, with %d committed", err, len(tally.Committed()))
		}
	})
}

func TestAReaderThatStopsReadingCommitsNothing(t *testing.T) {
	for _, taken := range []int{0, 4096} {
		overEachChannel(t, numbered(100), func(t *testing.T, layer *sink.Batcher, r *os.File, tally *sinktest.Tally) {
			if _, err := r.Read(make([]byte, taken)); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithTimeout(t.Context(), 3*moment)
			defer cancel()
			if err := layer.Close(ctx); err != nil || len(tally.Committed()) > 0 {
				t.Errorf("after %d bytes Close = %v, with %d committed", taken, err, len(tally.Committed()))
			}
		})
	}
}
