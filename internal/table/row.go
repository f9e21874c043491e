package table

import (
	"errors"
	"fmt"
	"time"

	"source-sqs/internal/jsonwalk"
)

// metaKey is the field that a capture adds to each document. No column is inferred for it.
const metaKey = "_meta"

// A Row is the values of the columns that every table has. The configured columns follow from its document.
type Row struct {
	ID       string
	Queue    string    // null if it is empty
	Time     time.Time // null if it is zero
	Document []byte
	Deleted  bool // a delete need not have any column's field
}

// Fill is like [Set.Extract], for the columns of [Set.All]. It also fails if the row would keep nothing of its document,
// or would lose a field to a mistyped column.
func (s *Set) Fill(row Row, values []Value) error {
	own := s.fillStandard(row, values)
	if !s.withoutDocument || row.Deleted {
		return s.Extract(row.Document, own)
	}
	if _, err := s.find(row.Document, own); err != nil {
		return err
	}
	if err := s.checkSpelling(row.Document, own); err != nil {
		return err
	}
	if s.missesEveryField(row.Document, own) {
		return errNoField
	}
	return s.convert(row.Document, own)
}

// TakesAnyField reports whether a column reads a field of the document other than _meta.
func (s *Set) TakesAnyField(document []byte) (takes bool) {
	jsonwalk.Members(document, func(key, _ []byte) {
		takes = takes || s.readsField(jsonwalk.Unquote(key))
	})
	return takes
}

// readsField reports whether a column reads a top-level field other than _meta, under any spelling.
func (s *Set) readsField(key []byte) bool {
	return s.readers[string(key)] != nil && string(key) != metaKey || s.speller.columnFor(key) != noColumn
}

// FillAll is [Set.Fill] for a table that infers columns. It reports whether [Inference.NewFields] would find a field in the document.
func (s *Set) FillAll(row Row, values []Value) (unknown bool, err error) {
	own := s.fillStandard(row, values)
	if unknown, err = s.find(row.Document, own); err != nil {
		return false, err
	}
	return unknown, s.convert(row.Document, own)
}

// fillStandard returns the values that follow the standard ones.
func (s *Set) fillStandard(row Row, values []Value) []Value {
	values[0] = Value{Bytes: []byte(row.ID)}
	values[1] = Value{Bytes: []byte(row.Queue), Null: row.Queue == ""}
	values[2] = Value{Int: row.Time.UnixMicro(), Null: row.Time.IsZero()}
	if s.withoutDocument {
		return values[3:]
	}
	values[3] = Value{Bytes: row.Document}
	return values[4:]
}

// Extract fills values, which has one element for each column, from a valid JSON document. The values may point into
// the document. An error means that a value does not fit its column, and never quotes the value.
func (s *Set) Extract(document []byte, values []Value) error {
	if len(s.Columns) == 0 {
		return nil
	}
	if _, err := s.find(document, values); err != nil {
		return err
	}
	return s.convert(document, values)
}

// find leaves the JSON of each column in its value's Bytes. If the document repeats a key, its last value counts.
func (s *Set) find(document []byte, values []Value) (unknown bool, err error) {
	others := make([]respelled, 0, 16)
	set := func(i int, raw []byte) { values[i].Bytes = raw }
	for i := range s.Columns {
		set(i, nil)
	}
	jsonwalk.Members(document, func(key, raw []byte) {
		key = jsonwalk.Unquote(key)
		r := s.readers[string(key)]
		if r != nil {
			for _, i := range r.whole {
				set(i, raw)
			}
			if r.inside != nil {
				r.inside.Find(raw, set)
			}
		}
		if column := s.speller.columnFor(key); column != noColumn {
			others = append(others, respelled{key, raw, column})
		} else {
			unknown = unknown || r.leaves(key) && s.needsColumn(key, raw)
		}
	})
	left, err := s.takeRespelled(others, values)
	return unknown || left, err
}

// leaves reports whether a field is left for inference. The reader is nil if no column reads any of the field.
func (r *reader) leaves(key []byte) bool {
	return (r == nil || len(r.whole) == 0) && string(key) != metaKey
}

func (s *Set) convert(document []byte, values []Value) (err error) {
	growth, configured := 0, (*Column).convert
	if s.withoutDocument {
		configured = (*Column).convertOnlyCopy
	}
	for i := range s.Columns {
		column, from, raw := &s.Columns[i], &s.sources[i], values[i].Bytes
		if from.inferred {
			if values[i], err = column.read(raw, (*Column).convertExactly); err == nil && column.Type == Numeric {
				if grown := growth + values[i].size() - len(raw); grown > maxNumericGrowth {
					err = errGrowth
				} else {
					growth = grown
				}
			}
			if err != nil && s.configuredTakes(document, from.path[0].Key) {
				values[i] = Value{Null: true}
			} else if err != nil {
				return Field{from.path[0].Key, *column}.misfit(raw, err)
			}
		} else if values[i], err = column.read(raw, configured); errors.Is(err, errRounded) {
			return roundingError(column, s.pathIn(document, i), err)
		} else if err != nil {
			return fmt.Errorf("the value for the column %q %w", column.Name, err)
		}
	}
	return nil
}

// configuredTakes reports whether a configured column takes all of a document's field, which an inferred one reads.
func (s *Set) configuredTakes(document []byte, key string) bool {
	first := s.readers[key].whole[0] // configured columns come first
	return !s.sources[first].inferred || s.lacksOwnField(document, s.speller.columnFor([]byte(key)))
}
