package stage

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"source-sqs/internal/capacity"
	"source-sqs/internal/jq"
	"source-sqs/internal/reject"
	"source-sqs/internal/sqs/sqsmodel"
)

const (
	// smallCopies is what the copies of a document may take without a reservation.
	smallCopies = 256 << 10
	// smallPiece is the size up to which a piece is not searched for what makes its document larger.
	smallPiece = 16 << 10
	// sinkCopies are that in a sink's batch, and the encoded one.
	sinkCopies = 2
)

// countCopies returns how many copies of a document can exist at once.
func (s *Stages) countCopies() int {
	copies := 1 + sinkCopies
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
	if limit := s.runner.options.Memory.Document(); size > limit/s.copies {
		return s.tooLarge(size, capacity.Shortage(limit))
	}
	return nil
}

func (s *Stages) tooLarge(size int, shortage string) *reject.Error {
	return reject.New("a document of %d KiB, of which the stages and sinks make %d copies, %s, or split it", size>>10, s.copies, shortage)
}

// makeRoom waits for room for a piece's document, or rejects it.
func (r *run) makeRoom(ctx context.Context, piece []byte) error {
	size := r.stages.documentSize(piece)
	if rejection := r.stages.checkSize(size); rejection != nil {
		return rejection
	}
	return r.waitForRoom(ctx, size)
}

// hasRoomFor reports whether the run holds room for a document of this size, and takes it if that needs no wait.
func (r *run) hasRoomFor(size int) bool {
	if r.lane == nil {
		return true
	}
	needed, room := size*r.stages.copies, &r.lane.document
	return needed <= room.Size()+room.Size()/4+smallCopies || room.TryGrow(needed)
}

// waitForRoom waits until the run holds room for a document of this size. It rejects one that cannot fit beside what reads it.
func (r *run) waitForRoom(ctx context.Context, size int) error {
	if r.hasRoomFor(size) {
		return nil
	}
	r.lane.document.LeaveShare()
	err := r.lane.document.Resize(ctx, size*r.stages.copies)
	if shortage, ok := errors.AsType[*capacity.ShortageError](err); ok {
		return r.stages.tooLarge(size, shortage.Error())
	}
	return err
}

func (r *run) releaseRoom() {
	if r.lane != nil {
		r.lane.document.Release()
	}
}

// expressionMemory lends an expression the room for the sinks' copies, which are made only after it.
func (r *run) expressionMemory() jq.Memory {
	if r.lane == nil {
		return jq.Memory{Claim: &r.claim}
	}
	return jq.Memory{Claim: &r.lane.claim, Spare: r.lane.document.Size() / r.stages.copies * sinkCopies}
}
