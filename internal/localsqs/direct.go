package localsqs

import (
	"errors"
	"fmt"
)

// The methods here reach the queues without HTTP: they meet no latency or fault, and count as no request.
// Each takes a queue's name or its URL.

// CreateQueue makes a queue with SQS's attributes, such as "VisibilityTimeout", and returns its URL.
// A name that ends in ".fifo" is enough to make a FIFO queue.
func (s *Server) CreateQueue(name string, attributes map[string]string) (url string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.addQueue(name, attributes); err != nil {
		return "", fmt.Errorf("creating queue %q: %w", name, err)
	}
	return queueURL(s.endpoint, name), nil
}

// Send adds messages to a queue: all of them or, if SQS would refuse one, none.
// Unlike SQS, it lets a FIFO message go without a deduplication ID, and takes it as unique.
func (s *Server) Send(queue string, messages ...Message) error {
	return s.fill(queue, len(messages), messages, true)
}

// Fill adds a backlog of count messages by going round the samples. The copies of a sample share its bytes,
// checksums and JSON, so each costs about 300 bytes whatever its size. None is deduplicated.
func (s *Server) Fill(queue string, count int, samples ...Message) error {
	if len(samples) == 0 {
		return errors.New("filling a queue takes at least one sample message")
	}
	return s.fill(queue, count, samples, false)
}

func (s *Server) fill(name string, count int, samples []Message, deduplicate bool) error {
	contents := make([]*content, len(samples))
	for i, sample := range samples {
		contents[i] = newContent(sample)
	}
	err := s.withQueue(name, func(q *queue) error {
		for i, c := range contents {
			if err := q.check(c); err != nil {
				return fmt.Errorf("message %d: %w", i+1, err)
			}
		}
		for i := range count {
			if c := contents[i%len(contents)]; deduplicate {
				q.send(c)
			} else {
				q.enqueue(c, "")
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("sending to queue %q: %w", name, err)
	}
	return nil
}

// Depth counts a queue's messages by state. Visible includes those that wait behind a locked FIFO group.
type Depth struct{ Visible, InFlight, Delayed int }

// Depth returns a queue's exact depth. It panics if there is no such queue, so that a missing queue is never mistaken for an empty one.
func (s *Server) Depth(name string) (depth Depth) {
	err := s.withQueue(name, func(q *queue) error {
		depth = q.depth()
		return nil
	})
	if err != nil {
		panic(fmt.Sprintf("localsqs: depth of queue %q: %v", name, err))
	}
	return depth
}
