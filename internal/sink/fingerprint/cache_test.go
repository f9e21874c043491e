package fingerprint

import (
	"slices"
	"strconv"
	"testing"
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
