package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"source-sqs/internal/reject"
	"source-sqs/internal/table"
)

func records(documents ...string) (all []table.Row) {
	for i, document := range documents {
		all = append(all, table.Row{ID: fmt.Sprint("orders/", i), Queue: "orders", Time: time.Unix(7, 0), Document: []byte(document)})
	}
	return all
}

// encode returns a file, and fails unless exactly the rows at the given indexes are rejected.
func encode(t testing.TB, specs map[string]table.Spec, rows []table.Row, wantRejected ...int) []byte {
	t.Helper()
	schema, err := NewSchema(specs, true)
	if err != nil {
		t.Fatal(err)
	}
	var rejected []int
	encoder := schema.NewEncoder()
	for i, row := range rows {
		if err := encoder.Add(row); err != nil {
			if _, ok := errors.AsType[*reject.Error](err); !ok {
				t.Errorf("row %d has the failure %v", i, err)
			}
			rejected = append(rejected, i)
		}
	}
	file, err := encoder.Finish(nil)
	if err != nil || !slices.Equal(rejected, wantRejected) {
		t.Fatalf("the rows %v were rejected, want %v; the error is %v", rejected, wantRejected, err)
	}
	return bytesOf(t, file)
}

func bytesOf(t testing.TB, file *io.SectionReader) []byte {
	t.Helper()
	if file == nil {
		return nil
	}
	data, err := io.ReadAll(file)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func open(t *testing.T, data []byte) *parquet.File {
	t.Helper()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// firstRow returns the text of each value, by column. A 128-bit decimal is in hexadecimal.
func firstRow(t *testing.T, file *parquet.File) map[string]string {
	t.Helper()
	rows := make([]parquet.Row, 1)
	if _, err := parquet.NewReader(file).ReadRows(rows); err != nil && !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for i, field := range file.Schema().Fields() {
		if texts[field.Name()] = rows[0][i].String(); rows[0][i].Kind() == parquet.FixedLenByteArray {
			texts[field.Name()] = fmt.Sprintf("%x", rows[0][i].Bytes())
		}
	}
	return texts
}

func documentsOf(t *testing.T, data []byte) (documents []string) {
	t.Helper()
	if err := ReadDocuments(bytes.NewReader(data), int64(len(data)), func(d []byte) error {
		documents = append(documents, string(d))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return documents
}

func TestEachTypeKeepsItsValue(t *testing.T) {
	for _, c := range []struct{ columnType, value, wantType, want string }{
		{"string", `"é\n"`, "STRING", "é\n"},
		{"string", `""`, "STRING", ""},
		{"string", `null`, "STRING", "<null>"},
		{"integer", `-9223372036854775808`, "INT(64,true)", "-9223372036854775808"},
		{"double", `1.5`, "DOUBLE", "1.5"},
		{"boolean", `false`, "BOOLEAN", "false"},
		{"json", `{"a":[1]}`, "JSON", `{"a":[1]}`},
		{"timestamp", `"1970-01-01T01:00:01.000002+01:00"`, "TIMESTAMP(isAdjustedToUTC=true,unit=MICROS)", "1000002"},
		{"date", `"1969-12-31"`, "DATE", "-1"},
		{"decimal(9,2)", `-9999999.99`, "DECIMAL(9,2)", "-999999999"},
		{"decimal(10,0)", `9999999999`, "DECIMAL(10,0)", "9999999999"},
		{"decimal(18,2)", `9999999999999999.99`, "DECIMAL(18,2)", "999999999999999999"},
		{"decimal(19,2)", `-0.02`, "DECIMAL(19,2)", "fffffffffffffffffffffffffffffffe"},
		{"decimal(38,0)", strings.Repeat("9", 38), "DECIMAL(38,0)", "4b3b4ca85a86c47a098a223fffffffff"},
	} {
		file := open(t, encode(t, map[string]table.Spec{"V": {Type: c.columnType}}, records(`{"V":`+c.value+`}`)))
		leaf, _ := file.Schema().Lookup("V")
		if got, gotType := firstRow(t, file)["V"], leaf.Node.Type().String(); got != c.want || gotType != c.wantType || !leaf.Node.Optional() {
			t.Errorf("%s as %s is %q as %s, want %q as optional %s", c.value, c.columnType, got, gotType, c.want, c.wantType)
		}
	}
}

func TestStandardColumns(t *testing.T) {
	r := records(`{"a":1}`)
	want := map[string]string{"_id": "orders/0", "_queue": "orders", "_time": "7000000", "_document": `{"a":1}`}
	if got := firstRow(t, open(t, encode(t, nil, r))); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	r[0].Queue, r[0].ID, r[0].Time = "", "mine", time.UnixMicro(3)
	want["_id"], want["_queue"], want["_time"] = "mine", "<null>", "3"
	if got := firstRow(t, open(t, encode(t, nil, r))); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestColumnsAreCompressedAndHaveStatistics(t *testing.T) {
	file := open(t, encode(t, map[string]table.Spec{"n": {Type: "decimal(20,0)"}}, records(`{"n":1}`, `{}`, `{"n":-1}`)))
	for _, column := range file.Metadata().RowGroups[0].Columns {
		name, stats := column.MetaData.PathInSchema[0], column.MetaData.Statistics
		if column.MetaData.Codec != format.Zstd || (len(stats.MaxValue) == 0) != (name == table.Document) {
			t.Errorf("%s has the codec %v and the maximum %q", name, column.MetaData.Codec, stats.MaxValue)
		}
		if name == "n" && (stats.NullCount != 1 || stats.MinValue[15] != 0xff || stats.MaxValue[15] != 1) {
			t.Errorf("the statistics of n are %+v", stats)
		}
	}
}

func TestOnlyRecordsThatDoNotFitAreRejected(t *testing.T) {
	specs := map[string]table.Spec{"n": {Type: "integer"}}
	all := records(`{"n":"x"}`, `{"n":1}`, "{\"s\":\"\xff\"}", `{}`)
	if got := documentsOf(t, encode(t, specs, all, 0, 2)); !slices.Equal(got, []string{`{"n":1}`, `{}`}) {
		t.Errorf("the file has %q", got)
	}
	if data := encode(t, specs, all[:1], 0); len(data) > 0 {
		t.Error("a file has no rows")
	}
}

func TestDocumentsAreReadInOrderAcrossPages(t *testing.T) {
	var want []string
	for n := range 2000 {
		want = append(want, fmt.Sprintf(`{"n":%d,"text":%q}`, n, strings.Repeat("x", n)))
	}
	if got := documentsOf(t, encode(t, map[string]table.Spec{"A": {Type: "string"}}, records(want...))); !slices.Equal(got, want) {
		t.Errorf("read %d documents, which are not the %d written", len(got), len(want))
	}
}

func TestReadingAnIncompleteFileFails(t *testing.T) {
	data := encode(t, nil, records(`{}`))
	for size := range data {
		if ReadDocuments(bytes.NewReader(data[:size]), int64(size), func([]byte) error { return nil }) == nil {
			t.Errorf("read %d of %d bytes with no error", size, len(data))
		}
	}
}

func TestThePageIndexExcludesNoValue(t *testing.T) {
	file := open(t, encode(t, map[string]table.Spec{"j": {Type: "json"}}, records(`{"j":"a"}`)))
	row := firstRow(t, file)
	for _, name := range []string{table.Document, "j"} {
		leaf, _ := file.Schema().Lookup(name)
		index, err := file.RowGroups()[0].ColumnChunks()[leaf.ColumnIndex].ColumnIndex()
		if err != nil {
			t.Fatal(err)
		}
		if lower, upper := index.MinValue(0).String(), index.MaxValue(0).String(); row[name] < lower || row[name] > upper {
			t.Errorf("%s is outside the bounds %q and %q", row[name], lower, upper)
		}
	}
}

func TestFieldIDsFollowFromNames(t *testing.T) {
	idsOf := func(specs map[string]table.Spec) map[string]int32 {
		ids := map[string]int32{}
		for _, element := range open(t, encode(t, specs, records(`{}`))).Metadata().Schema[1:] {
			ids[element.Name] = element.FieldID
		}
		return ids
	}
	want := map[string]int32{"_id": 1, "_queue": 2, "_time": 3, "_document": 4, "tags": 471465842, "list": 0, "element": 320280691}
	specs := map[string]table.Spec{"tags": {Type: "list<string>"}}
	if got := idsOf(specs); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	specs["added"], want["added"] = table.Spec{Type: "date"}, 934954515
	if got := idsOf(specs); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNoColumnKeepsAnIDThatTwoWouldShare(t *testing.T) {
	a, b := table.Column{Name: "c6116"}, table.Column{Name: "c19936"}
	shared := fieldIDs([]table.Column{a})[a.Name]
	if other := fieldIDs([]table.Column{b})[b.Name]; other != shared {
		t.Fatalf("the IDs %d and %d do not collide", shared, other)
	}
	if ids := fieldIDs([]table.Column{a, b}); ids[a.Name] == shared || ids[b.Name] == shared || ids[a.Name] == ids[b.Name] {
		t.Errorf("the IDs are %v", ids)
	}
}

func TestRowsWithListsAreReadBack(t *testing.T) {
	specs := map[string]table.Spec{"L": {Type: "list<string>"}, "z": {Type: "list<boolean>"}}
	written := records(`{}`, `{"L":[],"z":[true,false]}`, `{"L":[null],"z":[]}`, `{"L":["a",null,""]}`)
	data, read := encode(t, specs, written), 0
	schema, _ := NewSchema(specs, true) // encode has checked them
	if err := schema.ReadRows(bytes.NewReader(data), int64(len(data)), func(table.Row) { read++ }); err != nil || read != len(written) {
		t.Errorf("read %d of %d rows: %v", read, len(written), err)
	}
}

// FuzzFingerprintsCountOnlyInAnUnchangedFile changes one byte.
func FuzzFingerprintsCountOnlyInAnUnchangedFile(f *testing.F) {
	schema, err := NewSchema(map[string]table.Spec{"n": {Type: "integer"}}, false)
	if err != nil {
		f.Fatal(err)
	}
	encoder := schema.NewEncoder()
	for _, row := range records(`{"n":1}`, `{"n":2}`) {
		if err := encoder.Add(row); err != nil {
			f.Fatal(err)
		}
	}
	want := bytes.Repeat([]byte{7}, 2*FingerprintBytes)
	finished, err := encoder.Finish(want)
	if err != nil {
		f.Fatal(err)
	}
	file := bytesOf(f, finished)
	f.Add(uint(0), byte(0))
	for at := uint(0); at < uint(len(file)); at += 13 {
		f.Add(at, byte(1))
	}
	f.Fuzz(func(t *testing.T, at uint, flipped byte) {
		changed := bytes.Clone(file)
		changed[at%uint(len(file))] ^= flipped
		got, err := schema.ReadFingerprints(bytes.NewReader(changed), int64(len(changed)))
		if flipped == 0 && !bytes.Equal(got, want) || flipped != 0 && len(got) > 0 {
			t.Errorf("got %x and %v", got, err)
		}
	})
}
