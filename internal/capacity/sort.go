package capacity

import (
	"bufio"
	"cmp"
	"container/heap"
	"encoding/gob"
	"errors"
	"io"
	"slices"
)

// A Sorter is a stable external merge sort. T must suit encoding/gob.
type Sorter[T any] struct {
	compare  func(a, b *T) int
	runBytes int

	pending      []*T
	pendingBytes int
	runs         []*io.SectionReader // each is sorted
	buffer       SpillBuffer
}

// NewSorter returns a Sorter that holds about runBytes of values in memory. The caller closes it.
func NewSorter[T any](compare func(a, b *T) int, runBytes int) *Sorter[T] {
	return &Sorter[T]{compare: compare, runBytes: runBytes}
}

// Add takes a value that uses about size bytes of memory.
func (s *Sorter[T]) Add(value *T, size int) error {
	s.pending, s.pendingBytes = append(s.pending, value), s.pendingBytes+size
	if s.pendingBytes < s.runBytes {
		return nil
	}
	return s.writeRun()
}

func (s *Sorter[T]) writeRun() error {
	slices.SortStableFunc(s.pending, s.compare)
	start, out := s.buffer.Len(), bufio.NewWriterSize(&s.buffer, 64<<10)
	encoder := gob.NewEncoder(out)
	for _, value := range s.pending {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	s.runs = append(s.runs, io.NewSectionReader(&s.buffer, start, s.buffer.Len()-start))
	s.pending, s.pendingBytes = nil, 0
	return nil
}

// Each visits the values in order, until visit fails. Call it once, after the last Add.
func (s *Sorter[T]) Each(visit func(*T) error) error {
	if err := s.writeRun(); err != nil {
		return err
	}
	merge := &merge[T]{compare: s.compare}
	for i, run := range s.runs {
		if err := merge.advance(&cursor[T]{run: i, decoder: gob.NewDecoder(run)}); err != nil {
			return err
		}
	}
	for merge.Len() > 0 {
		first := heap.Pop(merge).(*cursor[T])
		if err := visit(first.value); err != nil {
			return err
		}
		if err := merge.advance(first); err != nil {
			return err
		}
	}
	return nil
}

// Close discards the values.
func (s *Sorter[T]) Close() { s.buffer.Close() }

// A cursor is the next value of one run.
type cursor[T any] struct {
	run     int
	decoder *gob.Decoder
	value   *T
}

// A merge is a heap of cursors. Of two equal values, the one from the earlier run is first.
type merge[T any] struct {
	compare func(a, b *T) int
	cursors []*cursor[T]
}

// advance reads a cursor's next value, and adds it to the heap unless its run has ended.
func (m *merge[T]) advance(c *cursor[T]) error {
	c.value = new(T)
	err := c.decoder.Decode(c.value)
	if err == nil {
		heap.Push(m, c)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (m *merge[T]) Len() int      { return len(m.cursors) }
func (m *merge[T]) Swap(i, j int) { m.cursors[i], m.cursors[j] = m.cursors[j], m.cursors[i] }
func (m *merge[T]) Push(c any)    { m.cursors = append(m.cursors, c.(*cursor[T])) }

func (m *merge[T]) Less(i, j int) bool {
	a, b := m.cursors[i], m.cursors[j]
	return cmp.Or(m.compare(a.value, b.value), a.run-b.run) < 0
}

func (m *merge[T]) Pop() any {
	last := m.cursors[len(m.cursors)-1]
	m.cursors = m.cursors[:len(m.cursors)-1]
	return last
}
