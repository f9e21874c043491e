package datafile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/parquet-go/parquet-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/table"
)

// standardFields have the IDs 1 to 4.
const standardFields = `{"id":1,"name":"_id","type":"string","required":true},{"id":2,"name":"_queue","type":"string","required":false},
	{"id":3,"name":"_time","type":"timestamptz","required":false},{"id":4,"name":"_document","type":"string","required":false}`

// column returns an optional field. A type that is not an object needs no quotes.
func column(id int, name, typ string) string {
	if typ[0] != '{' {
		typ = `"` + typ + `"`
	}
	return fmt.Sprintf(`{"id":%d,"name":%q,"type":%s,"required":false}`, id, name, typ)
}

func required(field string) string { return strings.TrimSuffix(field, "false}") + "true}" }

func structOf(fields ...string) string {
	return `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
}

func listOf(id int, element string, required bool) string {
	return fmt.Sprintf(`{"type":"list","element-id":%d,"element":%s,"element-required":%t}`, id, element, required)
}

func mapOf(id int, key, value string) string {
	return fmt.Sprintf(`{"type":"map","key-id":%d,"key":%q,"value-id":%d,"value":%s,"value-required":false}`, id, key, id+1, value)
}

// A fixture is a table in a folder, whose columns are filled by name.
type fixture struct {
	testing.TB
	*catalog.Metadata
	files *storage.Storage
}

func newFixture(t testing.TB, fields ...string) *fixture {
	t.Helper()
	f := &fixture{t, &catalog.Metadata{FormatVersion: 2, Location: "file://" + t.TempDir(), Properties: map[string]string{}}, storage.New(storage.Options{Local: true})}
	f.setFields(fields...)
	f.setSpec()
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) setFields(fields ...string) {
	f.Schema = new(iceberg.Schema)
	f.must(json.Unmarshal([]byte(structOf(fields...)), f.Schema))
	f.LastColumnID = max(f.LastColumnID, f.Schema.HighestFieldID())
}

func (f *fixture) setSpec(fields ...iceberg.PartitionField) {
	f.Spec = iceberg.NewPartitionSpec(fields...)
	f.Specs = map[int]iceberg.PartitionSpec{0: f.Spec}
}

func (f *fixture) partitionBy(source int, name string) {
	transform, err := iceberg.ParseTransform(name)
	f.must(err)
	f.setSpec(iceberg.PartitionField{SourceIDs: []int{source}, FieldID: 1000, Name: "p", Transform: transform})
}

func (f *fixture) layout() (*Layout, *table.Set, error) {
	ids := snapshot.FindColumns(f.Metadata, table.ID, table.Queue, table.Time, table.Document)
	var fields []table.Field
	for _, field := range f.Schema.Fields() {
		if c, err := ColumnFor(field); err == nil && field.Name[0] != '_' {
			fields, ids = append(fields, table.Field{Key: field.Name, Column: c}), append(ids, field.ID)
		}
	}
	set := new(table.Set).With(fields)
	l, err := NewLayout(f.Metadata, set, ids)
	return l, set, err
}

func rowOf(i int, document string) table.Row {
	return table.Row{ID: fmt.Sprint("id-", i), Queue: "orders", Time: time.Unix(int64(i), 0), Document: []byte(document)}
}

func fingerprintOf(i int) Fingerprint { return Fingerprint{1, byte(i), byte(i >> 8)} }

// fingerprints returns nil unless the file's are valid.
func (f *fixture) fingerprints(file iceberg.DataFile) (all []Fingerprint, _ error) {
	valid, err := ReadFingerprints(f.Context(), f.files, file, func(next Fingerprint) { all = append(all, next) })
	if !valid {
		return nil, err
	}
	return all, err
}

// try stores the documents that fit, and returns the reasons for the others.
func (f *fixture) try(documents ...string) ([]Written, error) {
	f.Helper()
	l, set, err := f.layout()
	f.must(err)
	batch, values := l.NewBatch(), make([]table.Value, len(set.All()))
	var rejections []error
	for i, document := range documents {
		f.must(set.Fill(rowOf(i, document), values))
		checked, added := l.Check(values), batch.Add(values, RowInfo{Index: i, Fingerprint: fingerprintOf(i)})
		if fmt.Sprint(checked) != fmt.Sprint(added) {
			f.Errorf("Check gave %v, and Add gave %v", checked, added)
		}
		rejections = append(rejections, added)
	}
	written, err := batch.Store(f.Context(), f.files, 4)
	f.must(err)
	return written, errors.Join(rejections...)
}

// write stores documents of one partition.
func (f *fixture) write(documents ...string) iceberg.DataFile {
	f.Helper()
	written, err := f.try(documents...)
	if err != nil || len(written) != 1 {
		f.Fatalf("wrote %d files: %v", len(written), err)
	}
	return written[0].DataFile
}

func (f *fixture) rewrite(keep func(input, row int) bool, inputs ...iceberg.DataFile) iceberg.DataFile {
	f.Helper()
	file, err := Rewrite(f.Context(), f.files, f.Metadata, inputs, keep)
	f.must(err)
	return file
}

func pathOf(file iceberg.DataFile) string { return strings.TrimPrefix(file.FilePath(), "file://") }

func (f *fixture) open(file iceberg.DataFile) *parquet.File {
	f.Helper()
	content, err := os.ReadFile(pathOf(file))
	f.must(err)
	if int64(len(content)) != file.FileSizeBytes() {
		f.Errorf("the file has %d bytes, and its entry says %d", len(content), file.FileSizeBytes())
	}
	opened, err := parquet.OpenFile(strings.NewReader(string(content)), int64(len(content)))
	f.must(err)
	return opened
}

// rows returns each row as its values, in the form REPETITION/DEFINITION:VALUE.
func (f *fixture) rows(file iceberg.DataFile) (texts []string) {
	f.Helper()
	reader, rows := parquet.NewReader(f.open(file)), make([]parquet.Row, 1)
	for {
		n, err := reader.ReadRows(rows)
		if n == 0 && errors.Is(err, io.EOF) {
			return texts
		}
		if n == 0 {
			f.Fatal(err)
		}
		var values []string
		for _, v := range rows[0] {
			text := v.String()
			switch v.Kind() {
			case parquet.FixedLenByteArray:
				text = fmt.Sprintf("%x", v.Bytes())
			case parquet.Double:
				text = fmt.Sprint(v.Double())
			default:
			}
			values = append(values, fmt.Sprintf("%d/%d:%s", v.RepetitionLevel(), v.DefinitionLevel(), strings.Replace(text, "<null>", "", 1)))
		}
		texts = append(texts, strings.Join(values, " "))
	}
}
