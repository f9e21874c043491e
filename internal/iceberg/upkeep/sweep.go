package upkeep

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/object"
)

const (
	// orphanAge is far longer than a commit may take to name a file, which is a day.
	orphanAge = 3 * 24 * time.Hour
	// clockSlack is by how much the store's clock may be underestimated, to save asking for it.
	clockSlack = time.Hour

	maxAgedSnapshots = 5000 // that wait for a sweep
	parallelRemovals = 8

	// A table is cheap to sweep until it has had this many commits, or has this many files.
	smallCommits, smallFiles = 1000, 2000
)

// temporaryName matches the files that [object.Disk] writes before it renames them.
var temporaryName = regexp.MustCompile(`^\.[A-Z2-7]{26}\.tmp$`)

// A sweeper deletes the files that no snapshot uses. In any doubt, it deletes nothing.
type sweeper struct {
	table *snapshot.Table
	log   logrus.FieldLogger
	now   func() time.Time
	wake  chan struct{}

	running   sync.Mutex
	explained bool // why it deletes nothing

	mu   sync.Mutex
	aged []*catalog.Snapshot // that expired since the last sweep
	due  bool
}

func isSmall(m *catalog.Metadata) bool {
	if m.Current == nil {
		return true
	}
	files, _ := strconv.Atoi(m.Current.Summary["total-data-files"]) // it is optional
	return files <= smallFiles && m.LastSequenceNumber <= smallCommits
}

// expired notes the snapshots that passed the maximum age, and are gone from m. A sweep is due when the last of a day
// has gone: that happens about once a day, however often processes start, and needs no stored state.
func (s *sweeper) expired(m *catalog.Metadata, aged []*catalog.Snapshot) {
	if len(aged) == 0 {
		return
	}
	day := func(of *catalog.Snapshot) time.Time { return of.Time().UTC().Truncate(24 * time.Hour) }
	endsDay := func(gone *catalog.Snapshot) bool {
		return !slices.ContainsFunc(m.Snapshots, func(kept *catalog.Snapshot) bool {
			return kept.SequenceNumber > gone.SequenceNumber && day(kept).Equal(day(gone))
		})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.aged = append(s.aged, aged...)
	if len(s.aged) >= maxAgedSnapshots || endsDay(aged[0]) || endsDay(aged[len(aged)-1]) {
		s.due = true
		wake(s.wake)
	}
}

// isDue reports whether a sweep should run before the process ends. Other engines' files are never taken for
// orphans, so in their tables it is the last chance to delete those of the expired snapshots.
func (s *sweeper) isDue() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.due || len(s.aged) > 0 && !snapshot.Ours(s.table.Latest())
}

func (s *sweeper) takeAged() []*catalog.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	aged := s.aged
	s.aged, s.due = nil, false
	return aged
}

func (s *sweeper) sweep(ctx context.Context) (Report, error) {
	s.running.Lock()
	defer s.running.Unlock()
	aged, now, m := s.takeAged(), s.now(), s.table.Latest()
	if !mayDelete(m) {
		return Report{}, nil
	}
	place := foldersOf(s.table.Storage(), m)
	if doubt := place.doubt(m); doubt != "" {
		s.explain(doubt)
		return Report{}, nil
	}
	found, err := place.survey(ctx, now)
	if err != nil || !found.mayHaveOrphans && aged == nil {
		return Report{}, err
	}
	if shared, err := place.isShared(ctx, found, m); err != nil {
		return Report{}, err
	} else if shared {
		s.explain("another table has metadata at the same location")
		return Report{}, nil
	}
	// A file must be old by the store's clock too, in case ours is ahead.
	storeNow := found.newest
	if found.mayHaveOrphans && now.Sub(storeNow) > clockSlack {
		if storeNow, err = place.storeTime(ctx); err != nil {
			return Report{}, err
		}
	}

	// Whatever was committed by the time of the listing is in this version, and what comes later is too young to delete.
	current, err := s.table.Load(ctx)
	if err != nil || !mayDelete(current) || current.UUID != m.UUID || current.Location != m.Location {
		return Report{}, err
	}
	used, err := readUsage(ctx, s.table, current, aged)
	if err != nil {
		return Report{}, err
	}
	return place.remove(ctx, func(file object.Info) bool {
		if used.kept.has(nameDigest(file.Key)) || isTableMetadata(path.Base(file.Key)) || found.isNested(file.Key) {
			return false
		}
		return used.released.has(locationDigest(file.Key)) || storeNow.Sub(file.Modified) > orphanAge && mayBeOrphan(file, now)
	})
}

func (s *sweeper) explain(reason string) {
	if !s.explained {
		s.explained = true
		s.log.Warn("the table's unused files are not deleted, because " + reason)
	}
}

// mayBeOrphan reports whether we made a file, and so long ago that no commit can still come to name it.
func mayBeOrphan(file object.Info, now time.Time) bool {
	if file.Modified.IsZero() || now.Sub(file.Modified) <= orphanAge {
		return false
	}
	_, isData := datafile.OriginOf(file.Key)
	return isData || snapshot.IsOurFile(file.Key) || temporaryName.MatchString(path.Base(file.Key))
}

func (f folders) remove(ctx context.Context, unused func(object.Info) bool) (Report, error) {
	var (
		mu     sync.Mutex
		report Report
	)
	removals, ctx := errgroup.WithContext(ctx)
	removals.SetLimit(parallelRemovals)
	for file, err := range f.list(ctx) {
		if err != nil {
			removals.Go(func() error { return err })
			break
		}
		if !unused(file) {
			continue
		}
		removals.Go(func() error {
			if err := f.files.Remove(ctx, file.Key); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			report.add(Report{FilesDeleted: 1, BytesDeleted: file.Size})
			return nil
		})
	}
	err := removals.Wait()
	return report, err
}
