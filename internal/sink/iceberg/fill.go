package icebergsink

import (
	"errors"
	"fmt"

	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/sink/partition"
	"source-sqs/internal/table"
)

var (
	errHiddenDelete = errors.New("the document is a delete, which would look like any other row in a table without _document: " + partition.ShowDeletes)
	errNoColumn     = errors.New("none of the document's fields has a column in the table, which has no _document: " +
		"check that it is the right table, or name the fields in columns")
	errNotInferred = errors.New("the document has a field that no column takes, and the table has no _document to keep it in: " +
		"add the column, set infer_columns to true, or set keep_document to false to store only what the columns take")
	errNoRoom = fmt.Errorf("the document has a new field, and the table is at the limit of %d columns or the field's name is longer than %d bytes, "+
		"and there is no _document to keep it in: remove the field with a transform, or name it in columns", table.DefaultMaxColumns, maxKeyBytes)
)

// needs is what a shape lacks for some documents.
type needs struct {
	aliases   map[string]bool
	documents [][]byte // with fields for which columns are to be inferred
}

func (n needs) any() bool { return len(n.aliases)+len(n.documents) > 0 }

// A filler turns documents into the values of a shape, one at a time.
type filler struct {
	*shape
	needs  needs
	values []table.Value
}

func (s *shape) newFiller() *filler {
	return &filler{shape: s, needs: needs{aliases: map[string]bool{}}, values: make([]table.Value, len(s.columns)+len(s.aliases))}
}

// fill returns a row's values, which last until the next call, or why it is rejected. Neither counts once the filler has needs.
func (f *filler) fill(row table.Row) (values []table.Value, err error) {
	if row.Deleted && f.hidesDeletes() {
		return nil, errHiddenDelete
	}
	unknown := true
	if f.documentID == 0 && !f.needsEveryField() {
		err = f.set.Fill(row, f.values)
	} else {
		unknown, err = f.set.FillAll(row, f.values)
	}
	var inferable, homeless bool
	if unknown && (f.hasRoom() || f.needsEveryField() || len(f.spellings) > 0) {
		inferable, homeless = f.sortNewFields(row.Document)
	}
	switch {
	case err != nil:
		return nil, err
	case f.missesEveryColumn(row):
		return nil, errNoColumn
	case homeless && f.needsEveryField() && f.infers:
		return nil, errNoRoom
	case homeless && f.needsEveryField():
		return nil, errNotInferred
	}
	if values, err = f.mergeAliases(); err == nil && inferable {
		if err = f.layout.Check(values); err == nil {
			f.needs.documents = append(f.needs.documents, row.Document)
		}
	}
	return values, err
}

// sortNewFields notes the aliases among the fields that no column takes. It reports whether any other can get a
// column, and whether any cannot.
func (f *filler) sortNewFields(document []byte) (inferable, homeless bool) {
	f.set.NewKeys(document, func(key []byte) {
		if a, found := f.aliasFor(string(key)); found {
			f.needs.aliases[a.key] = true
		} else if f.hasRoom() && len(key) <= maxKeyBytes {
			inferable = true
		} else {
			homeless = true
		}
	})
	return inferable, homeless
}

// missesEveryColumn reports whether a document has nothing in common with another engine's table, which is then
// probably the wrong one.
func (s *shape) missesEveryColumn(row table.Row) bool {
	return s.needsEveryField() && len(s.spellings) > 0 && !row.Deleted && !snapshot.Ours(s.metadata) && !s.set.TakesAnyField(row.Document)
}

// mergeAliases moves the value of each alias to its column, unless a closer spelling has filled that.
func (f *filler) mergeAliases() ([]table.Value, error) {
	values, aliased := f.values[:len(f.columns)], f.values[len(f.columns):]
	for i, a := range f.aliases {
		switch {
		case aliased[i].Null:
		case values[a.column].Null:
			values[a.column] = aliased[i]
		case f.documentID == 0:
			return nil, fmt.Errorf("the document has two fields for the column %q, and the table has no _document to keep both in: "+
				"give one a column of its own in columns", f.columns[a.column].Name)
		}
	}
	return values, nil
}
