package fingerprint

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhatMemoryCannotHoldIsKeptOnDisk(t *testing.T) {
	const files = 20
	c := NewCache[int](3 * (entryOverhead + 1))
	defer c.Close()
	for n := range files {
		c.Put(&Entry[int]{Name: strconv.Itoa(n), State: n, Sums: []Sum{{byte(n)}}})
	}
	if c.size > c.limit {
		t.Errorf("%d sums are in memory, and the limit is %d", c.size, c.limit)
	}
	for n := range files {
		if e := c.Take(strconv.Itoa(n)); e == nil || e.State != n || !slices.Equal(e.Sums, []Sum{{byte(n)}}) {
			t.Errorf("file %d has the entry %v", n, e)
		}
	}
}

func TestIdleEntriesMoveToDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := NewCache[int](1_000_000)
		defer c.Close()
		c.Put(&Entry[int]{Name: "busy"})
		for n := range 100 {
			c.Put(&Entry[int]{Name: strconv.Itoa(n), Sums: []Sum{{byte(n)}}})
			c.Put(c.Take("busy"))
			time.Sleep(maxIdleTime / 4)
		}
		if got := slices.Sorted(maps.Keys(c.byName)); !slices.Equal(got, []string{"96", "97", "98", "99", "busy"}) {
			t.Errorf("in memory are %v", got)
		}
		if e := c.Take("7"); e == nil || !slices.Equal(e.Sums, []Sum{{7}}) {
			t.Errorf("an idle file has the entry %v", e)
		}
	})
}

func TestIdleEntriesStayWithoutATemporaryFolder(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	synctest.Test(t, func(t *testing.T) {
		c := NewCache[int](2 * entryOverhead)
		defer c.Close()
		for _, name := range []string{"evicted", "idle", "new"} {
			c.Put(&Entry[int]{Name: name})
			time.Sleep(2 * maxIdleTime)
		}
		if c.Take("evicted") != nil || c.Take("idle") == nil {
			t.Error("want only the entry past the limit to be gone")
		}
	})
}
