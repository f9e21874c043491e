// Package icebergsink is the destination that appends documents to an Apache Iceberg table. It stages each batch as
// data files, and commits many batches at a time, without the rows that the table already has.
package icebergsink

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/semaphore"

	"source-sqs/internal/config"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fingerprint"
)

// Options are what a sink needs besides its table.
type Options struct {
	Config            config.Sink
	Name              string // of the table, in dead letters and Data Streams
	Deletes           bool   // a binding has deleteWhen
	Replays           bool   // the documents are from an archive or dead letters, so the table may have any of them
	CatalogDoesUpkeep bool
	Log               logrus.FieldLogger
}

type destination struct {
	Options
	table   *snapshot.Table
	columns columnOptions
	upkeep  *background

	warnings []string // from Check

	shaping  *semaphore.Weighted // held to replace the shape, and to use loadedAt
	shape    atomic.Pointer[shape]
	loadedAt time.Time

	// Only Commit uses these.
	pending     *commit
	mergeFailed time.Time
	cache       *fingerprint.Cache[struct{}]
	maxCached   int     // fingerprints
	replay      *replay // nil in a capture
}

// New returns the destination of a table, which the first batch creates if it is missing.
func New(t *snapshot.Table, options Options) (sink.Destination, error) {
	columns, err := newColumnOptions(options.Config)
	if err != nil {
		return nil, err
	}
	d := &destination{
		Options: options, table: t, columns: columns, upkeep: newBackground(t, options),
		shaping: semaphore.NewWeighted(1), cache: fingerprint.NewCache[struct{}](cachedSums()), maxCached: cachedSums(),
	}
	if options.Replays && options.Config.Dedupes() {
		d.replay = newReplay()
	}
	return d, nil
}

func (d *destination) Traits() sink.Traits {
	return sink.Traits{
		Kind:            "iceberg",
		Target:          d.Name,
		FlushBytes:      8 << 20,
		FlushAge:        10 * time.Second,
		Writers:         2,
		Fanout:          4,
		Rejects:         d.rejects,
		UncheckedWrites: true,
		Warnings:        func() []string { return d.warnings },
		Committer:       d,
		Finish:          d.upkeep.finish,
		TableFigures:    d.upkeep.figures,
	}
}

// Check creates no table.
func (d *destination) Check(ctx context.Context) error {
	m, err := d.table.Load(ctx)
	switch {
	case errors.Is(err, catalog.ErrNoTable):
		d.warnings, err = d.columns.partitionWarnings(), d.columns.checkCreate()
	case err == nil:
		if _, err = d.accept(m); err == nil {
			err = d.checkReadable(ctx, m)
		}
	}
	if err == nil {
		err = d.table.Catalog().Check(ctx)
	}
	return classify(err)
}

func (*destination) Write(context.Context, *sink.Batch) error { return errors.ErrUnsupported }

func (d *destination) Close() error {
	d.upkeep.stop()
	d.cache.Close()
	return nil
}

func classify(err error) error {
	if storage.IsPermanent(err) {
		return sink.Permanent(err)
	}
	return err
}
