package partition

import (
	"cmp"
	"io"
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
	return l.hidesDeletes && r.Deleted ||
		sink.WithDocuments([]*sink.Record{r}, func([]*sink.Record) error { return l.Parquet.Check(r.Row()) }) != nil
}

// EncodeParquet returns a chunk as a complete file. It fails the records that do not fit the schema, and returns nil if none fits.
func (l Layout) EncodeParquet(chunk Chunk) (*io.SectionReader, error) {
	encoder := l.Parquet.NewEncoder()
	var hasher fingerprint.Hasher
	var fingerprints []fingerprint.Sum
	if err := sink.WithDocuments(chunk.Records, func(run []*sink.Record) error {
		for _, r := range run {
			if row := r.Row(); l.hidesDeletes && r.Deleted { // a replay can bring one without deleteWhen
				r.Fail(reject.New("the document is a delete, which would look like any other row with keep_document false: %s", ShowDeletes))
			} else if err := encoder.Add(row); err != nil {
				r.Fail(err)
			} else if l.Dedupe != nil && !l.Parquet.KeepsDocument() {
				fingerprints = append(fingerprints, hasher.Row(row))
			}
		}
		return encoder.Compress()
	}); err != nil {
		return nil, err
	}
	return encoder.Finish(fingerprint.Bytes(fingerprints))
}
