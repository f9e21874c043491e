package sink

import (
	"fmt"

	"source-sqs/internal/logging"
	"source-sqs/internal/message/streak"
)

// A rejectionLimit applies max_consecutive_rejections across all writers.
// It keeps a sink that rejects everything from dead-lettering a backlog.
type rejectionLimit struct {
	streak streak.Counter
	health health
	abort  func(error) // ends the capture
}

// reset records that a document was accepted.
func (l *rejectionLimit) reset() {
	l.streak.Accept()
	l.health.succeeded()
}

// allow counts a rejected record, and reports whether to treat it as rejected. If not, the destination is probably
// at fault, and the record is retried.
func (l *rejectionLimit) allow(r *Record) bool {
	stands, state := l.streak.Reject(streak.ID{QueueURL: r.QueueURL, MessageID: r.MessageID})
	switch state {
	case streak.Failing:
		l.health.failed(Permanent(fmt.Errorf("the sink rejected %s in a row (%w), which is sink.max_consecutive_rejections: "+
			"until it accepts a document, only one message a second counts as rejected", logging.Count(int64(l.streak.Limit), "message"), r.failure)))
	case streak.NoneAccepted:
		l.abort(fmt.Errorf("the sink rejected %s in a row and accepted none (%w), so the rest stay in the queue: "+
			"fix the sink or, if the documents are at fault, raise sink.max_consecutive_rejections", logging.Count(int64(l.streak.Limit), "message"), r.failure))
	case streak.BelowLimit:
	}
	return stands
}

func documents(n int) string {
	if n == 1 {
		return "1 document"
	}
	return fmt.Sprintf("%d documents", n)
}
