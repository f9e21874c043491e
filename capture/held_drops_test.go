package capture_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"source-sqs/internal/localsqs"
	"source-sqs/spec"
)

func TestMistypedFilterDeletesNothing(t *testing.T) {
	for _, c := range []struct {
		name, queue string
		count       int
		drain       bool
	}{
		{"at the limit", "events", 500, false},
		{"after a minute", "events", 3, false},
		{"at the end of a drain", "events", 3, true},
		{"in one FIFO group", "events.fifo", 30, true},
	} {
		withStages(t, c.queue, spec.Binding{Filter: `.eror.type == "Bad"`}, func(t *testing.T, f *stagesFixture) {
			for n := range c.count {
				f.send(c.queue, localsqs.Message{Body: fmt.Sprintf(`{"n":%d,"error":{"type":"Bad"}}`, n), GroupID: "g"})
			}
			f.options.Drain = c.drain
			if _, err := f.run(); err == nil || !strings.Contains(err.Error(), ".eror.type") || !strings.Contains(err.Error(), ".error.type") {
				t.Errorf("%s: got %v", c.name, err)
			}
			f.wantDepth(c.queue, localsqs.Depth{Visible: c.count})
		})
	}
}

func TestHeldDropsAreDeletedOnceThePathIsSeen(t *testing.T) {
	for _, last := range []string{`{"level":"error"}`, `{"level":"info"}`} {
		withStages(t, "events", spec.Binding{Filter: `.level == "error"`}, func(t *testing.T, f *stagesFixture) {
			for range 50 {
				f.send("events", localsqs.Message{Body: `{}`})
			}
			f.send("events", localsqs.Message{Body: last})
			if stats, err := f.run(); err != nil || stats.Deleted != 51 {
				t.Errorf("%s: got %v, and %d deleted", last, err, stats.Deleted)
			}
		})
	}
}

func TestMistypedFilterFailsOnlyItsOwnQueue(t *testing.T) {
	withStages(t, "events", spec.Binding{Filter: `.eror`}, func(t *testing.T, f *stagesFixture) {
		f.queue("other", 5*time.Second, 0, 0)
		f.fill("events", 200, 10)
		f.fill("other", 200, 10)
		f.options.IsolateQueues = true
		if _, err := f.run(); err == nil || len(f.stored.lines) != 200 {
			t.Errorf("got %v, and %d stored", err, len(f.stored.lines))
		}
		f.wantDepth("events", localsqs.Depth{Visible: 200})
	})
}
