package oncall_test

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/sink"
	"source-sqs/internal/status"
	"source-sqs/tests/harness"
)

// flowing is a queue after some time of steady arrivals and stores, a second. Up to 16,000 of its messages are in flight.
func flowing(name string, atFirst, arrivals, stores float64, elapsed time.Duration) capture.QueueStats {
	entered := int64(atFirst + arrivals*elapsed.Seconds())
	stored := min(entered, int64(stores*elapsed.Seconds()))
	held := min(entered-stored, 16_000)
	q := counted(name, entered-stored-held, held)
	q.Received, q.Stored, q.Committed, q.Documents, q.Deleted, q.Reading.Deleted = stored+held, stored, stored, stored, stored, stored
	q.OldestHeld, q.OldestSent = elapsed, time.Now().Add(-elapsed)
	return q
}

func withSinkDown(s status.Snapshot) status.Snapshot {
	s.Sinks[0].Failing, s.Sinks[0].Latest = true, &sink.Problem{Err: errors.New("503 Service Unavailable"), At: time.Now()}
	return s
}

// cell is an expression for the text under a heading, in the table's first row.
func cell(heading string) string {
	return fmt.Sprintf(`queues.querySelector('[data-label=%q]').innerText.trim()`, heading)
}

func countsDownADrain(p preparedPage) {
	p.play(func(elapsed time.Duration) status.Snapshot {
		return snapshotOf(flowing("orders", 24_000, 0, 400, elapsed))
	})
	const (
		seconds = `Number(estimate.innerText.match(/^Drains in about (\d+) s\./)?.[1])`
		waiting = `Number(estimate.innerText.match(/(\d+,\d{3}) messages waiting/)?.[1].replace(',', ''))`
	)
	p.await("Math.abs("+seconds+" - "+waiting+" / 400) <= 3", "true")
	p.await(seconds+" < "+p.value(seconds), "true")
	p.want("state.innerText", "Healthy")
	p.screenshots("draining")
}

func overload(elapsed time.Duration) status.Snapshot {
	return snapshotOf(flowing("orders", 0, 200, 100, elapsed))
}

func showsFallingBehind(p preparedPage, overloaded http.Handler) {
	p.answerWith(overloaded)
	p.visit("")
	p.awaitText("estimate", "Falling behind")
	p.wantText("overall", "Warning", "The queue orders is falling behind", "Fix: Messages arrive faster")
	p.want(cell("Time to drain"), "falling behind")
	p.screenshots("falling-behind")
}

func estimatesAfterAnOutage(p preparedPage) {
	const outage = 2 * time.Second
	p.play(func(elapsed time.Duration) status.Snapshot {
		var queues []capture.QueueStats
		for i := range 8 {
			queues = append(queues, flowing(fmt.Sprint("orders-", i), 50_000/8, 0, 300.0/8, max(0, elapsed-outage)))
		}
		if elapsed < outage {
			return withSinkDown(snapshotOf(queues...))
		}
		return snapshotOf(queues...)
	})
	p.awaitText("estimate", "Drains in")
	p.wantText("estimate", "Drains in about 3 min")
}

func withdrawsTheEstimate(p preparedPage) {
	var down atomic.Bool
	var worked atomic.Int64
	p.play(func(elapsed time.Duration) status.Snapshot {
		if down.Load() {
			return withSinkDown(snapshotOf(flowing("orders", 48_000, 0, 400, time.Duration(worked.Load()))))
		}
		worked.Store(int64(elapsed))
		return snapshotOf(flowing("orders", 48_000, 0, 400, elapsed))
	})
	p.awaitText("estimate", "Drains in about 2 min")
	down.Store(true)
	p.awaitText("estimate", "Not draining")
	p.wantText("summary", "The sink billing is failing")
	p.want(cell("Time to drain"), "not falling")
}

func showsTheBacklogAtTheStart(p preparedPage) {
	q := counted("orders", 12_345, 0)
	startup := &status.Startup{Queues: []capture.QueueStats{{Name: q.Name, URL: q.URL}}, Sinks: []status.SinkInfo{{Name: "billing"}}}
	startup.SetFailure("billing", errors.New("connection refused"))
	p.show(startup.Snapshot())
	p.wantText("estimate", "The time to drain is unknown", "SQS has not said how many messages are waiting")
	p.wantText("charts", "Waiting\nunknown")
	p.want(cell("Waiting"), "unknown")
	p.want(cell("Time to drain"), "unknown")
	p.screenshots("unknown")

	startup.SetReading(q.URL, q.Reading)
	p.show(startup.Snapshot())
	p.wantText("overall", "Failing", "Not draining. 12,345 messages waiting")
	p.want(cell("Waiting"), "12,345")
	p.want("queues.rows[0].className", "warning")
}

func warnsOfHanging(p preparedPage) {
	s := snapshotOf(counted("orders", 0, 3000))
	s.Sinks[0].Hanging = 12 * time.Second
	p.show(s)
	p.wantText("overall", "Warning", "The sink billing has not answered for 12 s", "Not draining")
	p.want("sinks.firstChild.className", "card warning")

	s = snapshotOf(counted("orders", 3000, 0))
	s.Queues[0].CountsOverdue = 12 * time.Second
	p.show(s)
	p.wantText("overall", "Warning", "is getting no answer from SQS", "3,000 messages waiting when SQS last answered")
	p.want(cell("Waiting"), "3,000 last known")
	p.want(cell("Time to drain"), "unknown")
	p.screenshots("sqs-hangs")
}

func warnsOfWhatIsNotCaptured(p preparedPage) {
	s := snapshotOf(counted("orders", 0, 0))
	s.Queues[0].Rejected, s.Queues[0].Reading.InFlight = 1200, 1200
	p.show(s)
	p.wantText("overall", "Warning", "The queue orders still has 1,200 rejected messages", "the messages that are left are stuck")
	p.wantText("queues", "Fix: Rejected messages stay in their queue")

	s = snapshotOf()
	s.Prefixes = []string{"<b>ordres-"}
	p.show(s)
	p.wantText("overall", "Warning", "The prefix <b>ordres- matches no queue")
	p.wantText("prefixes", "<b>ordres-", "Fix: Check the prefix")
	p.screenshots("prefix")
}

func blamesTheDeadLetterStore(p preparedPage) {
	s := snapshotOf(counted("orders", 0, 1))
	s.Queues[0].OldestHeld = time.Minute
	s.DeadLetterStore, s.DeadLetters = "file:dead", &deadletter.Stats{}
	s.DeadLetterCondition = sink.Condition{Failing: true, Latest: &sink.Problem{Err: errors.New("dead: not a directory"), At: time.Now()}}
	p.show(s)
	p.wantText("overall", "The dead-letter store is failing", "dead: not a directory")
	p.want("[...sinks.children].map(card => card.className)", "card healthy,card failing")
	harness.WantText(p.t, p.value("sinks.lastChild.innerText"), "Dead-letter store is failing", "file:dead", "dead: not a directory")
	p.screenshots("dead-letters")
}

func namesTheException(p preparedPage) {
	p.play(func(elapsed time.Duration) status.Snapshot {
		blocked := counted("payments.fifo", 40, 0)
		blocked.BlockedGroups, blocked.Rejected = 1, 1
		return snapshotOf(blocked, flowing("orders", 50_000, 0, 400, elapsed))
	})
	p.awaitText("estimate", "Drains in about 2 min, except for payments.fifo, which has 1 blocked FIFO group.")
	p.want(cell("Time to drain"), "stuck")
	p.screenshots("exception")
}
