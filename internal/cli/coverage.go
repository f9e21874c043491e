package cli

import (
	"errors"
	"fmt"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/logging"
	"source-sqs/internal/toolbox/triage"
)

var errPartial = errors.New("not every message was seen, so the result is partial: give --max-messages to accept a sample")

// A partialResult tells the reader of a count, a search or a dry run that it missed messages.
type partialResult struct {
	triage.Coverage
	Seen int `json:"seen"`
	why  triage.StopReason
}

func (r partialResult) String() string {
	extent := "there may be more"
	if r.Unseen > 0 {
		extent = fmt.Sprintf("did not see about %d more", r.Unseen)
	}
	cause := "It stopped because " + string(r.why)
	if r.why == triage.Exhausted {
		cause = "They may be delayed, in flight elsewhere, or further back in a FIFO group"
	}
	return fmt.Sprintf("This result is partial: it covers %s, and %s. %s.\n", logging.Count(r.Seen, "message"), extent, cause)
}

// logCoverage says how much of a queue a scan saw.
func (a *app) logCoverage(r triage.ScanResult, findings string) {
	line := fmt.Sprintf("Looked at %s and deleted none; the queue held %s%s", logging.Count(r.Visited, "message"), contents(r.Held), findings)
	if r.StopReason != "" && r.StopReason != triage.Enough {
		line += "; stopped because " + string(r.StopReason)
	}
	logging.WithJSONFields(a.log, logrus.Fields{"seen": r.Visited, "held": r.Held.Total()}).Info(line)
}

// warnOfNoMatch logs why nothing matched, if that is known.
func (a *app) warnOfNoMatch(err error) {
	if err != nil {
		a.log.Warn("Nothing matched, and " + logging.Printable(err.Error()))
	}
}
