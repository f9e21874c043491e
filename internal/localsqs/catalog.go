package localsqs

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"math"
	"slices"
	"strings"
)

const maxPage = 1000

// A response has the results of every action on queues themselves.
type response struct {
	QueueURL   string            `json:"QueueUrl,omitempty"`
	QueueURLs  []string          `json:"QueueUrls,omitempty"`
	SourceURLs []string          `json:"queueUrls,omitempty"`
	NextToken  string            `json:",omitempty"`
	Attributes map[string]string `json:",omitempty"`
	Tags       map[string]string `json:",omitempty"`
}

// onQueue makes an operation from what it does to the queue that the request names.
func onQueue(serve func(*queue, *request) (response, error)) operation {
	return func(s *Server, _ context.Context, r *request, out []byte) ([]byte, error) {
		var result response
		err := s.withQueue(r.QueueURL, func(q *queue) (err error) {
			result, err = serve(q, r)
			return err
		})
		return appendJSON(out, result), err
	}
}

func isFIFO(name string) bool { return strings.HasSuffix(name, ".fifo") }

// newQueue makes a queue with the default attributes, for register to add to the server.
func (s *Server) newQueue(name string) (*queue, error) {
	if len(name) > 80 || !isWord(strings.TrimSuffix(name, ".fifo"), 80, "_-") {
		return nil, invalidParameter("A queue's name is 1 to 80 letters, digits, hyphens and underscores; a FIFO queue's ends in .fifo.")
	}
	return &queue{
		server: s, name: name, fifo: isFIFO(name), settings: settings{attributes: defaultAttributes(isFIFO(name))},
		tags: map[string]string{}, received: map[int64]*message{}, tails: map[string]*message{},
		retained: messageHeap{slot: expirySlot}, sequence: firstSequenceNumber(),
	}, nil
}

// register adds a queue to the server. The caller holds the lock.
func (s *Server) register(q *queue) {
	q.advance()
	s.created++
	q.serial, q.createdAt, q.modifiedAt = s.created, q.now, q.now
	s.queues[q.name] = q
}

// addQueue makes a queue, unless one with these attributes is there already. The caller holds the lock.
func (s *Server) addQueue(name string, attributes map[string]string) error {
	fresh, err := s.newQueue(name)
	if err != nil {
		return err
	}
	q := cmp.Or(s.queues[name], fresh)
	wanted, err := q.changedByCaller(attributes)
	switch {
	case err != nil:
		return err
	case q == fresh:
		q.settings = wanted
		s.register(q)
	case !maps.Equal(wanted.attributes, q.attributes):
		return refuse("QueueNameExists", "A queue already exists with the same name and different attributes.")
	}
	return nil
}

func (s *Server) createQueue(_ context.Context, r *request, out []byte) ([]byte, error) {
	if isFIFO(r.QueueName) != strings.EqualFold(r.Attributes["FifoQueue"], "true") {
		return out, invalidParameter("A FIFO queue needs both the attribute FifoQueue=true and a name that ends in .fifo.")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.addQueue(r.QueueName, r.Attributes); err != nil {
		return out, err
	}
	maps.Copy(s.queues[r.QueueName].tags, r.Tags)
	return appendJSON(out, response{QueueURL: queueURL(r.endpoint, r.QueueName)}), nil
}

func (s *Server) getQueueURL(_ context.Context, r *request, out []byte) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queues[r.QueueName] == nil {
		return out, errNoQueue()
	}
	return appendJSON(out, response{QueueURL: queueURL(r.endpoint, r.QueueName)}), nil
}

func (s *Server) listQueues(_ context.Context, r *request, out []byte) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	urls, next, err := s.page(r, func(q *queue) bool { return strings.HasPrefix(q.name, r.QueueNamePrefix) })
	return appendJSON(out, response{QueueURLs: urls, NextToken: next}), err
}

func (q *queue) listSources(r *request) (response, error) {
	urls, next, err := q.server.page(r, func(source *queue) bool { return source.deadLetterQueue() == q })
	return response{SourceURLs: urls, NextToken: next}, err
}

// page lists the wanted queues by name. As in SQS, a caller that gives no MaxResults gets no token for the rest.
func (s *Server) page(r *request, wanted func(*queue) bool) (urls []string, nextToken string, err error) {
	if err := checkRange("MaxResults", r.MaxResults, 1, maxPage); err != nil {
		return nil, "", err
	}
	after, err := base64.StdEncoding.DecodeString(r.NextToken)
	if err != nil {
		return nil, "", invalidParameter("Invalid NextToken value.")
	}
	for name, q := range s.queues {
		if name > string(after) && wanted(q) {
			urls = append(urls, queueURL(r.endpoint, name))
		}
	}
	slices.Sort(urls)
	size := min(valueOr(r.MaxResults, maxPage), len(urls))
	if size < len(urls) && r.MaxResults != nil {
		nextToken = base64.StdEncoding.EncodeToString([]byte(queueName(urls[size-1])))
	}
	return urls[:size], nextToken, nil
}

func (q *queue) purge(*request) (response, error) {
	q.discard(math.MaxInt64)
	return response{}, nil
}

func (q *queue) deleteQueue(*request) (response, error) {
	delete(q.server.queues, q.name)
	q.endPolls()
	if task := q.runningMoveTask(); task != nil {
		task.status = taskCancelled
	}
	return response{}, nil
}

// editTags serves all three actions on tags, each of which leaves out the parameters of the others.
func (q *queue) editTags(r *request) (response, error) {
	maps.Copy(q.tags, r.Tags)
	for _, key := range r.TagKeys {
		delete(q.tags, key)
	}
	return response{Tags: maps.Clone(q.tags)}, nil
}
