package flow

import (
	"context"
	"fmt"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/status"
)

const (
	firstStatusAfter = 3 * time.Second // time enough to learn the backlog
	statusInterval   = 30 * time.Second
)

// statusLog returns a log whose messages Flow shows as the task's status. It
// ignores log's level, which in production is warn unless the task sets another.
func statusLog(log *logrus.Logger) *logrus.Entry {
	logger := logrus.New()
	logger.SetOutput(log.Out)
	logger.SetFormatter(log.Formatter)
	return logger.WithField("eventType", "connectorStatus")
}

// reportStatus logs backlog and progress when they have changed, until ctx ends.
func reportStatus(ctx context.Context, log *logrus.Entry, snapshot func() status.Snapshot) {
	var last string
	for wait := firstStatusAfter; ; wait = statusInterval {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if line := describe(snapshot()); line != last {
			log.Info(line)
			last = line
		}
	}
}

func describe(snapshot status.Snapshot) string {
	queues := snapshot.Queues
	var committed, held, backlog int64
	var deepest status.Queue
	for _, queue := range queues {
		committed += queue.Committed
		held += queue.Held
		backlog += queue.Backlog
		if queue.Backlog > deepest.Backlog {
			deepest = queue
		}
	}

	subject := fmt.Sprintf("%d queues", len(queues))
	if len(queues) == 1 {
		subject = queues[0].Name
	}
	waiting := "no backlog"
	if backlog > 0 {
		waiting = fmt.Sprintf("about %d waiting", backlog)
		if len(queues) > 1 {
			waiting += fmt.Sprintf(" (%d in %s)", deepest.Backlog, deepest.Name)
		}
	}
	line := fmt.Sprintf("Capturing %s: %d committed%s, %d in flight, %s", subject, committed, snapshot.Messages().NotStored(), held, waiting)
	if snapshot.HasStages {
		line += "; " + snapshot.Documents().String()
	}
	return line
}
