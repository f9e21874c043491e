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
	reading := func(goroutines, idle int) sample {
		return sample{values: map[string]float64{"go_goroutines": float64(goroutines)}, idle: idleCount{other: idle}}
	}
	pooling := func(i int) sample { return reading(50+2*i, i) }
	leaking := func(i int) sample {
		return sample{values: map[string]float64{"go_goroutines": float64(50 + 2*i)}, idle: idleCount{sqs: i}}
	}
	for name, c := range map[string]struct {
		loaded func(i int) sample
		after  sample
		leaks  bool
	}{
		"warming up":                          {func(i int) sample { return reading(min(i, 150), 0) }, reading(20, 0), false},
		"rising spikes":                       {func(i int) sample { return reading(50+i%2*i, 0) }, reading(20, 0), false},
		"a pool that empties":                 {pooling, reading(20, 0), false},
		"a pool that stays":                   {pooling, reading(220, 100), true},
		"a leak while the pool for SQS grows": {leaking, reading(20, 0), true},
		"a slow leak under load":              {func(i int) sample { return reading(50+i%2*500+i/20, 0) }, reading(20, 0), true},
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

func TestADocumentThatIsNeitherStoredNorRightlyDeadLetteredIsLost(t *testing.T) {
	hook, folder := new(webhook), t.TempDir()
	for _, batch := range []string{`{"n":0} {"n":0}`, `{"n":1} {"n":2,"poison":true}`} {
		hook.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(batch)))
	}
	const file = `[{"failedData":{"document":{"n":1}}},{"failedData":{"document":{"n":2,"poison":true}}}]`
	if err := os.WriteFile(filepath.Join(folder, "dlq-v2.json"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	letters, err := readLetters(folder)
	got := tallyOf("webhook", 4, hook.read(), letters)
	if err != nil || !slices.Equal(got.lost, []int{1, 3}) || len(got.repeated) != 1 || got.deadLettered != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWhatFailsASink(t *testing.T) {
	masked, unmasked := document{Email: "5e88"}, document{Email: "a@example.com"}
	for name, c := range map[string]struct {
		tally tally
		fails bool
	}{
		"one copy":                {tallyOf("lake", 1, []document{masked}, nil).forbidDuplicates(), false},
		"a duplicate in the lake": {tallyOf("lake", 1, []document{masked, masked}, nil).forbidDuplicates(), true},
		"a duplicate elsewhere":   {tallyOf("archive", 1, []document{masked, masked}, nil), false},
		"a loss":                  {tallyOf("archive", 2, []document{masked}, nil), true},
		"no transform":            {tallyOf("archive", 1, []document{unmasked}, nil), true},
	} {
		if err := c.tally.check(); (err != nil) != c.fails {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
