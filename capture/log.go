package capture

import (
	"fmt"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/time/rate"

	"source-sqs/document"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/message/routing"
)

// warnings keeps troubles that come by the thousand to a line now and then.
type warnings struct {
	log                 logrus.FieldLogger
	faults, messages    rate.Sometimes
	mismatches, deletes rate.Sometimes
	extension, spool    sync.Once
}

func newWarnings(log logrus.FieldLogger) *warnings {
	const interval = 30 * time.Second
	return &warnings{
		log:        log,
		faults:     rate.Sometimes{Interval: interval},
		messages:   rate.Sometimes{First: 10, Interval: interval},
		deletes:    rate.Sometimes{First: 10, Interval: interval},
		mismatches: rate.Sometimes{First: 3, Interval: 10 * interval}, // they can be all in a day's work
	}
}

func (w *warnings) passingFault(action, queueURL string, err error) {
	w.faults.Do(func() { w.log.Warnf("Retrying: %v", awserr.Explain(action, queueURL, err)) })
}

// leftMessage takes an empty group on a standard queue.
func (w *warnings) leftMessage(queueURL, id, group string, hidden time.Duration, reason error) {
	w.messages.Do(func() {
		w.log.Warnf("Message %s stays in %s%s, and will be tried again in %v: %v", id, queueURL, holdingUp(group), hidden, reason)
	})
}

func (w *warnings) leftMismatch(queueURL string, message *document.Message, group string) {
	w.mismatches.Do(func() {
		key, _ := routing.Key(message)
		w.log.Infof("Message %s is left in %s%s: its routing key %.255q matches no pattern", message.ID, queueURL, holdingUp(group), key)
	})
}

func holdingUp(group string) string {
	if group == "" {
		return ""
	}
	return fmt.Sprintf(", holding up its group %q", group)
}

func (w *warnings) cannotExtend(queueURL string) {
	w.extension.Do(func() {
		w.log.Warnf("sqs:ChangeMessageVisibility is denied on %s, so messages are now hidden for at least %v from the start: "+
			"a slower commit can repeat them, and a stop leaves them hidden. Allow that action to avoid both", queueURL, fixedLease)
	})
}

func (w *warnings) abandonedDelete(queueURL, id string, reason error) {
	w.deletes.Do(func() {
		w.log.Warnf("Gave up deleting message %s of %s, so SQS may deliver it again: %v", id, queueURL, reason)
	})
}

func (w *warnings) noRoutingKey(queueURL, id string) {
	w.log.Warnf("Message %s of %s has no %s attribute. Messages without one are captured, whatever the routing key patterns say: "+
		"have the producer set it and, for SNS, turn on raw message delivery", id, queueURL, routing.KeyAttribute)
}

func (w *warnings) cannotSpool(err error) {
	w.spool.Do(func() {
		w.log.Warnf("The sink is behind and a temporary file cannot be written, so messages wait in memory beyond its budget: %v; "+
			"set TMPDIR to a writable folder", err)
	})
}
