package table

import "time"

// A Row is the values of the columns that every table has. The configured columns follow from its document.
type Row struct {
	ID       string
	Queue    string    // null if it is empty
	Time     time.Time // null if it is zero
	Document []byte
}

// Fill is like [Set.Extract], for the columns of [Set.All].
func (s *Set) Fill(row Row, values []Value) error {
	standard := copy(values, []Value{
		{Bytes: []byte(row.ID)},
		{Bytes: []byte(row.Queue), Null: row.Queue == ""},
		{Int: row.Time.UnixMicro(), Null: row.Time.IsZero()},
		{Bytes: row.Document},
	})
	return s.Extract(row.Document, values[standard:])
}
