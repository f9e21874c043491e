package icebergsink

import (
	"context"
	"sync"
	"time"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/upkeep"
	"source-sqs/internal/sink"
)

// A background runs upkeep from the first commit on, so that validate and an idle capture change nothing.
type background struct {
	options Options
	table   *snapshot.Table
	keeper  *upkeep.Keeper
	running sync.WaitGroup

	mu         sync.Mutex
	cancel     context.CancelFunc // nil until it runs
	commits    int64
	lastCommit time.Time
}

func newBackground(t *snapshot.Table, options Options) *background {
	return &background{options: options, table: t, keeper: upkeep.New(t, upkeep.Options{Log: options.Log})}
}

func (b *background) wanted(m *catalog.Metadata) bool {
	if asked := b.options.Config.Upkeep; asked != nil {
		return *asked
	}
	return snapshot.Ours(m) && !b.options.CatalogDoesUpkeep
}

// committed notes a commit that added rows.
func (b *background) committed(ctx context.Context, m *catalog.Metadata) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.commits, b.lastCommit = b.commits+1, time.Now()
	if b.cancel == nil && b.wanted(m) {
		ctx, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
		b.running.Go(func() { b.keeper.Run(ctx) })
	}
	b.keeper.Committed()
}

func (b *background) stop() {
	b.mu.Lock()
	if b.cancel != nil {
		b.cancel()
	}
	b.mu.Unlock()
	b.running.Wait()
}

// finish is [sink.Traits.Finish].
func (b *background) finish(ctx context.Context) error {
	if m := b.table.Latest(); m == nil || !b.wanted(m) {
		return nil
	}
	_, err := b.keeper.Once(ctx)
	return classify(err)
}

// figures is [sink.Traits.TableFigures].
func (b *background) figures() sink.TableFigures {
	done := b.keeper.Totals()
	b.mu.Lock()
	defer b.mu.Unlock()
	return sink.TableFigures{
		Commits: b.commits, LastCommit: b.lastCommit,
		FilesCompacted: done.FilesRewritten, SnapshotsExpired: done.SnapshotsExpired, UpkeepFailures: done.Failures,
	}
}
