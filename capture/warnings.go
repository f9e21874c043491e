package capture

import (
	"fmt"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/time/rate"

	"source-sqs/document"
	"source-sqs/internal/fault"
	"source-sqs/internal/routing"
)

// warnings keeps troubles that come by the thousand to a line now and then.
type warnings struct {
	log              logrus.FieldLogger
	faults, messages rate.Sometimes
	mismatches       rate.Sometimes
	extension        sync.Once
}

func newWarnings(log logrus.FieldLogger) *warnings {
	const interval = 30 * time.Second
	return &warnings{
		log:        log,
		faults:     rate.Sometimes{Interval: interval},
		messages:   rate.Sometimes{First: 10, Interval: interval},
		mismatches: rate.Sometimes{First: 3, Interval: 10 * interval}, // they can be all in a day's work
	}
}

func (w *warnings) passingFault(action, queueURL string, err error) {
	w.faults.Do(func() { w.log.Warnf("Retrying: %v", fault.Explain(action, queueURL, err)) })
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
