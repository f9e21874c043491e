package sink

import (
	"cmp"
	"time"
)

// A Problem is a failed write or a rejection.
type Problem struct {
	Err error
	At  time.Time
}

// A Condition says how the writes to a destination, or to the dead-letter store, are going.
type Condition struct {
	Failing bool          // no write has succeeded since one failed
	Latest  *Problem      // it may be over; nil if there has been none
	Hanging time.Duration // for how long no write or commit has answered; zero unless that is unusual
}

// Condition is that of the destination alone.
func (s *Batcher) Condition() Condition {
	return Condition{s.writeError() != nil, s.latest.Load(), max(s.writeSilence.hanging(), s.commitSilence.hanging())}
}

// DeadLetterCondition is that of this Batcher's writes to the dead-letter store.
func (s *Batcher) DeadLetterCondition() Condition {
	letters := s.deadLetters
	return Condition{letters.health.lastError() != nil, letters.latest.Load(), letters.silence.hanging()}
}

// LastError returns the latest failure to write documents or dead letters, or nil if a write has succeeded since.
func (s *Batcher) LastError() error { return cmp.Or(s.writeError(), s.deadLetters.health.lastError()) }

func (s *Batcher) writeError() error {
	return cmp.Or(s.commits.lastError(), s.documents.lastError(), s.stalls.health.lastError(), s.rejections.health.lastError())
}

// FlushAge is how long a document may wait for its write or commit when nothing is wrong.
func (s *Batcher) FlushAge() time.Duration { return s.traits.FlushAge }
