package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"source-sqs/tests/harness"
)

func TestOnlyGrowthFails(t *testing.T) {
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
	folder := t.TempDir()
	const file = `[{"failedData":{"sink":"database","document":{"number":"1","quantity":"3"}}},
		{"failedData":{"sink":"database","document":{"number":"2","quantity":"many"}}},
		{"failedData":{"stage":"split","original":{"body":"exports/7.csv.gz"}}}]`
	harness.Must(t, os.WriteFile(filepath.Join(folder, "dlq-v2.json"), []byte(file), 0o600))
	letters, err := readLetters(folder)
	harness.Must(t, err)
	got := tallyOf("database", 4, []document{{Number: 0}, {Number: 0}}, letters.refused)
	if !slices.Equal(got.lost, []int{1, 3}) || len(got.repeated) != 1 || got.deadLettered != 1 {
		t.Errorf("got %+v", got)
	}
	if letters.check([]string{"exports/7.csv.gz"}) != nil || letters.check([]string{"exports/8.csv.gz"}) == nil {
		t.Errorf("the damaged objects are %v, want only the seventh", letters.damaged)
	}
}

func TestAMaskedValueIsFoundInEveryFormat(t *testing.T) {
	for email, want := range map[string]int{emailOf(1): 3, hashed(emailOf(1)): 0} {
		// The value is repeated so that it is compressed, and is neither of the bounds, which Parquet leaves plain.
		var zipped, columns bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		_, err := zipper.Write(bytes.Repeat([]byte(email), 100))
		harness.Must(t, err)
		harness.Must(t, zipper.Flush()) // as a kill leaves it
		rows := append(slices.Repeat([]document{{Email: email}}, 100), document{Email: " "}, document{Email: "~"})
		harness.Must(t, parquet.Write(&columns, rows, parquet.Compression(&parquet.Gzip)))

		folder := t.TempDir()
		for name, content := range map[string][]byte{"a.log": []byte(email), "a.gz.open": zipped.Bytes(), "a.parquet": columns.Bytes()} {
			harness.Must(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
		}
		var found leaks
		harness.Must(t, found.searchFolder(folder))
		if len(found.places) != want || (found.check() != nil) != (want > 0) {
			t.Errorf("%s is found in %v, want %d files", email, found.places, want)
		}
	}
}

func TestWhatFailsASink(t *testing.T) {
	masked, unmasked := document{Email: hashed(emailOf(0))}, document{Email: emailOf(0)}
	for name, c := range map[string]struct {
		tally tally
		fails bool
	}{
		"one copy":                 {tallyOf("table", 1, []document{masked}, nil).forbidDuplicates(), false},
		"a duplicate in the table": {tallyOf("table", 1, []document{masked, masked}, nil).forbidDuplicates(), true},
		"a duplicate elsewhere":    {tallyOf("archive", 1, []document{masked, masked}, nil), false},
		"a loss":                   {tallyOf("archive", 2, []document{masked}, nil), true},
		"no mask":                  {tallyOf("archive", 1, []document{unmasked}, nil), true},
	} {
		if err := c.tally.check(); (err != nil) != c.fails {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
