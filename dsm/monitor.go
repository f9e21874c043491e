// Package dsm makes a capture a node in Datadog's Data Streams Monitoring. Each
// message is a checkpoint on a pathway, which continues that of its producer.
// Checkpoints are summarised in sketches, which also tell how long messages waited.
package dsm

import (
	"cmp"
	"sync"

	"source-sqs/internal/sqs/sqsmodel"
)

// A Monitor gathers the checkpoints of a process, in bounded memory.
// It is safe for concurrent use.
type Monitor struct {
	options Options

	mu        sync.Mutex
	consumers map[string]*Consumer // by queue URL
	buckets   buckets
}

// New returns a Monitor that has recorded nothing.
func New(options Options) *Monitor {
	options.Service = cmp.Or(options.Service, "source-sqs")
	return &Monitor{options: options, consumers: map[string]*Consumer{}}
}

// Exporting reports whether checkpoints have somewhere to go.
func (m *Monitor) Exporting() bool { return m.options.URL != "" }

// Consumer returns the consumer of a queue, the same one for the same URL.
func (m *Monitor) Consumer(queueURL string) *Consumer {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := m.consumers[queueURL]
	if c == nil {
		c = &Consumer{
			monitor: m,
			edge:    newEdge(m.options.Service, m.options.Env, "direction:in", "topic:"+sqsmodel.QueueName(queueURL), "type:sqs"),
			waits:   newSketch(),
		}
		m.consumers[queueURL] = c
	}
	return c
}

// Waits summarises the waits in all queues since the Monitor was made.
func (m *Monitor) Waits() Waits {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := newSketch()
	for _, c := range m.consumers {
		_ = all.MergeWith(c.waits) // fails only between different mappings
	}
	return summarize(all)
}

// add keeps checkpoints for the next export. The caller holds the lock.
func (m *Monitor) add(e *edge, checkpoints []Checkpoint) {
	if m.Exporting() {
		for _, checkpoint := range checkpoints {
			m.buckets.add(e, checkpoint)
		}
	}
}
