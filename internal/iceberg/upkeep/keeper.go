// Package upkeep keeps an Iceberg table fast to query and cheap to commit to. It compacts small files, merges
// manifests, expires snapshots and deletes unused files. Several processes may keep one table, with no lock.
package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
)

// Options are all optional.
type Options struct {
	Log logrus.FieldLogger
	Now func() time.Time
	// AlwaysSweep makes Once look for unused files however large the table is.
	AlwaysSweep bool
}

// A Keeper does the upkeep of one table. It is safe for concurrent use.
type Keeper struct {
	table *snapshot.Table
	log   logrus.FieldLogger
	now   func() time.Time

	compactor   *compactor
	merger      *merger
	expirer     *expirer
	sweeper     *sweeper
	alwaysSweep bool

	wakeCompaction, wakeHistory chan struct{}

	mu         sync.Mutex
	totals     Report
	lastAppend time.Time
	lastLogged map[string]time.Time // by task
}

// New makes no call.
func New(table *snapshot.Table, options Options) *Keeper {
	if options.Log == nil {
		silent := logrus.New()
		silent.SetOutput(io.Discard)
		options.Log = silent
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Keeper{
		table: table, log: options.Log, now: options.Now, alwaysSweep: options.AlwaysSweep,
		compactor:      newCompactor(table, options),
		merger:         &merger{table: table},
		expirer:        &expirer{table: table, now: options.Now},
		sweeper:        &sweeper{table: table, log: options.Log, now: options.Now, wake: make(chan struct{}, 1)},
		wakeCompaction: make(chan struct{}, 1),
		wakeHistory:    make(chan struct{}, 1),
		lastLogged:     map[string]time.Time{},
	}
}

// Once does all the upkeep that is due. A task that fails does not keep the others from running.
func (k *Keeper) Once(ctx context.Context) (Report, error) {
	var report Report
	start, err := k.table.Load(ctx)
	if errors.Is(err, catalog.ErrNoTable) {
		return report, err
	}
	if err != nil {
		return k.count(Report{Failures: 1}), err
	}
	var failures []error
	for _, t := range []task{
		{compacting, func(ctx context.Context) (Report, error) { return k.compactor.finish(ctx, start.LastSequenceNumber) }},
		{merging, k.merger.merge},
		{expiring, k.expire},
		{removingVersions, k.removeOldMetadata},
		{sweeping, k.sweepUnlessCostly},
	} {
		done, err := k.do(ctx, t)
		report.add(done)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", t.name, err))
		}
		if ctx.Err() != nil {
			return report, ctx.Err()
		}
	}
	return report, errors.Join(failures...)
}

// Totals returns what Run and Once have done so far.
func (k *Keeper) Totals() Report {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.totals
}

// The names of the tasks, as errors and logs give them.
const (
	compacting       = "compacting the table"
	merging          = "merging the table's manifests"
	expiring         = "expiring the table's snapshots"
	removingVersions = "deleting the table's old metadata files"
	sweeping         = "deleting the table's unused files"
)

type task struct {
	name string
	run  func(context.Context) (Report, error) // reports what it did before an error, too
}

// do runs a task, and adds its outcome to the totals.
func (k *Keeper) do(ctx context.Context, t task) (Report, error) {
	done, err := t.run(ctx)
	if err != nil && ctx.Err() == nil {
		done.Failures++
	}
	return k.count(done), err
}

func (k *Keeper) count(done Report) Report {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.totals.add(done)
	return done
}

// expire passes what an expiry leaves behind on to the sweep.
func (k *Keeper) expire(ctx context.Context) (Report, error) {
	removed, err := k.expirer.expire(ctx)
	if err != nil {
		return Report{}, err
	}
	k.sweeper.expired(k.table.Latest(), removed.aged)
	return Report{SnapshotsExpired: int64(removed.count())}, nil
}

func (k *Keeper) removeOldMetadata(ctx context.Context) (Report, error) {
	current := k.table.Latest()
	if !mayDelete(current) {
		return Report{}, nil
	}
	return Report{}, k.table.Catalog().RemoveOldMetadata(ctx, current)
}

func (k *Keeper) sweepUnlessCostly(ctx context.Context) (Report, error) {
	if !k.alwaysSweep && !k.sweeper.isDue() && !isSmall(k.table.Latest()) {
		return Report{}, nil
	}
	return k.sweeper.sweep(ctx)
}
