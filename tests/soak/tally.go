package main

import (
	"errors"
	"fmt"
	"strings"
)

// A document has the fields that the soak checks.
type document struct {
	N      int    `parquet:"n,optional"`
	Email  string `parquet:"email,optional"`
	Poison bool   `parquet:"-"`
}

// A tally says what became of the documents in one sink.
type tally struct {
	sink                                string
	stored, deadLettered, untransformed int
	lost, repeated                      []int // by number
	dedupes                             bool
}

// tallyOf accounts for the documents numbered below sent. Only poison may be a dead letter instead of being stored.
func tallyOf(sink string, sent int, stored, letters []document) tally {
	t := tally{sink: sink}
	copies, rejected := map[int]int{}, map[int]bool{}
	for _, d := range stored {
		if copies[d.N]++; copies[d.N] > 1 {
			t.repeated = append(t.repeated, d.N)
		}
		if d.Email == "" || strings.Contains(d.Email, "@") {
			t.untransformed++
		}
	}
	for _, d := range letters {
		rejected[d.N] = d.Poison
	}
	for n := range sent {
		switch {
		case copies[n] > 0:
			t.stored++
		case rejected[n]:
			t.deadLettered++
		default:
			t.lost = append(t.lost, n)
		}
	}
	return t
}

func (t tally) forbidDuplicates() tally {
	t.dedupes = true
	return t
}

func (t tally) check() error {
	var failures []error
	if len(t.lost) > 0 {
		failures = append(failures, fmt.Errorf("the %s lacks %d documents, such as number %d", t.sink, len(t.lost), t.lost[0]))
	}
	if t.dedupes && len(t.repeated) > 0 {
		failures = append(failures, fmt.Errorf("the %s has %d duplicates, such as number %d", t.sink, len(t.repeated), t.repeated[0]))
	}
	if t.untransformed > 0 {
		failures = append(failures, fmt.Errorf("the %s has %d documents that were not transformed", t.sink, t.untransformed))
	}
	return errors.Join(failures...)
}
