package capture

import (
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/time/rate"

	"source-sqs/internal/fault"
)

// warnings keeps troubles that come by the thousand to a line now and then.
type warnings struct {
	log              logrus.FieldLogger
	faults, messages rate.Sometimes
	extension        sync.Once
}

func newWarnings(log logrus.FieldLogger) *warnings {
	const interval = 30 * time.Second
	return &warnings{
		log:      log,
		faults:   rate.Sometimes{Interval: interval},
		messages: rate.Sometimes{First: 10, Interval: interval},
	}
}

func (w *warnings) passingFault(action, queueURL string, err error) {
	w.faults.Do(func() { w.log.Warnf("Retrying: %v", fault.Explain(action, queueURL, err)) })
}

func (w *warnings) leftMessage(queueURL, id string, reason error) {
	w.messages.Do(func() { w.log.Warnf("Message %s stays in %s, and will be tried again: %v", id, queueURL, reason) })
}

func (w *warnings) cannotExtend(queueURL string) {
	w.extension.Do(func() {
		w.log.Warnf("sqs:ChangeMessageVisibility is denied on %s, so messages are now hidden for at least %v from the start: "+
			"a slower commit can repeat them, and a stop leaves them hidden. Allow that action to avoid both", queueURL, fixedLease)
	})
}
