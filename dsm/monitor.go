// Package dsm measures how long messages wait in their queues, in the terms of
// Datadog's Data Streams Monitoring: each captured message is a checkpoint on a
// pathway, and checkpoints are summed up in sketches.
package dsm

import (
	"cmp"
	"path"
	"sync"
)

// Options name this process as a node of a pathway.
type Options struct {
	Service string // "source-sqs" if empty
	Env     string
}

// A Monitor gathers the checkpoints of a process, in bounded memory.
// It is safe for concurrent use.
type Monitor struct {
	service, env string

	mu        sync.Mutex
	consumers map[string]*Consumer // by queue URL
	buckets   buckets
}

// New returns a Monitor that has recorded nothing.
func New(options Options) *Monitor {
	return &Monitor{
		service:   cmp.Or(options.Service, "source-sqs"),
		env:       options.Env,
		consumers: map[string]*Consumer{},
	}
}

// Consumer returns the consumer of a queue, the same one for the same URL.
func (m *Monitor) Consumer(queueURL string) *Consumer {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := m.consumers[queueURL]
	if c == nil {
		c = &Consumer{
			monitor: m,
			edge:    newEdge(m.service, m.env, "direction:in", "topic:"+path.Base(queueURL), "type:sqs"),
			waits:   newSketch(),
		}
		m.consumers[queueURL] = c
	}
	return c
}

// Wait sums up the waits in all queues since the Monitor was made.
func (m *Monitor) Wait() Wait {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := newSketch()
	for _, c := range m.consumers {
		_ = all.MergeWith(c.waits) // fails only between different mappings
	}
	return summarize(all)
}
