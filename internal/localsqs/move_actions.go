package localsqs

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

const (
	maxMoveRate  = 500 // messages a second; also the rate of a task that sets none
	maxMoveTasks = 10  // how many tasks a queue remembers
)

// A moveTaskEntry is a task as ListMessageMoveTasks shows it.
type moveTaskEntry struct {
	TaskHandle                        string `json:",omitempty"`
	Status                            taskStatus
	SourceARN                         string `json:"SourceArn"`
	DestinationARN                    string `json:"DestinationArn,omitempty"`
	MaxNumberOfMessagesPerSecond      *int   `json:",omitempty"`
	ApproximateNumberOfMessagesMoved  int
	ApproximateNumberOfMessagesToMove int
	FailureReason                     string `json:",omitempty"`
	StartedTimestamp                  int64
}

func (s *Server) startMoveTask(_ context.Context, r *request, out []byte) ([]byte, error) {
	if err := checkRange("MaxNumberOfMessagesPerSecond", r.MaxNumberOfMessagesPerSecond, 1, maxMoveRate); err != nil {
		return out, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.open.Err(); err != nil {
		return out, err // Close may be waiting already, and would miss a new goroutine.
	}
	source, err := s.queueByARN("SourceArn", r.SourceARN)
	if err != nil {
		return out, err
	}
	if err := source.checkMove(r.DestinationARN); err != nil {
		return out, err
	}
	source.advance()
	defer source.servePolls()

	task := &moveTask{
		handle: s.newUUID(), source: source, destinationARN: r.DestinationARN, rate: r.MaxNumberOfMessagesPerSecond,
		startedAt: source.now, toMove: source.counts[visible], lastPosition: source.arrivals, status: taskRunning,
	}
	source.moveTasks = slices.Insert(source.newestMoveTasks(maxMoveTasks-1), 0, task)
	s.goroutines.Go(task.run)
	return appendJSON(out, struct{ TaskHandle string }{task.handle}), nil
}

// checkMove says why a task cannot start on this queue, if it cannot.
func (q *queue) checkMove(destinationARN string) error {
	if !q.isDeadLetterQueue() {
		return invalidParameter("The source must be the dead-letter queue in another queue's RedrivePolicy.")
	}
	if q.runningMoveTask() != nil {
		return invalidParameter("The source queue already has a running task. Wait for it to end, or cancel it.")
	}
	if destinationARN == "" {
		return nil
	}
	destination, err := q.server.queueByARN("DestinationArn", destinationARN)
	if err != nil {
		return err
	}
	if !q.suits(destination) {
		return invalidParameter("The destination must be another queue of the same type as the source.")
	}
	return nil
}

func (s *Server) listMoveTasks(_ context.Context, r *request, out []byte) ([]byte, error) {
	if err := checkRange("MaxResults", r.MaxResults, 1, maxMoveTasks); err != nil {
		return out, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	source, err := s.queueByARN("SourceArn", r.SourceARN)
	if err != nil {
		return out, err
	}
	entries := []moveTaskEntry{}
	for _, task := range source.newestMoveTasks(valueOr(r.MaxResults, 1)) {
		entries = append(entries, task.entry())
	}
	return appendJSON(out, struct{ Results []moveTaskEntry }{entries}), nil
}

func (t *moveTask) entry() moveTaskEntry {
	entry := moveTaskEntry{
		Status: t.status, FailureReason: t.failureReason, StartedTimestamp: t.startedAt.millis(),
		SourceARN: t.source.arn(), DestinationARN: t.destinationARN, MaxNumberOfMessagesPerSecond: t.rate,
		ApproximateNumberOfMessagesMoved: t.moved, ApproximateNumberOfMessagesToMove: t.toMove,
	}
	if t.status == taskRunning {
		entry.TaskHandle = t.handle
	}
	return entry
}

func (s *Server) cancelMoveTask(_ context.Context, r *request, out []byte) ([]byte, error) {
	if r.TaskHandle == "" {
		return out, missingParameter("TaskHandle")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, q := range s.queues {
		if task := q.runningMoveTask(); task != nil && task.handle == r.TaskHandle {
			task.status = taskCancelled
			return appendJSON(out, struct{ ApproximateNumberOfMessagesMoved int }{task.moved}), nil
		}
	}
	return out, refuse("ResourceNotFoundException", "No running task has this TaskHandle.")
}

func (q *queue) newestMoveTasks(limit int) []*moveTask {
	return q.moveTasks[:min(limit, len(q.moveTasks))]
}

// runningMoveTask is nil if there is none. Only the newest task can be running.
func (q *queue) runningMoveTask() *moveTask {
	if len(q.moveTasks) > 0 && q.moveTasks[0].status == taskRunning {
		return q.moveTasks[0]
	}
	return nil
}

// queueByARN finds the queue that a parameter names. As in a URL, only the name counts. The caller holds the lock.
func (s *Server) queueByARN(parameter, value string) (*queue, error) {
	q := s.queues[nameInARN(value)]
	switch {
	case value == "":
		return nil, missingParameter(parameter)
	case !arn.IsARN(value):
		return nil, invalidParameter("The value of parameter %s is invalid. Reason: It must be a queue's ARN.", parameter)
	case q == nil:
		return nil, refuse("ResourceNotFoundException", "The queue in parameter %s does not exist.", parameter)
	}
	return q, nil
}
