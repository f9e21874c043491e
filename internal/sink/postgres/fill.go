package postgres

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/table"
)

// errStartAgain ends an attempt at a write that has stored nothing, because columns have changed or rows were rejected.
var errStartAgain = errors.New("the write must start again")

// recordsByTable leaves out the records that have failed.
func (d *destination) recordsByTable(batch *sink.Batch) map[name][]*sink.Record {
	records, names := map[name][]*sink.Record{}, map[string]name{}
	for _, r := range batch.Records {
		if r.QueueURL == "" && d.name.needsQueue() {
			r.Fail(reject.New("the document names no queue, so it has no table: add table=NAME to the URL"))
		}
		if r.Failure() != nil {
			continue
		}
		queue := r.QueueName()
		n, known := names[queue]
		if !known {
			n = d.name.forQueue(queue)
			names[queue] = n
		}
		records[n] = append(records[n], r)
	}
	return records
}

// rowsOf returns the records' rows, and rejects each record that does not fit. New fields get their columns first.
func (t relation) rowsOf(ctx context.Context, conn *pgx.Conn, records []*sink.Record) ([]row, error) {
	rows, width := make([]row, 0, len(records)), len(t.fields)
	values := make([]table.Value, len(records)*width)
	var withNewFields [][]byte
	rejections := map[*sink.Record]error{}
	for i, r := range records {
		if r.Deleted { // its fields need not fit the columns
			rows = append(rows, row{Record: r, id: r.Row().ID})
			continue
		}
		filled, unknown, err := t.fill(r, values[i*width:][:width])
		switch {
		case err != nil:
			rejections[r] = reject.New("%s", err)
		case unknown && t.hasRoom():
			withNewFields = append(withNewFields, r.Document)
		case unknown && !t.keepsDocument:
			rejections[r] = reject.New("the document has a new field, and the table is at the limit of %d columns: "+
				"remove the field with a transform, name it in columns, or remove keep_document", table.DefaultMaxColumns)
		default:
			rows = append(rows, filled)
		}
	}
	if len(rejections) > 0 && t.infers { // a column may have been altered to take these values
		if _, err := t.currentTypes(ctx, conn); err != nil {
			return nil, err
		}
	}
	for r, rejection := range rejections {
		r.Fail(rejection)
	}
	if len(withNewFields) == 0 && len(t.missing) == 0 {
		return rows, nil
	}
	if err := t.addColumns(ctx, conn, withNewFields); err != nil {
		return nil, err
	}
	return nil, errStartAgain
}

// fill returns a record's row, and whether it has a field for which a column is yet to be inferred.
func (s shape) fill(r *sink.Record, values []table.Value) (_ row, unknown bool, err error) {
	standard, ofSet := r.Row(), values
	if s.writesMeta {
		ofSet, values[len(values)-1] = values[:len(values)-1], table.Value{Bytes: []byte(orderingMeta(r.Document))}
	}
	if s.infers {
		unknown, err = s.set.FillAll(standard, ofSet)
	} else {
		err = s.set.Fill(standard, ofSet)
	}
	if err == nil && escapesNUL(r.Document) {
		err = checkNoNUL(s.fields, values)
	}
	return row{r, standard.ID, values}, unknown, err
}

func checkNoNUL(fields []table.Column, values []table.Value) error {
	for i, field := range fields {
		hasNUL := func(v table.Value) bool {
			return field.Type == table.String && slices.Contains(v.Bytes, 0) || field.Type == table.JSON && escapesNUL(v.Bytes)
		}
		if hasNUL(values[i]) || slices.ContainsFunc(values[i].List, hasNUL) {
			return reject.New(`the value for the column %s has \u0000, which PostgreSQL cannot store: remove it with a transform`, quote(field.Name))
		}
	}
	return nil
}

// escapesNUL reports whether a string in JSON text has the character U+0000.
func escapesNUL(text []byte) bool {
	for {
		i := bytes.IndexByte(text, '\\')
		if i < 0 || i+1 == len(text) {
			return false
		}
		if bytes.HasPrefix(text[i+1:], []byte("u0000")) {
			return true
		}
		text = text[i+2:]
	}
}
