package deadletter

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
)

func paddedEntry(padding int) string {
	return fmt.Sprintf(`{"failedData":{"document":{"padding":"%s"}}}`, strings.Repeat("x", padding))
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestALargeFileIsReadInBoundedHeap(t *testing.T) {
	const entries, padding, allowed = 1024, 16 << 10, 2 << 20
	path, entry := filepath.Join(t.TempDir(), "large.json"), paddedEntry(padding)
	if err := os.WriteFile(path, []byte("["+strings.Repeat(entry+",", entries-1)+entry+"]"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := must(NewReader(connect.Account{}, config.DLQ{URL: "file:" + path}))
	walk := must(r.Walk(t.Context(), func(err error) { t.Error(err) }))

	before, peak, read := liveHeap(), int64(0), 0
	err := walk.Each(t.Context(), func(_ File, content *Content) error {
		return content.Each(t.Context(), func(Entry) error {
			if read++; read%128 == 0 {
				peak = max(peak, liveHeap()-before)
			}
			return nil
		})
	})
	if err != nil || read != entries || peak > allowed {
		t.Errorf("read %d of %d entries with %d bytes of heap, where %d are allowed: %v", read, entries, peak, allowed, err)
	}
}

func TestTheLimitAppliesToEachEntry(t *testing.T) {
	const limit = 1000
	small := strings.Repeat(paddedEntry(limit/2)+",", 10)
	for last, want := range map[int]string{limit / 2: "<nil>", limit: "entry 11 is larger than"} {
		s := newScanner(sectionOf([]byte("["+small+paddedEntry(last)+"]")), limit)
		err := s.scan(t.Context(), func(Entry) error { return nil })
		if err != nil {
			err = s.explain(err)
		}
		if !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("a last entry of %d bytes gives %v, want %q", last, err, want)
		}
	}
}

func TestALateMistakeRefusesTheWholeFile(t *testing.T) {
	valid := strings.Repeat(paddedEntry(100)+",\r\n", 999) + `{"failedData":{"id":"é"}}`
	for rest, want := range map[string]string{
		",{'a':1}]}":  `it is not JSON: entry 1001, from line 1000: invalid character '\''`,
		"{}]}":        `it is not JSON: entry 1001, from line 1000: expected comma`,
		",\n]}":       `it is not JSON: entry 1001, from line 1000: invalid character ']'`,
		"]":           "it is not JSON: line 1000: the JSON ends too soon",
		"]}\n[]":      "line 1001 follows the end",
		`],"a":1}`:    "it must be an array",
		",{}]}":       "entry 1001 has no failedData",
		",\"\xe9\"]}": "it is not UTF-8",
	} {
		err := withContent(t.Context(), sectionOf([]byte(`{"dlqObjects":[`+valid+rest)), func(*Content) {
			t.Errorf("the file that ends in %q was used", rest)
		})
		if !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %q", rest, err, want)
		}
	}
}

func TestAFileThatIsCutAfterItsCheckIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "letters.json")
	if err := os.WriteFile(path, []byte("["+paddedEntry(1)+"]"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := must(NewReader(connect.Account{}, config.DLQ{URL: "file:" + path}))
	err := must(r.Walk(t.Context(), func(err error) { t.Error(err) })).Each(t.Context(), func(_ File, content *Content) error {
		return errors.Join(os.Truncate(path, 10), content.Each(t.Context(), func(Entry) error { return nil }))
	})
	if !strings.Contains(fmt.Sprint(err), "changed or became unreadable") {
		t.Errorf("got %v", err)
	}
}
