package simulation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sink"
	"source-sqs/tests/simulation/check"
)

// A table is a destination that stages batches and commits them later, as the Iceberg sink does.
// It recognises a repeated commit by its ID alone.
type table struct {
	destination
	applied map[uuid.UUID]bool // guarded by the world's lock
}

type stagedRows []check.Document

func (stagedRows) Duplicate(int) bool { return false }

func (t table) Traits() sink.Traits {
	t.traits.Committer = t
	return t.traits
}

func (t table) Stage(ctx context.Context, batch *sink.Batch) (sink.Staged, error) {
	documents, err := t.attempt(ctx, batch)
	rows := slices.DeleteFunc(slices.Clone(documents), func(d check.Document) bool { return d.Outcome != check.Staged })
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stagedBatches++
	for i := range rows {
		rows[i].Batch = t.stagedBatches
	}
	return stagedRows(rows), nil
}

func commitFaults(d random) []writeFault {
	return append(wholeWriteFaults(d), writeFault{name: "applied late", err: errStore, late: d.upTo(pick(d, 100*time.Millisecond, 10*time.Second))})
}

func (t table) Commit(ctx context.Context, id uuid.UUID, staged []sink.Staged) error {
	t.mu.Lock()
	dead, chosen, takes := t.crashed(), t.commits.choose(t.random, t.now(), t.faultPeriod, commitFaults), t.random.upTo(t.commits.latency)
	t.mu.Unlock()
	if dead {
		return errCrashed
	}
	write := check.Write{Span: check.Span{From: t.now()}, Process: t.number, Commit: true, Fault: chosen.name}
	for _, rows := range staged {
		write.Documents = append(write.Documents, rows.(stagedRows)...)
	}
	finished := retry.Sleep(ctx, takes+chosen.takes)

	t.mu.Lock()
	defer t.mu.Unlock()
	if !finished || t.crashed() {
		chosen.err, chosen.lands = cmp.Or(ctx.Err(), errCrashed), t.random.chance(0.5)
	}
	write.Permanent = sink.IsPermanent(chosen.err) && t.traits.UncheckedWrites
	switch {
	case chosen.err == nil:
		t.apply(id, write, check.Stored, check.Confirmed)
	case chosen.lands:
		t.apply(id, write, check.Ambiguous, check.Failed)
	default:
		t.record(write, check.Failed)
	}
	if chosen.late > 0 { // the request outlives its caller, and even its process
		time.AfterFunc(chosen.late, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.apply(id, write, check.Ambiguous, check.Failed)
		})
	}
	return chosen.err
}

// apply records a commit that reaches the table, with one outcome if its ID is new there and another if not. It needs the world's lock.
func (t table) apply(id uuid.UUID, write check.Write, first, repeated check.Outcome) {
	if t.applied[id] {
		t.record(write, repeated)
	} else {
		t.record(write, first)
	}
	t.applied[id] = true
}

func (t table) record(write check.Write, outcome check.Outcome) {
	write.To, write.Documents = t.now(), slices.Clone(write.Documents)
	for i := range write.Documents {
		write.Documents[i].Outcome = outcome
	}
	t.history.Writes = append(t.history.Writes, write)
}
