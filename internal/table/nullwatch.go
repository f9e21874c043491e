package table

import (
	"fmt"
	"sync"
	"sync/atomic"

	"source-sqs/internal/jsonwalk"
)

const watchedRows = 100

// A NullWatch warns of each column that is null in the first rows, while their documents have a field that resembles its own.
// It is safe for concurrent use.
type NullWatch struct {
	set   *Set
	warn  func(string)
	ended atomic.Bool

	mu     sync.Mutex
	rows   int
	filled []bool          // by column
	meant  []jsonwalk.Path // by column
}

// WatchNulls returns a watch of the set's columns.
func (s *Set) WatchNulls(warn func(string)) *NullWatch {
	return &NullWatch{set: s, warn: warn, filled: make([]bool, len(s.Columns)), meant: make([]jsonwalk.Path, len(s.Columns))}
}

// Observe is given the document of each row.
func (w *NullWatch) Observe(document []byte) {
	if w.ended.Load() {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	values := make([]Value, len(w.filled))
	if _, err := w.set.find(document, values); err != nil {
		return // the sink rejects it
	}
	unread := w.set.unreadKeys(document)
	for i, value := range values {
		if value.Bytes != nil && string(value.Bytes) != "null" {
			w.filled[i] = true
		} else if !w.filled[i] && w.meant[i] == nil {
			w.meant[i] = w.set.nearMiss(i, document, unread)
		}
	}
	if w.rows++; w.rows == watchedRows {
		w.report()
	}
}

// End gives the warnings of a run that had few rows.
func (w *NullWatch) End() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report()
}

func (w *NullWatch) report() {
	if w.ended.Swap(true) {
		return
	}
	for i, meant := range w.meant {
		if meant != nil && !w.filled[i] {
			w.warn(fmt.Sprintf("The column %q has been null in every row, and the documents have %.200s: "+
				"correct the column's name or its from, or end from with ? if it is right", w.set.Columns[i].Name, pathText(meant)))
		}
	}
}
