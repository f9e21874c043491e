package upkeep

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/snapshot"
)

// rewrite replaces each run with one file, in one commit. A run that fails does not hold back the others.
// It returns [snapshot.ErrGone] if another writer changed one of the files first.
func (c *compactor) rewrite(ctx context.Context, m *catalog.Metadata, runs []run) (Report, error) {
	described, err := c.inventory.describe(ctx, slices.Concat(runs...))
	if err != nil {
		return Report{}, err
	}
	var (
		report   Report
		change   snapshot.Change
		replaced []*entry
		failure  error
	)
	for _, r := range runs {
		inputs := make([]iceberg.DataFile, len(r))
		for i, e := range r {
			inputs[i] = described[e.id].DataFile
		}
		output, err := c.concatenate(ctx, m, inputs)
		if ctx.Err() != nil {
			c.discard(ctx, append(change.Add, output)...)
			return report, ctx.Err()
		}
		if err != nil {
			found := c.findUnreadable(ctx, m, inputs)
			if report.FilesUnreadable += found; found == 0 {
				failure = err
			}
			continue
		}
		if output != nil {
			change.Add = append(change.Add, output)
		}
		for _, e := range r {
			replaced, change.Remove = append(replaced, e), append(change.Remove, described[e.id])
		}
	}
	if replaced == nil {
		return report, failure
	}
	if err := c.commit(ctx, change, replaced); err != nil {
		return report, err
	}
	report.FilesRewritten, report.FilesWritten = int64(len(change.Remove)), int64(len(change.Add))
	for _, output := range change.Add {
		report.BytesWritten += output.FileSizeBytes()
	}
	return report, failure
}

// concatenate stores the rows of inputs as one file. It returns nil if they have none.
func (c *compactor) concatenate(ctx context.Context, m *catalog.Metadata, inputs []iceberg.DataFile) (iceberg.DataFile, error) {
	if needsRoom(m, c.memory) {
		if err := c.room.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer c.room.Release(1)
	}
	output, err := datafile.Rewrite(ctx, c.table.Storage(), m, inputs, nil)
	if err != nil {
		return nil, err
	}
	var want, got int64
	for _, input := range inputs {
		want += input.Count()
	}
	if output != nil {
		got = output.Count()
	}
	if got != want {
		c.discard(ctx, output)
		return nil, fmt.Errorf("some data files have %d rows, where the manifests say %d", got, want)
	}
	return output, nil
}

// findUnreadable leaves out of later runs the inputs that cannot be read, and counts them. So that an outage is not
// taken for damage, a file must fail both before and after the table's manifest list is read.
func (c *compactor) findUnreadable(ctx context.Context, m *catalog.Metadata, inputs []iceberg.DataFile) (found int64) {
	for _, input := range inputs {
		if c.tryReading(ctx, m, input) == nil {
			continue
		}
		if _, err := c.table.Storage().ReadAll(ctx, m.Current.ManifestList); err != nil {
			break
		}
		if err := c.tryReading(ctx, m, input); err != nil && ctx.Err() == nil {
			found++
			c.unreadable.add(locationDigest(input.FilePath()))
			c.log.WithError(err).Warn("compaction cannot read a data file of the table, and leaves it as it is")
		}
	}
	return found
}

func (c *compactor) tryReading(ctx context.Context, m *catalog.Metadata, file iceberg.DataFile) error {
	_, err := datafile.Rewrite(ctx, c.table.Storage(), m, []iceberg.DataFile{file}, func(int, int) bool { return false })
	return err
}

func (c *compactor) commit(ctx context.Context, change snapshot.Change, replaced []*entry) error {
	id := uuid.New()
	_, err := commit(ctx, c.table, id, func(ctx context.Context, base *catalog.Metadata) (snapshot.Change, error) {
		deletes, err := c.inventory.deletes(ctx, base)
		if err == nil && slices.ContainsFunc(replaced, deletes.mayApplyTo) {
			err = fmt.Errorf("another engine deleted rows: %w", snapshot.ErrGone)
		}
		return change, err
	})
	if err != nil && !c.table.Doubtful(id) {
		c.discard(ctx, change.Add...)
	}
	return err
}

// discard removes outputs that certainly were not committed, even while the process stops.
func (c *compactor) discard(ctx context.Context, outputs ...iceberg.DataFile) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	for _, output := range outputs {
		if output != nil {
			_ = c.table.Storage().Remove(ctx, output.FilePath()) // or else a sweep does
		}
	}
}
