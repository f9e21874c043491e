package snapshot

import (
	"context"
	"errors"
	"testing"

	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
)

func TestCommitWhoseAnswerWasLost(t *testing.T) {
	type scene struct {
		*fixture
		r, other replica
		arrive   func()
	}
	bury := func(s scene) {
		s.commit(s.other, s.adding("b"))
		s.commit(s.other, s.adding("c"))
		s.expire(s.other, 1)
	}
	for name, c := range map[string]struct {
		meanwhile func(scene)
		plans     int
		doubtful  bool
		want      []string
	}{
		"applied at once": {func(s scene) { s.arrive() }, 0, false, []string{"a@1/1", "x@1/1"}},
		"never applied":   {func(scene) {}, 1, true, []string{"a@1/1", "x@1/1"}},
		"applied late":    {func(s scene) { s.r.faults.before(s.arrive) }, 1, true, []string{"a@1/1", "x@1/1"}},
		"overtaken":       {func(s scene) { s.commit(s.other, s.adding("b")) }, 1, false, []string{"b@1/1", "a@2/2", "x@2/2"}},
		"overtaken, and that expired": {
			func(s scene) { bury(s) }, 1, false, []string{"b@1/1", "c@2/2", "a@3/3", "x@3/3"},
		},
		"applied and expired": {
			func(s scene) { s.arrive(); bury(s) }, 0, false, []string{"a@1/1", "x@1/1", "b@2/2", "c@3/3"},
		},
		"applied, expired and partly compacted": {
			func(s scene) { s.arrive(); s.commit(s.other, s.replacing(s.other, "y", "x")); bury(s) },
			0, false,
			[]string{"a@1/1", "y@1/2", "b@3/3", "c@4/4"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			r, id := f.open(), uuid.New()
			arrive := r.faults.delay()
			if _, err := r.Commit(t.Context(), id, always(f.adding("a", "x"))); !errors.Is(err, errLost) || !r.Doubtful(id) {
				t.Fatalf("err = %v, doubtful = %t", err, r.Doubtful(id))
			}
			f.wantStored(1, 1)
			c.meanwhile(scene{f, r, f.open(), arrive})

			plans, doubtful := 0, false
			_, err := r.Commit(t.Context(), id, func(context.Context, *catalog.Metadata) (Change, error) {
				plans++
				doubtful = r.Doubtful(id)
				return f.adding("a", "x"), nil
			})
			f.ok(err)
			if plans != c.plans || doubtful != c.doubtful || len(r.commits) > 0 {
				t.Errorf("plans = %d, doubtful = %t, remembered = %d", plans, doubtful, len(r.commits))
			}
			f.wantFiles(Filter{}, c.want...)
			if lists := len(f.stored(listNames)); int64(lists) != r.Latest().LastSequenceNumber {
				t.Errorf("%d lists are stored for %d snapshots", lists, r.Latest().LastSequenceNumber)
			}
		})
	}
}

func TestPlanIsToldOfACommitThatLeftNoTrace(t *testing.T) {
	f := newFixture(t)
	r, other, id := f.open(), f.open(), uuid.New()
	r.faults.answer(errLost)
	if _, err := r.Commit(t.Context(), id, always(f.adding("a"))); !errors.Is(err, errLost) {
		t.Fatal(err)
	}
	f.commit(other, f.replacing(other, "compacted", "a"))
	f.commit(other, f.adding("b"))
	f.expire(other, 1)

	_, err := r.Commit(t.Context(), id, func(context.Context, *catalog.Metadata) (Change, error) {
		if r.Doubtful(id) {
			return Change{}, nil
		}
		return f.adding("a"), nil
	})
	f.ok(err)
	f.wantFiles(Filter{}, "compacted@1/2", "b@3/3")
	f.wantStored(3, 3)
}

func TestConflictWithItself(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	r.faults.answer(catalog.ErrConflict)
	f.commit(r, f.adding("a"))
	f.wantFiles(Filter{}, "a@1/1")
	f.wantStored(1, 1)
}
