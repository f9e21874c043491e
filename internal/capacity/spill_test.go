package capacity

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestBufferKeepsEverythingAndLeavesNoFile(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	for _, size := range []int{0, 1, SpillBytes, SpillBytes + 1} {
		want := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(want)
		var b SpillBuffer
		for piece := range slices.Chunk(want, 1<<20) {
			if _, err := b.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := io.ReadAll(io.NewSectionReader(&b, 0, b.Len())); err != nil || !bytes.Equal(got, want) {
			t.Errorf("of %d bytes, read %d back: %v", size, len(got), err)
		}
		b.Close()
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestBufferNamesTheFixForAnUnusableFolder(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	if _, err := new(SpillBuffer).Write(make([]byte, SpillBytes+1)); err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("got %v", err)
	}
}

func TestSorterMatchesAStableSort(t *testing.T) {
	type pair struct{ Key, Position int }
	byKey := func(a, b *pair) int { return a.Key - b.Key }
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		sorter := NewSorter(byKey, 1+random.IntN(100))
		var want, got []*pair
		for i := range random.IntN(500) {
			want = append(want, &pair{random.IntN(20), i})
			if err := sorter.Add(want[i], 1); err != nil {
				t.Fatal(err)
			}
		}
		err := sorter.Each(func(p *pair) error { got = append(got, p); return nil })
		sorter.Close()
		slices.SortStableFunc(want, byKey)
		if err != nil || !slices.EqualFunc(got, want, func(a, b *pair) bool { return *a == *b }) {
			t.Fatalf("seed %d: the order differs, with error %v", seed, err)
		}
	}
}
