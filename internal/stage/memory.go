package stage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"source-sqs/internal/capacity"
	"source-sqs/internal/format"
	"source-sqs/internal/reject"
	"source-sqs/internal/sqs/sqsmodel"
)

const (
	// smallCopies is what the copies of a document may take without a reservation.
	smallCopies = 256 << 10
	// smallPiece is the size up to which a piece is not searched for what makes its document larger.
	smallPiece = 16 << 10
)

// budgets are the memory that all the stages of a process share. To avoid deadlock, a run takes its lane's slot and
// memory first, then room for a document, and then that for an expression. It holds pages without either of those two.
type budgets struct {
	document                                        int // the most that the copies of one may take
	largeValue                                      int // what a lane reserves for one
	largeValues, largeDocuments, expressions, pages *capacity.Budget
}

func newBudgets(limit capacity.Memory) budgets {
	limit = cmp.Or(limit, capacity.ProcessMemory())
	return budgets{
		document:       limit.Document(),
		largeValue:     min(capacity.LargeValueBytes, limit.LargeValues()),
		largeValues:    capacity.NewBudget(limit.LargeValues()),
		largeDocuments: capacity.NewBudget(limit.LargeDocuments()),
		expressions:    capacity.NewBudget(limit.Expressions()),
		pages:          capacity.NewBudget(limit.Pages()),
	}
}

// reservingPages returns a mode in which large pages of Parquet take turns.
func (r *run) reservingPages(ctx context.Context, mode format.Mode) format.Mode {
	pages := r.stages.runner.budgets.pages
	mode.ReservePages = func() (func(), error) {
		if err := pages.Take(ctx, pages.Limit()); err != nil {
			return nil, err
		}
		return func() { pages.Give(pages.Limit()) }, nil
	}
	return mode
}

// countCopies returns how many copies of a document can exist at once.
func (s *Stages) countCopies() int {
	copies := 3 // its own, that in a sink's batch, and the encoded one
	makesCopy := []bool{s.mask != nil, s.program.Rewrites(), s.runner.after.Rewrites()}
	for _, to := range s.routes {
		makesCopy = append(makesCopy, to.mask != nil, to.program.Rewrites(), to.Edited)
	}
	for _, makes := range makesCopy {
		if makes {
			copies++
		}
	}
	return copies
}

// documentSize estimates the size that a piece can reach as a document, with its escapes and hashes.
func (s *Stages) documentSize(piece []byte) int {
	size := len(piece)
	if size <= smallPiece {
		return size
	}
	if size > sqsmodel.MaxBytes { // SQS carries no such characters, and a search of every body would be slow
		size += len(`u0000`) * countControls(piece)
	}
	if !s.mask.hashes() && !slices.ContainsFunc(s.routes, func(to *route) bool { return to.mask.hashes() }) {
		return size
	}
	for name := range quotedKeys(piece) {
		if s.masks(string(name)) {
			size += hex.EncodedLen(sha256.Size)
		}
	}
	return size
}

func (m *mask) hashes() bool {
	return m != nil && slices.ContainsFunc(m.rules, func(rule maskRule) bool { return rule.hash })
}

// countControls counts the characters that take six bytes in JSON.
func countControls(text []byte) (count int) {
	for _, c := range text {
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' {
			count++
		}
	}
	return count
}

// checkSize returns the rejection of a document that can never fit, or nil.
func (s *Stages) checkSize(size int) *reject.Error {
	if limit := s.runner.budgets.document; size > limit/s.copies {
		return reject.New("a document of %d KiB, of which the stages and sinks make %d copies, %s, or split it", size>>10, s.copies, capacity.Shortage(limit))
	}
	return nil
}

// hasRoomFor reports whether the run holds room for a document of this size, and takes it if that needs no wait.
func (r *run) hasRoomFor(size int) bool {
	needed := size * r.stages.copies
	if r.lane == nil || needed <= r.room+r.room/4+smallCopies {
		return true
	}
	if !r.lane.workers.documents.TryTake(needed) {
		return false
	}
	r.releaseRoom()
	r.room = needed
	return true
}

// waitForRoom waits until the run holds room for a document of this size.
func (r *run) waitForRoom(ctx context.Context, size int) error {
	if r.hasRoomFor(size) {
		return nil
	}
	r.releaseRoom()
	err := r.lane.workers.documents.Take(ctx, size*r.stages.copies)
	if err == nil {
		r.room = size * r.stages.copies
	}
	return err
}

func (r *run) releaseRoom() {
	if r.room > 0 {
		r.lane.workers.documents.Give(r.room)
		r.room = 0
	}
}
