package upkeep

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/semaphore"

	"source-sqs/internal/capacity"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
)

const (
	// quietAfter is how long a partition must go without an append before it is finished.
	quietAfter = 10 * time.Minute

	// While the capture is busy, compaction rests this many times as long as it works, both before and after.
	restRatio   = 9
	assumedRate = 8 << 20 // bytes per second, to foresee how long it will work

	// maxLosses is how many times in a row finish lets other writers take its files, before it leaves the rest to them.
	maxLosses = 10
)

// A compactor decides which files to rewrite, and when.
type compactor struct {
	table *snapshot.Table
	log   logrus.FieldLogger
	now   func() time.Time

	memory capacity.Memory
	room   *semaphore.Weighted // held by a rewrite that [needsRoom]

	mu         sync.Mutex // one rewrite at a time
	inventory  inventory
	unreadable digestSet
	appends    map[digest]lastAppend // by partition
	restedFrom time.Time
	worked     time.Duration // before that
}

type lastAppend struct {
	sequence int64
	seen     time.Time
}

func newCompactor(table *snapshot.Table, options Options) *compactor {
	return &compactor{
		table: table, log: options.Log, now: options.Now, memory: capacity.ProcessMemory(), room: semaphore.NewWeighted(1),
		inventory: inventory{table: table}, unreadable: digestSet{}, restedFrom: options.Now(),
	}
}

// step makes at most one commit.
func (c *compactor) step(ctx context.Context, busy bool) (Report, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	start := c.now()
	rested := start.Sub(c.restedFrom)
	if busy && rested < restRatio*c.worked {
		return Report{}, nil
	}
	due := func(m *catalog.Metadata) ([]run, error) {
		runs, err := c.plan(ctx, m, math.MaxInt64, c.isQuiet)
		var bytes int64
		for _, r := range runs {
			bytes += r.size()
		}
		if busy && rested.Seconds() < restRatio*float64(bytes)/assumedRate {
			return nil, err
		}
		return runs, err
	}
	if runs, err := due(c.table.Latest()); err != nil || runs == nil {
		return Report{}, err
	}
	m, err := c.table.Load(ctx) // a replica may have done the work
	if err != nil {
		return Report{}, err
	}
	runs, err := due(m)
	if err != nil || runs == nil {
		return Report{}, err
	}
	report, err := c.rewrite(ctx, m, runs)
	c.restedFrom = c.now()
	c.worked = c.restedFrom.Sub(start)
	if errors.Is(err, snapshot.ErrGone) {
		err = nil
	}
	return report, err
}

// finish compacts all that was appended up to a sequence number. What replicas add meanwhile cannot keep it going.
func (c *compactor) finish(ctx context.Context, through int64) (Report, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var report Report
	for losses := 0; losses < maxLosses; {
		m, err := c.table.Load(ctx)
		if err != nil {
			return report, err
		}
		runs, err := c.plan(ctx, m, through, func(digest) bool { return true })
		if err != nil || runs == nil {
			return report, err
		}
		done, err := c.rewrite(ctx, m, runs)
		report.add(done)
		switch {
		case err == nil:
			losses = 0
		case errors.Is(err, snapshot.ErrGone):
			losses++
			sleep(ctx, time.Duration(losses)*historyDelay, nil)
		case done.FilesWritten == 0:
			return report, err
		}
	}
	return report, nil
}

// plan chooses the runs of one commit. It takes at most one from a partition, since the new files of a partition
// all get one sequence number, and would lose their places among the others.
func (c *compactor) plan(ctx context.Context, m *catalog.Metadata, through int64, finishing func(partition digest) bool) ([]run, error) {
	partitions, err := c.inventory.partitions(ctx, m)
	if err != nil {
		return nil, err
	}
	deletes, err := c.inventory.deletes(ctx, m)
	if err != nil {
		return nil, err
	}
	c.noteAppends(partitions)
	available := func(e *entry) bool {
		return e.rewritable && e.Sequence <= through && !c.unreadable.has(e.id) && !deletes.mayApplyTo(e)
	}
	var runs []run
	whole := limitsOf(m)
	left := whole
	for _, files := range partitions {
		r := chooseRun(files, whole, finishing(files[0].partition), available)
		if r == nil {
			continue
		}
		if left.bytes, left.files = left.bytes-r.size(), left.files-len(r); left.bytes < 0 || left.files < 0 {
			break
		}
		runs = append(runs, r)
	}
	return runs, nil
}

// noteAppends goes by our own clock, which may differ from other writers'.
func (c *compactor) noteAppends(partitions [][]*entry) {
	now, appends := c.now(), make(map[digest]lastAppend, len(partitions))
	for _, files := range partitions {
		newest := files[len(files)-1]
		last, known := c.appends[newest.partition]
		if !known || last.sequence != newest.Sequence {
			last = lastAppend{newest.Sequence, now}
		}
		appends[newest.partition] = last
	}
	c.appends = appends
}

func (c *compactor) isQuiet(partition digest) bool {
	return c.now().Sub(c.appends[partition].seen) >= quietAfter
}
