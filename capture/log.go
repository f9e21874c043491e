package capture

import (
	"io"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/time/rate"

	"source-sqs/document"
	"source-sqs/internal/capacity"
	"source-sqs/internal/sqs/sqsmodel"
)

const logInterval = 30 * time.Second

// engineLog rate-limits the warnings that can occur thousands of times, across all queues.
type engineLog struct {
	entry *logrus.Entry

	retries, declines, deletes, mismatches rate.Sometimes
	extension, spool                       sync.Once
}

func newEngineLog(log logrus.FieldLogger) *engineLog {
	if log == nil {
		log = &logrus.Logger{Out: io.Discard}
	}
	return &engineLog{
		entry:      log.WithFields(nil),
		retries:    rate.Sometimes{Interval: logInterval},
		declines:   rate.Sometimes{First: 10, Interval: logInterval},
		deletes:    rate.Sometimes{First: 10, Interval: logInterval},
		mismatches: rate.Sometimes{First: 3, Interval: 10 * logInterval}, // mismatches are often expected
	}
}

func (l *engineLog) tooFewFiles(polls, queues int) {
	l.entry.Warnf("The limit of %d open files allows long polls of only %d of the %d queues at once, so a message can wait %v: raise it (ulimit -n) to %d",
		capacity.OpenFiles(), polls, queues, longPoll, 4*queues)
}

func (l *engineLog) cannotSpool(err error) {
	l.spool.Do(func() {
		l.entry.WithError(err).Warn("The sink is behind and a temporary file cannot be written, so messages wait in memory beyond its budget: set TMPDIR to a writable folder")
	})
}

// A queueLog adds the queue's name to each line.
type queueLog struct {
	*logrus.Entry
	all      *engineLog
	failures rate.Sometimes
	noKey    sync.Once
}

func (l *engineLog) forQueue(name string) *queueLog {
	return &queueLog{
		Entry: l.entry.WithField("queue", name), all: l,
		failures: rate.Sometimes{Interval: logInterval},
	}
}

func (l *queueLog) debugging() bool { return l.Logger.IsLevelEnabled(logrus.DebugLevel) }

// called logs a call to SQS that succeeded for count messages.
func (l *queueLog) called(what string, count int, started time.Time) {
	if l.debugging() {
		l.WithFields(logrus.Fields{"count": count, "duration": time.Since(started)}).Debug(what)
	}
}

func (l *queueLog) retrying(attempt int, err error) {
	level := logrus.DebugLevel
	l.all.retries.Do(func() { level = logrus.WarnLevel })
	l.WithField("attempt", attempt).WithError(err).Log(level, "Retrying")
}

func (l *queueLog) failing(err error) {
	l.failures.Do(func() { l.WithError(err).Error("This queue cannot be captured; the others go on") })
}

// concluded logs what became of one delivery.
func (l *queueLog) concluded(id string, outcome Outcome) {
	if l.debugging() {
		l.aboutMessage(id, "").WithField("outcome", outcome.String()).Debug("Finished with a message")
	}
}

// aboutMessage takes an empty group for a message of a standard queue.
func (l *queueLog) aboutMessage(id, group string) *logrus.Entry {
	entry := l.WithField("messageId", id)
	if group != "" {
		entry = entry.WithField("blockedGroup", group)
	}
	return entry
}

func (l *queueLog) declined(id, group string, hiddenFor time.Duration, reason error) {
	l.all.declines.Do(func() {
		l.aboutMessage(id, group).WithField("retryIn", hiddenFor).WithError(reason).Warn("A message stays in its queue")
	})
}

func (l *queueLog) mismatched(m *document.Message, group string) {
	l.all.mismatches.Do(func() {
		key, _ := sqsmodel.RoutingKey(m)
		l.aboutMessage(m.ID, group).Infof("A message is left in its queue: its routing key %.255q matches no pattern", key)
	})
}

func (l *queueLog) noRoutingKey(id string) {
	l.noKey.Do(func() {
		l.aboutMessage(id, "").Warn("A message has no " + sqsmodel.RoutingKeyAttribute + " attribute. Such messages are captured, whatever the " +
			"routing key patterns say: have the producer set it and, for SNS, turn on raw message delivery")
	})
}

func (l *queueLog) cannotExtend() {
	l.all.extension.Do(func() {
		l.Warnf("sqs:ChangeMessageVisibility is denied, so messages are now hidden for at least %v from the start: "+
			"a slower commit can repeat them, and a stop leaves them hidden. Allow that action to avoid both", fallbackVisibility)
	})
}

func (l *queueLog) abandonedDelete(id string, reason error) {
	l.all.deletes.Do(func() {
		l.aboutMessage(id, "").WithError(reason).Warn("Gave up deleting a message, so SQS may deliver it again")
	})
}

func (l *queueLog) abandonedDeletes(count int64) {
	l.WithField("count", count).Warn("Gave up deleting messages whose documents are stored, so SQS will deliver them again")
}
