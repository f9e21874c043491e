package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOnlyALeakFails(t *testing.T) {
	reading := func(goroutines, pooled int) sample {
		return sample{values: map[string]float64{"go_goroutines": float64(goroutines)}, pooled: pooled}
	}
	pooling := func(i int) sample { return reading(50+2*i, i) }
	for name, c := range map[string]struct {
		loaded func(i int) sample
		after  sample
		leaks  bool
	}{
		"warming up":             {func(i int) sample { return reading(min(i, 150), 0) }, reading(20, 0), false},
		"rising spikes":          {func(i int) sample { return reading(50+i%2*i, 0) }, reading(20, 0), false},
		"a pool that empties":    {pooling, reading(20, 0), false},
		"a pool that stays":      {pooling, reading(220, 100), true},
		"a slow leak under load": {func(i int) sample { return reading(50+i%2*500+i/20, 0) }, reading(20, 0), true},
	} {
		h := history{before: reading(20, 0), after: c.after}
		for i := range 1000 {
			h.loaded = append(h.loaded, c.loaded(i))
		}
		if err := h.checkGrowth(io.Discard); (err != nil) != c.leaks {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAMessageThatIsNeitherStoredNorDeadLetteredIsLost(t *testing.T) {
	s, letters := newStore(), t.TempDir()
	for _, batch := range []string{`{"n":0} {"n":0}`, `{"n":1} {"n":2,"poison":true}`} {
		s.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(batch)))
	}
	if err := os.WriteFile(filepath.Join(letters, "dlq-v2.json"), []byte(`[{"failedData":{"document":{"n":2}}}]`), 0o600); err != nil {
		t.Fatal(err)
	}
	total, err := s.account(4, letters)
	if err != nil || !slices.Equal(total.lost, []int{1, 3}) || total.repeats != 1 {
		t.Errorf("got %v, with %v lost, and %v", total, total.lost, err)
	}
}
