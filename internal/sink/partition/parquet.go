package partition

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"source-sqs/internal/config"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fingerprint"
	"source-sqs/internal/table"
)

// ShowDeletes is the advice for a sink that [HidesDeletes].
const ShowDeletes = "add the column op: {type: string, from: ._meta.op}"

// HidesDeletes reports whether a sink's Parquet files have no column that tells a delete from another row.
func HidesDeletes(c config.Sink) bool {
	if c.KeepsDocument() {
		return false
	}
	meta, op := jsonwalk.Path{{Key: "_meta"}}, jsonwalk.Path{{Key: "_meta"}, {Key: "op"}}
	for name, column := range c.Columns {
		path, _ := jsonwalk.ParsePath(cmp.Or(strings.TrimRight(column.From, "? "), "."+strconv.Quote(name))) // other checks report an invalid one
		is := func(t table.Type) bool { return strings.EqualFold(strings.TrimSpace(column.Type), string(t)) }
		if slices.Equal(path, op) && (is(table.String) || is(table.JSON)) || slices.Equal(path, meta) && is(table.JSON) {
			return false
		}
	}
	return true
}

// Rejects is [sink.Traits.Rejects] for Parquet.
func (l Layout) Rejects(r *sink.Record) bool {
	return l.hidesDeletes && r.Deleted || l.Parquet.Check(r.Row()) != nil
}

// EncodeParquet returns a chunk as a complete file. It fails the records that do not fit the schema, and returns no bytes if none fits.
func (l Layout) EncodeParquet(chunk Chunk) ([]byte, error) {
	records, rows := make([]*sink.Record, 0, len(chunk.Records)), make([]table.Row, 0, len(chunk.Records))
	for _, r := range chunk.Records {
		if l.hidesDeletes && r.Deleted { // a replay can bring one without deleteWhen
			r.Fail(reject.New("the document is a delete, which would look like any other row with keep_document false: %s", ShowDeletes))
			continue
		}
		records, rows = append(records, r), append(rows, r.Row())
	}
	file, err := l.Parquet.Encode(rows, func(i int, err error) { records[i].Fail(err) })
	if len(file) == 0 || l.Dedupe == nil || l.Parquet.KeepsDocument() {
		return file, err
	}
	fingerprints := make([]fingerprint.Sum, 0, len(rows))
	for i, r := range records {
		if r.Failure() == nil {
			fingerprints = append(fingerprints, fingerprint.OfParquetRow(rows[i]))
		}
	}
	return l.Parquet.AddFingerprints(file, fingerprint.Bytes(fingerprints)), nil
}
