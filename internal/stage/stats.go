package stage

import (
	"maps"
	"sync"
	"sync/atomic"
)

// Stats describe what the stages of one queue have read so far. What became of the documents is in their results.
type Stats struct {
	Objects     int64            // S3 objects that were opened
	ObjectBytes int64            // bytes read from them, as stored
	NoDocuments map[string]int64 // messages that gave no document, by reason
	Unmasked    int64            // rejections that can have no dead letter, since it would show what a mask hides

	HasDeleteWhen bool
	Deletes       int64 // documents for which that was true

	Failing      bool     // the limit on rejections is reached
	FailingSinks []string // the sinks whose own stages have reached it
}

type counts struct {
	objects, objectBytes, unmasked, deletes atomic.Int64

	mu          sync.Mutex
	noDocuments map[string]int64
}

// Stats may be called at any time.
func (s *Stages) Stats() Stats {
	stats := Stats{Objects: s.counts.objects.Load(), ObjectBytes: s.counts.objectBytes.Load(), Failing: s.rejections.Reached() || s.unrouted.Reached()}
	stats.Unmasked = s.counts.unmasked.Load()
	stats.HasDeleteWhen, stats.Deletes = s.Binding.DeleteWhen != "", s.counts.deletes.Load()
	for _, r := range s.routes {
		if r.rejections.Reached() || s.unrouted.Reached() {
			stats.Failing, stats.FailingSinks = true, append(stats.FailingSinks, r.Name)
		}
	}
	s.counts.mu.Lock()
	defer s.counts.mu.Unlock()
	stats.NoDocuments = maps.Clone(s.counts.noDocuments)
	return stats
}

func (c *counts) addEmpty(reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.noDocuments == nil {
		c.noDocuments = map[string]int64{}
	}
	c.noDocuments[reason]++
}
