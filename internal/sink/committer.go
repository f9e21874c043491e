package sink

import (
	"context"
	"errors"

	"github.com/google/uuid"
)

// ErrStale from a commit means that what was staged can never be committed. It ends the sink, so that the messages are
// delivered again, and in order.
var ErrStale = errors.New("the documents that wait for a commit no longer fit it: their messages are not deleted, so start again")

// A Committer is a destination whose writes become visible only when they are committed, many at a time.
type Committer interface {
	// Stage takes the place of [Destination.Write], and has its contract, except that what it stores is not yet visible.
	// It returns nil if it stored no record.
	Stage(ctx context.Context, batch *Batch) (Staged, error)

	// Commit makes one attempt to make the staged records durable and visible, all or none, in the order given. Calls
	// never overlap. After a failure it is called again with the same arguments, and must not store a record twice.
	Commit(ctx context.Context, id uuid.UUID, staged []Staged) error
}

// Staged is the records of one batch that wait for a commit.
type Staged interface {
	// Duplicate reports, after the commit, whether it left out the batch's nth record because the destination had it.
	Duplicate(n int) bool
}
