package localsqs

import "time"

// An EventKind is a step in a message's life.
type EventKind string

// The kinds of event.
const (
	Sent      EventKind = "sent"
	Copied    EventKind = "copied"    // given a second copy by Options.Duplicates
	Delivered EventKind = "delivered" // taken by a receive, whether or not the response arrives
	Extended  EventKind = "extended"  // given a new visibility timeout above zero
	Released  EventKind = "released"  // given a visibility timeout of zero
	Lapsed    EventKind = "lapsed"    // its visibility timeout ran out; reported when the queue is next used
	Deleted   EventKind = "deleted"
	Redriven  EventKind = "redriven"  // moved to the dead-letter queue, where it is then Sent
	Moved     EventKind = "moved"     // taken by a message move task; a new message is then Sent to the destination
	Discarded EventKind = "discarded" // purged, or past the retention period
)

// An Event is something that happened to one message.
type Event struct {
	Kind           EventKind
	At             time.Time
	Queue          string // the name
	MessageID      string
	Body           string
	GroupID        string
	SequenceNumber string
	ReceiveCount   int
	HiddenUntil    time.Time // for Delivered and Extended
	Duplicate      bool      // it happened to a second copy, made by Options.Duplicates
	AccessKeyID    string    // of the consumer that caused it, if one did
}

// Observe has every event reported to f, one at a time and in order; nil stops that.
// The server is locked meanwhile, so f must not block or call it.
func (s *Server) Observe(f func(Event)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.observe = f
}

func (q *queue) report(kind EventKind, m *message, accessKeyID string) {
	if q.server.observe == nil {
		return
	}
	event := Event{
		Kind: kind, At: q.now.time(), Queue: q.name, AccessKeyID: accessKeyID,
		MessageID: m.id, Body: m.content.Body, GroupID: m.content.GroupID, SequenceNumber: m.sequenceNumber,
		ReceiveCount: m.receiveCount, Duplicate: m.duplicate,
	}
	switch kind {
	case Delivered, Extended:
		event.HiddenUntil = m.hiddenUntil.time()
	case Lapsed:
		event.At = m.hiddenUntil.time()
	default:
	}
	q.server.observe(event)
}
