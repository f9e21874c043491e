// Package sinktest makes items for the tests of sinks, and notes what becomes of them.
package sinktest

import (
	"slices"
	"sync"

	"source-sqs/capture"
	"source-sqs/document"
)

// A Tally notes which of its items were committed. The zero value is ready to use.
type Tally struct {
	mu        sync.Mutex
	committed []string
}

// Items returns an item of binding 0 for each document.
func (t *Tally) Items(documents ...string) []capture.Item {
	items := make([]capture.Item, len(documents))
	for i, text := range documents {
		items[i] = capture.Item{Document: []byte(text), Message: new(document.Message), Receipt: tallied{t, text}}
	}
	return items
}

// Committed returns a document for each commit so far, in order.
func (t *Tally) Committed() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.committed)
}

type tallied struct {
	tally    *Tally
	document string
}

func (r tallied) Commit() {
	r.tally.mu.Lock()
	defer r.tally.mu.Unlock()
	r.tally.committed = append(r.tally.committed, r.document)
}

func (tallied) Decline(error) {}

// A Receipt passes on what became of its items: nil for a commit, or why one was declined.
// It needs room for all that are settled before the test reads it.
type Receipt chan error

// Commit sends nil.
func (r Receipt) Commit() { r <- nil }

// Decline sends why.
func (r Receipt) Decline(why error) { r <- why }
