package icebergsink

import (
	"strconv"
	"time"

	"source-sqs/internal/iceberg/catalog"
)

// These properties of a snapshot's summary hold its watermarks, in milliseconds since 1970.
const (
	receivedProperty    = "source-sqs.first-received-ms"
	redeliveredProperty = "source-sqs.redelivered-first-received-ms"
)

// maxClockError is more than any writer's clock is wrong by. AWS refuses requests that are 15 minutes off.
const maxClockError = time.Hour

// Watermarks are the latest first receive of any row that was committed so far, and of any redelivered one. They are
// by the clock of SQS, so they say which snapshots cannot hold a message, however the clocks of replicas differ.
type watermarks struct{ all, redelivered int64 }

func (w *watermarks) note(firstReceived time.Time, redelivered bool) {
	at := firstReceived.UnixMilli()
	if w.all = max(w.all, at); redelivered {
		w.redelivered = max(w.redelivered, at)
	}
}

// merge takes no time from far in the future, as an edited recording may have, since a watermark never falls.
func (w *watermarks) merge(other watermarks) {
	limit := time.Now().Add(maxClockError).UnixMilli()
	w.all, w.redelivered = max(w.all, min(other.all, limit)), max(w.redelivered, min(other.redelivered, limit))
}

func (w watermarks) summary() map[string]string {
	return map[string]string{receivedProperty: strconv.FormatInt(w.all, 10), redeliveredProperty: strconv.FormatInt(w.redelivered, 10)}
}

// watermarksIn reports false for a snapshot that upkeep or another engine made.
func watermarksIn(s *catalog.Snapshot) (w watermarks, ok bool) {
	all, allErr := strconv.ParseInt(s.Summary[receivedProperty], 10, 64)
	redelivered, redeliveredErr := strconv.ParseInt(s.Summary[redeliveredProperty], 10, 64)
	return watermarks{all, redelivered}, allErr == nil && redeliveredErr == nil
}

func watermarksOf(m *catalog.Metadata) (latest watermarks) {
	for _, s := range m.Snapshots {
		if w, ok := watermarksIn(s); ok {
			latest.merge(w)
		}
	}
	return latest
}

// lastSequenceBefore returns the sequence number up to which no file has a row that was first received at or after
// since. With onlyRedelivered, only redelivered rows count.
func lastSequenceBefore(m *catalog.Metadata, since time.Time, onlyRedelivered bool) (last int64) {
	for _, s := range m.Snapshots {
		w, marked := watermarksIn(s)
		if onlyRedelivered {
			w.all = w.redelivered
		}
		if marked && w.all < since.UnixMilli() || !marked && s.Time().Before(since.Add(-maxClockError)) {
			last = max(last, s.SequenceNumber)
		}
	}
	return last
}
