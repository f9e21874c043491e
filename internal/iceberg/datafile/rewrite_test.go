package datafile

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/table"
)

func TestRewriteKeepsRowsAndFingerprintsInOrder(t *testing.T) {
	f := newFixture(t, standardFields, column(10, "v", listOf(11, `"string"`, false)))
	long := `{"v":["` + strings.Repeat("x", 1<<20) + `"]}`
	inputs := []iceberg.DataFile{
		f.write(`{"v":["a","b"]}`, `{}`), f.write(`{"v":[]}`), f.write(long, long, long), f.write(`{"v":[null]}`, `{"v":["c"]}`),
	}
	for wantGroups, keep := range map[int]func(input, row int) bool{
		3: func(int, int) bool { return true }, // the large one is copied
		1: func(input, row int) bool { return input != 1 && row != 1 },
	} {
		var rows []string
		var fingerprints []Fingerprint
		for i, input := range inputs {
			for n, row := range f.rows(input) {
				if keep(i, n) {
					rows, fingerprints = append(rows, row), append(fingerprints, fingerprintOf(n))
				}
			}
		}
		file := f.rewrite(keep, inputs...)
		for _, file := range []iceberg.DataFile{file, f.rewrite(nil, file)} {
			got, err := f.fingerprints(file)
			if err != nil || !slices.Equal(got, fingerprints) || !slices.Equal(f.rows(file), rows) || file.Count() != int64(len(rows)) {
				t.Errorf("%d rows with the fingerprints %x are not the %d that were kept: %v", file.Count(), got, len(rows), err)
			}
			if lower, upper := string(file.LowerBoundValues()[1]), string(file.UpperBoundValues()[1]); lower != "id-0" || upper != "id-2" {
				t.Errorf("the bounds are %q and %q", lower, upper)
			}
			if len(file.SplitOffsets()) != wantGroups || file.FileSizeBytes() > 100<<10 {
				t.Errorf("%d bytes have row groups at %v", file.FileSizeBytes(), file.SplitOffsets())
			}
		}
	}
	if file := f.rewrite(func(int, int) bool { return false }, inputs...); file != nil {
		t.Errorf("a file has %d rows", file.Count())
	}
}

func TestRewriteFollowsFieldIDs(t *testing.T) {
	f := newFixture(t,
		required(column(10, "n", "int")), column(11, "f", "float"), column(12, "d", "decimal(9,2)"), column(13, "gone", "string"),
		column(14, "l", listOf(15, structOf(required(column(16, "x", "int")), column(17, "deep", listOf(18, `"int"`, false))), false)),
		column(19, "m", listOf(20, structOf(column(21, "old", listOf(22, `"int"`, false))), false)))
	old := f.write(`{"n":-1,"f":0.5,"d":-1.25,"gone":"a","l":[{"x":1,"deep":[1,2]},null,{"x":2}],"m":[{"old":[1,2]},null,{}]}`, `{"n":2,"l":[]}`)
	f.setFields(
		column(30, "gone", "string"), column(12, "d", "decimal(20,2)"), column(11, "f", "double"), column(10, "renamed", "long"),
		column(14, "l", listOf(15, structOf(column(31, "added", mapOf(32, "string", `"int"`)), column(17, "deep", listOf(18, `"long"`, false)), column(16, "x", "int")), false)),
		column(19, "m", listOf(20, structOf(column(34, "new", "int")), false)))
	same := f.write(`{"renamed":-1,"f":0.5,"d":-1.25,"l":[{"x":1,"deep":[1,2]},null,{"x":2}],"m":[{},null,{}]}`, `{"renamed":2,"l":[]}`)
	if got, want := f.rows(f.rewrite(nil, old, same)), slices.Repeat(f.rows(same), 2); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRewriteRefusesToChangeARow(t *testing.T) {
	for name, change := range map[string]func(*fixture){
		"a narrower type":       func(f *fixture) { f.setFields(column(10, "v", "int")) },
		"a required null":       func(f *fixture) { f.setFields(required(column(10, "v", "long"))) },
		"a new required column": func(f *fixture) { f.setFields(required(column(11, "w", "long"))) },
		"an older schema":       func(f *fixture) { f.LastColumnID = 0; f.setFields(column(9, "u", "long")) },
	} {
		f := newFixture(t, column(10, "v", "long"))
		file := f.write(`{"v":1}`, `{}`)
		change(f)
		if _, err := Rewrite(t.Context(), f.files, f.Metadata, []iceberg.DataFile{file}, nil); err == nil {
			t.Errorf("%s gave no error", name)
		}
	}
}

func TestRewriteRefusesToMixPartitions(t *testing.T) {
	f := newFixture(t, column(10, "v", "long"))
	f.partitionBy(10, "identity")
	if _, err := Rewrite(t.Context(), f.files, f.Metadata, []iceberg.DataFile{f.write(`{"v":1}`), f.write(`{"v":2}`)}, nil); err == nil {
		t.Error("one file has two partitions")
	}
}

func TestPagesOfWideTablesHaveFewValues(t *testing.T) {
	var fields, documents []string
	for id := 1; id <= 600; id++ {
		fields = append(fields, column(id, fmt.Sprint("c", id), "long"))
	}
	for n := range 4100 {
		documents = append(documents, fmt.Sprintf(`{"c%d":%d}`, 1+n%300, n))
	}
	f := newFixture(t, fields...)
	written := f.write(documents...)
	for _, file := range []iceberg.DataFile{written, f.rewrite(nil, written)} {
		for leaf, index := range f.open(file).OffsetIndexes() {
			if len(index.PageLocations) != 2 {
				t.Fatalf("leaf %d has %d pages", leaf, len(index.PageLocations))
			}
		}
		if nulls := file.NullValueCounts()[1]; nulls != 4100-14 {
			t.Errorf("the first column has %d nulls", nulls)
		}
	}
}

func TestAnyDamageIsNoticed(t *testing.T) {
	f := newFixture(t, column(10, "v", "string"))
	file := f.write(`{"v":"a"}`, `{}`)
	content, err := os.ReadFile(pathOf(file))
	f.must(err)
	for at := range content {
		content[at] ^= 0x41
		f.must(os.WriteFile(pathOf(file), content, 0o600))
		content[at] ^= 0x41
		if _, err := Rewrite(t.Context(), f.files, f.Metadata, []iceberg.DataFile{file}, nil); err == nil {
			t.Errorf("a change of byte %d gave no error", at)
		}
		got, err := f.fingerprints(file)
		if err != nil || got != nil && !slices.Equal(got, []Fingerprint{fingerprintOf(0), fingerprintOf(1)}) {
			t.Errorf("a change of byte %d gave %x and %v", at, got, err)
		}
	}
}

func TestOriginIsCarriedThroughRewrite(t *testing.T) {
	f := newFixture(t, standardFields)
	l, set, err := f.layout()
	f.must(err)
	values := make([]table.Value, len(set.All()))
	f.must(set.Fill(rowOf(0, `{}`), values))
	ahead := time.Now().Add(time.Hour).Truncate(time.Millisecond)
	var inputs []iceberg.DataFile
	for _, row := range []RowInfo{{FirstReceived: ahead.Add(time.Second - 1)}, {FirstReceived: ahead, Redelivered: true}, {}} {
		batch := l.NewBatch()
		f.must(batch.Add(values, row))
		written, err := batch.Store(t.Context(), f.files, 4)
		f.must(err)
		inputs = append(inputs, written[0])
	}
	if origin, ok := OriginOf(inputs[2].FilePath()); !ok || origin.Written.IsZero() || !origin.Redelivered.IsZero() {
		t.Errorf("the origin is %v", origin)
	}
	file := f.rewrite(nil, inputs...)
	if origin, _ := OriginOf(file.FilePath()); !origin.Written.Equal(ahead.Add(time.Second)) || !origin.Redelivered.Equal(ahead) {
		t.Errorf("the origin is %v", origin)
	}
	if got, err := f.fingerprints(file); got != nil || err != nil {
		t.Errorf("unknown fingerprints gave %x and %v", got, err)
	}
}

func TestOnlyOurFilesCanBeRewritten(t *testing.T) {
	f := newFixture(t, standardFields)
	ours := f.write(`{}`)
	entry := func(location string, format iceberg.FileFormat) *iceberg.DataFileBuilder {
		builder, err := iceberg.NewDataFileBuilder(f.Spec, iceberg.EntryContentData, location, format, nil, nil, nil, 1, 1)
		f.must(err)
		return builder
	}
	for file, want := range map[iceberg.DataFile]bool{
		ours: true,
		entry("file:///data/00000-0.parquet", iceberg.ParquetFile).Build():         false,
		entry(ours.FilePath(), iceberg.OrcFile).Build():                            false,
		entry(ours.FilePath(), iceberg.ParquetFile).KeyMetadata([]byte{1}).Build(): false,
	} {
		if CanRewrite(f.Metadata, file) != want {
			t.Errorf("%s is not %t", file.FilePath(), want)
		}
	}
}

func TestStandardColumnsAreReadByID(t *testing.T) {
	f := newFixture(t, standardFields)
	var documents []string
	for n := range 600 {
		documents = append(documents, fmt.Sprintf(`{"n":%q}`, strings.Repeat("x", 3*n)))
	}
	file, n := f.write(documents...), 0
	f.must(ReadRows(t.Context(), f.files, f.Metadata, file, func(row table.Row) {
		if want := rowOf(n, documents[n]); fmt.Sprint(row) != fmt.Sprint(want) {
			t.Errorf("row %d has the ID %q and the time %v", n, row.ID, row.Time)
		}
		n++
	}))
	if n != len(documents) {
		t.Errorf("read %d rows", n)
	}

	f.Properties["source-sqs.name.4"], n = table.Document, 0
	f.setFields(strings.Replace(standardFields, table.Document, "renamed", 1))
	if f.must(ReadRows(t.Context(), f.files, f.Metadata, file, func(table.Row) { n++ })); n != len(documents) {
		t.Errorf("read %d rows after a column was renamed", n)
	}

	f.setFields(strings.Replace(standardFields, `"id":4`, `"id":5`, 1)) // dropped, and added again
	f.must(ReadRows(t.Context(), f.files, f.Metadata, file, func(table.Row) { t.Error("read a dropped column") }))
}
