package parquet

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"source-sqs/internal/table"
)

func randomText(size int) string {
	random := make([]byte, size/4*3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return base64.StdEncoding.EncodeToString(random)
}

func TestLargeValuesAreReadBackAmongSmallOnes(t *testing.T) {
	specs := map[string]table.Spec{"s": {Type: "string"}, "l": {Type: "list<string>"}}
	var documents []string
	for _, form := range []string{`{}`, `{"s":"@"}`, `{"s":"z@"}`, `{"s":"a","l":["a"]}`, `{"l":["@"]}`, `{"l":["@","b"]}`, `{"l":[null,"@"]}`, `{"l":["c","@"]}`, `{}`} {
		documents = append(documents, strings.ReplaceAll(form, "@", randomText(300<<10)))
	}
	data := encode(t, specs, records(documents...))
	schema, _ := NewSchema(specs, true) // encode has checked them
	var got []string
	err := schema.ReadRows(bytes.NewReader(data), int64(len(data)), func(row table.Row) { got = append(got, string(row.Document)) })
	if err != nil || !slices.Equal(got, documents) {
		t.Errorf("read %d of %d rows: %v", len(got), len(documents), err)
	}
	columns := open(t, data).Metadata().RowGroups[0].Columns
	bounds, text := columns[len(columns)-1].MetaData.Statistics, randomText(300<<10)
	if string(bounds.MinValue) > min("a", text) || string(bounds.MaxValue) < "z"+text || len(bounds.MaxValue) > boundCharacters {
		t.Errorf("the bounds of s are %.20q and %.20q, of %d bytes", bounds.MinValue, bounds.MaxValue, len(bounds.MaxValue))
	}
}

func TestALargeDocumentIsCopiedTwiceBesideItsFile(t *testing.T) {
	const size = 16 << 20
	rows := records(fmt.Sprintf(`{"s":%q}`, randomText(size)))
	schema, err := NewSchema(nil, true)
	if err != nil {
		t.Fatal(err)
	}
	encoder := schema.NewEncoder()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if err := encoder.Add(rows[0]); err != nil {
		t.Fatal(err)
	}
	file, err := encoder.Finish(nil)
	if err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	// Half a copy allows for the compressor, and for the blocks that pools drop under the race detector.
	if copies := float64(int64(after.TotalAlloc-before.TotalAlloc)-file.Size()) / size; copies > 2.5 {
		t.Errorf("%.1f copies were made", copies)
	}
}

func TestLaterFilesKeepNoBuffersOfALargeDocumentAlive(t *testing.T) {
	const size = 16 << 20
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // each processor has its own part of a pool
	live := func() int64 {
		for range 2 { // a pool keeps what is idle through one collection
			encode(t, nil, records(`{}`))
			runtime.GC()
		}
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	encode(t, nil, records(`{"s":"`+strings.Repeat("x", size)+`"}`))
	if kept := live() - before; kept > size/2 {
		t.Errorf("%d MiB are kept", kept>>20)
	}
}
