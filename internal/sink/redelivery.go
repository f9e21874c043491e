package sink

import "time"

// MayBeStoredSince reports whether an earlier delivery or attempt may have stored the
// record and, if so, the earliest time at which it could have, by the clock of SQS.
func (r *Record) MayBeStoredSince() (since time.Time, possible bool) {
	since = r.FirstReceivedAt
	if since.IsZero() {
		since = r.SentAt
	}
	return since, (r.redelivered || r.retried) && !since.IsZero()
}

// Skip marks the record as a duplicate of a document that is durably stored. It is committed like any other.
func (r *Record) Skip() { r.skipped = true }

// Skipped reports whether Skip was called.
func (r *Record) Skipped() bool { return r.skipped }

// DuplicatesSkipped counts the documents that the destination already had.
func (s *Batcher) DuplicatesSkipped() int64 { return s.skipped.Load() }
