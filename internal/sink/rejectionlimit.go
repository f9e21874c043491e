package sink

import (
	"source-sqs/internal/logging"
	"source-sqs/internal/reject"
)

// A rejectionLimit applies max_consecutive_rejections across all writers.
type rejectionLimit struct {
	limit  reject.Limit
	health health
	abort  func(error) // ends the capture
}

// reset records that a document was accepted.
func (l *rejectionLimit) reset() {
	l.limit.Accept()
	l.health.succeeded()
}

// allow counts a rejected record, and reports whether to treat it as rejected. If not, the destination is probably
// at fault, and the record is retried.
func (l *rejectionLimit) allow(r *Record) bool {
	verdict := l.limit.Reject(reject.ID{QueueURL: r.QueueURL, MessageID: r.MessageID}, r.failure)
	if verdict.Fatal {
		l.abort(verdict.Failure)
	} else if verdict.Failure != nil {
		l.health.failed(Permanent(verdict.Failure))
	}
	return verdict.Stands
}

func documents(n int) string { return logging.Count(int64(n), "document") }
