package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
)

// A model knows the rows of every file, and the rows that the table must have.
type model struct {
	*fixture
	random *rand.Rand
	idle   []replica
	rowsOf map[string][]int
	rows   int // each number below it was appended once
}

func TestAgainstAModel(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			f := newFixture(t)
			m := &model{fixture: f, random: rand.New(rand.NewPCG(seed, 0)), idle: []replica{f.open(), f.open(), f.open()}, rowsOf: map[string][]int{}}
			for range 40 {
				m.step()
				m.check()
			}
		})
	}
}

// step makes one commit through a replica that is not in the middle of one.
func (m *model) step() {
	if len(m.idle) == 0 {
		return
	}
	i := m.random.IntN(len(m.idle))
	r := m.idle[i]
	m.idle = slices.Delete(m.idle, i, i+1)
	defer func() { m.idle = append(m.idle, r) }()

	id := uuid.New()
	switch n := m.random.IntN(20); {
	case n < 13:
		m.persist(r, id, m.planAppend(r, id))
	case n < 15:
		m.persist(r, id, m.planReplace(r))
	case n < 17:
		m.persist(r, id, always(Change{MergeManifests: true}))
	default:
		m.expire(r, 1+m.random.IntN(2))
	}
}

func (m *model) others() {
	for range m.random.IntN(4) {
		m.step()
	}
}

// persist commits through one fault, and tries again until it has an answer.
func (m *model) persist(r replica, id uuid.UUID, plan Plan) {
	defer func() { r.faults.next = nil }()
	switch m.random.IntN(8) {
	case 0:
		r.faults.before(m.others)
	case 1:
		r.faults.answer(errLost)
	case 2:
		r.faults.answer(catalog.ErrConflict)
	case 3:
		r.faults.before(r.faults.delay())
	case 4:
		defer r.faults.delay()()
	}
	_, err := r.Commit(m.Context(), id, plan)
	if errors.Is(err, errLost) {
		m.others()
		_, err = r.Commit(m.Context(), id, plan)
	}
	if !errors.Is(err, ErrGone) {
		m.ok(err)
	}
}

func (m *model) newFile(rows ...int) string {
	name := strconv.Itoa(len(m.rowsOf))
	m.rowsOf[name] = rows
	return name
}

func (m *model) planAppend(r replica, id uuid.UUID) Plan {
	row := m.rows
	m.rows += 2
	change := m.adding(m.newFile(row), m.newFile(row+1))
	change.MergeManifests = m.random.IntN(4) == 0
	return func(_ context.Context, base *catalog.Metadata) (Change, error) {
		if r.Doubtful(id) {
			for _, file := range m.filesOf(r, base.Current, Filter{}) {
				if nameOf(file) == nameOf(change.Add[0]) || nameOf(file) == nameOf(change.Add[1]) {
					m.Fatal("a commit is planned again while its file is live")
				}
				if slices.Contains(m.rowsOf[nameOf(file)], row) {
					return Change{}, nil
				}
			}
		}
		return change, nil
	}
}

func (m *model) planReplace(r replica) Plan {
	files := m.live(r, Filter{})
	files = files[max(len(files)-1-m.random.IntN(6), 0):]
	if len(files) == 0 {
		return always(Change{})
	}
	var rows []int
	for _, file := range files {
		rows = append(rows, m.rowsOf[nameOf(file)]...)
	}
	change := m.adding(m.newFile(rows...))
	change.Remove = files
	return always(change)
}

func (m *model) check() {
	r := m.open()
	table, err := r.Load(m.Context())
	m.ok(err)
	if table.Current == nil {
		return
	}
	files := m.filesOf(r, table.Current, Filter{})
	seen := map[int]int{}
	for _, file := range files {
		if file.SequenceNumber < 1 || file.SequenceNumber > file.FileSequenceNumber || file.FileSequenceNumber > table.LastSequenceNumber {
			m.Fatalf("a file has the sequence numbers %d and %d", file.SequenceNumber, file.FileSequenceNumber)
		}
		for _, row := range m.rowsOf[nameOf(file)] {
			seen[row]++
		}
	}
	if len(seen) != m.rows || slices.Max(slices.Collect(maps.Values(seen))) != 1 {
		m.Fatalf("want each of %d rows once, got %v", m.rows, seen)
	}
	if total := table.Current.Summary["total-data-files"]; total != strconv.Itoa(len(files)) {
		m.Fatalf("the summary counts %s of %d files", total, len(files))
	}
	for _, s := range table.Snapshots {
		_, err := r.Manifests(m.Context(), s)
		m.ok(err)
	}
}
