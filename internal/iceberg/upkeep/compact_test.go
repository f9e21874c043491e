package upkeep

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
)

func TestOnceLeavesAFileForEachPartition(t *testing.T) {
	f := newFixture(t)
	require.Zero(t, f.once(), "an empty table")
	f.append(20, 0, 1, 2, 3, 4, 0, 1)

	report := f.once()
	assert.EqualValues(t, 140, report.FilesRewritten)
	assert.EqualValues(t, 5, report.FilesWritten)
	assert.Len(t, f.live(), 5)
	f.requireRows()

	before := f.stored()
	assert.Zero(t, f.once())
	assert.Equal(t, before, f.stored())
}

func TestRowsStayInOrderAroundAFullFile(t *testing.T) {
	f := newFixture(t, targetSizeProperty+"=50000")
	f.append(3, 0, 1)
	full := f.stage(0, 3000, true)
	require.Greater(t, full.FileSizeBytes(), int64(50000))
	f.commit(full)
	f.append(3, 0, 1)

	f.once()
	assert.Len(t, f.live(), 4)
	f.requireRows()
}

func TestARunMayEndWithinACommit(t *testing.T) {
	f := newFixture(t, targetSizeProperty+"=12000")
	f.append(2, slices.Repeat([]int{0}, 30)...)
	f.once()
	assert.Len(t, f.live(), 1)
	f.requireRows()
}

func TestAResultKeepsItsPlaceAmongTheFilesOfItsCommit(t *testing.T) {
	for _, part := range [][2]int{{0, 5}, {5, 7}} {
		f := newFixture(t)
		f.append(2, 0, 0, 0, 0)
		c := f.keeper().compactor
		partitions, err := c.inventory.partitions(t.Context(), f.load())
		require.NoError(t, err)
		_, err = c.rewrite(t.Context(), f.load(), []run{partitions[0][part[0]:part[1]]})
		require.NoError(t, err)
		f.requireRows()
	}
}

func TestATrickleHasFewFilesAndIsFinishedWhenQuiet(t *testing.T) {
	f := newFixture(t)
	k := f.keeper()
	step := func() Report {
		report, err := k.compactSome(t.Context())
		require.NoError(t, err)
		return report
	}
	for range 18 {
		f.append(1, 0)
		f.advance(10 * time.Second)
		k.Committed()
		step()
		require.LessOrEqual(t, len(f.live()), tierFiles)
	}
	require.Greater(t, len(f.live()), 1)

	f.advance(quietAfter)
	step()
	assert.Len(t, f.live(), 1)
	f.advance(day)
	assert.Zero(t, step())
	f.requireRows()
}

func TestCompactionYieldsToABusyCapture(t *testing.T) {
	f := newFixture(t)
	for range tierFiles {
		f.commit(f.stage(0, 1000, true))
	}
	now := time.Now()
	k := New(f.table, Options{Now: func() time.Time { return now }})
	k.Committed()
	report, err := k.compactSome(t.Context())
	require.NoError(t, err)
	assert.Zero(t, report)

	now = now.Add(time.Second)
	report, err = k.compactSome(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, tierFiles, report.FilesRewritten)
}

func TestPlanningReadsEachManifestOnce(t *testing.T) {
	f := newFixture(t)
	k := f.keeper()
	manifests, err := f.table.Manifests(t.Context(), f.append(1, 0))
	require.NoError(t, err)
	_, err = k.compactor.step(t.Context(), false)
	require.NoError(t, err)

	require.NoError(t, os.Remove(local(manifests[0].FilePath())))
	f.append(1, 0)
	_, err = k.compactor.step(t.Context(), false)
	assert.NoError(t, err)
}

func entriesOf(sizes ...int64) (files []*entry) {
	for _, size := range sizes {
		files = append(files, &entry{size: size})
	}
	return files
}

func always(*entry) bool { return true }

func TestChooseRun(t *testing.T) {
	for name, c := range map[string]struct {
		sizes, want []int64
		finishing   bool
	}{
		"too few":                {sizes: []int64{10, 10, 10, 10}},
		"a tier":                 {sizes: []int64{500, 10, 10, 10, 10, 10}, want: []int64{10, 10, 10, 10, 10}},
		"few that fill a file":   {sizes: []int64{4000, 4000, 4000, 4000}, want: []int64{4000, 4000, 4000}},
		"large and tiny":         {sizes: []int64{5000, 10}, finishing: true},
		"large and several tiny": {sizes: []int64{5000, 10, 10}, finishing: true, want: []int64{10, 10}},
		"small and tiny":         {sizes: []int64{100, 1}, finishing: true, want: []int64{100, 1}},
		"around a full file":     {sizes: []int64{10, 9600, 10}, finishing: true},
		"more than one run takes": {
			sizes: append([]int64{500}, slices.Repeat([]int64{1}, 150)...), finishing: true, want: slices.Repeat([]int64{1}, 100),
		},
		"too large together": {sizes: []int64{7000, 7000}, finishing: true},
	} {
		got := chooseRun(entriesOf(c.sizes...), limits{12800, 100}, c.finishing, always)
		assert.Equal(t, run(entriesOf(c.want...)), got, name)
	}
}

func TestRewritesAndFilesGrowLogarithmically(t *testing.T) {
	const appends = 10_000
	random := rand.New(rand.NewPCG(1, 2))
	var files []*entry
	var appended, rewritten int64
	for range appends {
		size := 1 + random.Int64N(1000)
		files, appended = append(files, &entry{size: size}), appended+size
		for {
			r := chooseRun(files, limits{1 << 40, maxInputs}, false, always)
			if r == nil {
				break
			}
			at, size := slices.Index(files, r[0]), r.size()
			files, rewritten = slices.Replace(files, at, at+len(r), &entry{size: size}), rewritten+size
		}
		require.Less(t, float64(len(files)), 2*math.Log2(appends))
	}
	assert.Less(t, float64(rewritten)/float64(appended), math.Log2(appends))
}

func TestFilesWithDeletesAreLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		content iceberg.ManifestEntryContent
		global  bool
		want    int
	}{
		"position":        {iceberg.EntryContentPosDeletes, false, 3 + 1 + 1},
		"equality":        {iceberg.EntryContentEqDeletes, false, 3 + 1 + 1},
		"global equality": {iceberg.EntryContentEqDeletes, true, 6 + 1 + 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.append(3, 0, 1)
			beside := f.live()[0].DataFile
			if c.global {
				beside = nil
			}
			deletes := f.deleteRows(c.content, beside)
			f.append(3, 0, 1)
			f.advance(6 * day)
			f.age(6 * day)

			f.once()
			assert.Len(t, f.live(), c.want)
			assert.FileExists(t, deletes)
			f.requireRows()
		})
	}
}

func TestADeleteDuringARewriteCancelsIt(t *testing.T) {
	f := newFixture(t)
	f.append(3, 0)
	report, err := f.overtaken(func() { f.deleteRows(iceberg.EntryContentPosDeletes, f.live()[0].DataFile) }).Once(t.Context())
	require.NoError(t, err)
	assert.Zero(t, report)
	assert.Len(t, f.live(), 3)
	assert.Len(t, f.storedData(), 3+1)
}

func TestTheLosingReplicaRemovesItsFile(t *testing.T) {
	f := newFixture(t)
	f.append(3, 0)
	report, err := f.overtaken(func() { f.once() }).Once(t.Context())
	require.NoError(t, err)
	assert.Zero(t, report)
	assert.Len(t, f.storedData(), 3+1)
	f.requireRows()
}

func TestAFileOutlastsALostAnswer(t *testing.T) {
	f := newFixture(t)
	f.append(3, 0)
	lost := errors.New("lost")
	k := f.keeperOf(snapshot.Open(interceptor{f.open().Catalog(), func(send func() (*catalog.Metadata, error)) (*catalog.Metadata, error) {
		_, err := send()
		return nil, errors.Join(err, lost)
	}}, f.files))
	_, err := k.Once(t.Context())
	require.ErrorIs(t, err, lost)
	assert.EqualValues(t, 1, k.Totals().Failures)
	assert.Len(t, f.live(), 1)
	f.requireRows()
}

func TestAnUnreadableFileIsReportedOnce(t *testing.T) {
	f := newFixture(t)
	f.append(5, 0)
	require.NoError(t, os.Truncate(local(f.live()[2].FilePath()), 100))
	k := f.keeper()
	for range 2 {
		_, err := k.Once(t.Context())
		require.NoError(t, err)
	}
	assert.EqualValues(t, 1, k.Totals().FilesUnreadable)
	assert.Len(t, f.logs.AllEntries(), 1)
	assert.Len(t, f.live(), 3)
}

func TestRowsSurviveAppendsAndTwoKeepers(t *testing.T) {
	f := newFixture(t)
	f.append(1, 0)
	var keepers sync.WaitGroup
	appending, stop := context.WithCancel(t.Context())
	defer stop()
	for _, k := range []*Keeper{f.keeper(), f.keeperOf(f.open())} {
		keepers.Go(func() {
			for sleep(appending, 10*time.Millisecond, nil) {
				_, err := k.Once(t.Context())
				assert.NoError(t, err)
			}
		})
	}
	f.append(60, 0, 1, 0)
	stop()
	keepers.Wait()
	f.once()
	assert.Len(t, f.live(), 2)
	f.requireRows()
}

func TestRunCompactsAfterACommit(t *testing.T) {
	f := newFixture(t)
	k := f.keeper()
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { k.Run(ctx) })
	defer running.Wait()
	defer stop()

	f.append(tierFiles, 0)
	k.Committed()
	require.Eventually(t, func() bool { return k.Totals().FilesWritten == 1 }, time.Minute, 20*time.Millisecond)
	f.requireRows()
}

func TestFailuresAreLoggedNowAndThen(t *testing.T) {
	f := newFixture(t)
	k := f.keeper()
	for range 4 {
		k.logFailure(compacting, os.ErrPermission)
		f.advance(logInterval / 2)
	}
	assert.Len(t, f.logs.AllEntries(), 2)
}
