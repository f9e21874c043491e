package upkeep

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
)

// A timeline is a table's history with no files, in which each snapshot's ID is its number.
type timeline struct {
	catalog.Metadata
	now time.Time
}

func newTimeline(ours bool) *timeline {
	l := &timeline{now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
	l.Properties, l.Refs = map[string]string{}, map[string]catalog.Ref{}
	if ours {
		l.Properties[snapshot.CreatedByProperty] = "1"
	}
	return l
}

func (l *timeline) commit(count int, every time.Duration) {
	for range count {
		l.now, l.LastSequenceNumber = l.now.Add(every), l.LastSequenceNumber+1
		s := &catalog.Snapshot{ID: l.LastSequenceNumber, SequenceNumber: l.LastSequenceNumber, TimestampMS: l.now.UnixMilli()}
		if l.Current != nil {
			s.ParentID = &l.Current.ID
		}
		l.Current, l.Snapshots = s, append(l.Snapshots, s)
	}
}

// expire returns the IDs that are left.
func (l *timeline) expire() (ids []int64) {
	e := planExpiry(&l.Metadata, l.now)
	l.Snapshots = slices.DeleteFunc(l.Snapshots, func(s *catalog.Snapshot) bool {
		return slices.Contains(e.aged, s) || slices.Contains(e.thinned, s)
	})
	for _, s := range l.Snapshots {
		ids = append(ids, s.ID)
	}
	return ids
}

func between(first, last, step int64) (ids []int64) {
	for id := first; id <= last; id += step {
		ids = append(ids, id)
	}
	return ids
}

func TestHistoryIsTheNewestAndTheLastOfEachHourForFiveDays(t *testing.T) {
	const minutes = 7 * 24 * 60
	for _, batch := range []int{7, 60, 1440} {
		l := newTimeline(true)
		for range minutes / batch {
			l.commit(batch, time.Minute)
			l.expire()
		}
		hourly := between(2*24*60+59, minutes-recentSnapshots, 60)
		assert.Equal(t, append(hourly, between(minutes-recentSnapshots+1, minutes, 1)...), l.expire())
	}
}

func TestRetention(t *testing.T) {
	const forever = "9223372036854775807"
	for name, c := range map[string]struct {
		properties map[string]string
		refs       map[string]catalog.Ref
		want       []int64
	}{
		"by default":     {want: between(5, 10, 1)},
		"a shorter age":  {properties: map[string]string{maxAgeProperty: "0"}, want: []int64{10}},
		"the longest":    {properties: map[string]string{maxAgeProperty: forever}, want: between(1, 10, 1)},
		"a mistyped age": {properties: map[string]string{maxAgeProperty: "30d"}, want: between(1, 10, 1)},
		"a minimum":      {properties: map[string]string{minSnapshotsProperty: "8"}, want: between(3, 10, 1)},
		"no gc":          {properties: map[string]string{gcProperty: "False"}, want: between(1, 10, 1)},
		"a tag":          {refs: map[string]catalog.Ref{"t": {SnapshotID: 2, Type: "tag"}}, want: append([]int64{2}, between(5, 10, 1)...)},
		"a branch": {
			refs: map[string]catalog.Ref{"b": {SnapshotID: 3, Type: "branch", MinSnapshotsToKeep: new(2)}},
			want: append([]int64{2, 3}, between(5, 10, 1)...),
		},
		"main's own age": {
			refs: map[string]catalog.Ref{"main": {SnapshotID: 10, Type: "branch", MaxSnapshotAgeMS: new((7 * day).Milliseconds())}},
			want: between(3, 10, 1),
		},
	} {
		for _, ours := range []bool{true, false} {
			l := newTimeline(ours)
			l.commit(10, day)
			maps.Copy(l.Properties, c.properties)
			l.Refs = c.refs
			assert.Equal(t, c.want, l.expire(), name)
		}
	}
}

func TestWhatIsNotThinned(t *testing.T) {
	foreign := newTimeline(false)
	foreign.commit(300, time.Second)
	assert.Len(t, foreign.expire(), 300)

	asked := newTimeline(true)
	asked.Properties[minSnapshotsProperty] = "250"
	asked.commit(300, time.Second)
	assert.Equal(t, between(51, 300, 1), asked.expire())

	branched := newTimeline(true)
	branched.Refs["b"] = catalog.Ref{SnapshotID: 20, Type: "branch"}
	branched.commit(300, time.Second)
	assert.Equal(t, append(between(1, 20, 1), between(201, 300, 1)...), branched.expire())

	rolledBack := newTimeline(true)
	rolledBack.commit(10, time.Second)
	rolledBack.Current = rolledBack.Snapshots[4]
	rolledBack.commit(290, time.Second)
	assert.Equal(t, append(between(6, 10, 1), between(201, 300, 1)...), rolledBack.expire())
}

func TestAnOldSnapshotOutlastsTheQueriesThatReadIt(t *testing.T) {
	l := newTimeline(true)
	l.commit(3, 10*day)
	assert.Equal(t, []int64{2, 3}, l.expire())
	l.now = l.now.Add(readerGrace)
	assert.Equal(t, []int64{3}, l.expire())
}

func TestMetadataStaysSmall(t *testing.T) {
	f := newFixture(t)
	k := f.keeper()
	const commits = 220
	for range commits {
		f.append(1, 0)
		k.tidyHistory(t.Context())
		manifests, err := f.table.Manifests(t.Context(), f.table.Latest().Current)
		require.NoError(t, err)
		require.LessOrEqual(t, len(manifests), 40)
		require.LessOrEqual(t, len(f.table.Latest().Snapshots), recentSnapshots+expiryBatch+2)
	}
	assert.Zero(t, k.Totals().Failures)
	assert.Positive(t, k.Totals().ManifestsMerged)
	assert.Equal(t, f.written, f.rowsOf(f.load().Current))

	version := f.load().File
	info, err := os.Stat(local(version))
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(200<<10))
	k.tidyHistory(t.Context())
	assert.Equal(t, version, f.load().File, "with no append, there is no commit")
}

// BenchmarkCommitsOverTime compares the commits that follow the first 50 with those that follow 5,000.
func BenchmarkCommitsOverTime(b *testing.B) {
	const sample = 50
	for b.Loop() {
		f := newFixture(b)
		k := f.keeper()
		var spent time.Duration
		for n := range 5000 + sample {
			file := f.stage(0, 2, true)
			start := time.Now()
			f.commit(file)
			spent += time.Since(start)
			if before := n + 1 - sample; before%sample == 0 {
				if before == 50 || before == 5000 {
					b.ReportMetric(spent.Seconds()*1000/sample, fmt.Sprintf("ms/commit-after-%d", before))
				}
				spent = 0
			}
			k.tidyHistory(b.Context())
		}
		info, err := os.Stat(local(f.load().File))
		require.NoError(b, err)
		b.ReportMetric(float64(info.Size())/1024, "KiB/metadata")
	}
}
