package partition

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fingerprint"
)

// A countingStore has files of one line each, which is the file's name.
type countingStore struct {
	FileStore
	files    []File
	reads    int
	readTime time.Duration
}

func numberedDocument(n int) string { return fmt.Sprintf(`{"n":%d}`, n) }

func storeOf(files int) *countingStore {
	s := new(countingStore)
	for n := range files {
		s.files = append(s.files, File{Name: numberedDocument(n), Size: int64(len(numberedDocument(n))), LastWritten: time.Now()})
	}
	return s
}

func (s *countingStore) List(context.Context, string, time.Time) ([]File, error) { return s.files, nil }

func (s *countingStore) Read(_ context.Context, file File, _ int64, parse func(*io.SectionReader) error) (int64, error) {
	s.reads++
	time.Sleep(s.readTime)
	return file.Size, parse(io.NewSectionReader(strings.NewReader(file.Name), 0, file.Size))
}

func finds(ctx context.Context, t *testing.T, f *Deduper, n int) bool {
	t.Helper()
	c := &candidate{record: new(sink.Record), fingerprint: fingerprint.OfDocument([]byte(numberedDocument(n)))}
	if err := f.find(ctx, "", []*candidate{c}); err != nil {
		t.Fatal(err)
	}
	return c.record.Skipped()
}

func TestAFileIsReadOnceEvenIfMemoryCannotHoldThemAll(t *testing.T) {
	const files = 20
	log, _ := test.NewNullLogger()
	store := storeOf(files)
	f := NewDeduper(store, DedupeOptions{}, log)
	defer f.Close()
	f.cache = fingerprint.NewCache[progress](100)
	for n := range files + 1 {
		if found := finds(t.Context(), t, f, n); found != (n < files) {
			t.Errorf("document %d: found is %t", n, found)
		}
	}
	if store.reads != files {
		t.Errorf("%d files took %d reads", files, store.reads)
	}

	store.files[0].LastWritten = store.files[0].LastWritten.Add(time.Second)
	if finds(t.Context(), t, f, 0); store.reads != files+1 {
		t.Error("a file that changed was not read again")
	}
}

func TestOnlyARequiredSearchMayTakeOverHalfOfAWrite(t *testing.T) {
	for _, required := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			log, _ := test.NewNullLogger()
			store := storeOf(50)
			store.readTime = time.Second
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if found := finds(ctx, t, NewDeduper(store, DedupeOptions{Required: required}, log), 49); found != required {
				t.Errorf("required is %t, and found is %t", required, found)
			}
		})
	}
}
